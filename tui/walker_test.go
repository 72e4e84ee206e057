package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/probes/logtest"
)

func largeJob(t *testing.T) *model {
	t.Helper()
	dir := t.TempDir()
	if err := (logtest.Job{Ranks: 160, Steps: 1, Shape: logtest.Training, Fault: logtest.Absent, Culprit: 77}).Folder(dir); err != nil {
		t.Fatal(err)
	}
	return walked(t, scanned(t, dir))
}

// pressed leaves the commands of the keys for later, as if they were slow.
func pressed(m *model, names string) (later tea.Cmd) {
	for name := range strings.FieldsSeq(names) {
		_, cmd := m.Update(keyNamed(name))
		later = tea.Batch(later, cmd)
	}
	return later
}

func TestALargeLogIsWalkedApart(t *testing.T) {
	m, host := largeJob(t), logtest.Host(77)
	shows(t, typed(m, ""), "FAULT", host)

	typed(m, "l")
	later := pressed(m, "R esc a")
	if screen := ansi.Strip(m.render()); strings.Contains(screen, "gpu-") || !strings.Contains(screen, "Changing the names") {
		t.Errorf("before the aliases are known:\n%s", screen)
	}
	settle(m, later)
	shows(t, typed(m, ""), "Rank map", "rank 77")
	if screen := typed(m, "") + typed(m, "l") + typed(m, "g"); strings.Contains(screen, "gpu-") {
		t.Errorf("with aliases:\n%s", screen)
	}
	shows(t, typed(m, "R"), "gpu-")

	if later = pressed(m, "t 3"); m.result.Symptom == m.Symptom {
		t.Error("it was walked on the screen's goroutine")
	}
	if settle(m, later); m.result.Symptom != m.Symptom {
		t.Errorf("the symptom is still %q", m.result.Symptom)
	}
}

func TestKeysThatOvertakeAWalkLeakNothing(t *testing.T) {
	m := largeJob(t)
	for _, turned := range []string{"on", "off", "on"} {
		before := m.onShow()
		typed(m, "R")
		m.guide.tellChanges(m, before, nil)
		if told := fmt.Sprint(*m.guide.news); strings.Contains(told, "gpu-") || !strings.Contains(told, "Nothing changed") {
			t.Errorf("with aliases turned %s meanwhile: %s", turned, told)
		}
	}

	t.Chdir(t.TempDir())
	settle(m, pressed(m, "t 3 s R"))
	saved, _ := filepath.Glob("*.md")
	if len(saved) != 1 {
		t.Fatalf("saved %q", saved)
	}
	if text, _ := os.ReadFile(saved[0]); strings.Contains(string(text), "gpu-") {
		t.Errorf("saved with aliases on:\n%s", text)
	}

	if pressed(m, "R q"); len(m.walker.typedAhead) != 1 {
		t.Error("q did not wait for the verdict that gives the exit status")
	}
}

func TestATinyWindowGivesTheVerdictAndTheWayOut(t *testing.T) {
	m := walked(t, incident(t, "missing-rank"))
	typed(m, "a /")
	m.Update(tea.WindowSizeMsg{Width: 20, Height: 5})
	shows(t, typed(m, ""), "FAULT", "node-b, rank 3", "q quit")
	if _, quits := pressed(m, "q")().(tea.QuitMsg); !quits {
		t.Error("q went to a line that cannot be seen")
	}
}
