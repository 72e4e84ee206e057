package rules

import (
	"testing"

	"unstick/probes/facts"
)

func TestTheFilterOfAJobThatHasEndedIsNotJudged(t *testing.T) {
	c := &Case{
		Jobs: &facts.Jobs{}, earlierJob: &facts.Job{},
		System: &facts.System{NUMAFiltered: true}, Settings: &facts.Settings{Version: facts.Version{Major: 2, Minor: 26, Patch: 2}},
	}
	if outcome := sharedMemory(c); len(outcome.Findings) > 0 {
		t.Error(outcome.Findings)
	}
}
