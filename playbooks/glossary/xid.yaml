# The Xids that diagnose/rules has no words for. What each calls for is decided there.
# A role here is for a code that only accompanies another.

- codes: [8]
  means: The GPU stopped making progress on a program's work.

- codes: [11, 25, 32]
  means: A program's stream of commands to the GPU was invalid or corrupted.

- codes: [37, 38]
  means: The driver's firmware reported an error.

- codes: [39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135]
  means: One of the GPU's copy engines raised an error.

- codes: [43]
  role: effect
  because: The program met an error of its own, often with Xid 13 or 31 just before. The GPU is well.

- codes: [44]
  means: The graphics engine faulted while it switched between programs.

- codes: [45]
  role: effect
  because: The driver prints it after another Xid, and also when a job is killed. Look for an Xid before it.

- codes: [60]
  means: The video processor raised an exception.

- codes: [66, 67]
  means: The driver made an illegal access.

- codes: [68, 83, 84, 88, 89, 96, 97, 98]
  means: One of the video decoders raised an error.

- codes: [69]
  means: The graphics engine was given a command that it refuses.

- codes: [78]
  means: A virtual GPU could not start, as happens when the guest's driver does not suit the host's.

- codes: [80]
  means: Data was corrupted on its way to the GPU.

- codes: [82, 99, 100, 101, 102, 103, 104, 105]
  means: One of the JPEG decoders raised an error.

- codes: [86, 139]
  means: The optical flow accelerator raised an error.

- codes: [92]
  means: The GPU corrects single-bit memory errors at a high rate.

- codes: [93]
  means: The GPU's InfoROM has been written more often than its limit allows.

- codes: [106, 107]
  means: A test message from the management interface.

- codes: [110]
  means: The GPU detected a security fault.

- codes: [121]
  means: The chip-to-chip link to the CPU corrected errors.

- codes: [136]
  means: A link failed to train.

- codes: [137]
  means: An access over NVLink was refused for lack of privilege, which a bad address in a program can cause.

- codes: [141]
  means: CUDA's fast path reported an error.

- codes: [142]
  means: A video encoder raised an error.

- codes: [144, 145, 146, 147, 148, 149, 150]
  means: A part of the NVLink hardware reported an error.

- codes: [151]
  means: The rotation of confidential computing's keys failed.

- codes: [152, 153]
  means: The deep learning accelerator had a memory fault or timed out.

- codes: [154]
  means: The driver says which recovery the GPU now needs, such as a reset or a reboot.
  role: effect
  because: It follows another Xid, which says what went wrong. Do what its own line asks for.

- codes: [155]
  means: Software reported an NVLink error, such as a link that went down.

- codes: [156]
  means: The GPU retired a faulty part of itself.

- codes: [157]
  means: The GPU could not retire a faulty part of itself.

- codes: [158]
  means: The GPU had a fatal timeout.

- codes: [159]
  means: The coherent link to the CPU had an error that concerns no data.

- codes: [160]
  means: The GPU retired a memory channel.

- codes: [161]
  means: The GPU could not retire a memory channel.

- codes: [162, 163, 164, 165]
  means: The state or the remaining life of the power smoothing circuit has changed.

- codes: [166]
  means: Confidential traffic came before its link was set up for it.

- codes: [167]
  means: PCIe had a fatal timeout.

- codes: [168]
  means: Errors were found in a write-protected region of memory.

- codes: [169]
  means: A microcontroller of the GPU halted.

- codes: [170]
  means: An interrupt came in confidential computing mode.

- codes: [171, 172]
  means: Details of an uncorrectable memory error.
  role: effect
  because: It accompanies Xid 48, which is the fault.
