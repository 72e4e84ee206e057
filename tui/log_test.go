package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

// onDisk is a source whose log can be read again, once ready is closed.
type onDisk struct {
	source
	ready chan struct{}
}

func (s *onDisk) Excerpt(_ context.Context, file facts.LogFile, line int) (facts.Excerpt, error) {
	<-s.ready
	return logs.ReadAround(file, line, 0)
}

// longLog has more rows than a window, of which the Snapshot's excerpts hold only the last.
func longLog(t *testing.T) *onDisk {
	t.Helper()
	var text strings.Builder
	text.WriteString("2048: ValueError: bad batch \x1b]0;title\x07 password=hunter2 " + strings.Repeat("long ", 40) + "the-far-end\n")
	for rank := range 4096 {
		if rank != 2048 {
			fmt.Fprintf(&text, "%4d: [rank%d]: 03:04:%02d waiting for peers\n", rank, rank, rank%60)
		}
	}
	for step := range 5000 {
		fmt.Fprintf(&text, "0: step %d done\n", step)
	}
	path := t.TempDir() + "/job.log"
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	scanner, _ := logs.NewScanner(nil)
	found, _ := scanner.Scan(t.Context(), []logs.Input{{Name: "job.log", Path: path}}, logs.Options{})
	found.Supplied = true
	update := facts.Snapshot{Now: time.Now(), Logs: facts.Read("", time.Now(), found, nil)}
	return &onDisk{source{updates: []facts.Snapshot{update}}, make(chan struct{})}
}

func inLongLog(t *testing.T) *model {
	t.Helper()
	from := longLog(t)
	close(from.ready)
	m := walked(t, from)
	shows(t, typed(m, "esc l"), "▸9096 0: step 4999 done")
	return m
}

func TestTheLogFoldsAndUnfolds(t *testing.T) {
	m := inLongLog(t)
	shows(t, typed(m, "g"), "×4,095 ranks 0-2047,2049-4095", "step 0 done")
	shows(t, typed(m, "j enter"), "4,095 lines alike", "[rank1]")
	shows(t, typed(m, "esc"), "folded", "×4,095")
	shows(t, typed(m, "u"), "ValueError", "[rank2]", "u fold")
}

func TestSearchingTheWholeLog(t *testing.T) {
	m := inLongLog(t)
	shows(t, typed(m, "/ q t"), "Search for: qt")
	shows(t, typed(m, "enter"), "No line has qt")
	shows(t, typed(m, "/ 7 7 7 enter"), "▸ 779  777: [rank777]", "match 1 of 6", "from the top")
	shows(t, typed(m, "n n n"), "▸6874 0: step 2777")
	shows(t, typed(m, "N N N N"), "▸8874 0: step 4777", "from the end")
	shows(t, typed(m, "/ d o n e enter N"), "▸8873")
	shows(t, typed(m, "/ D o n e enter"), "No line has Done")
	shows(t, typed(m, "e"), "▸   1 2048: ValueError", "password=***", "the-far-end")
	if screen := m.render(); strings.Contains(screen, "\x07") || strings.Contains(screen, "\x1b]") {
		t.Errorf("a control character is in %q", screen)
	}
}

func TestFilteringTheLog(t *testing.T) {
	m := inLongLog(t)
	if screen := typed(m, "f 7 , 2 0 4 8 enter"); strings.Contains(screen, "step") {
		t.Error(screen)
	}
	shows(t, typed(m, ""), "only 7,2048", "ValueError", "[rank7]")
	shows(t, typed(m, "f 9 - 1 enter"), "9-1 is no rank")
	shows(t, typed(m, "f x enter"), "No line is from x")
	shows(t, typed(m, "j u esc"), "folded", "×4,095")
}

func TestPagingPassesEveryLine(t *testing.T) {
	m := inLongLog(t)
	typed(m, "g")
	s := m.top().(*logScreen)
	for line := 0; line < 7000; {
		_, cmd := m.Update(tea.KeyPressMsg{Code: tea.KeyPgDown})
		settle(m, cmd)
		if m.render(); line > 4096 && s.current().Line != line+s.page {
			t.Fatalf("a page of %d from line %d led to %d", s.page, line, s.current().Line)
		}
		line = s.current().Line
	}
}

func TestTheLogFitsEveryWindow(t *testing.T) {
	fitsEveryWindow(t, inLongLog(t), "", "g", "w", "w j enter", "esc f x enter", "esc e")
}

func TestAStalledLogLeavesTheExcerpts(t *testing.T) {
	m := walked(t, longLog(t))
	typed(m, "esc")
	m.Update(tea.KeyPressMsg{Code: 'l', Text: "l"}) // its command would never return
	shows(t, typed(m, "k"), "step 4998", "Reading", "esc stop")
	shows(t, typed(m, "esc"), "Stopped", "Excerpts only")
}

func TestARecordingIsSearchedInItsExcerpts(t *testing.T) {
	shows(t, typed(walked(t, incident(t, "docker-bridge")), "l / s t a r t enter"), "Excerpts only", "START", "match ")
}

func scanned(t testing.TB, path string) Source {
	t.Helper()
	scanner, _ := logs.NewScanner(opened(t, nil).Book.ForScanner())
	found, err := scanner.Scan(t.Context(), []logs.Input{{Name: filepath.Base(path), Path: path}}, logs.Options{})
	if found.Supplied = true; err != nil {
		t.Fatal(err)
	}
	from := &onDisk{source{updates: []facts.Snapshot{{Now: time.Now(), Logs: facts.Read("", time.Now(), found, nil)}}}, make(chan struct{})}
	close(from.ready)
	return from
}

func TestTheCaptionOfScatteredRanksCountsThemAll(t *testing.T) {
	everyOther := logs.RankSet(slices.Repeat([]uint64{0x5555555555555555}, 10))
	if got, want := foldCaption(logs.Row{Count: 320, Ranks: everyOther}), "×320 ranks 0,2,4,6,8,10,12,14 and 312 more"; got != want {
		t.Errorf("got %q", got)
	}
}
