package report

import (
	"fmt"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
)

func comparisonHeading(c *verdict.Comparison) string { return "Changes since " + moment(c.Since) }

// comparisonCaveat keeps an empty list from passing for more than it is.
func comparisonCaveat(c *verdict.Comparison) string {
	var sentences []string
	if len(c.Changes) == 0 {
		sentences = append(sentences, "None in what could be read both times.")
	}
	if len(c.Unmatched) > 0 {
		sentences = append(sentences, "Read only once, so not compared: "+strings.Join(c.Unmatched, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

func (p *page) comparison(c *verdict.Comparison) {
	if c == nil {
		return
	}
	p.WriteString("\n" + comparisonHeading(c) + "\n")
	for _, change := range c.Changes {
		p.wrap(fmt.Sprintf("  %-10s", change.Area), change.String()+".")
	}
	if caveat := comparisonCaveat(c); caveat != "" {
		p.wrap("  ", caveat)
	}
}

func (m *markdown) comparison(c *verdict.Comparison) {
	if c == nil {
		return
	}
	m.line("\n## %s\n", comparisonHeading(c))
	for _, change := range c.Changes {
		m.line("- **%s:** %s.", prose.Capitalised(change.Area), change.String())
	}
	if caveat := comparisonCaveat(c); caveat != "" {
		m.line("\n%s", caveat)
	}
}
