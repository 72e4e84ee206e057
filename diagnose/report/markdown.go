package report

import (
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
)

type markdown struct{ strings.Builder }

// line escapes its arguments, but not its format.
func (m *markdown) line(format string, args ...string) {
	escaped := make([]any, len(args))
	for i, arg := range args {
		escaped[i] = prose.Escape(arg)
	}
	fmt.Fprintf(m, format+"\n", escaped...)
}

func (m *markdown) code(text string) { m.WriteString("\n" + prose.Fence("", text)) }

func (m *markdown) advice(label string, advice verdict.Advice) {
	m.line("\n**%s:** %s", label, advice.Text)
	if advice.Command != "" {
		m.code(advice.Command)
	}
}

// table takes the headings as its first row. rule aligns every column but the first.
func (m *markdown) table(rows [][]string, rule string) {
	for i, row := range rows {
		m.line(strings.Repeat("| %s ", len(row))+"|", row...)
		if i == 0 {
			m.WriteString("|---" + strings.Repeat("|"+rule, len(row)-1) + "|\n")
		}
	}
}

// link makes a web address one to click on. It comes from the site, and never from a log.
func (m *markdown) link(link verdict.Runbook) {
	fmt.Fprintf(m, "\n**Runbook:** %s\n", prose.Link(link.Title, link.URL))
}

func (m *markdown) evidence(evidence []verdict.Evidence) {
	lines := make([]string, len(evidence))
	for i, item := range evidence {
		lines[i] = item.Source + ": " + item.Text
	}
	if len(lines) > 0 {
		m.code(strings.Join(lines, "\n"))
	}
}

func (m *markdown) causes(heading string, causes []verdict.Cause, said *verdict.Advice) {
	if len(causes) > 0 {
		m.line("\n## %s", heading)
	}
	for _, cause := range causes {
		m.line("\n### %s (%s, %s)\n\n%s", cause.Title, cause.ID, string(cause.Confidence), cause.Summary)
		if where := cause.Where(); where != "" {
			m.line("\n**Where:** %s", where)
		}
		m.line("\n**For:** %s", cause.Owner.Words())
		for _, contact := range cause.Contacts {
			m.line("\n**Contact:** %s", contact)
		}
		for _, link := range cause.Links {
			m.link(link)
		}
		if cause.Cost != nil {
			m.line("\n**Cost:** %s", cause.Cost.Text)
		}
		m.evidence(cause.Evidence)
		for _, advice := range cause.Advice {
			if said == nil || advice != *said {
				m.advice(prose.Capitalised(string(advice.Kind)), advice)
			}
		}
		if len(cause.Request) > 0 {
			m.line("\n**%s:**", RequestTitle)
			m.code(strings.Join(cause.Request, "\n"))
		}
	}
}

// Markdown writes a report for a ticket. Its top is enough to route it, and the rest to act on it.
func Markdown(w io.Writer, result verdict.Result) error {
	var m markdown
	m.line("# %s: %s\n\nSummary: %s\n", Headline(result), result.Title, result.Summary)
	m.overview(result)
	for _, advice := range result.Meanwhile {
		m.advice("Meanwhile", advice)
	}
	if result.Next != nil {
		m.advice("Next", *result.Next)
	}
	if len(result.Causes) == 0 {
		m.evidence(Clues(result))
	}
	m.causes("Causes", result.Causes, result.Next)
	m.nodes(result.Nodes)
	m.timeline(result.Timeline)
	m.comparison(result.Comparison)
	m.causes("Notes", result.Notes, nil)
	for _, benchmark := range Plotted(result) {
		m.line("\n## %s\n\n%s (%s)", benchmark.Title, benchmark.Summary, benchmark.Source)
		if plot := Plot(benchmark, textWidth, plotHeight); plot != nil {
			m.code(strings.Join(plot, "\n"))
		}
	}
	if len(result.Rates) > 0 {
		m.line("\n## Rates\n")
	}
	for _, group := range RateGroups(result.Rates) {
		m.line("- **%s:** %s", group[0].Group, RateSummary(group))
	}
	m.answers(result)
	m.ruledOut(result)
	m.stillOpen(result)
	m.unchecked(result)
	m.tried(result)
	m.stack(result.Stack)
	m.steps(result.Steps)
	_, err := io.WriteString(w, m.String())
	return err
}
