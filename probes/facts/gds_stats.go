package facts

// NVFSStats is /proc/driver/nvidia-fs/stats. Its totals are the whole node's, since the module was loaded or they were reset.
type NVFSStats struct {
	Version Version `json:"version,omitzero"` // of the module
	// Counting is set when rw_stats_enabled is. Without it, only the errors of reads and writes are counted.
	Counting  bool `json:"counting,omitempty"`
	Processes int  `json:"processes,omitempty"` // that hold the driver open

	Reads   NVFSCount `json:"reads,omitzero"`
	Writes  NVFSCount `json:"writes,omitzero"`
	Batches NVFSCount `json:"batches,omitzero"`
	Mmaps   NVFSCount `json:"mmaps,omitzero"`
	Pins    NVFSCount `json:"pins,omitzero"` // of GPU memory into BAR1

	// Faults holds the other counters of errors that are above 0, by the driver's names, such as "dma-map".
	Faults   map[string]uint64 `json:"faults,omitempty"`
	InFlight uint64            `json:"in_flight,omitempty"` // reads, writes and batches at this moment
	GPUs     []NVFSGPU         `json:"gpus,omitempty"`      // those that have ever had a buffer
}

// NVFSCount is one kind of operation.
type NVFSCount struct {
	Begun  uint64 `json:"begun,omitempty"`
	Done   uint64 `json:"done,omitempty"`
	Failed uint64 `json:"failed,omitempty"`
	MiB    uint64 `json:"mib,omitempty"`
}

// NVFSGPU is the memory of one GPU that nvidia-fs holds in BAR1.
type NVFSGPU struct {
	Bus           string `json:"bus"`
	RegisteredMiB uint64 `json:"registered_mib,omitempty"`
	CacheMiB      uint64 `json:"cache_mib,omitempty"` // cuFile's own bounce buffers
	PeakMiB       uint64 `json:"peak_mib,omitempty"`  // of RegisteredMiB
}
