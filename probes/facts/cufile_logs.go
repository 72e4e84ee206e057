package facts

// GDSReports holds what cuFile and its tools printed, other than the lines that signatures know.
type GDSReports struct {
	Lines     int `json:"lines,omitempty"`     // of cufile.log and of gdsio's results
	Processes int `json:"processes,omitempty"` // in the latest run of each cufile.log
	Earlier   int `json:"earlier,omitempty"`   // processes of the runs before
	// Checks has the last report of each file, unless an earlier run logged it.
	Checks []GDSCheck    `json:"checks,omitempty"`
	Stats  []PastedStats `json:"stats,omitempty"` // the last of each file
}

// Any reports whether the input held any of that.
func (r GDSReports) Any() bool { return r.Lines+len(r.Checks)+len(r.Stats) > 0 }

// GDSCheck is the report of gdscheck -p, or a part of it. A Line that it lacks has the number 0.
type GDSCheck struct {
	Logged  bool `json:"logged,omitempty"` // by the library, into cufile.log
	Release Line `json:"release,omitzero"`
	// Versions is the line that names the module's version, if the module is loaded.
	Versions Line    `json:"versions,omitzero"`
	Module   Version `json:"module,omitzero"`
	Minimum  Version `json:"minimum,omitzero"`

	Storage []CheckRow `json:"storage,omitempty"` // good if it has a direct path
	GPUs    []CheckRow `json:"gpus,omitempty"`    // good if it "supports GDS"

	ForcedCompat Line `json:"forced_compat,omitzero"`
	WantsP2PDMA  Line `json:"wants_p2pdma,omitzero"`
	ClosedDriver Line `json:"closed_driver,omitzero"`
	IOMMU        Line `json:"iommu,omitzero"` // if it is on, or passes through
	ACS          Line `json:"acs,omitzero"`   // the first switch that has it on
}

// CheckRow is gdscheck's word on one kind of storage, or on one GPU.
type CheckRow struct {
	Name string `json:"name"`
	Good bool   `json:"good,omitempty"`
	Line Line   `json:"line"`
}

// PastedStats is a copy of the statistics of nvidia-fs.
type PastedStats struct {
	NVFSStats
	Rows []Line `json:"rows"`
}
