# What NVML, and so nvidia-smi, returns.

- name: NVML_ERROR_NOT_SUPPORTED
  codes: [3]
  means: This GPU does not have what was asked about.
  role: harmless
  because: Many queries apply to some models only.

- name: NVML_ERROR_NO_PERMISSION
  codes: [4]
  means: The caller may not do that, or may not open the GPU's device node.
  role: depends
  because: It says that the question went unanswered, and nothing about the GPU's health.
  check: See which GPUs this user or container is given.
  command: ls -l /dev/nvidia*

- name: NVML_ERROR_DRIVER_NOT_LOADED
  codes: [9]
  means: The kernel's GPU driver is not loaded.
  role: cause
  because: No program can use the GPUs.
  causes: [gpu.driver-mismatch]

- name: NVML_ERROR_LIBRARY_NOT_FOUND
  codes: [12]
  means: libnvidia-ml is missing, as in a container that was started without GPUs.
  role: depends
  because: It says that the question went unanswered, and nothing about the GPU's health.
  causes: [gpu.driver-mismatch]

- name: NVML_ERROR_GPU_IS_LOST
  codes: [15]
  means: The GPU has fallen off the bus, or no longer answers.
  role: cause
  because: The node needs a reboot.
  causes: [gpu.fault]

- name: NVML_ERROR_RESET_REQUIRED
  codes: [16]
  means: The GPU has had a fault.
  role: cause
  because: It is unusable until it is reset.
  causes: [gpu.fault]

- name: NVML_ERROR_LIB_RM_VERSION_MISMATCH
  codes: [18]
  means: The driver's libraries and its kernel module are of different versions, as after an update without a reboot.
  role: cause
  because: No new program can use the GPUs.
  causes: [gpu.driver-mismatch]
