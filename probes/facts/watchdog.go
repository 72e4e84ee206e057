package facts

// Watchdogs TODO
type Watchdogs struct{}

// Any reports whether there is anything.
func (Watchdogs) Any() bool { return false }
