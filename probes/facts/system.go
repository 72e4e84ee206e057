package facts

// System holds the operating system and the software stack, and the resources that NCCL needs from them, as the job sees them.
type System struct {
	OS      string  `json:"os,omitempty"`
	Kernel  string  `json:"kernel,omitempty"`
	CUDA    string  `json:"cuda,omitempty"` // the runtime that the job has loaded, or else the installed toolkit
	NCCL    Version `json:"nccl,omitzero"`  // the one that is installed for all; Settings has the job's
	PyTorch string  `json:"pytorch,omitempty"`

	SharedMemory *Space        `json:"shared_memory,omitempty"` // of /dev/shm
	Descriptors  []Descriptors `json:"descriptors,omitempty"`
	// SysfsHidden is set when the node has PCI buses in sysfs and the job sees none.
	SysfsHidden bool `json:"sysfs_hidden,omitempty"`
	// NUMAFiltered is set when the job has a seccomp filter and lacks CAP_SYS_NICE. Docker's then blocks the NUMA calls.
	NUMAFiltered bool `json:"numa_filtered,omitempty"`
}

// Space is the size of a file system, in bytes.
type Space struct {
	Total uint64 `json:"total"`
	Free  uint64 `json:"free"`
}

// Descriptors counts a rank's open files against its limits.
type Descriptors struct {
	PID  int    `json:"pid"`
	Open int    `json:"open"`
	Soft uint64 `json:"soft"`
	Hard uint64 `json:"hard"`
}
