# Harmless lines that rules read: paths between GPUs that NCCL never sees, and PyTorch's extension builds.

- id: custom-all-reduce-on
  literals: [disable_custom_all_reduce=False, cuda graph addresses]
  pattern: '(?:tensor_parallel|tp)_size=(?:[2-9]|\d\d).*disable_custom_all_reduce=False|Registering \d+ cuda graph addresses'
  example: "INFO custom_all_reduce.py:233] Registering 2275 cuda graph addresses"
  summaries: [The server uses its own all-reduce.]

- id: custom-all-reduce-off
  literals: [Custom allreduce is disabled, disable_custom_all_reduce=True]
  example: "Custom allreduce is disabled because it's not supported on more than two PCIe-only GPUs."
  summaries: [The server leaves all-reduce to NCCL.]

- id: nvshmem-on
  literals: [NVSHMEM configuration, NVSHMEM INFO PE distribution, NVSHMEM symmetric heap, Using DeepEP, moe_enable_deepep]
  pattern: 'NVSHMEM|Using DeepEP|moe_enable_deepep[ .:=]+True'
  level: any
  example: "NVSHMEM configuration:"
  summaries: [The job uses NVSHMEM.]

- id: extension-root
  literals: [as PyTorch extensions root]
  pattern: 'Using (?P<root>\S+) as PyTorch'
  example: "Using /home/u/.cache/torch_extensions/py311_cu124 as PyTorch extensions root..."
  summaries: [PyTorch is about to build or load an extension.]

- id: extension-build
  literals: [Emitting ninja build file, Building extension module]
  example: "Building extension module fused_adam..."
  summaries: [PyTorch is building an extension.]

- id: extension-loaded
  literals: [Loading extension module]
  example: "Loading extension module fused_adam..."
  summaries: [PyTorch has built an extension.]

- id: extension-awaited
  literals: [file_baton.py]
  pattern: 'file_baton.py", line \d+, in wait'
  example: '  File "/usr/lib/python3/torch/utils/file_baton.py", line 42, in wait'
  summaries: [A rank was stopped while it waited for an extension's build lock.]
