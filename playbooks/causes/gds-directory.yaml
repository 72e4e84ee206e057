- id: gds.fs-unsupported
  title: This file system has no direct path
  owner: admin
  explains: [gds.compat-mode, gds.transport-missing]
  advice:
    - kind: fix
      when: overlay
      text: Give the container a volume from ext4 or XFS on an NVMe drive, and keep the files there. The container must be started again.
      command: docker run --volume /NVME_DIR:{directory} ...
      launchers:
        kubernetes: "volumeMounts: [{name: nvme, mountPath: {directory}}]  # of a hostPath or local volume"
        slurm: srun --container-mounts=/NVME_DIR:{directory} ...
    - kind: fix
      when: nfs_tcp
      text: Have it mounted with proto=rdma, if the server offers that. It needs an unmount, so stop what uses it first.
      command: sudo mount -t nfs -o proto=rdma,port=20049 {export} {mount}
    - kind: fix
      text: Keep the files on ext4 or XFS on an NVMe drive, or on Lustre, BeeGFS, Weka, GPFS or NFS over RDMA.
      command: findmnt -l -t ext4,xfs,lustre,beegfs,wekafs,gpfs,nfs,nfs4
    - kind: workaround
      text: Or stay here with ordinary I/O, such as torch.save and torch.load. The data is the same.

- id: gds.ext4-journal-mode
  title: ext4 is not mounted with data=ordered
  owner: admin
  explains: [gds.compat-mode]
  advice:
    - kind: fix
      when: mount_again
      text: This needs an unmount, so stop every job and container that uses {host_mount}. A remount is not enough. Put data=ordered in /etc/fstab too.
      command: sudo umount -A {device} && sudo mount -o {options} {device} {host_mount}
    - kind: fix
      when: clear_default
      text: This needs an unmount, so stop every job and container that uses {host_mount}. Clear the default that hides the option, and put data=ordered in /etc/fstab too.
      command: sudo umount -A {device} && sudo tune2fs -o ^journal_data_ordered {device} && sudo mount -o {options} {device} {host_mount}
    - kind: fix
      when: add_journal
      text: This needs an unmount, so stop every job and container that uses {host_mount}. Add a journal, which keeps the files, and put data=ordered in /etc/fstab too.
      command: sudo umount -A {device} && sudo tune2fs -O has_journal -o ^journal_data_ordered {device} && sudo mount -o {options} {device} {host_mount}
    - kind: fix
      when: root_flags
      text: This is the root file system, so it needs a reboot. Add rootflags=data=ordered to the kernel's command line, and take any other data= out of /etc/fstab.
    - kind: fix
      when: root_unjournalled
      text: Keep the files on another file system. This is the root, and without a journal it would not boot with data=ordered.
    - kind: fix
      unless: cure_known
      text: Have the host mount it with -o data=ordered. That needs an unmount, or for the root file system a reboot with rootflags=data=ordered. A remount is not enough.
      command: findmnt -l -t ext4 -o TARGET,SOURCE,OPTIONS
    - kind: fix
      when: default_may_hide
      text: The option stays hidden while it is also the file system's own default. Clear that before the next mount.
      command: sudo tune2fs -o ^journal_data_ordered {device}
    - kind: workaround
      text: Or use a directory on XFS, which has no such rule.

- id: gds.device-unsupported
  title: The device below it has no direct path
  owner: admin
  explains: [gds.compat-mode, gds.transport-missing]
  advice:
    - kind: fix
      when: nvme_tcp
      text: Have the drive connected over RDMA, if its target offers that. It needs an unmount, so stop what uses it first.
      command: sudo nvme list-subsys
    - kind: fix
      text: Keep the files on an NVMe drive, on a partition of one, or on an md RAID 0 of them, with no LVM or encryption between.
      command: lsblk -o NAME,TYPE,TRAN,FSTYPE,MOUNTPOINT
    - kind: fix
      when: rebuild
      text: Or have {rebuild} made into an md RAID 0 or used bare. That erases every file on {mount}, and leaves no redundancy.
    - kind: workaround
      text: Or stay here with ordinary I/O, such as torch.save and torch.load. The data is the same.

- id: gds.block-integrity
  title: A drive is formatted with metadata
  owner: admin
  explains: [gds.compat-mode, gds.io-errors]
  advice:
    - kind: fix
      text: Keep the files on a drive whose integrity format is none. The only other cure erases this drive.
      command: grep . /sys/block/nvme*/integrity/format
    - kind: test
      text: Find the number of an LBA format with a metadata size of 0.
      command: sudo nvme id-ns -H {drive} | grep 'LBA Format'
    - kind: fix
      text: Reformatting ERASES ALL DATA on the drive, and on any array that it is part of. Copy the files off and unmount it first. N is that number.
      command: sudo nvme format {drive} --lbaf=N --pi=0

- id: gds.open-flags
  title: A file is opened in a way that cuFile refuses
  owner: user
  advice:
    - kind: fix
      unless: attribute
      where: anywhere
      text: Open it without O_APPEND, O_NONBLOCK, O_NOCTTY, O_NOFOLLOW, O_DIRECTORY and O_TMPFILE. To add to a file, pass an offset.
      command: "torch.cuda.gds.GdsFile(path, os.O_CREAT | os.O_RDWR)  # in Python"
    - kind: fix
      when: attribute
      text: Use files that are not {attribute}. New files take compression and encryption from their directory.
      command: lsattr -d {file}

- id: gds.topology
  title: The drive is far from the GPU
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      when: nearer
      text: Keep these ranks' files on {nearer}, or run them on the GPUs beside the present drive.
      command: lsblk -o NAME,SIZE,FSTYPE,MOUNTPOINT
    - kind: test
      when: bridge
      text: See that ACS is on at this port. Turning it off in the BIOS needs a reboot, and ends the isolation that virtual machines need.
      command: sudo lspci -vvv -s {bridge} | grep ACSCtl
    - kind: test
      text: See which drives share a PCIe switch or a CPU with each GPU, and give each rank a directory on one of those.
      command: unstick topology

- id: storage.full
  title: There is no room for the file
  owner: user
  explains: [gds.io-errors, collective.rank-absent]
  advice:
    - kind: fix
      when: inodes
      text: Remove or pack small files, or save to another file system. This shows where most of them are.
      command: du --inodes -x -d2 {mount} | sort -n | tail
    - kind: fix
      when: quota
      text: Remove files that count against this quota, or ask for a larger one. Keep the last checkpoint that is known to load.
      command: quota -s {quota_flag} {quota}
    - kind: fix
      when: bytes
      text: Free some space, or save to another file system. Keep the last checkpoint that is known to load. This shows what takes the most.
      command: du -xh -d2 {mount} | sort -h | tail
    - kind: test
      unless: mount
      text: See whether space, inodes or a quota ran out, and make room. Keep the last checkpoint that is known to load.
      command: df -h DIR; df -i DIR; quota -s
    - kind: test
      text: Do not trust a file that was being written when room ran out. It may be cut short, or load as zeros.

- id: storage.permission
  title: The job may not write there
  owner: user
  explains: [gds.io-errors]
  advice:
    - kind: test
      when: after_errors
      text: Save to another file system, and read why the kernel stopped writes to this one. Repairing it needs an unmount.
      command: sudo dmesg -T | grep -iE 'ext4-fs|xfs|i/o error|read-only' | tail
    - kind: fix
      when: read_only
      text: Save to another file system, or have {mount} mounted read-write. In a container, look for ro or readOnly on its volume.
    - kind: fix
      when: immutable
      text: Save elsewhere, or ask whoever made it immutable to undo that.
      command: sudo chattr -i {immutable}
    - kind: fix
      text: Save elsewhere, or have its owner let {user} in. This shows the owner and mode of each directory on the way.
      command: namei -l {closed}
    - kind: test
      unless: mount
      text: Check that the job's user may write to the directory, and that it is not mounted read-only.
      command: namei -l DIR; findmnt -T DIR
