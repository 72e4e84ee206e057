package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/playbooks"
	"unstick/probes/facts"
)

// source sends the same updates at once, whichever job is asked for.
type source struct {
	updates []facts.Snapshot
	pids    []int
}

func (s *source) Collect(_ context.Context, pid int, send func(facts.Snapshot)) error {
	s.pids = append(s.pids, pid)
	for _, update := range s.updates {
		send(update)
	}
	return nil
}

func (*source) Excerpt(context.Context, facts.LogFile, int) (facts.Excerpt, error) {
	return facts.Excerpt{}, errors.ErrUnsupported
}

func incident(t testing.TB, name string) *source {
	t.Helper()
	var s source
	for update, err := range (playbooks.Incident{Name: name}).Updates() {
		if err != nil {
			t.Fatal(err)
		}
		s.updates = append(s.updates, update)
	}
	return &s
}

func settle(m *model, cmd tea.Cmd) { m.finish(cmd) }

func opened(t testing.TB, from Source) *model {
	t.Helper()
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(t.Context(), Options{Book: book, Source: from})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return m
}

func walked(t testing.TB, from Source) *model {
	t.Helper()
	m := opened(t, from)
	settle(m, m.Init())
	return m
}

func keyNamed(name string) tea.KeyPressMsg {
	special := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "left": tea.KeyLeft, "right": tea.KeyRight, "tab": tea.KeyTab, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
	}
	if code, is := special[name]; is {
		return tea.KeyPressMsg{Code: code}
	}
	return tea.KeyPressMsg{Code: rune(name[0]), Text: name}
}

// typed presses the keys, and gives the screen without its colours.
func typed(m *model, names string) string {
	for name := range strings.FieldsSeq(names) {
		m.render()
		_, cmd := m.Update(keyNamed(name))
		settle(m, cmd)
	}
	return ansi.Strip(m.render())
}

func shows(t *testing.T, screen string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			t.Errorf("%q is not on the screen:\n%s", text, screen)
		}
	}
}

func TestTheFirstFrameWaitsForNoProbe(t *testing.T) {
	shows(t, typed(opened(t, &source{}), ""), "CHECKING", "1.1 Which job is it?", "q quit")
}

func TestTheVerdictIsWholeAt80x24(t *testing.T) {
	shows(t, typed(walked(t, incident(t, "missing-rank")), ""),
		"✗ FAULT", "confirmed", "Rank 3 is not running", "Where  node-b, rank 3", "Proof", "Next", "$ sudo dmesg", "▸ ✗ 3.1", "s save")
}

func TestEveryScreenFitsEveryWindow(t *testing.T) {
	for _, name := range []string{"firewall", "elsewhere", "healthy"} {
		fitsEveryWindow(t, walked(t, incident(t, name)), "", "G", "g", "enter", "esc v", "G", "l", "?", "t", "m", "p", "a", "e")
	}
}

func fitsEveryWindow(t *testing.T, m *model, presses ...string) {
	t.Helper()
	for _, keys := range presses {
		typed(m, keys)
		for _, size := range [][2]int{{80, 24}, {160, 50}, {120, 24}, {300, 10}, {40, 10}, {41, 13}, {20, 5}, {1, 1}} {
			m.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			lines := strings.Split(m.render(), "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] || len(lines) > size[1] {
					t.Fatalf("after %q at %v:\n%s", keys, size, m.render())
				}
			}
			if size[0] >= minWidth {
				shows(t, ansi.Strip(lines[len(lines)-1]), "q quit")
			}
		}
	}
}

func TestAStepExplainsItself(t *testing.T) {
	m := walked(t, incident(t, "mtu"))
	shows(t, typed(m, "enter"), "5.6 Do large packets pass?", "What it checks", "Why that matters", "$ ss -tni dst 10.0.0.2", "Evidence")
	shows(t, typed(m, "c"), "Copied: ss -tni")
	shows(t, typed(m, "esc g j enter"), "rules out job.busy")
}

func TestTheLogOpensAtTheEvidence(t *testing.T) {
	screen := typed(walked(t, incident(t, "docker-bridge")), "l")
	shows(t, screen, "node-b.rank1.log:", "▸")
	_, marked, _ := strings.Cut(screen, "▸")
	shows(t, strings.Split(marked, "\n")[0], "Bootstrap: Using br-5f2c1a")
}

func TestAnsweringAQuestion(t *testing.T) {
	m := walked(t, incident(t, "elsewhere"))
	shows(t, typed(m, ""), "INCONCLUSIVE", "3 Don't know")
	shows(t, typed(m, "2"), "FAULT", "rests on your answer")
	shows(t, typed(m, "3"), "INCONCLUSIVE", "[Don't know]")
}

func TestChangingTheSymptom(t *testing.T) {
	m := walked(t, incident(t, "healthy"))
	shows(t, typed(m, ""), "CLEAR")
	shows(t, typed(m, "t enter"), "INCONCLUSIVE")
	shows(t, typed(m, "t 6"), "CLEAR")
}

func TestSavingNeverOverwrites(t *testing.T) {
	t.Chdir(t.TempDir())
	shows(t, typed(walked(t, incident(t, "firewall")), "s s"), "Saved unstick-report-")
	saved, _ := filepath.Glob("*.md")
	if len(saved) != 2 {
		t.Fatalf("saved %q", saved)
	}
	text, _ := os.ReadFile(saved[0])
	shows(t, string(text), "# FAULT (confirmed)")
}

func withJobs(t *testing.T, count int) *source {
	t.Helper()
	var snapshot facts.Snapshot
	for _, update := range incident(t, "healthy").updates {
		snapshot = snapshot.Merge(update)
	}
	var jobs facts.Jobs
	for i := range count {
		jobs.List = append(jobs.List, *snapshot.Nodes[0].Jobs.Latest().Job())
		jobs.List[i].PID = 100 + i
	}
	update := facts.Subject{Host: "node-a"}.OfNode(facts.Node{Jobs: facts.Read("/proc", snapshot.Now, jobs, nil), GPUs: facts.Read("NVML", snapshot.Now, facts.GPUs{}, nil)})
	update.Now = snapshot.Now
	return &source{updates: []facts.Snapshot{update}}
}

func TestWithoutAJobItListsTheSymptoms(t *testing.T) {
	screen := typed(walked(t, withJobs(t, 0)), "")
	shows(t, screen, "has no GPUs", "unstick demo", "What is the symptom?", "NCCL init hang")
}

func TestSeveralJobsAreAChoice(t *testing.T) {
	from := withJobs(t, 2)
	m := walked(t, from)
	shows(t, typed(m, ""), "Which one?", "Process 101")
	if typed(m, "j enter r"); len(from.pids) != 3 || from.pids[1] != 101 || from.pids[2] != 101 {
		t.Errorf("asked for the processes %v", from.pids)
	}
}
