package probes

import (
	"slices"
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

func TestUnreadLogsLeaveOtherNodesReleasesUnknown(t *testing.T) {
	ranks := []facts.Process{{Placement: facts.Placement{World: 2}}}
	w := worker{request: request{Kinds: []facts.Kind{facts.KindLogs}, Job: &facts.Job{Ranks: ranks}}, scanned: make(chan RASClues, 1)}
	if got := w.loggedClues(0).Versions; !slices.Contains(got, facts.Version{}) {
		t.Errorf("with a rank elsewhere: %v", got)
	}
	ranks[0].World = 1
	if got := w.loggedClues(0).Versions; len(got) > 0 {
		t.Errorf("with every rank here: %v", got)
	}
	want := []facts.Version{facts.ParseVersion("2.26.2")}
	w.scanned <- RASClues{Versions: want}
	if got := w.loggedClues(time.Minute).Versions; !slices.Equal(got, want) {
		t.Errorf("once they are read: %v", got)
	}
}
