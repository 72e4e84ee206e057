package facts

// Benchmark is one run of an nccl-tests program that gave a result. An excerpt may lack any part of it.
type Benchmark struct {
	Start Line `json:"start"` // its first line that was recognised
	// Collective is the program's name without "_perf". Where the output has none, it is what the columns imply:
	// one name, several joined by " or ", or nothing.
	Collective string `json:"collective,omitempty"`
	Inferred   bool   `json:"inferred,omitempty"`

	Devices BenchmarkDevices `json:"devices,omitzero"`
	// ImpliedRanks follows from the columns alone. It is 0 where they are too coarse to tell.
	ImpliedRanks int `json:"implied_ranks,omitempty"`

	// Rows rise in size. Of those within a quarter of a doubling, only the fastest is kept.
	Rows    []BenchmarkRow `json:"rows,omitempty"`
	Checked bool           `json:"checked,omitempty"` // its results were compared with the expected ones, which -c 0 turns off
	// Check is the largest figure above 0 in any row's check column.
	Check  *BenchmarkCheck  `json:"check,omitempty"`
	Footer *BenchmarkFooter `json:"footer,omitempty"`
}

// BenchmarkDevices sums up the list under "Using devices".
type BenchmarkDevices struct {
	Ranks  int      `json:"ranks,omitempty"`  // one more than the highest
	Listed int      `json:"listed,omitempty"` // fewer than Ranks if lines were left out
	Nodes  int      `json:"nodes,omitempty"`
	Hosts  []Host   `json:"hosts,omitempty"` // the first few hundred
	Models []string `json:"models,omitempty"`
	Split  bool     `json:"split,omitempty"` // into groups that each run the collective, by NCCL_TESTS_SPLIT
}

// BenchmarkRow is the result for one size.
type BenchmarkRow struct {
	Bytes int64   `json:"bytes"`
	Bus   float64 `json:"bus"` // GB/s: the better of out of place and in place
	Line  Line    `json:"line"`
}

// BenchmarkCheck is a row's comparison of its results with the expected ones.
type BenchmarkCheck struct {
	Value float64 `json:"value"`
	// Counted is set for a number of wrong elements. Before 2.13 the column holds the largest difference instead.
	Counted bool   `json:"counted,omitempty"`
	Type    string `json:"type"` // of the elements
	Bytes   int64  `json:"bytes"`
	Line    Line   `json:"line"`
}

// BenchmarkFooter is the line "Out of bounds values".
type BenchmarkFooter struct {
	Failed int  `json:"failed,omitempty"` // checks, over all sizes and ranks
	Line   Line `json:"line"`
}
