package probes

import (
	"testing"
	"time"

	"unstick/probes/facts"
)

func TestProbingEverySecondAsksRASOnceAMinute(t *testing.T) {
	var memory rasMemory
	at, start, rounds := facts.Subject{Host: "a"}, time.Unix(0, 0), 0
	for second := range 3600 {
		now := start.Add(time.Duration(second) * time.Second)
		answers, resting := memory.recall(7, now)
		if !resting {
			rounds++
			memory.note(at, at.OfNode(facts.Node{RAS: facts.Read("", now, facts.RAS{Report: &facts.RASReport{}}, nil)}))
		} else if answers.Node("a").RAS.Latest() == nil {
			t.Fatalf("at %d s the last answer is lost", second)
		}
	}
	if rounds < 60 || rounds > 66 {
		t.Errorf("%d rounds in an hour", rounds)
	}
	if _, resting := memory.recall(8, start); resting {
		t.Error("another job was given this one's answers")
	}
}
