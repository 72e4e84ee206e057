package facts

// GPUs holds what was read about NVML.
type GPUs struct{}
