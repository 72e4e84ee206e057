package playbooks

// Primer is what a newcomer needs to know of a cause, beside its title and its advice.
type Primer struct {
	Cause     string `yaml:"cause"`
	Means     string `yaml:"means"`      // what has happened, and why that stops or slows a job
	Signs     string `yaml:"signs"`      // what proves it
	LooksLike string `yaml:"looks_like"` // what is mistaken for it, healthy or not
}

// Primers gives one for each built-in cause, by its id. TODO runbook
func Primers() (map[string]Primer, error) { return map[string]Primer{}, nil }
