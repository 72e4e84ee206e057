# What PyTorch, KvikIO, DALI, gdsio and other callers say of cuFile. The loader's and Python's errors come first.

- id: cufile-not-found
  cause: gds.not-installed
  confidence: confirmed
  symptom: gds-init
  literals: [libcufile.so]
  pattern: '(?:Error|what\(\)|loading shared libraries): .*(?P<library>libcufile\.so[.\d]*): cannot open shared'
  example: "ImportError: libcufile.so.0: cannot open shared object file: No such file or directory"
  summaries: ["The loader cannot find {library}. NVIDIA ships it as libcufile.so.0.", The loader cannot find libcufile.]

- id: cufile-not-loaded
  cause: gds.not-installed
  confidence: likely
  symptom: gds-init
  fallback: true
  literals: [libcufile.so, not compiled with cuFile, "cufile.h: No such", "find -lcufile", "find cufile.h"]
  pattern: '(?:Error|ERROR|error)\b.*(?:(?i:load|dlopen|find|open).*libcufile\.so|libcufile\.so\S*(?: not found|: cannot open))|not compiled with cuFile|cufile\.h|-lcufile'
  example: "fatal error: cufile.h: No such file or directory"
  summaries: [The program could not find libcufile or its header.]

- id: cufile-old-library
  cause: gds.version-mismatch
  confidence: likely
  symptom: gds-init
  literals: ["undefined symbol: cuFile"]
  pattern: 'Error|error.*symbol: cuFile'
  example: "ImportError: libtorch_cuda.so: undefined symbol: cuFileReadAsync"
  summaries: [The libcufile that was loaded is older than the program needs.]

- id: cufile-no-torch-module
  cause: gds.torch-too-old
  confidence: confirmed
  symptom: gds-init
  literals: ["cuda' has no attribute 'gds'", "named 'torch.cuda.gds'", "cuda.gds' has no attribute", "name 'gds' from 'torch.cuda'", "from 'torch.cuda.gds'", "has no attribute '_gds_", "torch._C._gds_"]
  pattern: '(?:AttributeError|ImportError|ModuleNotFoundError): .*(?:[''._]gds''|''(?:GdsFile|_?gds_\w+)'')|_gds_\w+ is not supported'
  example: "AttributeError: module 'torch.cuda' has no attribute 'gds'"
  summaries: ["This PyTorch is older than 2.7, or was built without cuFile."]

# cuFile returns -22 for a bad file. That is no code of its own, so PyTorch prints errno, which is 0.
- id: cufile-failed-success
  cause: gds.config-invalid
  confidence: likely
  symptom: gds-init
  literals: ["Register failed: Success"]
  pattern: cuFile
  example: "RuntimeError: cuFileHandleRegister failed: Success"
  summaries: ["PyTorch says \"failed: Success\" when cuFile has refused its configuration. The reason is on the terminal, and not in cufile.log."]

- id: cufile-torch-open
  cause: gds.fs-unsupported
  confidence: possible
  likely_with: [open-invalid]
  symptom: gds-checkpoint
  suspects: [storage.permission, gds.open-flags]
  literals: ["GdsFile' object has no attribute"]
  pattern: "attribute '(?:handle|fd)'"
  example: "AttributeError: 'GdsFile' object has no attribute 'handle'"
  summaries: ["GdsFile could not open its file, and the OSError says why. Invalid argument means that the file system has no O_DIRECT."]

# The line of source that a traceback quotes. An excerpt often ends before the noise above.
- id: cufile-torch-open-frame
  cause: gds.fs-unsupported
  confidence: possible
  likely_with: [open-invalid]
  symptom: gds-checkpoint
  suspects: [storage.permission, gds.open-flags]
  literals: ["os.open(filename, flags | os.O_DIRECT)"]
  example: "    self.fd = os.open(filename, flags | os.O_DIRECT)"
  summaries: ["GdsFile could not open its file, and the OSError says why. Invalid argument means that the file system has no O_DIRECT."]

- id: open-invalid
  literals: ["[Errno 22] Invalid argument: '"]
  example: "OSError: [Errno 22] Invalid argument: '/dev/shm/model.pt'"
  summaries: [A file could not be opened with those flags.]

- id: cufile-open-direct
  cause: gds.fs-unsupported
  confidence: likely
  symptom: gds-checkpoint
  suspects: [gds.open-flags]
  literals: ["Unable to open file: Invalid argument", "CUFile open failed"]
  pattern: Invalid argument
  example: "what():  Unable to open file: Invalid argument"
  summaries: ["The file could not be opened with O_DIRECT, which tmpfs and some FUSE file systems lack."]

# The library survives what it only warns of, although the words may be those of a failed call.
- id: cufile-warning
  fallback: true
  literals: ["] WARN   cufio", "] WARN cufio", "] WARN   0:", "driver shutdown already or", "driver shutdown in progress"]
  pattern: 'tid=\d+\] '
  example: "[pid=7 tid=7] WARN   cufio:500 cuFileBufDeregister error, driver shutdown in progress or already shutdown."
  summaries: [cuFile carried on.]

# The gds-reports rule looks "said" up in its table of results.
- id: cufile-code-transfer
  symptom: gds-checkpoint
  effect: true
  fallback: true
  literals: ["cuFileRead ", "cuFileRead:", "cuFileRead(", cuFileReadAsync, cuFileWrite, cuFileBufRegister, cuFileBufDeregister, cuFileBatchIO, "cuFile buffer ", "buffer register failed", buffer deregister failed, "CUFile read failed",
    "IO failed stopping traffic", io failed of type, Error in IO Batch, "Error in IO ret", "IOCTL failed io-type", "write failed at file_offset", "read io failed at offset", "cufile_posix_", "p2p chunk read failed", p2p chunk write failed]
  pattern: '(?P<said>(?:cuFile(?:Read|Write|Buf|Batch| buffer)|cufile_posix_)[^\]]*?(?:[Ff]ail|[Ee]rr|returned -).*|(?:buffer (?:de)?register|CUFile read|IO|io|IOCTL|chunk \w+|write) failed.*|Error in IO .*|(?:[Ff]ail|ERROR|[Ee]rror)[^\]]*cuFile(?:Read|Write|Buf|Batch).*)'
  example: "RuntimeError: cuFileWrite failed: Input/output error"
  summaries: ["cuFile could not register a buffer, or move its data."]

- id: cufile-code-call
  symptom: gds-init
  effect: true
  fallback: true
  literals: [cuFileHandleRegister, cuFileDriverOpen, cuFileDriverSet, cuFileDriverGet, "cuFile error", "CUFile error", "CUfile error", "cufile error", "cuFile err=", cuFileError, CUFileError, CUfileException, "cuFile driver open",
    "cufile driver open", file register error, GDS register error, Platform verification error]
  pattern: '^[^\]]*(?P<said>(?i:cufile ?err(?:or)?(?:\W+at)?[:= (]|CUfileException).*)|(?P<said>(?:cuFile(?:Handle|Driver)|(?i:cufile) driver)[^\],]*?(?:[Ff]ail|[Ee]rror:|[Ee]rr(?:or)?\W{1,3}\d|returned (?:an e|-?[1-9])).*|(?:register|verification) error.*|(?i:cufile) err(?:or)?(?: at|\W+-?\d).*|[Ff]ail[^\]]*cuFile(?:Handle|Driver).*)'
  example: "RuntimeError: cuFileHandleRegister failed: internal error"
  summaries: ["cuFile could not start, or register a file."]

# Results that need no call beside them, since only cuFile has these words.
- id: cufile-code-text
  symptom: gds-init
  effect: true
  fallback: true
  literals: [nvidia-fs driver is not, nvidia-fs driver version, nvidia-fs driver ioctl, Storage not supported on current, Storage disabled by config, NVFS driver initialization, unsupported file open flags, fd direct IO not set,
    beyond maximum pinned size, access beyond mapped size, allocate pinned GPU Memory, device pointer lookup failure, device pointer already reg, file descriptor is not registered, cuFile stream operation not, "error - retry later",
    cufile io error, cufile buf registration, cufile hash operation, cufile invalid context, nvfs internal driver, compat mode off error]
  pattern: '(?P<said>[^\]]*)$'
  example: GPUDirect Storage not supported on current file
  summaries: [A call of cuFile's failed.]

- id: cufile-code-name
  symptom: gds-init
  effect: true
  fallback: true
  literals: [CU_FILE_DRI, CU_FILE_PLA, CU_FILE_IO_, CU_FILE_DEV, CU_FILE_NVF, CU_FILE_CUD, CU_FILE_INV, CU_FILE_DIO, CU_FILE_MEM, CU_FILE_PER, CU_FILE_HAN, CU_FILE_INT, CU_FILE_GET, CU_FILE_BAT, CU_FILE_GPU, CU_FILE_ASY, CU_FILE_NOM, CU_FILE_HAS]
  pattern: '(?P<said>CU_FILE_(?:HANDLE_[AN]|[^HS]|HASH)\w+)(?:\s*$|\s*[^\w;\s])'
  example: "status: CU_FILE_IO_NOT_SUPPORTED"
  summaries: [A call of cuFile's failed.]

- id: cufile-check-failed
  symptom: gds-init
  suspects: [gds.platform-unsupported, gds.gpu-unsupported, gds.driver-not-loaded]
  level: any
  literals: [Platform verification failed]
  example: Platform verification failed
  summaries: [NVIDIA's check of the platform failed.]

# Any program's checkpoint can fail like this, so these do not lead to the trees of GDS.
- id: write-no-room
  cause: storage.full
  confidence: likely
  symptom: run-hang
  fallback: true
  blames: true
  literals: [No space left on device, Disk quota exceeded]
  pattern: '^(?:\S*\d\S* +){0,3}[\w.]*(?:Error|Exception): .*(?P<reason>No space left on device|Disk quota exceeded)'
  example: "OSError: [Errno 28] No space left on device"
  summaries: ["A write failed: {reason}.", A write found no room.]

- id: write-cut-short
  cause: storage.full
  confidence: possible
  likely_with: [python-traceback]
  symptom: run-hang
  literals: [PytorchStreamWriter failed writing]
  pattern: file write failed
  example: "RuntimeError: [enforce fail at inline_container.cc:778] . PytorchStreamWriter failed writing file data/3: file write failed"
  summaries: ["torch.save could not write its file. Most often the disk or the quota is full."]

- id: write-refused
  cause: storage.permission
  confidence: likely
  symptom: run-hang
  fallback: true
  literals: ["[Errno 13] Permission denied", Read-only file system]
  pattern: '^(?:\S*\d\S* +){0,3}\w*Error: .*(?P<reason>Permission denied|Read-only file system).*(?i:ckpt|checkpoint|\.pth?\b|\.safetensors|\.distcp)'
  example: "PermissionError: [Errno 13] Permission denied: '/scratch/run/step-900.pt'"
  summaries: ["A checkpoint could not be opened: {reason}.", A checkpoint could not be opened.]

- id: stale-handle
  cause: storage.hung
  confidence: likely
  symptom: run-hang
  fallback: true
  literals: ["[Errno 116] Stale file handle"]
  pattern: '^(?:\S*\d\S* +){0,3}OSError: '
  example: "OSError: [Errno 116] Stale file handle"
  summaries: ["The file server no longer knows a file that the job has open. Another node replaced it, or the export changed."]
