package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/verdict"
)

// ExplanationFormats maps each name that --format takes to its writer.
var ExplanationFormats = map[string]func(io.Writer, verdict.Explanation) error{
	"text": ExplanationText, "markdown": explanationMarkdown,
	"json": writeJSON[verdict.Explanation],
}

// Section is a part of an explanation, laid out for any format.
type Section struct {
	Title string
	Role  verdict.Role
	Quote []string
	Rows  []Row
}

// Row is a labelled text, with the command that goes with it. An empty label goes on from the row above.
type Row struct{ Label, Text, Command string }

// RoleLabel heads the row that says whether something is a cause.
const RoleLabel = "Role"

// Sections lays an explanation out. Alternatives are kept short, so that all of them fit a screen.
func Sections(e verdict.Explanation) (sections []Section) {
	for _, entry := range e.Entries {
		if e.Ambiguous {
			sections = append(sections, Section{Title: entry.Title, Role: entry.Role, Rows: []Row{
				{Text: entry.Means + " " + entry.Role.Words() + " " + entry.Because, Command: "unstick explain " + entry.ID},
			}})
		} else {
			sections = append(sections, entrySection(entry))
		}
	}
	if e.Note == "" {
		return sections
	}
	rest := Section{Title: "Not known", Quote: e.Unknown, Rows: []Row{{Text: e.Note}}}
	for i, suggestion := range e.Suggestions {
		text := suggestion.Text
		if strings.Contains(text, " ") {
			text = `"` + text + `"`
		}
		if suggestion.About != "" {
			text += ": " + suggestion.About
		}
		row := Row{Text: text}
		if i == 0 {
			row.Label = "Perhaps"
		}
		rest.Rows = append(rest.Rows, row)
	}
	if e.Next != nil {
		rest.Rows = append(rest.Rows, Row{"Next", e.Next.Text, e.Next.Command})
	}
	return append(sections, rest)
}

var adviceLabels = map[verdict.AdviceKind]string{verdict.Test: "Check", verdict.Workaround: "For now", verdict.Fix: "Fix"}

func entrySection(entry verdict.Entry) Section {
	s := Section{Title: entry.Title, Role: entry.Role}
	if entry.Line != "" {
		s.Quote = []string{entry.Line}
	}
	last := ""
	add := func(row Row) {
		if row.Label == last {
			row.Label = ""
		}
		last, s.Rows = cmp.Or(row.Label, last), append(s.Rows, row)
	}
	add(Row{Label: "Means", Text: entry.Means})
	add(Row{Label: RoleLabel, Text: entry.Role.Words() + " " + entry.Because})
	for _, detail := range entry.Details {
		add(Row{Label: detail.Label, Text: detail.Text})
	}
	for _, lead := range entry.Causes {
		add(Row{Label: "See", Text: lead.ID + ": " + lead.Title})
	}
	for _, advice := range entry.Advice {
		add(Row{adviceLabels[advice.Kind], advice.Text, advice.Command})
	}
	return s
}

// Alternatives opens the answer for a text that can be several things.
const Alternatives = "That can be several things, depending on what printed it."

// LabelWidth is that of the column of labels, and the space after it.
const LabelWidth = 9

// ExplanationText writes an explanation for a terminal.
func ExplanationText(w io.Writer, e verdict.Explanation) error {
	var p page
	if e.Ambiguous {
		p.wrap("", Alternatives)
	}
	for _, section := range Sections(e) {
		if p.Len() > 0 {
			p.WriteByte('\n')
		}
		p.wrap("", section.Title)
		for _, line := range section.Quote {
			p.WriteString("  > " + line + "\n")
		}
		width := 0
		for _, row := range section.Rows {
			if row.Label != "" {
				width = LabelWidth
			}
			p.advice(fmt.Sprintf("  %-*s", width, row.Label), verdict.Advice{Text: row.Text, Command: row.Command})
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func explanationMarkdown(w io.Writer, e verdict.Explanation) error {
	var m markdown
	if e.Ambiguous {
		m.line(Alternatives)
	}
	for _, section := range Sections(e) {
		m.line("\n## %s", section.Title)
		if len(section.Quote) > 0 {
			m.code(strings.Join(section.Quote, "\n"))
		}
		for _, row := range section.Rows {
			if row.Label != "" {
				m.advice(row.Label, verdict.Advice{Text: row.Text, Command: row.Command})
				continue
			}
			m.line("\n%s", row.Text)
			if row.Command != "" {
				m.code(row.Command)
			}
		}
	}
	_, err := io.WriteString(w, strings.TrimPrefix(m.String(), "\n"))
	return err
}
