- id: gds.torch-too-old
  title: This PyTorch cannot call cuFile
  owner: user
  advice:
    - kind: fix
      text: Install PyTorch 2.7 or later, in a Linux build for CUDA 12.6 or later. Pick the index that suits the GPU driver, and an environment that no running job uses.
      command: pip install --upgrade 'torch>=2.7' --index-url https://download.pytorch.org/whl/cu128
    - kind: workaround
      text: Until then use torch.save and torch.load, which never call cuFile.

- id: gds.not-installed
  title: libcufile is missing
  owner: admin
  advice:
    - kind: fix
      text: Put {library_dir} on the job's library path. libcufile is there, where the loader does not look.
      set: ["LD_LIBRARY_PATH={library_path}"]
    - kind: fix
      when: cuda_thirteen
      text: Install libcufile in the job's Python environment.
      command: pip install nvidia-cufile
    - kind: fix
      unless: cuda_thirteen
      text: >-
        Install libcufile where the job runs. For CUDA 13 the wheel is nvidia-cufile, and without Python it is the CUDA
        toolkit's libcufile package.
      command: pip install nvidia-cufile-cu12

- id: gds.config-invalid
  title: cuFile's configuration is wrong
  owner: admin
  advice:
    - kind: fix
      text: "{remedy}. Then start the job again."
    - kind: test
      where: anywhere
      text: >-
        Run once with an empty configuration, which gives cuFile's defaults. If that works, cufile.json is at fault, or it forbids compat mode.
        Comments are allowed there; a trailing comma is not, nor "false" in quotes.
      command: echo '{}' > ~/cufile-empty.json; export CUFILE_ENV_PATH_JSON=~/cufile-empty.json

- id: gds.platform-unsupported
  title: This platform has no GPUDirect Storage
  owner: admin
  explains: [gds.driver-not-loaded, gds.transport-missing, gds.compat-mode, gds.gpu-unsupported]
  advice:
    - kind: workaround
      text: Use ordinary I/O on this machine, such as torch.save and torch.load. WSL and GPUs that share the host's memory offer no direct path.
    - kind: test
      text: On a server that should have one, see what NVIDIA's own check objects to under PLATFORM INFO.
      command: timeout 30 /usr/local/cuda/gds/tools/gdscheck -p

- id: gds.gpu-unsupported
  title: The GPU offers no direct path
  owner: admin
  explains: [gds.driver-not-loaded, gds.transport-missing, gds.compat-mode, gds.buffer]
  advice:
    - kind: workaround
      text: Use ordinary I/O on this GPU, or leave properties.allow_compat_mode true in cufile.json, so that cuFile copies through host memory.
    - kind: fix
      text: For direct I/O, run on a data-centre or Quadro-class GPU of compute capability 6 or more that has a BAR1 window.
      command: nvidia-smi --query-gpu=name,compute_cap --format=csv; nvidia-smi -q -d MEMORY | grep -A1 BAR1

- id: gds.driver-not-loaded
  title: No driver for direct I/O
  owner: admin
  explains: [gds.compat-mode, gds.transport-missing]
  advice:
    - kind: fix
      text: "{peer_remedy}"
    - kind: fix
      when: closed_driver
      text: This needs a drain and a reboot. Install the open GPU driver (the nvidia-open packages), since nvidia-fs does not load beside the proprietary one.
    - kind: fix
      when: no_module
      text: Install nvidia-fs on the host, built for the running kernel, and load it. The package is nvidia-fs-dkms, or kmod-nvidia-fs.
      command: sudo apt install nvidia-fs-dkms && sudo modprobe nvidia_fs
    - kind: fix
      unless: no_module
      text: Load nvidia-fs on the host. If it is not found, install nvidia-fs-dkms; if it is refused, the kernel's log says why.
      command: sudo modprobe nvidia_fs || sudo dmesg | tail
    - kind: workaround
      unless: falls_back
      text: To run without a direct path, set properties.allow_compat_mode to true in cufile.json. The data is the same, and moves through host memory.

- id: gds.version-mismatch
  title: nvidia-fs is of the wrong version
  owner: admin
  explains: [gds.compat-mode, gds.io-errors, gds.driver-not-loaded]
  advice:
    - kind: fix
      text: >-
        Stop the node's GDS jobs, then install a current nvidia-fs, built against the running GPU driver, and load it
        again. cuFile needs 2.12 or later, and 2.25.6 fails every transfer.
      command: sudo apt install --reinstall nvidia-fs-dkms && sudo rmmod nvidia_fs && sudo modprobe nvidia_fs
    - kind: workaround
      text: Until then, make cuFile copy through host memory.
      set: [CUFILE_FORCE_COMPAT_MODE=true]

- id: gds.compat-mode
  title: cuFile copies through host memory
  owner: admin
  role: costs-speed
  advice:
    - kind: fix
      text: "{remedy}. Then start the job again."
    - kind: test
      text: Nothing is lost but speed. Run once with this setting, and read in cufile.log what stands just above the fallback.
      set: [CUFILE_LOGGING_LEVEL=INFO]
    - kind: test
      text: To have an error in place of a silent fallback, set properties.allow_compat_mode to false in cufile.json.

- id: gds.container
  title: The job cannot see udev or nvidia-fs
  owner: user
  explains: [gds.compat-mode]
  advice:
    - kind: fix
      when: no_udev_on_host
      text: Install and start udev on this machine, and have it record the disks. In a container, mount the host's /run/udev instead.
      command: sudo systemctl start systemd-udevd && sudo udevadm trigger --subsystem-match=block
    - kind: fix
      when: no_nodes_on_host
      text: Create the device nodes on the host.
      command: for n in $(seq 0 {last_node}); do sudo mknod -m 666 /dev/nvidia-fs$n c $(grep -m1 nvidia-fs /proc/devices | cut -c1-3) $n; done
    - kind: fix
      when: nodes_closed
      text: Let every user open the device nodes, as the driver's own rule does.
      command: sudo chmod 666 /dev/nvidia-fs*
    - kind: fix
      when: no_rdma
      text: Start the container with the host's RDMA devices, and let it lock memory.
      command: docker run --device /dev/infiniband --cap-add IPC_LOCK ...
    - kind: fix
      unless: on_host
      text: Start the container with the host's /run/udev, which even --privileged leaves out, and with any /dev/nvidia-fs* that the host has.
      command: docker run -v /run/udev:/run/udev:ro $(find /dev -name 'nvidia-fs*' -printf '--device %p ') ...
      launchers:
        kubernetes: "volumes: [{name: udev, hostPath: {path: /run/udev}}]  # mount it at /run/udev; for the nodes, set NVIDIA_GDS=enabled"
        slurm: srun --container-mounts=/run/udev:/run/udev:ro --export=ALL,NVIDIA_GDS=enabled ...

- id: gds.transport-missing
  title: The storage driver is not made for GDS
  owner: admin
  explains: [gds.compat-mode]
  advice:
    - kind: fix
      text: "{peer_remedy}"
    - kind: fix
      text: "{remedy}."
    - kind: fix
      unless: remedy
      text: >-
        This needs a drain and a reboot. Install the storage drivers of DOCA or MLNX_OFED: mlnx-nvme-dkms for NVMe, local or
        over a fabric, and mlnx-nfsrdma-dkms for NFS. Then rebuild the initramfs.
    - kind: test
      text: A driver that is made for GDS shows in this list while a program uses cuFile. wekafsio is always there, and means nothing.
      command: cat /proc/driver/nvidia-fs/modules

- id: gds.buffer
  title: A GPU buffer cannot be used for direct I/O
  owner: user
  explains: [gds.compat-mode]
  advice:
    - kind: fix
      when: limit
      text: Raise properties.max_device_pinned_mem_size_kb in cufile.json, which is now {limit}, and start the job again.
    - kind: fix
      text: >-
        Register fewer or smaller buffers, and deregister each after use. One that is not registered still works, through
        cuFile's own bounce buffers.
    - kind: test
      text: Each registered buffer takes room in BAR1. See how much is free while the job saves.
      command: nvidia-smi -q -d MEMORY | grep -A3 BAR1

- id: gds.io-errors
  title: Direct transfers fail in the driver
  owner: vendor
  advice:
    - kind: test
      text: Read what nvidia-fs and the drive told the kernel at the time.
      command: sudo dmesg -T | grep -iE 'nvidia.fs|nvme|DMAR|AMD-Vi' | tail -20
    - kind: workaround
      text: Make cuFile copy through host memory, and write again any checkpoint that was saved meanwhile.
      set: [CUFILE_FORCE_COMPAT_MODE=true]
