- symptom: gds-init
  title: GPUDirect Storage will not start
  signs: cuFile fails to open or to register a file, or falls back to ordinary I/O.
  steps:
    - id: "1.1"
      title: Whose view is it?
      checks: The job whose libraries, variables and mounts are judged, or else this shell.
      why: gdscheck sees the host. A job in a container may have another library, configuration and /dev.
      rule: gds-subject
      facts: [jobs]
      commands:
        - grep cufile /proc/{pid}/maps
        - ps -eo pid,user,args | grep -E 'python|torchrun'
      next: "1.2"
      branches:
        nothing: {to: end, because: there is no node and no log to look at}

    - id: "1.2"
      title: What did cuFile say?
      checks: cufile.log by process with the latest run first, gdscheck's report and the driver's statistics.
      why: An error code does not name its cause. The line just above it in cufile.log does.
      rule: gds-reports
      facts: [logs]
      commands:
        - grep -v DEBUG cufile.log | tail -20
      next: "2.1"

    - id: "2.1"
      title: Can PyTorch call cuFile?
      link: PyTorch
      checks: PyTorch's version and build, from its files.
      why: torch.cuda.gds came with 2.7, and only in builds for CUDA 12.6 or later on Linux.
      rule: gds-torch
      facts: [gds]
      causes: [gds.torch-too-old]
      commands:
        - python -c 'import torch; print(torch.__version__, torch.version.cuda)'
      next: "2.2"

    - id: "2.2"
      title: Is libcufile there?
      link: libcufile
      checks: The library that the job has loaded or would load, and its version.
      why: It decides which paths and file systems are possible. PyTorch's wheels bring their own.
      rule: gds-library
      facts: [gds]
      causes: [gds.not-installed]
      commands:
        - grep -m1 libcufile /proc/{pid}/maps
        - ldconfig -p | grep cufile; pip list | grep cufile
      next: "2.3"

    - id: "2.3"
      title: Is cufile.json valid?
      link: config
      checks: The configuration as the library reads it, and the CUFILE_ variables.
      why: A trailing comma stops cuFile without a log. A misplaced key is ignored in silence.
      rule: gds-config
      facts: [gds, storage, gpus]
      causes: [gds.config-invalid]
      commands:
        - grep -v '^\s*//' "${CUFILE_ENV_PATH_JSON:-/etc/cufile.json}"
      next: "3.1"

    - id: "3.1"
      title: Does the GPU support it?
      link: GPU
      checks: The platform, the GPU's model and its BAR1 window.
      why: A drive reaches GPU memory only through BAR1. GeForce cards and WSL offer no direct path.
      rule: gds-platform
      facts: [gds, gpus, pcie]
      causes: [gds.platform-unsupported, gds.gpu-unsupported]
      commands:
        - nvidia-smi -q -d MEMORY | grep -A3 BAR1
      next: "3.2"

    - id: "3.2"
      title: Is there a direct path?
      link: driver
      checks: nvidia-fs with its versions and the open GPU driver, or else the conditions of P2PDMA.
      why: Either will do, so a missing module alone is no fault. With neither, cuFile copies through host memory.
      rule: gds-path
      facts: [gds, gpus, storage]
      causes: [gds.driver-not-loaded, gds.version-mismatch, gds.compat-mode]
      commands:
        - head -3 /proc/driver/nvidia-fs/stats; head -1 /proc/driver/nvidia/version
      next: "3.3"

    - id: "3.3"
      title: Does the job see it all?
      link: container
      checks: /run/udev and the nvidia-fs device nodes, in the job's own mounts.
      why: cuFile asks udev what a disk is. Even a privileged container has no /run/udev unless it is given one.
      rule: gds-container
      facts: [gds, storage, gpus]
      causes: [gds.container]
      commands:
        - ls /proc/{pid}/root/dev/nvidia-fs0 /proc/{pid}/root/run/udev/data | head
        - ls /dev/nvidia-fs0 /run/udev/data | head
      next: "4.1"

    - id: "4.1"
      title: Which directory?
      checks: The directory from --storage, or else that of the job's open files, and its mount.
      why: Direct I/O is a property of one file system on one device, not of the node.
      rule: directory
      facts: [storage]
      causes: [storage.hung]
      commands:
        - findmnt -T {directory}
        - findmnt -T DIR
      next: "4.2"
      branches:
        unknown: {to: "5.1", because: no directory is known}

    - id: "4.2"
      title: Does the file system suit?
      link: mount
      checks: Its type and transport, and for ext4 whether data=ordered shows in the mount table.
      why: cuFile looks for those very words. The default mode is ordered, and is refused all the same.
      rule: gds-filesystem
      facts: [storage]
      causes: [gds.fs-unsupported, gds.ext4-journal-mode]
      commands:
        - findmnt -T {directory} -o SOURCE,FSTYPE,OPTIONS
        - findmnt -T DIR -o SOURCE,FSTYPE,OPTIONS
      next: "4.3"

    - id: "4.3"
      title: Do its drives suit?
      link: drive
      checks: Partitions, RAID and LVM below the file system, and the integrity format of each drive.
      why: Only NVMe, alone or in RAID 0 and without metadata, takes direct transfers.
      rule: gds-drives
      facts: [storage]
      causes: [gds.device-unsupported, gds.block-integrity]
      commands:
        - lsblk -o NAME,TYPE,TRAN,MOUNTPOINT; grep . /sys/block/nvme*/integrity/format
      next: "4.4"

    - id: "4.4"
      title: Is its driver made for GDS?
      link: drive
      checks: Whether the storage driver of this transport has registered with nvidia-fs.
      why: The kernel's own NVMe and NFS drivers have no hooks for it. Those from DOCA or MLNX_OFED do.
      rule: gds-transport
      facts: [gds, storage, gpus]
      causes: [gds.transport-missing]
      commands:
        - cat /proc/driver/nvidia-fs/modules
      next: "5.1"

    - {id: "5.1", like: "9.1", next: end}

- symptom: gds-checkpoint
  title: Checkpoints fail with GPUDirect Storage
  signs: Saving or loading through cuFile fails, is slow, or gives zeros.
  meanwhile:
    - kind: workaround
      when: any_write_fails
      text: "To keep the job running, save elsewhere: ordinary I/O would fail here too."
      command: 'torch.save(state, "/another/disk/checkpoint.pt")  # in Python'
    - kind: workaround
      unless: any_write_fails
      text: To keep the job running, save with ordinary I/O. It is only slower.
      command: "torch.save(state, path)  # in Python, without skip_data() and GdsFile"
    - kind: workaround
      unless: compat_fails
      text: Or change no code, and have cuFile use ordinary I/O from the next start.
      set: [CUFILE_FORCE_COMPAT_MODE=true]
    - kind: workaround
      unless: any_write_fails
      text: With KvikIO, this leaves cuFile out altogether.
      set: [KVIKIO_COMPAT_MODE=ON]
  steps:
    - {id: "1.1", like: "gds-init 1.1", next: "1.2", branches: {nothing: {to: end, because: there is no node and no log to look at}}}
    - {id: "1.2", like: "gds-init 1.2", next: "1.3"}

    - id: "1.3"
      title: Is the checkpoint sound?
      checks: Each tensor's offset in a .pt file, and whether its bytes were ever written.
      why: The recipe for GDS first reserves the file and then fills it. If the second part fails, it loads as zeros.
      rule: checkpoint
      facts: [logs]
      causes: [gds.unwritten, gds.unaligned]
      commands:
        - zipinfo -v FILE.pt | grep -E 'data/|offset of local|CRC'
      next: "2.1"

    - {id: "2.1", like: "gds-init 4.1", next: "2.2", branches: {unknown: {to: "3.1", because: no directory is known}}}

    - id: "2.2"
      title: Would any write succeed?
      checks: Free space, inodes, quota, permissions, and whether the file system is read-only or frozen.
      why: These fail with or without GDS, and cuFile reports them as its own errors.
      rule: writable
      facts: [storage]
      causes: [storage.full, storage.permission, storage.hung]
      commands:
        - df -h {directory}; df -i {directory}; ls -ld {directory}; quota -s
        - df -h DIR; df -i DIR; ls -ld DIR; quota -s
      next: "2.3"

    - id: "2.3"
      title: Are its drives well?
      checks: Each drive's temperature, and the state of its controller or its connection over the fabric.
      why: A hot drive slows itself down, and one that has lost its connection blocks every write.
      rule: drive-health
      facts: [storage]
      causes: [storage.slow, storage.hung]
      commands:
        - grep . /sys/class/nvme/*/state /sys/class/nvme/*/hwmon*/temp1_{input,max}
      next: "3.1"

    - {id: "3.1", like: "gds-init 2.1", next: "3.2"}
    - {id: "3.2", like: "gds-init 2.2", next: "3.3"}
    - {id: "3.3", like: "gds-init 2.3", next: "3.4"}
    - {id: "3.4", like: "gds-init 3.1", next: "3.5"}
    - {id: "3.5", like: "gds-init 3.2", next: "3.6"}
    - {id: "3.6", like: "gds-init 3.3", next: "3.7"}
    - {id: "3.7", like: "gds-init 4.2", next: "3.8"}
    - {id: "3.8", like: "gds-init 4.3", next: "3.9"}
    - {id: "3.9", like: "gds-init 4.4", next: "4.1"}

    - id: "4.1"
      title: Are its files opened right?
      checks: The flags of the job's open files in that directory, and their attributes.
      why: cuFile refuses O_APPEND and O_NONBLOCK, and files that are compressed or encrypted.
      rule: open-flags
      facts: [storage]
      causes: [gds.open-flags]
      commands:
        - grep flags /proc/{pid}/fdinfo/*
        - lsof +fg +D DIR
      next: "4.2"

    - id: "4.2"
      title: Do its buffers fit?
      checks: The GPU's BAR1 window and cuFile's limit on pinned memory, against what is in use.
      why: Each registered buffer takes room in BAR1, which on some cards is only 256 MiB.
      rule: gds-buffers
      facts: [gds, gpus, storage]
      causes: [gds.buffer]
      commands:
        - nvidia-smi -q -d MEMORY | grep -A3 BAR1; grep Bar1 /proc/driver/nvidia-fs/stats
      next: "4.3"

    - id: "4.3"
      title: Does I/O go direct?
      checks: The driver's counters of transfers and errors between two samples, against the job's own I/O.
      why: Most faults end in ordinary I/O without a word. The data is right, and the save is slower.
      rule: gds-traffic
      facts: [gds, jobs, storage, gpus]
      causes: [gds.compat-mode, gds.io-errors]
      commands:
        - watch -d cat /proc/driver/nvidia-fs/stats
      next: "4.4"

    - id: "4.4"
      title: Is the drive near the GPU?
      checks: The PCIe path from each of the job's GPUs to the drives, and ACS on it.
      why: Across sockets, a direct transfer can be slower than a copy through host memory.
      rule: gds-topology
      facts: [storage, pcie, gpus]
      causes: [gds.topology]
      commands:
        - unstick topology
      next: "5.1"

    - {id: "5.1", like: "9.1", next: end}
