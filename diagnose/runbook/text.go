package runbook

import (
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Formats has a writer for each value of --format but json.
var Formats = map[string]func(io.Writer, Runbook) error{"text": Text, "markdown": Markdown}

// oneLine makes a site's text safe for a terminal, and keeps it from starting a block of its own.
func oneLine(text string) string { return facts.Printable(strings.Join(strings.Fields(text), " ")) }

// commandLines keeps the line breaks and spaces of a command, which may matter.
func commandLines(command string) []string {
	lines := strings.Split(strings.TrimSpace(command), "\n")
	for i, line := range lines {
		lines[i] = facts.Printable(line)
	}
	return lines
}

type page struct{ strings.Builder }

// labelWidth is the column at which the text of every field starts.
const labelWidth = 13

func (p *page) wrap(label, text string) {
	if text != "" {
		p.WriteString(prose.Wrap(facts.Printable(label), oneLine(text)))
	}
}

func (p *page) field(label, text string) { p.wrap(fmt.Sprintf("  %-*s", labelWidth-2, label), text) }

func (p *page) command(label, command string) {
	if command != "" {
		fmt.Fprintf(p, "  %-*s$ %s\n", labelWidth-2, label, strings.Join(commandLines(command), "\n"))
	}
}

func (p *page) advice(all []verdict.Advice) {
	for _, advice := range all {
		p.field(prose.Capitalised(string(advice.Kind)), advice.Text)
		p.command("", advice.Command)
	}
}

func (p *page) step(step Step) {
	p.WriteByte('\n')
	p.wrap("Step "+step.Number+": ", step.Title)
	p.field("Checks", step.Checks)
	p.field("Why", step.Why)
	p.field("Can find", strings.Join(step.Causes, ", "))
	for _, expected := range step.Expected {
		p.field("Expected", expected)
	}
	p.field("Caution", step.Caution)
	p.command("Run", step.Command)
	if step.Earlier != nil {
		p.field("", step.seeEarlier())
	}
	for _, question := range step.Questions {
		p.WriteByte('\n')
		p.field(question.Number, question.Text)
		p.command("Run", question.Command)
		p.field("Look for", question.Look)
		for _, outcome := range question.Outcomes {
			p.wrap(fmt.Sprintf("%*s- ", labelWidth, ""), outcome.Seen)
			p.wrap(fmt.Sprintf("%*s  -> ", labelWidth, ""), outcome.means(oneLine))
		}
	}
	if step.Questions != nil {
		p.WriteByte('\n')
	}
	label := "Next"
	for _, way := range step.onward() {
		p.field(label, way)
		label = ""
	}
}

func (p *page) cause(cause Cause) {
	p.WriteByte('\n')
	p.wrap("", cause.ID+": "+cause.Title)
	p.field("For", cause.Owner.Words())
	for _, contact := range cause.Contacts {
		p.field("Call", contact)
	}
	p.advice(cause.Advice)
	for _, link := range cause.Links {
		p.field("Read", link.String())
	}
}

// Text writes the runbook for a terminal or for paper.
func Text(w io.Writer, r Runbook) error {
	var p page
	p.wrap("Runbook: ", r.Title+" ("+r.Symptom+")")
	p.wrap("", r.Signs)
	p.WriteByte('\n')
	p.wrap("", strings.Join(r.Guide, " "))
	if r.Meanwhile != nil {
		p.WriteString("\nMeanwhile\n")
		p.advice(r.Meanwhile)
	}
	for _, step := range r.Steps {
		p.step(step)
	}
	p.WriteString("\nCauses\n")
	for _, cause := range r.Causes {
		p.cause(cause)
	}
	_, err := io.WriteString(w, p.String())
	return err
}
