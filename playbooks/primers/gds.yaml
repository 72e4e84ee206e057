- cause: gds.torch-too-old
  means: >-
    PyTorch calls cuFile through torch.cuda.gds, which came with 2.7 in the Linux builds for CUDA 12.6 or later. This
    build lacks it, whatever the node can do.
  signs: >-
    The job's PyTorch is older than 2.7, or was built without CUDA or cuFile. The import or the first call fails.
  looks_like: >-
    KvikIO, DALI, NIXL and fastsafetensors call cuFile by themselves, and work with any PyTorch. A job that has loaded
    libcufile is past this.

- cause: gds.not-installed
  means: >-
    libcufile is the library through which a program uses GPUDirect Storage. The job cannot find it, so the import or
    the first call fails.
  signs: >-
    libcufile.so.0 is not mapped, and is not in a wheel, on LD_LIBRARY_PATH, in the loader's cache or in the system's
    folders. The loader's error names it.
  looks_like: >-
    Some builds of PyTorch have cuFile linked in, and need no such file. A copy on the host does not help a container.
  limits: >-
    It is not judged in a capture.

- cause: gds.config-invalid
  means: >-
    cuFile reads cufile.json when it starts. It refuses the whole file for one trailing comma, often without a log, and
    ignores a misplaced key in silence.
  signs: >-
    The file has something that the library refuses, a deny list that covers the directory, or a misplaced key that
    keeps P2PDMA off. "cuFileHandleRegister failed: Success" means a refused file.
  looks_like: >-
    Comments are allowed in it, although other JSON tools reject them. Other ignored settings are only notes.
  limits: >-
    A fault is only likely in a file that has changed since the job started, and only possible in a key that the job's
    release does not read.

- cause: gds.platform-unsupported
  means: >-
    This kind of machine has no direct path between a drive and GPU memory. No driver or setting adds one.
  signs: >-
    The machine runs under WSL, or is a DGX Spark, whose GPU shares the host's memory. cuFile may say that the platform
    is not supported.
  looks_like: >-
    A virtual machine is not ruled out as such. On a server, a missing driver is the more usual reason for a fallback.

- cause: gds.gpu-unsupported
  means: >-
    A drive reaches GPU memory through the GPU's BAR1 window, and the driver allows that only on data-centre and
    workstation cards. On this one, cuFile can only copy through host memory.
  signs: >-
    The GPU is a GeForce or a TITAN, has a compute capability below 6, or has no BAR1. gdscheck says for each GPU
    whether it supports GDS.
  looks_like: >-
    A GPU that is merely not on NVIDIA's list may work. A small BAR1 limits buffers, but allows the path.

- cause: gds.driver-not-loaded
  means: >-
    A direct transfer needs either the nvidia-fs kernel module or the kernel's own P2PDMA, and this node has neither.
    cuFile copies through host memory, or fails if it may not.
  signs: >-
    There is no /proc/driver/nvidia-fs, and a condition of P2PDMA is not met. cufile.log says that the driver is not
    loaded.
  looks_like: >-
    A node on P2PDMA needs no nvidia-fs, so a missing module alone is no fault. In a container, the module may be loaded
    and hidden: see gds.container.
  limits: >-
    It is likely while cuFile falls back, and confirmed when it may not.

- cause: gds.version-mismatch
  means: >-
    The nvidia-fs module is loaded, but does not suit the library or the GPU driver. cuFile refuses it, or its transfers
    fail.
  signs: >-
    The module is older than 2.12, or is 2.25.6, which fails every transfer. Its version is at the top of
    /proc/driver/nvidia-fs/stats.
  looks_like: >-
    libcufile and nvidia-fs are numbered apart, so their versions never match. A job on P2PDMA does not use the module.

- cause: gds.compat-mode
  means: >-
    cuFile has fallen back to ordinary reads and writes through host memory, which it calls compatibility mode. The data
    is right and no error shows, but it is slower.
  signs: >-
    cufile.log says so, the mode is forced, or direct writes are off for Weka or GPFS. On a live job, the ranks write
    while the driver counts no write.
  looks_like: >-
    Counters also stand still between checkpoints. The fallback is usually the effect of another fault, such as the file
    system or a missing driver, which is then the cause.
  limits: >-
    The ranks must write 10 MiB/s. Without the driver's rw_stats_enabled, a fallback is only possible.

- cause: gds.container
  means: >-
    cuFile asks udev what kind of disk a file is on, and talks to the driver through /dev/nvidia-fs*. The job cannot see
    one of them, and even a privileged container gets no /run/udev by default.
  signs: >-
    The job's /run/udev has no disk records, or its device nodes are missing or closed to it. For Weka or GPFS, it lacks
    rdma_cm.
  looks_like: >-
    gdscheck on the host passes, because it sees the host's files. A network file system needs no udev, and P2PDMA no
    device nodes.
  limits: >-
    Without /run/udev, cuFile registers no file even in compat mode, so this ranks above a missing driver.

- cause: gds.transport-missing
  means: >-
    The storage driver must cooperate with nvidia-fs to put data into GPU memory. The kernel's own NVMe and NFS drivers
    do not; those from DOCA or MLNX_OFED do.
  signs: >-
    The driver below the directory has no hooks for nvidia-fs, and gdscheck shows its row as unsupported. For Weka or
    GPFS, cuFile has no RDMA address.
  looks_like: >-
    An idle nvidia-fs lists no hooks until a program uses cuFile, so /proc/kallsyms decides then. Unsupported rows for
    storage that you do not use are normal.

- cause: gds.fs-unsupported
  means: >-
    Only some file systems can hand a transfer straight to a drive or a NIC. The directory is on another kind, often a
    container's own overlay.
  signs: >-
    The directory is on tmpfs, ramfs, overlayfs, squashfs, btrfs, ZFS or NFS over TCP. findmnt -T shows the type, as the
    job sees it.
  looks_like: >-
    ext4, XFS, NFS over RDMA, Lustre, BeeGFS, ScaTeFS, Weka and GPFS all have a direct path. A volume in a container has
    its own type, and not the overlay's.
  limits: >-
    Any other type is likely, and virtiofs is unknown.

- cause: gds.ext4-journal-mode
  means: >-
    cuFile takes ext4 only if the words data=ordered stand in the mount table. That mode is the default, but a default
    is not shown there, so a plain mount is refused.
  signs: >-
    The directory is on ext4, and its options in /proc/mounts lack data=ordered. cufile.log names the journalling mode.
  looks_like: >-
    XFS has no such rule. A remount with the option seems to succeed, and changes nothing.
  limits: >-
    It is only likely when the device is refused too, so that nobody unmounts in vain. Without root, a superblock
    default that hides the option cannot be seen, and both cures are advised.

- cause: gds.device-unsupported
  means: >-
    The file system suits, but what lies below it does not. A direct transfer needs NVMe, bare or in RAID 0, with no
    layer between that remaps or changes the data.
  signs: >-
    Below the mount is LVM, dm-crypt, dm-multipath, a loop device, md other than RAID 0, a virtual disk, or NVMe over
    TCP. lsblk shows the stack.
  looks_like: >-
    Partitions, RAID 0, native NVMe multipath and NVMe over RDMA are fine. For SCSI the driver decides.
  limits: >-
    NVMe over Fibre Channel is only likely.

- cause: gds.block-integrity
  means: >-
    The NVMe drive is formatted with extra bytes beside each block, for checksums. The direct path cannot carry those,
    so transfers fail or fall back.
  signs: >-
    The drive's integrity/format in /sys/block is not "none". "nop" counts too: it is metadata without protection.
  looks_like: >-
    device_is_integrity_capable reads 1 on plain arrays too. A drive that only offers such formats, and uses none, is
    fine.

- cause: gds.open-flags
  means: >-
    cuFile checks how a file was opened before it registers it. It refuses some flags, and files that the file system
    compresses or encrypts.
  signs: >-
    A file is open with O_DIRECT and also O_APPEND, O_NONBLOCK, O_NOFOLLOW or O_TMPFILE. Or it is compressed, encrypted,
    append-only or immutable.
  looks_like: >-
    A missing O_DIRECT is not held against a file. Logs are opened with O_APPEND, but never given to cuFile.
  limits: >-
    Open files alone never confirm it, since nothing shows which of them cuFile was given. The kernel does not keep
    O_NOCTTY, so that cannot be seen.

- cause: gds.buffer
  means: >-
    A GPU buffer must be pinned and mapped into the BAR1 window before a drive can reach it. The window or cuFile's own
    limit is used up, or the buffer is of a kind that cannot be pinned.
  signs: >-
    Registering a buffer fails, or the driver's count of failed pins rises between two samples. Or next to nothing is
    left of BAR1 or of the pinned limit.
  looks_like: >-
    A small BAR1 with room in it is fine. A buffer that is not registered still works, through cuFile's own.
  limits: >-
    Next to nothing is under 16 MiB. Old failures are only possible.

- cause: gds.io-errors
  means: >-
    The direct path is set up, and transfers on it fail in nvidia-fs or the drive. A checkpoint that was written
    meanwhile may be incomplete.
  signs: >-
    The error counters in /proc/driver/nvidia-fs/stats rise while the job holds the driver open. The kernel's log gives
    the reason.
  looks_like: >-
    The counters are totals for the node since the module loaded, so old errors or another job's are only possible. A
    full disk also shows as a cuFile error.

- cause: gds.topology
  means: >-
    The drive and the GPU are far apart on PCIe, so a direct transfer has to cross a CPU. That can be slower than a copy
    through host memory.
  signs: >-
    Every GPU of the job is on another socket than the drives. Or ACS redirects between a GPU and a drive on one switch.
  looks_like: >-
    A job on both sockets always has some far GPUs, and several NUMA nodes of one socket are near enough. Drives on
    other machines, and a virtual machine that hides its switches, are not judged.
  limits: >-
    It is likely only when nothing else is wrong.

- cause: gds.unwritten
  means: >-
    Saving with GDS first reserves the file, and then fills in each tensor. The second part failed or never ran, so the
    file may load without an error and hold zeros.
  signs: >-
    Tensors in the file lie in holes or read as zeros, or the file is cut short. Check it before you resume from it.
  looks_like: >-
    The right size proves nothing, since the room was reserved first. Some tensors, such as fresh biases, are rightly
    all zeros.

- cause: gds.unaligned
  means: >-
    A direct transfer moves whole 4 KiB blocks. Data that starts elsewhere takes a detour through cuFile's own buffers,
    which is slower.
  signs: >-
    The tensors' offsets in the checkpoint are not multiples of 4096. PyTorch aligns them to 64 bytes unless it is told
    otherwise.
  looks_like: >-
    Such a file is not damaged, and loads correctly. Alignment does not matter to a plain torch.load.
