package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"
)

// What testdata/planted has put into every source.
var (
	plantedSecret = regexp.MustCompile(`.{0,60}hunter.{0,20}`)
	plantedName   = regexp.MustCompile(`(?i).{0,60}(zorg|10\.213\.|5e:?7a:?11).{0,20}`)
)

// planted runs unstick where something has been planted.
type planted struct {
	before []string // the words before the program
	dir    string
	args   []string
}

func (p planted) command(args ...string) *exec.Cmd {
	words := slices.Concat(p.before, []string{binary}, args, p.args)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = p.dir
	return cmd
}

func (p planted) printed(args ...string) string {
	out, _ := p.command(args...).CombinedOutput() // the status is the verdict's
	return string(out)
}

func holdsNone(t *testing.T, what, text string, patterns ...*regexp.Regexp) {
	t.Helper()
	for _, pattern := range patterns {
		if found := pattern.FindAllString(text, 12); found != nil {
			t.Errorf("%s holds:\n%s", what, strings.Join(slices.Compact(found), "\n"))
		}
	}
}

func (p planted) bundle(t *testing.T, args ...string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "a.unstick")
	said := p.printed(append([]string{"capture", "-o", name}, args...)...)
	packed, _ := os.ReadFile(name)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err, said)
	}
	text, err := io.ReadAll(unpacker)
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + unpacker.Name + unpacker.Comment
}

// tour gives all that is drawn on the way through the screens, with the saved report and what is left in the scrollback.
func (p planted) tour(t *testing.T, first string, args ...string) string {
	t.Helper()
	tty := onTerminal(t, p.command(args...))
	tty.await(t, "as of")
	// Only changed cells are drawn, so a name might come in pieces. The tests of tui see whole frames.
	press := func(keys string) {
		for _, key := range keys {
			_, _ = tty.master.WriteString(string(key))
			for quiet := false; !quiet; {
				select {
				case <-tty.changed:
				case <-time.After(25 * time.Millisecond):
					quiet = true
				}
			}
		}
	}
	press(first)
	tty.mu.Lock()
	if first != "" {
		tty.seen.Reset()
	}
	tty.mu.Unlock()
	press("clg  Gul\rGtpmaeavG1?s")
	tty.await(t, "Saved")
	press("q")
	tty.await(t, "\x1b[?1049l")
	_ = tty.cmd.Wait()
	press("\n")
	saved, _ := filepath.Glob(tty.cmd.Dir + "/unstick-report-*.md")
	if len(saved) != 1 {
		t.Fatalf("saved %q", saved)
	}
	report, _ := os.ReadFile(saved[0])
	_ = os.Remove(saved[0])
	tty.mu.Lock()
	defer tty.mu.Unlock()
	return ansi.Strip(tty.seen.String()) + string(report)
}

// check is given what must be collected, so that it cannot pass by reading nothing.
func (p planted) check(t *testing.T, collected ...string) {
	t.Helper()
	named := p.bundle(t, "--no-aliases")
	expectIn(t, named, collected...)
	holdsNone(t, "a bundle without aliases", named, plantedSecret)
	holdsNone(t, "a bundle", p.bundle(t), plantedSecret, plantedName)
	for _, args := range [][]string{
		{"check"}, {"check", "--format=json"}, {"check", "--format=markdown"}, {"check", "--symptom=gds-init", "--format=json"},
		{"check", "--symptom=run-hang", "--format=json"}, {"check", "--symptom=slow", "--format=json"}, {"--plain"},
	} {
		what, named := strings.Join(args, " "), p.printed(args...)
		expectIn(t, named, "zorg")
		holdsNone(t, what, named, plantedSecret)
		holdsNone(t, what+" --redact", p.printed(append(args, "--redact")...), plantedSecret, plantedName)
	}
}

func (p planted) checkScreens(t *testing.T) {
	t.Helper()
	named := p.tour(t, "")
	expectIn(t, named, "zorg")
	holdsNone(t, "the screens", named, plantedSecret)
	holdsNone(t, "the screens under --redact", p.tour(t, "", "--redact"), plantedSecret, plantedName)
	holdsNone(t, "the screens after R", p.tour(t, "R"), plantedSecret, plantedName)
}

func plantedLogs(t *testing.T) planted {
	t.Helper()
	p := planted{dir: t.TempDir(), args: []string{"--offline", "zorg-project"}}
	files, err := txtar.ParseFile("../../testdata/planted/logs.txtar")
	if err == nil {
		err = txtar.Write(files, p.dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestNothingPlantedInLogsGetsOut(t *testing.T) {
	t.Parallel()
	p := plantedLogs(t)
	p.check(t, "No reader knows this line", "zorg-gpu03", `"recorders"`, `"stacks"`, "cufile-", "fallen off the bus", "cannot fetch")

	table := p.dir + "/names.json"
	first, _, _ := strings.Cut(p.printed("check", "--redact", "--aliases", table), "Steps for") // a step gives the log's age
	kept, _ := os.ReadFile(table)
	expectIn(t, string(kept), "zorg-gpu02")
	holdsNone(t, "the table", string(kept), plantedSecret)
	expectIn(t, p.printed("check", "--redact", "--aliases", table), first)

	p.args = []string{"/home/zorguser/zorg-lost.log?token=hunter1"}
	for _, command := range []string{"check", "topology"} {
		holdsNone(t, "an error", p.printed(command, "--redact"), plantedSecret, plantedName)
	}
}
