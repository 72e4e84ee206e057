package tui

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// everyScreen is the keys that lead from each screen to the next.
var everyScreen = []string{"", "enter", "esc v", "G", "l", "g", "u", "G", "?", "t", "m", "p", "a", "e", "esc w", "enter", "enter", "w"}

func plantedLogs(t *testing.T) *model {
	t.Helper()
	dir := t.TempDir()
	files, err := txtar.ParseFile("../testdata/planted/logs.txtar")
	if err != nil || txtar.Write(files, dir) != nil {
		t.Fatal("cannot unpack the logs:", err)
	}
	book, _ := playbooks.Load()
	scanner, _ := logs.NewScanner(book.ForScanner())
	found, _ := scanner.Scan(t.Context(), []logs.Input{{Name: "zorg-project", Path: dir + "/zorg-project"}}, logs.Options{})
	found.Supplied = true
	from := &onDisk{source{updates: []facts.Snapshot{{Now: time.Now(), Logs: facts.Read("", time.Now(), found, nil)}}}, make(chan struct{})}
	close(from.ready)
	m := walked(t, from)
	m.Update(tea.WindowSizeMsg{Width: 200, Height: 50}) // so that no name is wrapped or clipped
	return m
}

func spelt(text string) string { return strings.Join(strings.Split(text, ""), " ") }

func TestTheKeyHidesNamesOnEveryOpenScreen(t *testing.T) {
	m, planted := plantedLogs(t), regexp.MustCompile(`(?i).{0,40}(zorg|10\.213\.|5e:?7a:?11|hunter).{0,20}`)
	for _, keys := range everyScreen {
		named := typed(m, keys)
		hidden := typed(m, "R")
		if found := planted.FindAllString(hidden, -1); found != nil || strings.Contains(named, "hunter") {
			t.Errorf("after %q: %q", keys, found)
		}
		shows(t, hidden, "ALIASES", "will not run")
		if back := typed(m, "R"); strings.Contains(back, "zorg") != strings.Contains(named, "zorg") || strings.Contains(back, "ALIASES") {
			t.Errorf("after %q the names did not come back:\n%s", keys, back)
		}
	}
}

func TestTheLogIsSearchedAndFilteredAsItIsShown(t *testing.T) {
	m := plantedLogs(t)
	shows(t, typed(m, "l / "+spelt("hunter")+" enter"), "No line has hunter", "token=*** cannot be read again")
	shows(t, typed(m, "/ * * * enter"), "match ")
	shows(t, typed(m, "f "+spelt("zorg-gpu02")+" enter"), "only zorg-gpu02", "No route to host")
	if screen := typed(m, "R"); strings.Contains(screen, "zorg") {
		t.Error(screen)
	}
	alias := m.Aliases.Text("zorg-gpu02")
	shows(t, typed(m, "/ "+spelt("zorg")+" enter"), "No line has zorg")
	shows(t, typed(m, "/ "+spelt(alias)+" enter"), "match ")
	shows(t, typed(m, "f "+spelt("zorg*")+" enter"), "No line is from zorg*")
	shows(t, typed(m, "f "+spelt(alias)+" enter"), "No route to host", "fallen off the bus")
}

func TestTheMenuOfJobsGetsAliases(t *testing.T) {
	from := withJobs(t, 2)
	from.updates[0].Nodes[0].Jobs.Latest().List[0].User = "zorguser"
	m := walked(t, from)
	shows(t, typed(m, ""), "zorguser")
	if screen := typed(m, "R"); strings.Contains(screen, "zorguser") {
		t.Error(screen)
	}
}

func TestAnAliasedMountLeadsToTheRealOne(t *testing.T) {
	m, node := askedFor(t, playbooks.GDSInit)
	m.known.Nodes[0].Storage.Latest().Candidates = []facts.Path{"/mnt/zorg-share"}
	typed(m, "esc R d")
	m.Update(tea.KeyPressMsg{Code: tea.KeyDown})
	if screen := typed(m, "/ a") + typed(m, "enter"); node.directory != "/mnt/zorg-share/a" || strings.Contains(screen, "zorg") {
		t.Errorf("aimed at %q:\n%s", node.directory, screen)
	}
}

var colour = regexp.MustCompile(`\x1b\[(?:\d*;)*(?:[349]\d|10\d)[;m]`)

func TestEveryScreenDoesWithoutColourAndUnicode(t *testing.T) {
	t.Setenv("NO_COLOR", "yes")
	check := func(keys, rich, bare string) {
		t.Helper()
		if colour.MatchString(bare) || strings.ContainsFunc(bare, func(r rune) bool { return r > '~' }) || strings.Count(bare, "?") != strings.Count(rich, "?") ||
			ansi.StringWidth(bare) != ansi.StringWidth(rich) || !colour.MatchString(rich) {
			t.Errorf("after %q:\n%s", keys, bare)
		}
	}
	for _, m := range []*model{walked(t, incident(t, "hot-gpu")), walked(t, incident(t, "rank-behind"))} {
		m.ASCII = true
		for _, keys := range everyScreen {
			typed(m, keys)
			check(keys, m.render(), m.View().Content)
		}
	}
	c := calculating(t, 160, 50)
	c.ASCII = true
	check("model", c.render(), c.View().Content)
}

func TestColourIsNeverTheOnlySign(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	m := plantedLogs(t)
	shows(t, typed(m, "l / "+spelt("tokenizer")+" enter"), "▸", "•", "!")
	shows(t, m.View().Content, "\x1b[7mtokenizer")
	apart := func(marks ...string) {
		seen := map[string]bool{}
		for _, mark := range marks {
			if mark = ToASCII(mark); seen[mark] {
				t.Errorf("%q has %q twice", marks, mark)
			}
			seen[mark] = true
		}
	}
	var statuses, states []string
	for _, l := range statusLooks {
		statuses = append(statuses, l.mark)
	}
	for _, l := range rankLooks {
		states = append(states, l.mark)
	}
	apart(statuses...)
	apart(states...)
	apart(strings.Split("▁▂▃▄▅▆▇", "")...)
}

func TestToASCIIKeepsEachCell(t *testing.T) {
	if got, want := ToASCII("✓ \x1b[1m日本\x1b[m é e\u0301 8 µs…"), "+ \x1b[1m????\x1b[m ? e 8 us~"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestEveryGlyphOfOursHasAnASCIIForm(t *testing.T) {
	for _, pattern := range []string{"*.go", "../diagnose/*.go", "../diagnose/*/*.go", "../cmd/unstick/*.go", "../playbooks/*/*.yaml"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, _ := os.ReadFile(name)
			for _, r := range string(text) {
				if r > '~' && asciiFor[r] == 0 && !strings.HasSuffix(name, "_test.go") {
					t.Errorf("%s has %c, which asciiFor lacks", name, r)
				}
			}
		}
	}
}
