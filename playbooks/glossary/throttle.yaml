# The bits of NVML's reasons for a lowered clock.

- codes: [1]
  means: The GPU is idle.
  role: harmless
  because: Healthy GPUs show it.

- codes: [2]
  means: Someone has set the application clocks.
  role: harmless
  because: Healthy GPUs show it.

- codes: [4]
  means: The GPU is at its power limit, as is normal under load.
  role: harmless
  because: Healthy GPUs show it.

- codes: [8]
  means: The hardware has slowed the clock, for heat or for power.
  role: depends
  because: It costs speed if it lasts, and one slow GPU holds all the others back.
  causes: [gpu.throttled]

- codes: [16]
  means: The clock is kept level with those of other GPUs.
  role: harmless
  because: Healthy GPUs show it.

- codes: [32]
  means: The driver has slowed the clock for heat.
  role: depends
  because: It costs speed if it lasts, and one slow GPU holds all the others back.
  causes: [gpu.throttled]

- codes: [64]
  means: The hardware has slowed the clock for heat.
  role: depends
  because: It costs speed if it lasts, and one slow GPU holds all the others back.
  causes: [gpu.throttled]

- codes: [128]
  means: The power supply has pulled the brake.
  role: depends
  because: It costs speed if it lasts, and one slow GPU holds all the others back.
  causes: [gpu.throttled]

- codes: [256]
  means: A display's clock setting limits the GPU.
  role: harmless
  because: Healthy GPUs show it.
