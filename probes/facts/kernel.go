package facts

// Kernel holds what was read about the kernel log.
type Kernel struct{}
