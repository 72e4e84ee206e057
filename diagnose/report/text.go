package report

import (
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

const textWidth = prose.Width

type page struct{ strings.Builder }

func (p *page) wrap(label, text string) { p.WriteString(prose.Wrap(label, text)) }

func (p *page) advice(label string, advice verdict.Advice) {
	p.wrap(label, advice.Text)
	if advice.Command != "" {
		fmt.Fprintf(p, "%*s$ %s\n", len(label), "", advice.Command)
	}
}

func (p *page) evidence(evidence []verdict.Evidence) {
	for _, item := range evidence {
		fmt.Fprintf(p, "  %s\n    %s\n", item.Source, item.Text)
	}
}

func (p *page) verdict(result verdict.Result) {
	if len(result.Meanwhile) > 0 {
		p.advice("", result.Meanwhile[0])
		p.WriteByte('\n')
	}
	p.wrap(Headline(result)+": ", result.Title)
	p.wrap("  ", result.Summary)
	if cause := Leading(result); cause != nil {
		p.wrap("  Cause  ", cause.ID)
		if where := cause.Where(); where != "" {
			p.wrap("  Where  ", where)
		}
		if result.Verdict == verdict.Fault {
			p.wrap("  For    ", cause.Owner.Words())
		}
		for _, contact := range cause.Contacts {
			p.wrap("  Call   ", contact)
		}
		for _, link := range cause.Links {
			p.wrap("  Read   ", link.String())
		}
		if cause.Cost != nil {
			p.wrap("  Cost   ", cause.Cost.Text)
		}
	}
	if result.Next != nil {
		p.advice("  Next   ", *result.Next)
	}
}

// Brief writes the verdict and the next action alone.
func Brief(w io.Writer, result verdict.Result) error {
	var p page
	p.verdict(result)
	_, err := io.WriteString(w, p.String())
	return err
}

// Text writes the verdict first, then its proof, then the path through the tree.
func Text(w io.Writer, result verdict.Result) error {
	var p page
	p.verdict(result)
	if chain := Chain(result.Chain); chain != "" {
		p.wrap("  Chain  ", chain)
	}
	if ranks := rankSummary(result.RankMap); ranks != "" {
		p.wrap("  Ranks  ", ranks)
	}
	p.comparison(result.Comparison)
	p.proof(result)
	p.nodes(result.Nodes)
	p.timeline(result.Timeline)
	if len(result.Meanwhile) > 1 {
		p.WriteString("\nOther ways to keep the job running\n")
		for _, advice := range result.Meanwhile[1:] {
			p.advice("  ", advice)
		}
	}
	p.causes("Causes still open", Others(result), result.Summary)
	p.causes("Notes", result.Notes, "")
	p.measurements(result)
	if len(result.Jobs) > 0 {
		p.WriteString("\nJobs on this node\n")
		for _, job := range result.Jobs {
			p.wrap(fmt.Sprintf("  --pid %-8d", job.PID), job.Summary)
		}
	}
	if len(result.Stack) > 0 {
		p.WriteString("\nStack\n")
	}
	for _, component := range result.Stack {
		p.wrap(fmt.Sprintf("  %-9s", component.Name), component.Value)
	}
	p.tried(result.Tried)
	p.steps(result)
	for _, problem := range result.Unread {
		p.wrap("Not read in full: ", problem)
	}
	if result.Unseen != nil {
		p.WriteByte('\n')
		p.advice("", *result.Unseen)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// proof gives the evidence, and the rest of what the leading cause says.
func (p *page) proof(result verdict.Result) {
	if cause := Leading(result); cause != nil {
		p.WriteString("\nEvidence\n")
		p.evidence(cause.Evidence)
		if len(cause.Advice) > 1 {
			p.WriteString("\nMore advice\n")
			for _, advice := range cause.Advice[1:] {
				p.advice(fmt.Sprintf("  %-11s", advice.Kind), advice)
			}
		}
		if len(cause.Request) > 0 {
			p.WriteString("\n" + RequestTitle + "\n")
		}
		for _, line := range cause.Request {
			p.wrap("  "+Indent(line), line)
		}
	} else if evidence := Clues(result); len(evidence) > 0 {
		p.WriteString("\nEvidence\n")
		p.evidence(evidence)
	}
}

func (p *page) measurements(result verdict.Result) {
	for _, benchmark := range Plotted(result) {
		p.WriteByte('\n')
		p.wrap("", benchmark.Title+" ("+benchmark.Source+")")
		if !strings.Contains(result.Summary, benchmark.Summary) {
			p.wrap("  ", benchmark.Summary)
		}
		for _, line := range Plot(benchmark, textWidth-2, plotHeight) {
			p.WriteString("  " + line + "\n")
		}
	}
	if len(result.Rates) > 0 && result.Tree == playbooks.Slow {
		p.WriteString("\nRates\n")
		for _, group := range RateGroups(result.Rates) {
			p.wrap(fmt.Sprintf("  %-19s", group[0].Group), RateSummary(group))
		}
	}
}

// Clues is the evidence to show when no cause leads.
func Clues(result verdict.Result) []verdict.Evidence {
	if len(result.Causes) > 0 {
		return result.Causes[0].Evidence
	}
	var clues []verdict.Evidence
	for _, step := range result.Steps {
		if step.Status == verdict.Suspect && result.Verdict != verdict.Clear && len(step.Evidence) > 0 {
			clues = step.Evidence
		}
	}
	return clues
}

func (p *page) causes(heading string, causes []verdict.Cause, said string) {
	if len(causes) > 0 {
		p.WriteString("\n" + heading + "\n")
	}
	for _, cause := range causes {
		p.wrap(fmt.Sprintf("  %-10s", cause.Confidence), fmt.Sprintf("%s (%s)", cause.Title, cause.ID))
		if cause.Summary != said {
			p.wrap("            ", cause.Summary)
			said = cause.Summary
		}
		if cause.Cost != nil {
			p.wrap("            ", cause.Cost.Text)
		}
	}
}

func (p *page) steps(result verdict.Result) {
	if len(result.Steps) == 0 {
		return
	}
	p.WriteByte('\n')
	p.wrap("Steps for ", result.Subject)
	const indent = "               "
	for _, group := range Path(result.Steps) {
		step := group[0]
		if step.Status == verdict.Skipped {
			p.wrap(fmt.Sprintf("  %-8s %s ", step.Status, Numbers(group)), strings.TrimPrefix(step.Detail, "Skipped: "))
			continue
		}
		status := string(step.Status)
		if step.Status == verdict.Fail {
			status = "FAIL"
		}
		p.wrap(fmt.Sprintf("  %-8s %s ", status, step.ID), step.Title+" "+step.Detail+".")
		if outcome := Outcome(step); outcome != "" {
			p.wrap(indent+"-> ", outcome)
		}
	}
}
