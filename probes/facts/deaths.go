package facts

// Deaths TODO
type Deaths struct{}

// Any reports whether there is anything.
func (Deaths) Any() bool { return false }
