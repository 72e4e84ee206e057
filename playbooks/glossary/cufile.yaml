# What cuFile's results mean. Their names, texts and causes are in diagnose/rules.

- codes: [5001]
  means: cuFile found no direct path, and may not fall back to ordinary I/O.

- codes: [5002, 5003]
  means: A setting, from cufile.json or from a call, is invalid or out of range.

- codes: [5004]
  means: nvidia-fs is too old for this libcufile.

- codes: [5005]
  means: cuFile could not read the version of nvidia-fs.

- codes: [5006]
  means: The program called cuFile while it was closing it.

- codes: [5007]
  means: cuFile does not support this machine, as under WSL or in some virtual machines.

- codes: [5008]
  means: cuFile refuses this file, for its file system, its mount options or its drive, or for lack of /run/udev.

- codes: [5009]
  means: This GPU cannot do GPUDirect Storage.

- codes: [5010, 5048]
  means: A request to nvidia-fs failed. The kernel's log has its reason.

- codes: [5011]
  means: A CUDA call of cuFile's failed.

- codes: [5012, 5013]
  means: The buffer is not GPU memory of a kind that cuFile can use.

- codes: [5014]
  means: The offset and size reach past the end of the buffer's allocation.

- codes: [5015, 5047]
  means: The buffer belongs to another CUDA context than the calling thread's, or the thread has none.

- codes: [5016]
  means: The buffer is larger than the GPU memory that cuFile may pin.

- codes: [5017]
  means: The transfer reaches past the part of the buffer that was registered.

- codes: [5018]
  means: The descriptor is not of a kind of file that cuFile takes.

- codes: [5019]
  means: The file was opened with a flag that cuFile refuses, such as O_APPEND or O_NONBLOCK.

- codes: [5020]
  means: The file was opened without O_DIRECT.

- codes: [5021, 5032]
  means: cuFile assigns this number to nothing.
  role: depends
  because: It must come from another program, or be a size or a count.

- codes: [5022]
  means: A call had an invalid argument, such as a null pointer.

- codes: [5023]
  means: The program registered the same buffer twice.

- codes: [5024]
  means: The buffer is not registered, often because registering it had failed.

- codes: [5025]
  means: The job may not open the file, or the device nodes of nvidia-fs.

- codes: [5026]
  means: The program opened cuFile's driver twice.

- codes: [5027]
  means: The file has no handle, most often because registering it had failed.

- codes: [5028]
  means: The program registered the same descriptor twice.

- codes: [5029]
  means: cuFile does not see the GPU.

- codes: [5030]
  means: cuFile gives this for many faults, most often for a file that it could not register.

- codes: [5031]
  means: cuFile could not open the file a second time for its own use.

- codes: [5033]
  means: cuFile could not start.

- codes: [5034]
  means: A denylist in cufile.json bars this file's mount, device or file system.

- codes: [5035, 5040]
  means: A batch of transfers could not be submitted.

- codes: [5036, 5045]
  means: GPU memory could not be pinned for the transfer. BAR1 may be used up.

- codes: [5037]
  means: The program submitted more than the batch has room for.

- codes: [5038]
  means: Transfers on a CUDA stream are not available here.

- codes: [5039]
  means: A batch of transfers could not be set up.

- codes: [5041]
  means: The state of a batch could not be read.

- codes: [5042]
  means: A batch could not be cancelled.

- codes: [5043]
  means: cuFile could not allocate memory.

- codes: [5044]
  means: A read or a write failed.

- codes: [5046]
  means: One of cuFile's own tables failed an operation.

- codes: [5049]
  means: A batch needs ordinary I/O, and compat mode is off.

- codes: [5050]
  means: This only marks the end of the list of errors.
