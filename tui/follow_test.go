package tui

import (
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func TestAnOpenLogSaysWhenItsFilesHaveChanged(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*facts.Logs)
		says   bool
	}{
		"grown":     {func(l *facts.Logs) { l.Files[0].Lines++ }, false},
		"truncated": {func(l *facts.Logs) { l.Files[0].Lines-- }, true},
		"rotated":   {func(l *facts.Logs) { l.Files = append(l.Files, facts.LogFile{Name: "job.log.1"}) }, true},
	} {
		m := fromLog(t, waitingFor(16, 5))
		typed(m, "l")
		found := *m.snapshot.Logs.Latest()
		found.Files = slices.Clone(found.Files)
		test.change(&found)
		followedMsg{round: m.round, next: facts.Snapshot{Logs: facts.Read("job.log", m.snapshot.Now, found, nil)}}.deliver(m)
		if screen := m.render(); strings.Contains(screen, "files have changed") != test.says {
			t.Errorf("%s:\n%s", name, screen)
		}
	}
}
