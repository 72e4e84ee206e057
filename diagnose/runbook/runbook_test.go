package runbook

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"unstick/diagnose/prose"
	"unstick/playbooks"
)

var builtIn = sync.OnceValues(playbooks.Load)

func loadBook(t *testing.T) *playbooks.Book {
	t.Helper()
	book, err := builtIn()
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func printed(t *testing.T, book *playbooks.Book, symptom, format string) string {
	t.Helper()
	r, err := New(book, symptom)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := Formats[format](&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryTreeCanBeFollowedWithoutUnstick(t *testing.T) {
	book := loadBook(t)
	leftOver := regexp.MustCompile(`\{[A-Za-z_]+\}|[Rr]un (sudo )?unstick|[$;] (sudo )?unstick|\b[Pp]ast(e|ed|ing)\b|Don't know`)
	for _, tree := range book.Trees {
		t.Run(tree.Symptom, func(t *testing.T) {
			text := printed(t, book, tree.Symptom, "text")
			for line := range strings.Lines(text) {
				if utf8.RuneCountInString(line) > prose.Width+1 && !strings.HasPrefix(line[labelWidth:], "$ ") {
					t.Errorf("too wide: %s", line)
				}
			}
			flat := oneLine(text)
			if found := leftOver.FindAllString(flat, -1); found != nil {
				t.Errorf("needs unstick or its values: %q", found)
			}
			for _, step := range tree.Steps {
				want := []string{"Step " + step.ID + ": " + step.Title, step.Checks, step.Why}
				if command := prose.CommandByHand(playbooks.FillFirst(step.Commands, nil, nil)); !strings.Contains(text, "$ "+command+"\n") {
					t.Errorf("step %s lacks its command on one line: %q", step.ID, command)
				}
				for _, id := range step.Causes {
					want = append(want, id+": "+book.Cause(id).Title+" For the")
					if newCause(book, book.Cause(id)).Advice == nil {
						t.Errorf("%s has no advice that works without unstick", id)
					}
				}
				for _, prompt := range promptsOf(book, tree.Symptom, step) {
					for _, answer := range prompt.Answers {
						want = append(want, "- "+answer.Label+" ->")
					}
				}
				for _, part := range want {
					if !strings.Contains(flat, oneLine(part)) {
						t.Errorf("step %s lacks %q", step.ID, part)
					}
				}
			}
			page := printed(t, book, tree.Symptom, "markdown")
			for _, link := range regexp.MustCompile(`\[([^]]+)\]\(#`).FindAllStringSubmatch(page, -1) {
				if !strings.Contains(page, "\n### "+link[1]+"\n") {
					t.Errorf("the link to %s leads nowhere", link[1])
				}
			}
		})
	}
}

// smallBook has a branch, a prompt for two steps, a step with a question, and advice of each sort that is passed over.
func smallBook() *playbooks.Book {
	return &playbooks.Book{
		Trees: []playbooks.Tree{{Symptom: "slow", Title: "Slow", Signs: "It crawls.", Steps: []playbooks.Step{
			{
				ID: "1.1", Title: "Is it up?", Checks: "The link.", Why: "Links fail.", Causes: []string{"net.down"},
				Commands: []string{"ip link show {interface}", "ip link"}, Next: "1.2",
				Branches: map[string]playbooks.Branch{"down": {To: "end", Because: "the link is down"}, "offline": {To: "end", Because: "it is a log"}},
			},
			{ID: "1.2", Title: "Was it moved?", Checks: "The rack.", Why: "Cables slip.", Next: "end", Question: &playbooks.Question{
				ID: "moved", Text: "Did anyone move it?", Answers: []playbooks.Answer{{Label: "Yes", Suspects: []string{"net.down"}}, {Label: "No"}},
			}},
		}}},
		Prompts: []playbooks.Prompt{{
			Steps: []string{"slow 1.1", "slow 1.2"}, Command: "ip link", Look: `The state. It can be pasted. If none, choose "Don't know".`,
			Question: playbooks.Question{ID: "state", Text: "What state?", Answers: []playbooks.Answer{
				{Label: "DOWN", Finds: "net.down"}, {Label: "UP", RulesOut: []string{"net.down"}},
			}},
		}},
		Causes: []playbooks.Cause{{ID: "net.down", Title: "A link is down", Owner: "network", Advice: []playbooks.Advice{
			{Kind: "fix", Text: "Raise {interface}."},
			{Kind: "fix", Text: "Plug it in.", When: "no_carrier"},
			{Kind: "test", Text: "Run unstick there.", Command: "unstick check"},
			{Kind: "workaround", Text: "Take another.", Set: []string{"NCCL_SOCKET_IFNAME==eth1"}},
			{Kind: "test", Text: "Wait."},
		}}},
	}
}

func TestText(t *testing.T) {
	_, got, _ := strings.Cut(printed(t, smallBook(), "slow", "text"), "go on.\n")
	want := `
Step 1.1: Is it up?
  Checks     The link.
  Why        Links fail.
  Can find   net.down

  1.1        What state?
  Run        $ ip link
  Look for   The state. If none, go on.
             - DOWN
               -> Likely: net.down.
             - UP
               -> Rules out: net.down.

  Next       If the link is down, stop here.
             Otherwise go to 1.2.

Step 1.2: Was it moved?
  Checks     The rack.
  Why        Cables slip.
             See also what you found at 1.1.

  1.2        Did anyone move it?
             - Yes
               -> Possible: net.down.
             - No
               -> Settles nothing.

  Next       Stop here.

Causes

net.down: A link is down
  For        the network team
  Workaround Take another.
             $ export NCCL_SOCKET_IFNAME='=eth1'
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiagram(t *testing.T) {
	book := smallBook()
	book.Trees[0].Steps[1].Title = "Is \"a\" <b>`c`</b> | www.d.org; %%{e}?"
	want := "```mermaid" + `
flowchart TD
  s1["1.1 Is it up?"]
  s2["1.2 Is #34;a#34; #60;b#62;#96;c#96;#60;/b#62; #124; www#46;d#46;org#59; #37;#37;#123;e#125;?"]
  done(["End"])
  s1 --> s2
  s1 -.->|"the link is down"| done
  s2 --> done
` + "```\n"
	if got := printed(t, book, "slow", "markdown"); !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

// markedUpBook has the same text wherever a site can put any.
func markedUpBook(text string) *playbooks.Book {
	book := smallBook()
	step, cause := &book.Trees[0].Steps[1], &book.Causes[0]
	step.Title, step.Checks, step.Why, step.Question.Text, step.Question.Answers[0].Label = text, text, text, text, text
	cause.Title, cause.Contacts, cause.Links = text, []string{text}, []playbooks.Link{{Title: text, URL: "https://wiki.example/a_b"}}
	cause.Advice = []playbooks.Advice{{Kind: "fix", Text: text}}
	return book
}

func TestASitesTextStaysText(t *testing.T) {
	const text = "- <img src=x> ![a](b) *c* | @team\n\n# d\r\n```\n\x1b[2J"
	const escaped = "- \\<img src=x\\> !\\[a\\](b) \\*c\\* \\| \\@team \\# d \\`\\`\\` \uFFFD\\[2J"
	plain, marked := printed(t, markedUpBook("WORDS"), "slow", "markdown"), printed(t, markedUpBook(text), "slow", "markdown")
	if diff := cmp.Diff(strings.ReplaceAll(strings.Replace(plain, `"1.2 WORDS"`, label("1.2 "+text), 1), "WORDS", escaped), marked); diff != "" {
		t.Error(diff)
	}
	if slices.ContainsFunc(strings.Split(plain, "\n"), func(line string) bool { return strings.HasPrefix(line, "WORDS") }) {
		t.Errorf("a site's text starts a line:\n%s", plain)
	}
	for format := range Formats {
		if got := printed(t, markedUpBook(text), "slow", format); strings.ContainsAny(got, "\x1b\r") {
			t.Errorf("%s has a control character", format)
		}
	}
}

func TestASitesKnowledgeAppears(t *testing.T) {
	book := loadBook(t).WithSite([]playbooks.SiteSource{{Name: "site.yaml", Text: []byte(`format: 1
nodes: [{interface: ib0, gpus: 8}]
causes:
  - {id: site.licence, title: No seat is free, fix: Free a seat., command: ls /etc/unstick/seats}
  - {id: site.paste, title: The paste is dry, fix: Renew it.}
signatures:
  - {id: seat, contains: "there's no seat left", example: "solver: there's no seat left", cause: site.licence}
questions:
  - id: paste
    text: Is the paste old?
    command: cat /etc/serviced
    look_for: When the paste was renewed.
    answers: [{id: old, label: Years ago, finds: site.paste}, {id: new, label: Lately, rules_out: [site.paste]}]
advice:
  - {cause: gpu.fault, first: true, text: Drain it with our script.}
  - {cause: gpu.fault, text: Then open a ticket.}
links: [{cause: gpu.fault, title: Swapping, url: "https://wiki.example/gpu_swap"}]
contacts: [{owner: network, contact: extension 4100}]
`)}})
	if skipped := book.Site.Skipped(); skipped != nil {
		t.Fatal(skipped)
	}
	text := oneLine(printed(t, book, playbooks.RunHang, "text"))
	for _, want := range []string{
		"Expected all: interface ib0, 8 GPUs Run $ ip -br addr;",
		`$ grep -F -m20 -e 'there'"'"'s no seat left' LOG - One like: solver: there's no seat left -> Likely: site.licence.`,
		"Fix Free a seat. $ ls /etc/unstick/seats",
		"When the paste was renewed.",
		"$ cat /etc/serviced - Years ago -> Likely: site.paste.",
		"Fix Drain it with our script. Workaround Restart the job on other nodes, and have this one drained and checked. Fix Then open a ticket. Read Swapping:",
		"For the network team Call extension 4100",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("lacks %q", want)
		}
	}
	if want := "Swapping: <https://wiki.example/gpu_swap>"; !strings.Contains(printed(t, book, playbooks.RunHang, "markdown"), want) {
		t.Errorf("the Markdown lacks %q", want)
	}
}

func TestABenchmarkHasACaution(t *testing.T) {
	for _, format := range []string{"text", "markdown"} {
		before, _, found := strings.Cut(printed(t, loadBook(t), playbooks.Slow, format), "all_reduce_perf")
		if !found || !strings.Contains(before[len(before)-200:], "Caution") {
			t.Errorf("%s: no caution stands before the benchmark", format)
		}
	}
}

func TestUnknownSymptom(t *testing.T) {
	if _, err := New(smallBook(), "stuck"); err == nil || !strings.Contains(err.Error(), "init-hang") {
		t.Errorf("got %v, want the symptoms", err)
	}
}
