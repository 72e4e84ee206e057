package runbook

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
)

type markdown struct{ strings.Builder }

func escape(text string) string { return prose.Escape(oneLine(text)) }

// field puts its label first, where a site's text could otherwise open a list or a heading.
func (m *markdown) field(label, escaped string) {
	if escaped != "" {
		fmt.Fprintf(m, "\n**%s:** %s\n", label, escaped)
	}
}

func (m *markdown) command(command string) {
	if command != "" {
		m.WriteString("\n" + prose.Fence("", strings.Join(commandLines(command), "\n")))
	}
}

func (m *markdown) advice(all []verdict.Advice) {
	for _, advice := range all {
		m.field(prose.Capitalised(string(advice.Kind)), escape(advice.Text))
		m.command(advice.Command)
	}
}

// anchor is the name that GitHub and GitLab give to a heading that holds only the id.
func anchor(id string) string {
	return "#" + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			return unicode.ToLower(r)
		}
		return -1
	}, id)
}

func causeLink(id string) string { return "[" + escape(id) + "](" + anchor(id) + ")" }

func (m *markdown) step(step Step) {
	fmt.Fprintf(m, "\n### %s\n", escape(step.Number+" "+step.Title))
	m.field("Checks", escape(step.Checks))
	m.field("Why", escape(step.Why))
	m.field("Can find", list(step.Causes, causeLink))
	for _, expected := range step.Expected {
		m.field("Expected", escape(expected))
	}
	m.field("Caution", step.Caution)
	m.command(step.Command)
	if step.Earlier != nil {
		fmt.Fprintf(m, "\n%s\n", escape(step.seeEarlier()))
	}
	for _, question := range step.Questions {
		fmt.Fprintf(m, "\n#### %s\n", escape(question.Number+" "+question.Text))
		m.command(question.Command)
		m.field("Look for", escape(question.Look))
		m.WriteString("\n| Outcome | Meaning |\n|---|---|\n")
		for _, outcome := range question.Outcomes {
			fmt.Fprintf(m, "| %s | %s |\n", escape(outcome.Seen), outcome.means(causeLink))
		}
	}
	m.field("Next", escape(strings.Join(step.onward(), " ")))
}

func (m *markdown) cause(cause Cause) {
	fmt.Fprintf(m, "\n### %s\n", escape(cause.ID))
	m.field("Cause", escape(cause.Title))
	m.field("For", cause.Owner.Words())
	for _, contact := range cause.Contacts {
		m.field("Contact", escape(contact))
	}
	m.advice(cause.Advice)
	for _, link := range cause.Links {
		m.field("Read", prose.Link(oneLine(link.Title), oneLine(link.URL)))
	}
}

// Markdown writes the runbook for a wiki, with a diagram of its steps.
func Markdown(w io.Writer, r Runbook) error {
	var m markdown
	fmt.Fprintf(&m, "# Runbook: %s\n", escape(r.Title+" ("+r.Symptom+")"))
	m.field("Signs", escape(r.Signs))
	fmt.Fprintf(&m, "\n%s\n", escape(strings.Join(r.Guide, " ")))
	if r.Meanwhile != nil {
		m.WriteString("\n## Meanwhile\n")
		m.advice(r.Meanwhile)
	}
	m.WriteString("\n## Steps\n\n" + diagram(r.Steps))
	for _, step := range r.Steps {
		m.step(step)
	}
	m.WriteString("\n## Causes\n")
	for _, cause := range r.Causes {
		m.cause(cause)
	}
	_, err := io.WriteString(w, m.String())
	return err
}
