package tui

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose"
	"unstick/diagnose/drill"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

var (
	updateDrills = flag.Bool("update-drills", false, "write the golden screens of the drills anew")
	allDrills    = sync.OnceValues(playbooks.Drills)
	drillBook    = sync.OnceValues(playbooks.Load)
)

func builtInDrills(t testing.TB) []playbooks.Drill {
	t.Helper()
	drills, err := allDrills()
	if err != nil {
		t.Fatal(err)
	}
	return drills
}

func learning(t testing.TB, lessons []playbooks.Lesson, drills ...playbooks.Drill) *model {
	t.Helper()
	book, err := drillBook()
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(t.Context(), Options{Book: book, Course: &Course{Path: drill.FirstDay(drills, lessons)}})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	settle(m, m.Init())
	return m
}

// playing starts the drill under the cursor, and stops at its checks.
func playing(t *testing.T, m *model) *checksScreen {
	t.Helper()
	shows(t, typed(m, "enter"), "You are paged")
	typed(m, "enter")
	return m.top().(*guest).inner.top().(*checksScreen)
}

// ticks gives the keys that tick the options of those causes, or the last one if there are none.
func ticks(options []drill.Option, causes ...string) (keys string) {
	for i, option := range options {
		if slices.Contains(causes, option.Cause) {
			keys += fmt.Sprint(i+1, " ")
		}
	}
	if keys == "" {
		keys = fmt.Sprint(len(options), " ")
	}
	return keys + "enter "
}

func TestEveryDrillIsPlayedToItsRightAnswer(t *testing.T) {
	for _, d := range builtInDrills(t) {
		t.Run(d.Name, func(t *testing.T) {
			m := learning(t, nil, d)
			p := playing(t, m)
			result := diagnose.Walk(m.Book, p.saved.Snapshot, d.Symptom)
			for i, id := range d.Causes {
				if !slices.ContainsFunc(result.Causes[:len(d.Causes)], func(c verdict.Cause) bool { return c.ID == id && c.Confidence != verdict.Possible }) {
					t.Errorf("the engine does not rank cause %d, %s, first", i, id)
				}
			}
			if len(d.Causes) == 0 && result.Verdict == verdict.Fault || len(p.Shortest) == 0 || len(p.Suspects) < 4 || len(p.Fixes) < 3 {
				t.Fatalf("%s, by the steps %v, among %d causes and %d fixes", result.Verdict, p.Shortest, len(p.Suspects), len(p.Fixes))
			}
			for _, p.cursor = range p.Shortest {
				shows(t, typed(m, "enter enter"), statusLooks[p.Checks[p.cursor].Status].word)
				typed(m, "enter")
			}
			shows(t, typed(m, "a "+ticks(p.Suspects, d.Causes...)+ticks(p.Fixes, d.Causes...)), "Right: the cause and the fix")
			if m.Course.Progress["drill/"+d.Name] != drill.Done || !slices.Equal(p.Path, p.Shortest) {
				t.Errorf("progress is %v, after the steps %v", m.Course.Progress, p.Path)
			}
			fitsOrScrolls(t, m)
		})
	}
}

// fitsOrScrolls checks that no frame is cut off, and that text which goes on says so.
func fitsOrScrolls(t *testing.T, m *model) {
	t.Helper()
	screen := ansi.Strip(m.render())
	if lines := strings.Split(screen, "\n"); len(lines) != 24 || !strings.Contains(screen, "╯") || !strings.HasSuffix(lines[23], "q quit") {
		t.Errorf("does not fit:\n%s", screen)
	}
	if s, is := m.top().(*guest).inner.top().(*drillPage); is {
		if i := slices.IndexFunc(s.page.lines, func(line string) bool { return ansi.StringWidth(line) > 76 }); i >= 0 {
			t.Errorf("a line is cut: %s", s.page.lines[i])
		}
		if len(s.page.lines) > 20 {
			shows(t, screen, "more ↓")
		}
	}
}

// The facts of a step must be drawn the same, colours and all, whatever the engine made of it.
func TestTheFactsNeverShowTheJudgement(t *testing.T) {
	for _, d := range builtInDrills(t) {
		m := learning(t, nil, d)
		p := playing(t, m)
		list := m.render()
		for i, check := range p.Checks {
			facts := p.factsPage(i).write(m, 76).lines
			text := strings.Join(strings.Fields(ansi.Strip(strings.Join(facts, " "))), " ")
			if len(p.Facts(i)) == 0 || slices.ContainsFunc(facts, func(line string) bool { return ansi.StringWidth(line) > 76 }) {
				t.Errorf("%s %s has no facts, or cuts them: %s", d.Name, check.ID, text)
			}
			tells := slices.Concat([]string{"✓", "✗", "rules out", "Skipped"}, check.Found)
			if check.Status == verdict.Fail {
				tells = append(tells, check.Detail)
			}
			for _, tell := range tells {
				if strings.Contains(text, tell) {
					t.Errorf("%s %s says %q", d.Name, check.ID, tell)
				}
			}
			other := &p.Checks[i]
			other.Status, other.Detail, other.Found, other.RuledOut, other.PassedOver = verdict.Unknown, "other", nil, nil, ""
			if !slices.Equal(facts, p.factsPage(i).write(m, 76).lines) {
				t.Errorf("the facts of %s %s change with the judgement", d.Name, check.ID)
			}
		}
		if p.Path = nil; m.render() != list {
			t.Errorf("the checks of %s change with the judgement", d.Name)
		}
	}
}

func TestEveryScreenOfEveryDrillFits(t *testing.T) {
	for _, d := range builtInDrills(t) {
		m := learning(t, nil, d)
		p := playing(t, m)
		for _, press := range []string{"", "p", "esc h h h h h j", "esc a", "G", "enter enter", "G"} {
			typed(m, press)
			fitsOrScrolls(t, m)
		}
		for _, check := range p.Checks {
			if slices.ContainsFunc(judgement(check, 76), func(line string) bool { return ansi.StringWidth(line) > 76 }) {
				t.Errorf("%s cuts the judgement of %s", d.Name, check.ID)
			}
		}
	}
	fitsEveryWindow(t, learning(t, nil, firewallDrill(t)), "", "enter", "enter", "enter", "enter", "l", "esc a", "1 enter", "1 enter", "w")
}

// firewallDrill is a site's drill with nothing but a page and an answer.
func firewallDrill(t *testing.T) playbooks.Drill {
	t.Helper()
	drills := builtInDrills(t)
	from := drills[slices.IndexFunc(drills, func(d playbooks.Drill) bool { return d.Name == "ping-works" })]
	data, err := fs.ReadFile(from.Folder, from.Bundle)
	if err != nil {
		t.Fatal(err)
	}
	return playbooks.Drill{
		Name: "ours", Title: "Stuck since \x1b[31mMonday", Level: 1, Symptom: "init-hang", Page: "Two nodes sit at start-up.\r\nThey can ping each other.",
		Causes: []string{"net.firewall"}, Bundle: "ours.unstick", Folder: fstest.MapFS{"ours.unstick": {Data: data}},
	}
}

func TestGoldenDrillScreens(t *testing.T) {
	m := learning(t, []playbooks.Lesson{{ID: "promise", Title: "What a collective promises"}}, firewallDrill(t))
	for _, step := range [][2]string{
		{"menu", "j"}, {"page", "enter"}, {"checks", "enter 5 j j j j"}, {"facts", "enter"}, {"judgement", "enter"}, {"hints", "enter k enter esc h h"},
		{"cause", "esc a 1"}, {"fix", "enter 1"}, {"debrief", "enter"}, {"debrief-end", "G"},
	} {
		got, path := "", "testdata/drill/"+step[0]+".txt"
		for line := range strings.Lines(typed(m, step[1])) {
			got += strings.TrimRight(line, " \n") + "\n"
		}
		if *updateDrills {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; if that is meant, run with -update-drills:\n%s", path, got)
		}
	}
}

func TestADrillThatCannotBePlayedSaysWhy(t *testing.T) {
	for want, spoil := range map[string]func(*playbooks.Drill){
		"engine finds net.firewall": func(d *playbooks.Drill) { d.Causes = []string{"gpu.fault"} },
		"that nothing is wrong":     func(d *playbooks.Drill) { d.Causes = nil },
		"does not exist":            func(d *playbooks.Drill) { d.Bundle = "gone" },
		"is not a file":             func(d *playbooks.Drill) { d.Bundle = "." },
		"is not a bundle":           func(d *playbooks.Drill) { d.Folder = fstest.MapFS{d.Bundle: {Data: []byte("hello")}} },
		"its symptom is":            func(d *playbooks.Drill) { d.Symptom = "hang" },
	} {
		d := firewallDrill(t)
		spoil(&d)
		m := learning(t, nil, d)
		shows(t, typed(m, "enter"), "cannot be played", want)
		shows(t, typed(m, "esc"), "0 of 1 drills")
	}
}

func TestTheWalksKeysGiveNothingAway(t *testing.T) {
	m := learning(t, nil, firewallDrill(t))
	playing(t, m)
	for _, from := range []string{"", "l", "?"} {
		before := typed(m, from)
		if after := typed(m, "v t m r o s B R"); after != before {
			t.Errorf("after %q the walk's keys lead to:\n%s", from, after)
		}
	}
}

func TestHalfOfADoubleFaultIsNotEnough(t *testing.T) {
	drills := builtInDrills(t)
	d := drills[slices.IndexFunc(drills, func(d playbooks.Drill) bool { return len(d.Causes) == 2 })]
	m := learning(t, nil, d)
	p := playing(t, m)
	shows(t, typed(m, "a "+ticks(p.Suspects, d.Causes[0])+ticks(p.Fixes, d.Causes[0])), "Partly right: this job has 2 faults")
	shows(t, typed(m, "esc"), "0 of 1 drills", "▸ · drill")
}

func TestTheDebriefLeadsOn(t *testing.T) {
	lessons, err := playbooks.Lessons()
	if err != nil {
		t.Fatal(err)
	}
	drills := slices.Clone(builtInDrills(t)[:2])
	drills[0].Lessons = []string{lessons[0].ID}
	m := learning(t, lessons, drills...)
	m.Course.Save = func(drill.Progress) error { return errors.New("read-only file system") }
	p := playing(t, m)
	shows(t, typed(m, "a "+ticks(p.Suspects, p.Causes...)+ticks(p.Fixes, p.Causes...)), "Right", "Progress is not saved: read-only")
	shows(t, typed(m, "w"), "FAULT", p.Found[0].Title, "back to the drill")
	shows(t, typed(m, "v esc esc L"), "Lesson: "+lessons[0].Title)
	shows(t, typed(m, "esc n"), "Drill: "+drills[1].Title)
	shows(t, typed(m, "esc"), "1 of 2 drills", "▸   drill  "+drills[1].Title)
}

func TestADrillLeavesTheWalkAsItWas(t *testing.T) {
	m := walked(t, incident(t, "mtu"))
	before := typed(m, "")
	m.openDrill(builtInDrills(t)[0].Name)
	shows(t, typed(m, "enter a 1 enter 1 enter"), "Debrief")
	if after := typed(m, "esc"); after != before {
		t.Errorf("the walk is now:\n%s", after)
	}
}

func TestExplanationsAndLessonsOpenInADrill(t *testing.T) {
	drills := builtInDrills(t)
	m := learning(t, nil, drills[slices.IndexFunc(drills, func(d playbooks.Drill) bool { return d.Name == "a-network-error" })])
	p := playing(t, m)
	shows(t, typed(m, "3 enter L"), "Lesson: ")
	shows(t, typed(m, "esc esc 2 enter E"), "What it means", "ncclRemoteError")
	shows(t, typed(m, "esc a E"), "What it means", p.Suspects[0].Cause)
	shows(t, typed(m, "esc 1 enter 1 enter E"), "What it means", "ValueError")
}

func TestTheFixesOnOfferStandAloneAndNoWrongOneOnlyLooks(t *testing.T) {
	for _, d := range builtInDrills(t) {
		m := learning(t, nil, d)
		for _, fix := range playing(t, m).Fixes {
			for _, words := range []string{"Or ", "Until then", "Otherwise", "the request", "This shows", "This ping"} {
				if strings.Contains(fix.Text, words) {
					t.Errorf("%s: %q leans on something that is not shown", d.Name, fix.Text)
				}
			}
			if cause := m.Book.Cause(fix.Cause); cause != nil && !fix.Right &&
				slices.ContainsFunc(cause.Advice, func(a playbooks.Advice) bool { return a.Kind == string(verdict.Test) && a.Text == fix.Text }) {
				t.Errorf("%s: %q is a harmless test, and is marked wrong", d.Name, fix.Text)
			}
		}
	}
}
