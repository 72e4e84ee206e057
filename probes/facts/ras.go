package facts

// RASReports TODO
type RASReports struct{}

// Any reports whether there is anything.
func (RASReports) Any() bool { return false }
