package facts

// System holds what was read about the operating system.
type System struct{}
