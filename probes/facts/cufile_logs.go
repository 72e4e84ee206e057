package facts

// GDSReports holds what cuFile and its tools printed.
type GDSReports struct{}

// Any reports whether the input held any of that.
func (GDSReports) Any() bool { return false }
