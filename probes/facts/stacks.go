package facts

// Stacks TODO
type Stacks struct{}

// Any reports whether there is anything.
func (Stacks) Any() bool { return false }
