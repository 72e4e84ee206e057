package tui

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

func (m *model) verdictLook() look {
	if m.result.Provisional && m.result.Verdict != verdict.Fault && len(m.result.Causes) == 0 {
		return look{m.spinner.View(), "CHECKING", accent}
	}
	return verdictLooks[m.result.Verdict]
}

func (m *model) badge() string {
	l := m.verdictLook()
	return l.style.Bold(true).Render(l.mark + " " + l.word)
}

// verdictBox shows cause, culprit, confidence, proof and next action, in as much detail as the height allows.
func (m *model) verdictBox(width, height int) []string {
	title := m.badge() + "  " + strong.Render(m.result.Title)
	var standing []string
	if cause := report.Leading(m.result); cause != nil {
		standing = append(standing, string(cause.Confidence))
		if cause.OnAnswers {
			standing = append(standing, "on answers")
		}
	}
	if m.result.Provisional && len(m.result.Causes) > 0 {
		standing = append(standing, "provisional")
	}
	var lines []string
	// Each is lines for a field, then pieces of evidence.
	for _, detail := range [][2]int{{4, 4}, {3, 2}, {2, 2}, {2, 1}, {1, 1}, {1, 0}} {
		if lines = m.verdictLines(width-4, detail[0], detail[1]); len(lines)+2 <= height {
			break
		}
	}
	return frame(lines[:min(len(lines), max(1, height-2))], title, strings.Join(standing, ", "), m.verdictLook().style, width)
}

func (m *model) verdictLines(width, limit, proofs int) []string {
	label := func(text string) string { return quiet.Render(fmt.Sprintf("%-7s", text)) }
	lines := field("", m.result.Summary, plain, width, limit)
	evidence := report.Clues(m.result)
	if cause := report.Leading(m.result); cause != nil {
		lines = append(lines, spread(label("Where")+strong.Render(where(*cause)), quiet.Render(cause.ID), width))
		if cause.Cost != nil {
			lines = append(lines, field(label("Cost"), cause.Cost.Text, plain, width, max(2, limit))...)
		}
	} else if len(m.result.Causes) > 0 {
		var titles []string
		for _, cause := range m.result.Causes {
			titles = append(titles, cause.ID)
		}
		lines = append(lines, field(label("Maybe"), strings.Join(titles, ", "), strong, width, limit)...)
	}
	name := "Proof"
	if report.Leading(m.result) == nil {
		name = "Seen"
	}
	for _, item := range evidence[:min(len(evidence), proofs)] {
		lines, name = append(lines, field(label(name), brief(item), plain, width, min(limit, 2))...), ""
	}
	if next := m.result.Next; next != nil {
		lines = append(lines, field(label("Next"), next.Text, strong, width, limit)...)
		if next.Command != "" {
			lines = append(lines, field(label("")+quiet.Render("$ "), next.Command, command, width, max(2, limit))...)
		}
	}
	if cause := report.Leading(m.result); cause != nil && cause.Owner != "" && limit > 2 {
		lines = append(lines, label("Who")+whoActs(*cause))
	}
	if m.result.Tree == playbooks.NodeCheck && m.result.Verdict == verdict.Clear && proofs > 0 {
		lines = append(lines, stackLines(m.result.Stack, width)...)
	}
	return lines
}

// brief drops NCCL's or PyTorch's prefix, which would fill a narrow line before the message begins.
func brief(item verdict.Evidence) string {
	if item.Line == 0 {
		return item.Source + ": " + item.Text
	}
	text := item.Text
	for _, level := range []string{" NCCL INFO ", " NCCL WARN "} {
		if _, message, ok := strings.Cut(text, level); ok {
			text = message
		}
	}
	if before, after, ok := strings.Cut(text, " ProcessGroupNCCL.cpp:"); ok && strings.Contains(after, "] ") {
		_, after, _ = strings.Cut(after, "] ")
		before = before[:max(0, strings.LastIndexByte(before, '['))]
		if _, message, ok := strings.Cut(after, "] "); ok && strings.HasSuffix(before, "]:") && strings.HasPrefix(after, "[") {
			after = message // the rank within its group adds little to the global one
		}
		text = before + " " + strings.TrimSpace(after)
	}
	return path.Base(item.Source) + ": " + strings.TrimSpace(text)
}

func evidenceLines(evidence []verdict.Evidence, width int) []string {
	var lines []string
	for i, item := range evidence {
		if i == 0 || item.Source != evidence[i-1].Source {
			lines = append(lines, field("  ", item.Source, quiet, width, 0)...)
		}
		lines = append(lines, field("    ", item.Text, plain, width, 0)...)
	}
	return lines
}

func stackLines(stack []verdict.Component, width int) (lines []string) {
	for _, component := range stack {
		lines = append(lines, field(quiet.Render(fmt.Sprintf("%-8s", component.Name)), component.Value, plain, width, 0)...)
	}
	return lines
}

// verdictPage is everything that the box has no room for.
func verdictPage() *pageScreen {
	return newPage(func(m *model, width int) page {
		result := m.result
		p := page{title: "The verdict in full", evidence: report.Clues(result), topic: m.verdictTopic()}
		p.add(m.badge() + "  " + strong.Render(result.Title))
		if report.Leading(result) == nil {
			p.add(wrap(result.Summary, width)...)
			if result.Next != nil && len(result.Causes) == 0 {
				p.add(evidenceLines(p.evidence, width)...)
				p.advise(*result.Next, width)
			}
		}
		for i, cause := range slices.Concat(result.Causes, result.Notes) {
			kind := string(cause.Confidence)
			if i >= len(result.Causes) {
				kind = "note"
			}
			p.section(fmt.Sprintf("%s (%s)", cause.ID, kind))
			p.add(wrap(cause.Title+". "+strings.TrimPrefix(cause.Summary, cause.Title+"."), width)...)
			if where := cause.Where(); where != "" {
				p.add(field("Where: ", where, strong, width, 0)...)
			}
			if cause.Owner != "" {
				p.add(field("Who should act: ", whoActs(cause), plain, width, 0)...)
			}
			for _, link := range cause.Links {
				p.add(field("Runbook: ", link.String(), plain, width, 0)...)
			}
			if cause.Cost != nil {
				p.add(field("Cost: ", cause.Cost.Text, plain, width, 0)...)
			}
			p.add(evidenceLines(cause.Evidence, width)...)
			for _, advice := range cause.Advice {
				p.advise(advice, width)
			}
			p.request(cause.Request, width)
		}
		if len(result.Meanwhile) > 0 {
			p.section("Until then")
		}
		for _, advice := range result.Meanwhile {
			p.advise(advice, width)
		}
		if len(result.RuledOut) > 0 {
			p.section("Ruled out")
			p.add(wrap(strings.Join(result.RuledOut, ", "), width)...)
		}
		if len(result.Stack) > 0 {
			p.section("Stack")
			p.add(stackLines(result.Stack, width)...)
		}
		if result.Unseen != nil || len(result.Unread) > 0 {
			p.section("Could not be checked")
		}
		for _, problem := range result.Unread {
			p.add(wrap(problem, width)...)
		}
		if result.Unseen != nil {
			p.advise(*result.Unseen, width)
		}
		return p
	})
}

func whoActs(cause verdict.Cause) string {
	if len(cause.Contacts) == 0 {
		return cause.Owner.Words()
	}
	return cause.Owner.Words() + ": " + strings.Join(cause.Contacts, "; ")
}
