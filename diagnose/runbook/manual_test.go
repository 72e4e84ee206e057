package runbook

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/prose"
	"unstick/playbooks"
)

var update = flag.Bool("update", false, "rewrite the generated pages of the manual")

const (
	docs      = "../../docs"
	generated = "<!-- Generated from playbooks/ by: go generate ./... -->\n\n"
)

// areas gives each prefix of a cause's id a page, in the order in which a job meets them.
var areas = []struct{ prefix, title string }{
	{"rendezvous", "The rendezvous"},
	{"launch", "Launch and settings"},
	{"net", "Interfaces and TCP"},
	{"rdma", "RDMA and the fabric"},
	{"host", "The host"},
	{"gpu", "GPUs"},
	{"pcie", "PCIe"},
	{"job", "The job's processes"},
	{"collective", "Collectives"},
	{"storage", "Storage"},
	{"gds", "GPUDirect Storage"},
}

func areaOf(id string) string {
	prefix, _, _ := strings.Cut(id, ".")
	return prefix
}

// manual writes the pages that come from the playbooks. No command prints them, so it is not in the program.
type manual struct {
	book    *playbooks.Book
	primers map[string]playbooks.Primer
}

// pages gives each page's text by its path below docs.
func (m manual) pages() map[string]string {
	pages := map[string]string{"trees.md": m.trees()}
	index := generated + "# Causes\n\n`unstick explain CAUSE` prints the same as these pages. A diagnosis gives more advice, with the job's own values.\n"
	for _, area := range areas {
		page := markdown{}
		page.WriteString(generated + "# Causes: " + area.title + "\n\n[All causes](README.md)\n")
		index += fmt.Sprintf("\n## [%s](%s.md)\n\n| Cause | Title |\n|---|---|\n", area.title, area.prefix)
		causes := slices.DeleteFunc(slices.Clone(m.book.Causes), func(c playbooks.Cause) bool { return areaOf(c.ID) != area.prefix })
		slices.SortFunc(causes, func(a, b playbooks.Cause) int { return strings.Compare(a.ID, b.ID) })
		for _, cause := range causes {
			index += fmt.Sprintf("| %s | %s |\n", m.link(cause.ID), m.prose(cause.Title))
			m.cause(&page, &cause)
		}
		pages["causes/"+area.prefix+".md"] = page.String()
	}
	pages["causes/README.md"] = index
	return pages
}

func (m manual) trees() string {
	page := generated + "# Trees\n\nA dotted line is a branch that passes over steps. `unstick explain SYMPTOM` gives each step's commands.\n"
	for _, tree := range m.book.Trees {
		r, _ := New(m.book, tree.Symptom) // the book has its own trees
		page += fmt.Sprintf("\n## %s\n\n%s\n\n%s", r.Symptom, strings.TrimSuffix(r.Title+": "+r.Signs, ": "), diagram(r.Steps))
	}
	return page
}

func (m manual) cause(page *markdown, from *playbooks.Cause) {
	cause, primer := newCause(m.book, from), m.primers[from.ID]
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n", cause.ID, strings.TrimSpace("**"+m.prose(cause.Title)+".** "+m.prose(primer.Means)))
	owner := cause.Owner.Words() + map[playbooks.CauseRole]string{
		playbooks.CostsSpeed: ". It is only a note, unless the job is slow", playbooks.NoFault: ". It is not a fault",
	}[from.Role] + "."
	advice := cause.Advice[0]
	for _, item := range [][2]string{
		{"Signs", m.prose(primer.Signs)},
		{"Looks like it", m.prose(primer.LooksLike)},
		{"Limits", m.prose(primer.Limits)},
		{"Steps", m.steps(cause.ID)},
		{"For", owner},
		{prose.Capitalised(string(advice.Kind)), m.prose(advice.Text)},
	} {
		if item[1] != "" {
			fmt.Fprintf(page, "- **%s:** %s\n", item[0], item[1])
		}
	}
	page.command(advice.Command)
}

// steps says where the trees look for a cause.
func (m manual) steps(id string) string {
	var trees []string
	for _, tree := range m.book.Trees {
		var numbers []string
		for _, step := range tree.Steps {
			if slices.Contains(step.Causes, id) {
				numbers = append(numbers, step.ID)
			}
		}
		if numbers != nil {
			trees = append(trees, "`"+tree.Symptom+"` "+strings.Join(numbers, ", "))
		}
	}
	return strings.Join(trees, "; ")
}

func (m manual) link(id string) string {
	return "[`" + id + "`](" + areaOf(id) + ".md" + anchor(id) + ")"
}

var (
	// wordParts parts a word from the punctuation around it.
	wordParts = regexp.MustCompile(`^([("]*)(.*?)([)".,:;?]*)$`)
	// codeLike matches variables, settings, paths and flags.
	codeLike = regexp.MustCompile(`[_=*$]|^(/|--)`)
)

// prose links the causes that a text names, and sets names as code, which reads better than escapes.
func (m manual) prose(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		switch parts := wordParts.FindStringSubmatch(word); {
		case m.book.Cause(parts[2]) != nil:
			words[i] = parts[1] + m.link(parts[2]) + parts[3]
		case codeLike.MatchString(parts[2]):
			words[i] = parts[1] + "`" + parts[2] + "`" + parts[3]
		default:
			words[i] = escape(word)
		}
	}
	return strings.Join(words, " ")
}

func TestManualIsCurrent(t *testing.T) {
	primers, err := playbooks.Primers()
	if err != nil {
		t.Fatal(err)
	}
	book := loadBook(t)
	pages := manual{book, primers}.pages()
	for _, cause := range book.Causes {
		if pages["causes/"+areaOf(cause.ID)+".md"] == "" {
			t.Errorf("%s is on no page: add its prefix to areas", cause.ID)
		}
	}
	for name, want := range pages {
		path := filepath.Join(docs, name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("docs/%s is stale: run go generate ./...", name)
		}
	}
	present, _ := fs.Glob(os.DirFS(docs), "causes/*")
	for _, name := range present {
		if pages[name] == "" {
			t.Errorf("docs/%s is not generated: remove it, or move it to docs/evidence", name)
		}
	}
}

func TestManualsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]+)(#[^)]+)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	pages, _ := filepath.Glob(docs + "/*/*.md")
	for _, page := range append(pages, docs+"/diagnosis.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, parts := range link.FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), parts[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if parts[2] != "" {
				there, _ := os.ReadFile(target)
				named := func(h []string) bool { return anchor(strings.ReplaceAll(h[1], " ", "-")) == parts[2] }
				if !slices.ContainsFunc(heading.FindAllStringSubmatch(string(there), -1), named) {
					t.Errorf("%s: %s has no heading %s", page, parts[1], parts[2])
				}
			}
		}
	}
}
