package facts

// PCIe holds what was read about PCI devices.
type PCIe struct{}
