package facts

// Rendezvous holds what was read about the master's address.
type Rendezvous struct{}
