package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// CheckAnswer makes sure that the engine agrees with a site's drill about its recording.
func CheckAnswer(book *playbooks.Book, drill playbooks.Drill, recording facts.Snapshot) error {
	var found []string
	for _, cause := range diagnose.Walk(book, recording, drill.Symptom).Causes {
		isFault := cause.Confidence != verdict.Possible && book.Cause(cause.ID).Role != playbooks.NoFault
		if isFault || slices.Contains(drill.Causes, cause.ID) {
			found = append(found, cause.ID)
		}
	}
	missed := slices.ContainsFunc(drill.Causes, func(id string) bool { return !slices.Contains(found, id) })
	notHealthy := len(drill.Causes) == 0 && len(found) > 0
	if missed || notHealthy {
		return fmt.Errorf("unstick finds %s in this bundle: correct the drill's cause, or capture it again with these site files",
			cmp.Or(strings.Join(found, ", "), "no cause"))
	}
	return nil
}
