- id: gds.unwritten
  title: The checkpoint was not written in full
  owner: user
  advice:
    - kind: workaround
      unless: unproven
      text: Do not resume from this file, and keep the older checkpoints. If the job still runs, save again with plain torch.save.
    - kind: test
      unless: cut
      text: List the tensors that load as zeros. This reads the whole file, and needs no GPU.
      command: >-
        python -c 'import sys, torch; from torch.utils._pytree import tree_flatten_with_path as flat, keystr;
        [print(keystr(k)) for k, t in flat(torch.load(sys.argv[1], "cpu", mmap=True, weights_only=True))[0] if torch.is_tensor(t) and t.numel() and not t.any()]' {checkpoint}
    - kind: test
      when: cut
      text: See whether the disk was full. If not, the job was killed while it saved, or a copy broke off.
      command: df -h {checkpoint}
    - kind: fix
      text: >-
        Save under a temporary name, and rename the file only after the last write and an fsync. With GDS, also read
        the end of each tensor back, since save_storage does not report a short write.

- id: gds.unaligned
  title: The I/O is not aligned to 4 KiB
  owner: user
  role: costs-speed
  advice:
    - kind: fix
      text: >-
        Align what cuFile reads and writes to 4096 bytes. In PyTorch 2.7 or later, set
        torch.utils.serialization.config.save.storage_alignment = 4096 before torch.save.
    - kind: workaround
      text: An existing file can stay as it is. To align it, load it and save it again with that setting.

- id: storage.io-failed
  title: The storage does not keep what is written
  owner: admin
  advice:
    - kind: workaround
      text: Save checkpoints somewhere else, and do not trust those that are here until they have been loaded and checked.
    - kind: test
      text: Look for errors of the drive or the file system, and give them to whoever runs the storage.
      command: sudo dmesg -T --level=err,warn | tail -30
  signatures:
    - id: gdsio-verification
      literals: [data verification failed at offset]
      example: "Error : files not created with -V mode or data verification failed at offset : 0x100000(1048576) bs :1048576 failing index :0x0 tid: 0"
      symptom: gds-checkpoint
      confidence: likely
      summaries: ["gdsio read other bytes than its pattern. That is harmless only if the file was not written with -V."]
