package playbooks

import "embed"

//go:embed primers
var embeddedPrimers embed.FS

// Primer is what a newcomer needs to know of a cause, beside its title and its advice.
type Primer struct {
	Cause     string `yaml:"cause"`
	Means     string `yaml:"means"`      // what has happened, and why that stops or slows a job
	Signs     string `yaml:"signs"`      // what proves it
	LooksLike string `yaml:"looks_like"` // what is mistaken for it, healthy or not
	Limits    string `yaml:"limits"`     // optional: the rules' thresholds, and what they cannot see
}

// Primers gives them by the ids of their causes. A cause without one is explained by its title.
func Primers() (map[string]Primer, error) {
	list, err := readLists[Primer](embeddedPrimers, "primers/*.yaml")
	primers := make(map[string]Primer, len(list))
	for _, primer := range list {
		primers[primer.Cause] = primer
	}
	return primers, err
}
