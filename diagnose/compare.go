package diagnose

import (
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Compare lists what changed in versions, settings, links and topology. TODO lead
func Compare(_ *playbooks.Book, old, _ facts.Snapshot) verdict.Comparison {
	return verdict.Comparison{Since: old.Now}
}
