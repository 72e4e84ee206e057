# The lines of libcufile that name a cause, in cufile.log or on the terminal. Those with "level: any" may be logged at
# INFO or DEBUG. The gds-reports rule knows some ids, and that all start with "cufile-".

# Opening the driver.
- id: cufile-no-driver
  cause: gds.driver-not-loaded
  confidence: likely
  symptom: gds-init
  suspects: [gds.container]
  literals: [nvidia-fs.ko driver not loaded, nvidia-fs.ko driver not initialized, "check version: driver not loaded", cuFile dependent driver is missing]
  example: nvidia-fs.ko driver not loaded
  summaries: ["cuFile cannot open nvidia-fs, and is not allowed to fall back to ordinary I/O."]

- id: cufile-driver-version
  cause: gds.version-mismatch
  confidence: confirmed
  symptom: gds-init
  literals: [nvidia_fs driver version mismatch, cufile driver version mismatch]
  example: nvidia_fs driver version mismatch.
  summaries: [nvidia-fs is older than this libcufile needs.]

- id: cufile-driver-unreadable
  symptom: gds-init
  suspects: [gds.version-mismatch, gds.driver-not-loaded, gds.container]
  literals: [cannot verify nvidia_fs driver, error reading nvidia-fs driver, cannot open driver proc file, unable to open nvidia-fs driver, cannot be supported with nvidia_fs version, Cuda version not Supported]
  example: error reading nvidia-fs driver version
  summaries: ["cuFile could not read its drivers' versions, or cannot work with them."]

- id: cufile-no-node
  cause: gds.container
  confidence: possible
  likely_with: [cufile-no-driver, cufile-compat]
  literals: [/dev/nvidia-fs]
  pattern: 'tid=\d+\].*/dev/nvidia-fs.*(?:No such|denied|not permitted|fail)'
  example: "[pid=7 tid=7] WARN   0:201 /dev/nvidia-fs0 open failed: No such file or directory"
  summaries: ["nvidia-fs is loaded, and the job cannot open its device nodes."]

- id: cufile-no-cuda
  cause: gpu.driver-mismatch
  confidence: possible
  literals: ["load,  libcuda.so", "load, libcuda.so", "dlopen error: libcuda.so", missing cuda symbols while]
  example: "unable to load,  libcuda.so.1"
  summaries: [cuFile found no GPU driver's library. A container needs to be started with GPUs.]

- id: cufile-no-gpu
  symptom: gds-init
  suspects: [gpu.driver-mismatch, gds.container, gds.gpu-unsupported]
  literals: ["cuInit Failed, error", cuInit failed. CUDA Driver API, cuda devices probe failed, failed to probe cuda device, gpu attribute read error]
  example: "cuInit Failed, error CUDA_ERROR_NO_DEVICE"
  summaries: [cuFile could not start CUDA or sees no GPU.]

- id: cufile-no-libraries
  cause: gds.not-installed
  confidence: likely
  symptom: gds-init
  literals: [unable to load libudev.so, "library, could not start GDS", "load,  libudev", "load,  libmount", "'apt-get install' the pkg"]
  pattern: 'ERROR|could not start GDS'
  example: "unable to load library, could not start GDS."
  summaries: ["libcufile cannot load a library that it needs, such as libudev or libmount."]

- id: cufile-bad-json
  cause: gds.config-invalid
  confidence: confirmed
  symptom: gds-init
  literals: ["parsing error, invalid json config", config read failed for json field, "failed to load user config: /", cuFile configuration load error]
  pattern: 'invalid json config(?: (?P<config>\S+))?|json field(?: (?P<key>\S+))?|user config: \S+ Invalid|cuFile conf'
  example: " parsing error, invalid json config /etc/cufile.json"
  summaries: ["cuFile cannot parse {config}. A trailing comma is enough.", "{key} has the wrong type in cufile.json.", cuFile refused its configuration.]

- id: cufile-bad-setting
  cause: gds.config-invalid
  confidence: likely
  symptom: gds-init
  literals: [invalid directIO size, directIO size should be, invalid device cache size, invalid bar size usage, invalid poll threshold size, invalid io threshold size, invalid io timeout spec, invalid slab size spec,
    "Invalid slab ", Slab size must be, Slab sizes must be, slab_count must match, slab_size_kb required, posix pool slab config, "_CACHE_SIZE value", found invalid block device in, found invalid log directory,
    found invalid mount path, block device path in config, mount table configuration, invalid dynamic routing order, DC_KEY String, DC_KEY out of, Wrong DC Key, in CUFILE_VISIBLE_DEVICES, from CUFILE_VISIBLE_DEVICES,
    static topology JSON, open static topology, must support threadpool]
  pattern: '^\s*[a-zA-Z]|ERROR'
  example: "invalid directIO size specified, should be multiple of 64K"
  summaries: [cuFile refused one of its settings.]

- id: cufile-denied
  cause: gds.config-invalid
  confidence: likely
  symptom: gds-init
  level: any
  literals: [cuFile support has been disabled for, "error, cuFile disabled by config"]
  example: "cuFile support has been disabled for filesystem: ext4"
  summaries: ["The deny list in cufile.json bars GDS on this driver, device, mount or file system."]

- id: cufile-platform
  cause: gds.platform-unsupported
  confidence: likely
  symptom: gds-init
  suspects: [gds.gpu-unsupported]
  literals: [CPU Architecture not Supported, has been denied for GDS, platform is not supported by cufile]
  example: platform is not supported by cufile
  summaries: [cuFile refuses this platform.]

- id: cufile-udev-abort
  cause: gds.platform-unsupported
  confidence: likely
  symptom: gds-init
  suspects: [gds.container]
  literals: ["index :cufio-udev", "index :cufio-topo", "index :cufio-plat"]
  example: "Assertion failure, file index :cufio-udev  line :120"
  summaries: ["cuFile aborted while it listed the PCI devices, as old releases do under WSL and in some virtual machines."]

- id: cufile-gpu
  cause: gds.gpu-unsupported
  confidence: confirmed
  symptom: gds-init
  literals: [not have any supported GPU, Storage not supported on gpu index, bar1 memory not available]
  example: "Platform does not have any supported GPU!"
  summaries: [cuFile has no direct path to this GPU.]

- id: cufile-no-p2pdma
  symptom: gds-init
  suspects: [gds.driver-not-loaded, gds.gpu-unsupported, gds.config-invalid]
  literals: [get cuda p2p device address]
  example: "Failed to get cuda p2p device address for ptr 0x7f0000000000 length: 65536 errornum: 801"
  summaries: ["P2PDMA is asked for, and the GPU or its driver's parameters do not offer it."]

# Registering a file.
- id: cufile-no-udev-nvme
  cause: gds.container
  confidence: confirmed
  symptom: gds-init
  literals: ["udev property not found: ID_FS_"]
  pattern: 'ID_FS_\w+ (?P<disk>(?:nvme|md)\d\w*)'
  example: "udev property not found: ID_FS_USAGE nvme0n1"
  summaries: ["udev has no record of {disk} where the job runs, as in a container without /run/udev.", udev has no record of the disk.]

- id: cufile-no-udev
  cause: gds.container
  confidence: likely
  symptom: gds-init
  suspects: [gds.device-unsupported]
  literals: ["udev property not found: ID_FS_"]
  pattern: 'ID_FS_\w+(?: (?P<disk>(?:dm-|[svx]v?d|loop|rbd|nbd)\w+)|\s*$| [^nm])'
  example: "udev property not found: ID_FS_USAGE vda"
  summaries: ["udev has no record of {disk} where the job runs, as in a container without /run/udev. Nor is it NVMe, so it could take only ordinary I/O.",
    "udev has no record of the disk, as in a container without /run/udev."]

- id: cufile-no-block-device
  cause: gds.fs-unsupported
  confidence: confirmed
  symptom: gds-init
  level: any
  literals: ["block device dev_no: 0:", detected compat-only file system, does not support file-system type]
  example: "error creating udev_device for block device dev_no: 0:41"
  summaries: ["The file is on a file system that cuFile has no direct path to, such as overlayfs, tmpfs, btrfs, ZFS or FUSE."]

- id: cufile-journal
  cause: gds.ext4-journal-mode
  confidence: confirmed
  symptom: gds-init
  literals: [EXT4 journal options not found, "t verify data=ordered", ext4 journal mode for device not, not found in mount table data]
  example: "EXT4 journal options not found in mount table for device,can't verify data=ordered mode journalling"
  summaries: ["The mount table does not show data=ordered for this ext4 file system. Its being the default is not enough."]

- id: cufile-block-device
  cause: gds.device-unsupported
  confidence: confirmed
  symptom: gds-init
  level: any
  literals: ["Unsupported block device:", RAID level not supported by cuFile]
  pattern: 'block device: */dev/(?P<disk>\S+)|RAID level(?:.*RAID : (?P<level>\w+))?|ERROR.*block device'
  example: "Unsupported block device: /dev/dm-3"
  summaries: ["cuFile has no direct path to {disk}. It takes NVMe, alone or in RAID 0, and nothing under LVM or encryption.",
    "The array is {level}, and cuFile takes only RAID 0.", "cuFile takes only NVMe, alone or in RAID 0."]

- id: cufile-drive
  cause: gds.device-unsupported
  confidence: likely
  symptom: gds-init
  suspects: [gds.transport-missing]
  level: any
  literals: [unknown NVMe transport type, RAID member not supported by, NVMe drive without WWID, enable use_mq for scsi_mod]
  example: "unknown NVMe transport type for device: nvme2n1 transport: tcp"
  summaries: ["cuFile refuses a drive. It takes NVMe over PCIe or RDMA, and not over TCP."]

- id: cufile-raid-members
  cause: gds.device-unsupported
  confidence: likely
  symptom: gds-init
  suspects: [gds.container]
  literals: [cannot verify RAID members, udev device for RAID member, "udev property not found: MD_"]
  example: "cannot verify RAID members, RAID group size empty"
  summaries: ["udev's record of the array does not list its members, so cuFile cannot check them. udev's rule must run mdadm --detail --export."]

- id: cufile-integrity
  cause: gds.block-integrity
  confidence: confirmed
  symptom: gds-init
  level: any
  literals: [integrity check capalibility not supported, integrity check capability not supported]
  example: "block device nvme1n1 with drive integrity check capalibility not supported!!"
  summaries: [The drive is formatted with integrity metadata.]

- id: cufile-no-hooks
  cause: gds.transport-missing
  confidence: confirmed
  symptom: gds-init
  literals: [river not registered with nvidia-fs, NVFS symbols not found, NVFS symbols and P2P flags not, VirtioFS P2P symbols not, WEKA fs symbols not found]
  pattern: '(?P<storage>NVMe RDMA|\w+(?: CSD)?) (?:[Dd]river not|NVFS|P2P|fs) '
  example: "NVMe Driver not registered with nvidia-fs!!!"
  summaries: ["The {storage} driver has not registered with nvidia-fs.", The storage driver has not registered with nvidia-fs.]

- id: cufile-no-rdma
  cause: gds.transport-missing
  confidence: likely
  symptom: gds-checkpoint
  suspects: [gds.config-invalid]
  literals: [needs RDMA support and buffer not, setting up RDMA registrations, registering buffer object for RDMA, "RDMA, no devices found in conf"]
  example: "cuFileRead needs RDMA support and buffer not RDMA ready for read"
  summaries: ["This file system needs RDMA, and cuFile has none. It takes rdma_dev_addr_list in cufile.json, and nvidia_peermem or dma-buf."]

- id: cufile-flags
  cause: gds.open-flags
  confidence: confirmed
  symptom: gds-checkpoint
  level: any
  literals: [fd opened with unsupported flags, "IO, file mode not valid for", inode flags for file]
  pattern: 'unsupported|not valid'
  example: "cuFileHandleRegister error, fd opened with unsupported flags: 17409"
  summaries: ["The file is open in a way that cuFile refuses, such as for appending, or is compressed or encrypted."]

- id: cufile-no-direct
  symptom: gds-init
  suspects: [gds.fs-unsupported, storage.permission, host.fd-limit]
  literals: [ODIRECT fd create failed, "fd create failed, ", Error Creating Posix Fd, local fd failed to be created, ext4 extent flag not present]
  example: "gds path ODIRECT fd create failed, cannot support internal ODIRECT for non ODIRECT user fd: 9"
  summaries: [cuFile could not open the file a second time for its own I/O.]

# Buffers and transfers.
- id: cufile-bar-full
  cause: gds.buffer
  confidence: confirmed
  symptom: gds-checkpoint
  literals: [Inc-bar-usage failed, Inc-bar-usage-cache failed]
  example: "Inc-bar-usage failed: size 1048576 remaining bytes 65536"
  summaries: ["The GPU's BAR1 window, or cuFile's limit on pinned memory, is used up."]

- id: cufile-bad-buffer
  cause: gds.buffer
  confidence: likely
  symptom: gds-checkpoint
  literals: [not supported by nvidia_p2p_pages, "Register error, invalid memory type", "Register error, requested size", "Register error, cannot verify", exceeds mapped length, cuFile access exceeds limits,
    buffer object is stale, Buffer not deregistered correctly, "error, device memory already", Register error Memory already, invalid devicePtr to cuFile, object device memory check]
  example: "cuFileBufRegister error, cudaMallocManaged memory. not supported by nvidia_p2p_pages"
  summaries: ["cuFile refuses a buffer: it is too large, freed, registered twice, or not plain GPU memory."]

- id: cufile-pin-refused
  cause: gds.gpu-unsupported
  confidence: likely
  symptom: gds-checkpoint
  suspects: [gds.buffer, gds.version-mismatch]
  literals: [nvidia-fs MAP ioctl failed]
  pattern: 'ioctl_return: -22\b'
  example: "nvidia-fs MAP ioctl failed : ioctl_return: -22 ioctl_ret: -1"
  summaries: ["The GPU driver will not pin this memory, as on GeForce cards. The kernel's log says more."]

- id: cufile-unaligned
  cause: gds.unaligned
  confidence: likely
  symptom: gds-checkpoint
  literals: ["io is unaligned(NOT SUPP", could not perform unaligned writes, do not support unaligned offsets, Enqueuing of unaligned batch jobs failed]
  example: "could not perform unaligned writes for fd: 9"
  summaries: ["A transfer that is not aligned to 4 KB had no way round."]

- id: cufile-short-write
  cause: gds.block-integrity
  confidence: likely
  symptom: gds-checkpoint
  suspects: [gds.io-errors]
  literals: ["incomplete Write, done = 0"]
  example: "incomplete Write, done = 0 issued = 1048576"
  summaries: ["A direct write moved no bytes, as on a namespace that is formatted with metadata."]

# The path in use. The gds-reports rule says what these come to.
- id: cufile-no-module
  literals: [open /proc/driver/nvidia-fs/devcount]
  example: "failed to open /proc/driver/nvidia-fs/devcount  error: No such file or directory"
  summaries: [nvidia-fs is not loaded. P2PDMA does without it.]

- id: cufile-compat
  literals: [running in compatible mode]
  example: running in compatible mode
  summaries: ["cuFile found neither nvidia-fs nor P2PDMA, so it copies through host memory. The data is right, and moves more slowly."]

- id: cufile-forced
  literals: ["forcing cufile into "]
  example: forcing cufile into compatible mode
  summaries: [A setting forces cuFile to copy through host memory.]

- id: cufile-fell-back
  level: any
  literals: ["GDS not supported or disabled by config", "cuFile IO mode: POSIX", "disabled by config, enabling compat"]
  example: "cuFileHandleRegister GDS not supported or disabled by config, using cuFile posix read/write with compat mode enabled"
  summaries: ["For at least one file, cuFile copies through host memory."]

- id: cufile-p2pdma
  literals: [using P2PDMA, NVME P2PDMA, enabled with P2PDMA]
  pattern: cuFile (?:using|enabled)
  example: cuFile using P2PDMA and compatible mode
  summaries: [cuFile uses P2PDMA.]

- id: cufile-noise
  literals: [liburcu-bp.so, liburcu-cds.so, " libnuma.so", Error Loading numa symbols, NUMA not available, numa_run_on_node enc,
    nvidia_peermem.ko is not loaded, No matching pair for network, "No network device found during", No valid paths in NIC, no rdma devices present in, libcufile_rdma.so, "CUFILE_STATS_LEVEL, ignoring", "falling back to legacy",
    "Setting CacheSize to 50%", Waiting for bounce buffer, Looping to purge, "error opening log file: "]
  pattern: 'tid=\d+\]|logging will be disabled'
  example: "[pid=7 tid=7] ERROR  cufio-dr:200 No matching pair for network device to closest GPU found in the platform"
  summaries: [Healthy nodes log this too.]
