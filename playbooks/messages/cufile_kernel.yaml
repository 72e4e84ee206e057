# nvidia-fs in the kernel's log. The gds-reports rule reads the live log with those whose id starts with "nvfs-", and
# takes those with "nvfs-load-" to last.

- id: nvfs-load-closed-driver
  cause: gds.driver-not-loaded
  confidence: confirmed
  symptom: gds-init
  literals: ["nvidia_fs: module using GPL-only"]
  pattern: '(?P<closed_driver>proprietary)'
  example: "nvidia_fs: module using GPL-only symbols uses symbols from proprietary module nvidia."
  summaries: [The kernel refuses to load nvidia-fs beside the proprietary GPU driver.]

- id: nvfs-load-failed
  cause: gds.driver-not-loaded
  confidence: likely
  symptom: gds-init
  suspects: [gds.version-mismatch]
  literals: ["nvidia_fs: Unknown symbol", "nvidia_fs: disagrees about", "nvidia_fs: version magic", "nvidia_fs: failed to reg", "nvidia_fs: Failed to", "not insert 'nvidia_fs'", "not insert 'nvidia-fs'",
    Module nvidia_fs not found, Module nvidia-fs not found, "module nvidia-fs.ko: ", dkms/nvidia-fs/]
  pattern: 'nvidia_fs: |insert|not found|make\.log'
  example: "nvidia_fs: Unknown symbol nvidia_p2p_get_pages (err -2)"
  summaries: ["nvidia-fs does not load. It must be built for this kernel and this GPU driver, which must be the open one."]

- id: nvfs-verify-area
  cause: gds.version-mismatch
  confidence: likely
  symptom: gds-checkpoint
  literals: [rw_verify_area failed with -14]
  example: "nvidia-fs:rw_verify_area failed with -14"
  summaries: ["nvidia-fs refuses its own buffer, as 2.25.6 does in every transfer."]

- id: nvfs-page-table
  cause: gds.version-mismatch
  confidence: confirmed
  symptom: gds-checkpoint
  literals: [Incompatible page table]
  pattern: 'nvidia-fs'
  example: "nvidia-fs:nvfs_pin_gpu_pages:1300 Incompatible page table version 0x00020000"
  summaries: [nvidia-fs and the GPU driver disagree about the form of a page table.]

- id: nvfs-pin-refused
  cause: gds.gpu-unsupported
  confidence: likely
  symptom: gds-checkpoint
  suspects: [gds.buffer]
  literals: ["-22 invoking nvidia_p2p_get_pages"]
  example: "nvidia-fs:nvfs_pin_gpu_pages:1300 Error ret -22 invoking nvidia_p2p_get_pages"
  summaries: ["The GPU driver will not pin this memory, as on GeForce cards."]

- id: nvfs-pin-full
  cause: gds.buffer
  confidence: likely
  symptom: gds-checkpoint
  literals: ["-12 invoking nvidia_p2p_get_pages"]
  example: "nvidia-fs:nvfs_pin_gpu_pages:1300 Error ret -12 invoking nvidia_p2p_get_pages_persistent"
  summaries: [The GPU's BAR1 window has no room for another buffer.]

- id: nvfs-integrity
  cause: gds.block-integrity
  confidence: confirmed
  symptom: gds-checkpoint
  literals: [gpu request with integrity metadata]
  example: "nvidia-fs:nvfs_blk_rq_check:90 cannot handle gpu request with integrity metadata"
  summaries: [The drive is formatted with integrity metadata.]

- id: nvfs-unaligned
  cause: gds.unaligned
  confidence: likely
  symptom: gds-checkpoint
  literals: [not sector aligned, gpu_va_offset not aligned]
  pattern: 'nvidia-fs'
  example: "nvidia-fs:nvfs_io_init:1500 offset = 64 size = 100 not sector aligned"
  summaries: [nvidia-fs refused a transfer that is not aligned.]

- id: nvfs-flags
  cause: gds.open-flags
  confidence: likely
  symptom: gds-checkpoint
  literals: ["fs:O_DIRECT flag is not set", "fs:Invalid file permissions"]
  example: "nvidia-fs:O_DIRECT flag is not set"
  summaries: ["The file is not open for direct I/O in that direction."]

- id: nvfs-no-room
  cause: storage.full
  confidence: likely
  symptom: gds-checkpoint
  literals: ["failed :-28", "failed :-122"]
  pattern: 'nvidia-fs.*:-(?:28|122)\b'
  example: "nvidia-fs:nvfs_io_start_op fallocate failed :-28"
  summaries: [A direct write found the disk or the quota full.]

- id: nvfs-no-hooks
  cause: gds.transport-missing
  confidence: likely
  symptom: gds-init
  literals: [nvfs registration failed for, nvfs modules probe failed]
  example: "nvidia-fs:nvfs modules probe failed with error :-22"
  summaries: [A storage driver could not register with nvidia-fs.]

# A process that is killed in mid-transfer leaves some of these too.
- id: nvfs-transfer
  cause: gds.io-errors
  confidence: possible
  likely_with: [cufile-code-transfer]
  symptom: gds-checkpoint
  literals: ["nvidia-fs:nvfs_", "nvidia-fs:read IO", "nvidia-fs:write IO", "nvidia-fs:Unable to", "nvidia-fs:DMA Address", "nvidia-fs:Invalid sg"]
  pattern: 'IO failed (?:with |:)-(?:[^12]|1[^2]|2[^8])|dma.mapping|mixed |get_dma failed|DMA Address|unable to flush'
  example: "nvidia-fs:write IO failed :-5"
  summaries: [A direct transfer failed in nvidia-fs.]

- id: drive-lost
  cause: storage.hung
  confidence: possible
  literals: ["timeout, reset controller", controller is down; will reset, Removing after probe failure, Failed reconnect attempt]
  pattern: 'nvme (?P<drive>nvme\d+): '
  example: "nvme nvme2: I/O 41 QID 3 timeout, reset controller"
  summaries: ["{drive} stopped answering.", An NVMe drive stopped answering.]

- id: remounted-read-only
  cause: storage.permission
  confidence: possible
  likely_with: [write-refused]
  literals: [Remounting filesystem read-only, Shutting down filesystem]
  pattern: '(?:EXT4-fs|XFS) \((?P<disk>[\w-]+)\)'
  example: "EXT4-fs (nvme0n1): Remounting filesystem read-only"
  summaries: ["After an error, the file system on {disk} takes no more writes.", "After an error, a file system takes no more writes."]
