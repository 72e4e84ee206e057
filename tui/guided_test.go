package tui

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/redact"
)

var updateGuided = flag.Bool("update-guided", false, "write testdata/guided anew")

// machine is a live source: what it sends can change between rounds.
type machine struct {
	*source
	err error
}

func (*machine) Aim(string) {}

func (n *machine) Collect(ctx context.Context, pid int, send func(facts.Snapshot)) error {
	return errors.Join(n.source.Collect(ctx, pid, send), n.err)
}

func guidedWalk(t *testing.T, from Source, symptom string) *model {
	t.Helper()
	m := opened(t, from)
	m.Guided, m.Symptom, m.Aliases, m.screens = true, symptom, redact.New(), []screen{&guidedScreen{}}
	settle(m, m.Init())
	return m
}

func dictatedSource(t testing.TB) *probes.Dictated {
	t.Helper()
	return &probes.Dictated{Signatures: opened(t, nil).Book.ForScanner()}
}

// twoPrompts keeps these tests apart from the wording and the order of the real ones.
func twoPrompts(t *testing.T) *playbooks.Book {
	t.Helper()
	book := *opened(t, nil).Book
	prompt := func(id, step, command, look, text, cause, bad, good string) playbooks.Prompt {
		return playbooks.Prompt{Steps: []string{"init-hang " + step}, Command: command, Look: look, Question: playbooks.Question{
			ID: id, Text: text, Answers: []playbooks.Answer{{ID: "bad", Label: bad, Finds: cause}, {ID: "good", Label: good, RulesOut: []string{cause}}},
		}}
	}
	book.Prompts = []playbooks.Prompt{
		prompt("interface", "4.2", "grep -m4 Bootstrap LOG", "The name after Using.", "Which interface is it?", "net.wrong-interface", "A bridge", "Another"),
		prompt("shm", "7.1", "df -H /dev/shm", "The size.", "How large is it?", "host.shm", "64M", "Over 1G"),
	}
	return &book
}

func dictation(t *testing.T) *model {
	t.Helper()
	m := opened(t, dictatedSource(t))
	m.Book, m.Guided, m.screens = twoPrompts(t), true, []screen{&guidedScreen{}}
	settle(m, m.Init())
	return m
}

func pasteInto(m *model, text string) string {
	_, cmd := m.Update(tea.PasteMsg{Content: text})
	settle(m, cmd)
	return typed(m, "")
}

func golden(t *testing.T, name, screen string) {
	t.Helper()
	var got strings.Builder
	for _, line := range strings.Split(screen, "\n")[1:] { // the header has the local time
		got.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	path := "testdata/guided/" + name + ".txt"
	if *updateGuided {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got.String() != string(want) {
		t.Errorf("%s differs; if that is meant, run with -update-guided:\n%s", path, got.String())
	}
}

const fallenGPU = "[ 12.5] NVRM: Xid (PCI:0000:3b:00): 79, pid=4242, GPU has fallen off the bus.\r"

func TestGuidedScreens(t *testing.T) {
	node := &machine{source: incident(t, "firewall")}
	m := guidedWalk(t, node, "")
	golden(t, "step", typed(m, "enter x 5 . 5 enter"))
	golden(t, "verdict", typed(m, "v"))
	golden(t, "unchanged", typed(m, "f"))
	node.source = incident(t, "healthy")
	golden(t, "changed", typed(m, "f"))

	m = dictation(t)
	golden(t, "prompt", typed(m, "1 7 . 1 enter"))
	golden(t, "answered", typed(m, "1 enter"))
	golden(t, "pasted", pasteInto(m, fallenGPU))
}

func TestSteeringTheGuidedWalk(t *testing.T) {
	m := guidedWalk(t, incident(t, "firewall"), "")
	for _, move := range [][2]string{
		{"", "FAULT at step 5.5"}, {"b", "The walk began here"}, {"enter", "STEP 1.2"}, {"enter", "STEP 3.1"}, {"x", "STEP 3.4"},
		{"2 . 1", "goes to: 2.1 Does the master resolve?"}, {"enter", "NOT NEEDED"}, {"g 5 enter", "STEP 5.1"},
		{"7 . 9 enter", "There is no step 7.9 here"}, {"4 esc b", "STEP 2.1"}, {"b", "STEP 3.4"}, {"i", "Why that matters"},
		{"esc x x", "VERDICT"}, {"enter", "the end of the walk"}, {"f", "cannot show whether"}, {"enter b w", "▸ ✗ 5.5"}, {"j w", "STEP 5.6"},
		{"?", "I fixed it"},
	} {
		shows(t, typed(m, move[0]), move[1])
	}
	if len(m.known.Tried) > 0 {
		t.Errorf("a recording was not checked again, yet: %v", m.known.Tried)
	}
}

// isWhole lets only spare rows give way, and nothing be scrolled.
func isWhole(t *testing.T, m *model) {
	t.Helper()
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, to := range append(m.stops(), stop{number: theVerdict}) {
		m.guide.move(m, to)
		drawn := m.render()
		seen := squeezed(ansi.Strip(drawn))
		for _, r := range m.guide.card(m).rows {
			if !r.spare && !strings.Contains(seen, squeezed(r.text)) || strings.Contains(drawn, faint) {
				t.Fatalf("%s %s lacks %q, or has faint text:\n%s", m.result.Tree, to.number, r.text, ansi.Strip(drawn))
			}
		}
	}
}

func TestEveryStopIsWholeAt80x24(t *testing.T) {
	for symptom, name := range map[string]string{"init-hang": "elsewhere", "run-hang": "rank-behind", "slow": "hot-gpu", "gds-init": "healthy", "gds-checkpoint": "firewall"} {
		isWhole(t, guidedWalk(t, incident(t, name), symptom))
		isWhole(t, guidedWalk(t, dictatedSource(t), symptom))
	}
}

func TestEveryStopOfEveryLogIsWhole(t *testing.T) {
	if os.Getenv("UNSTICK_LAB") == "" {
		t.Skip("draws some 15,000 screens; set UNSTICK_LAB=1")
	}
	archives, _ := filepath.Glob("../testdata/logs/*.txtar")
	m, signatures := guidedWalk(t, &source{}, ""), dictatedSource(t).Signatures
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, log := range archive.Files {
			_, about, _ := strings.Cut(log.Name, ": ")
			if m.Symptom, _, _ = strings.Cut(about, ", "); !slices.Contains(playbooks.Symptoms, m.Symptom) {
				m.Symptom = ""
			}
			m.Source = &probes.Collector{Paths: []string{"-"}, Stdin: bytes.NewReader(log.Data), Offline: true, Signatures: signatures}
			settle(m, m.restart())
			m.close()
			t.Run(log.Name, func(t *testing.T) { isWhole(t, m) })
		}
	}
}

func TestGuidedScreensFitEveryWindow(t *testing.T) {
	fitsEveryWindow(t, guidedWalk(t, incident(t, "elsewhere"), ""), "", "x x x", "j j j", "v", "f")
	fitsEveryWindow(t, dictation(t), "", "1", "1 enter")
}

func TestNothingMovesWhileProbesReturn(t *testing.T) {
	from := incident(t, "hot-gpu")
	m := opened(t, from)
	typed(m, "w")
	m.probe()
	still := m.render()
	for _, update := range from.updates {
		m.Update(factsMsg{round: m.round, update: update})
		if _, cmd := m.Update(m.spinner.Tick()); m.render() != still || cmd != nil {
			t.Fatalf("the screen became:\n%s", m.render())
		}
	}
	m.Update(probedMsg{round: m.round})
	shows(t, typed(m, ""), "STEP 1.1")
}

func TestCheckingAgain(t *testing.T) {
	node := &machine{source: incident(t, "firewall")}
	m := guidedWalk(t, node, "")
	typed(m, "r")
	node.err = errors.New("cannot read job.log")
	shows(t, typed(m, "f"), "It could not be checked", "cannot read job.log")
	node.source, node.err = withJobs(t, 0), nil
	shows(t, typed(m, "f"), "Was       FAULT", "The job is no longer running")
	if tried := m.result.Tried; len(tried) != 1 || m.known.Tried[0].Cause != "net.firewall" || !strings.HasPrefix(m.known.Tried[0].Step, "5.5 ") {
		t.Errorf("tried: %+v", m.known.Tried)
	}
	if screen := typed(m, "R"); strings.Contains(screen, "CHECKED AGAIN") {
		t.Errorf("what was written with real names outlived them:\n%s", screen)
	}
}

func TestAFinishedLogCannotShowAFix(t *testing.T) {
	path := t.TempDir() + "/dmesg"
	if err := os.WriteFile(path, []byte(fallenGPU+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m := guidedWalk(t, &probes.Collector{Paths: []string{path}, Offline: true, Signatures: dictatedSource(t).Signatures}, "")
	shows(t, typed(m, "f"), "Nothing changed", "it has not grown")
}

func TestAnAnswerIsAskedAgainAfterAFix(t *testing.T) {
	m := guidedWalk(t, &machine{source: incident(t, "elsewhere")}, "")
	shows(t, typed(m, "5 . 7 enter 2 enter v"), "on answers alone")
	shows(t, typed(m, "f"), "STEP 5.7", "ASK AGAIN")
	shows(t, typed(m, "1 enter"), "The verdict changed")
}

func TestDictating(t *testing.T) {
	m := dictation(t)
	shows(t, typed(m, "esc"), "What is the symptom?")
	typed(m, "1")
	first := m.guide.here(m).number
	shows(t, typed(m, "enter"), "Type the number of an answer")
	shows(t, typed(m, "9 enter"), "The answers are 1 to 3")
	shows(t, typed(m, "x"), first+" skipped", "Have them run")
	shows(t, typed(m, "x"), "VERDICT", "INCONCLUSIVE")
	shows(t, typed(m, "g 4 enter g 7 enter c"), "Copied: df -H /dev/shm")
	shows(t, typed(m, "1 enter"), "FAULT", "on answers alone")
	shows(t, typed(m, "b"), "64M (YOUR ANSWER)")
	if typed(m, "0 enter"); m.result.Verdict == verdict.Fault {
		t.Error("the answer was not taken back")
	}
	shows(t, typed(m, "1 enter f"), "STEP 7.1", "ASK AGAIN")
	shows(t, typed(m, "2 enter"), "The verdict changed", "Was PROBLEM, is now OK")
	if len(m.known.Tried) != 1 || m.known.Tried[0].Cause != "host.shm" {
		t.Errorf("tried: %+v", m.known.Tried)
	}
}

func TestPasting(t *testing.T) {
	m := dictation(t)
	typed(m, "1")
	if shows(t, pasteInto(m, "1\rq\rhello"), "Nothing new was recognised", "3 lines"); len(m.known.Answers) > 0 {
		t.Errorf("the paste answered: %v", m.known.Answers)
	}
	shows(t, pasteInto(m, "see this:\r"+fallenGPU+"thanks"), "1 known message", "FAULT")
	shows(t, typed(m, "u"), "undone", "Have them run")
	pasteInto(m, fallenGPU)
	shows(t, typed(m, "enter f"), "New output is needed")
	shows(t, pasteInto(m, "all quiet"), "The verdict changed")
	shows(t, typed(m, "u"), "FAULT")
	shows(t, pasteInto(guidedWalk(t, incident(t, "mtu"), ""), "q"), "The paste was ignored")
}

func TestAnUnbracketedPasteIsNotKeys(t *testing.T) {
	for text, want := range map[string]string{"1\rquit " + fallenGPU: "1 known message", "7.1\r1\r": "on answers alone"} {
		m := dictation(t)
		typed(m, "1")
		b := &bursts{model: m}
		for _, r := range text {
			press := tea.KeyPressMsg{Code: r, Text: string(r)}
			if r == '\r' {
				press.Text = ""
			}
			b.Update(press)
		}
		_, cmd := b.Update(pausedMsg(len(b.held)))
		settle(m, cmd)
		shows(t, typed(m, ""), want)
	}
}

func TestSpelling(t *testing.T) {
	if got, want := spelled("ss -tnH | grep 'a_b' /x.log"), "ss space dash t n capital H space pipe space grep space single-quote a underscore b single-quote space slash x dot log"; got != want {
		t.Errorf("got %q", got)
	}
}

func plainly(t *testing.T, options Options, typed bool, lines ...string) (string, verdict.Result) {
	t.Helper()
	var out strings.Builder
	result, err := RunPlain(t.Context(), options, Console{In: strings.NewReader(strings.Join(lines, "\r\n")), Out: &out, Typed: typed})
	if err != nil || slices.ContainsFunc([]byte(out.String()), func(b byte) bool { return b > '~' || b < ' ' && b != '\n' }) {
		t.Fatalf("%v, or not plain: %q", err, out.String())
	}
	return out.String(), result
}

func TestThePlainWalk(t *testing.T) {
	t.Chdir(t.TempDir())
	options := Options{Book: opened(t, nil).Book, Source: &machine{source: incident(t, "firewall")}, Aliases: redact.New()}
	said, result := plainly(t, options, false, "", "go to 5.5", "trail", "\x1b[Aé", "list", "more", "spell", "help", "fixed", "v", "more", "save", "quit", "back")
	shows(t, said, "Verdict: FAULT at step 5.5", "STEP 1.2: ", "Result: PROBLEM. ", "Trail: 1.1 OK; 1.2 SUSPECT.", "not a command", "9.1: ",
		"Say: sudo space nft", "back or b: ", "Nothing changed", "VERDICT: FAULT (confirmed)", "Saved unstick-report-")
	if strings.Count(said, "STEP 5.5") != 1 || len(result.Tried) != 1 {
		t.Errorf("tried %v in:\n%s", result.Tried, said)
	}
}

func TestPlainDictation(t *testing.T) {
	book := twoPrompts(t)
	for _, test := range []struct {
		typed bool
		lines []string
		want  string
	}{
		{false, []string{"", "1", "7.1", "1"}, "fault [host.shm]"},
		{false, []string{"1", "paste", "q", fallenGPU, ".", "q"}, "fault [gpu.fault]"},
		{false, []string{"1", "paste", fallenGPU}, "fault [gpu.fault]"},
		{false, []string{"1", "paste", fallenGPU, ".", "undo"}, "inconclusive []"},
		{true, []string{"1", "1", "q", fallenGPU}, "fault [gpu.fault]"},
		{false, nil, "inconclusive []"},
	} {
		said, result := plainly(t, Options{Book: book, Source: dictatedSource(t)}, test.typed, test.lines...)
		var causes []string
		for _, cause := range result.Causes {
			causes = append(causes, cause.ID)
		}
		if got := fmt.Sprint(result.Verdict, " ", causes); got != test.want {
			t.Errorf("%q gave %s:\n%s", test.lines, got, said)
		}
	}
}

func TestVerdictCardSaysNotSeenOnce(t *testing.T) {
	m := dictation(t)
	m.result.Unseen = &verdict.Advice{Text: "Not seen: firewall rules."}
	if rows := verdictCard(m).rows; !slices.Contains(rows, row{label: "Not seen", text: "firewall rules.", spare: true}) {
		t.Errorf("rows: %v", rows)
	}
}

func TestTrailIsCutBetweenStops(t *testing.T) {
	if got := latestStops("3.4 answer 2; 5.2 answer 2; 4.2 answer 1.", 39, 1); got != "… 5.2 answer 2; 4.2 answer 1." {
		t.Errorf("got %q", got)
	}
}
