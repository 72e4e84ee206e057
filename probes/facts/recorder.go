package facts

// Recorders TODO
type Recorders struct{}

// Any reports whether there is anything.
func (Recorders) Any() bool { return false }
