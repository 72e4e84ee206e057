package report

import (
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/verdict"
)

// escaper keeps names and values from logs from becoming markup, links or mentions.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "#", `\#`,
	"~", `\~`, "&", `\&`, "$", `\$`, "@", `\@`, "://", `\://`, "www.", `www\.`,
)

type markdown struct{ strings.Builder }

// line escapes its arguments, but not its format.
func (m *markdown) line(format string, args ...string) {
	escaped := make([]any, len(args))
	for i, arg := range args {
		escaped[i] = escaper.Replace(arg)
	}
	fmt.Fprintf(m, format+"\n", escaped...)
}

// code fences text with more backticks than it holds in a row.
func (m *markdown) code(text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	fmt.Fprintf(m, "\n%s\n%s\n%s\n", fence, text, fence)
}

func (m *markdown) advice(label string, advice verdict.Advice) {
	m.line("\n**%s:** %s", label, advice.Text)
	if advice.Command != "" {
		m.code(advice.Command)
	}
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

func (m *markdown) causes(heading string, causes []verdict.Cause) {
	if len(causes) > 0 {
		m.line("\n## %s", heading)
	}
	for _, cause := range causes {
		m.line("\n### %s (%s, %s)\n\n%s", cause.Title, cause.ID, string(cause.Confidence), cause.Summary)
		if where := cause.Where(); where != "" {
			m.line("\n**Where:** %s", where)
		}
		if cause.Cost != nil {
			m.line("\n**Cost:** %s", cause.Cost.Text)
		}
		m.evidence(cause.Evidence)
		for _, advice := range cause.Advice {
			m.advice(strings.ToUpper(string(advice.Kind[:1]))+string(advice.Kind[1:]), advice)
		}
		if len(cause.Request) > 0 {
			m.line("\n**%s:**", RequestTitle)
			m.code(strings.Join(cause.Request, "\n"))
		}
	}
}

// Markdown writes a report for a ticket.
func Markdown(w io.Writer, result verdict.Result) error {
	var m markdown
	m.line("# %s: %s\n\nSummary: %s\n", Headline(result), result.Title, result.Summary)
	m.line("- **Examined:** %s", result.Subject)
	if result.Symptom != "" {
		m.line("- **Symptom:** %s", result.Symptom)
	}
	if chain := Chain(result.Chain); chain != "" {
		m.line("- **Chain:** %s", chain)
	}
	if ranks := rankSummary(result.RankMap); ranks != "" {
		m.line("- **Ranks:** %s", ranks)
	}
	if len(result.RuledOut) > 0 {
		m.line("- **Ruled out:** %s", strings.Join(result.RuledOut, ", "))
	}
	for _, component := range result.Stack {
		m.line("- **%s:** %s", component.Name, component.Value)
	}
	for _, problem := range result.Unread {
		m.line("- **Not read in full:** %s", problem)
	}
	for _, job := range result.Jobs {
		m.line("- **Job %s:** %s", fmt.Sprint(job.PID), job.Summary)
	}
	for _, advice := range result.Meanwhile {
		m.advice("Meanwhile", advice)
	}
	if result.Next != nil {
		m.advice("Next", *result.Next)
	}
	if len(result.Causes) == 0 {
		m.evidence(Clues(result))
	}
	m.causes("Causes", result.Causes)
	m.timeline(result.Timeline)
	m.causes("Notes", result.Notes)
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
	if len(result.Steps) > 0 {
		m.line("\n## Steps\n\n| Step | Status | Result | Causes |\n|---|---|---|---|")
	}
	for _, step := range result.Steps {
		m.line("| %s %s | %s | %s | %s |", step.ID, step.Title, string(step.Status), step.Detail, Outcome(step))
	}
	if result.Unseen != nil {
		m.advice("Access", *result.Unseen)
	}
	_, err := io.WriteString(w, m.String())
	return err
}
