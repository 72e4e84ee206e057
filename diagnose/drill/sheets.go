package drill

import (
	"cmp"
	"slices"
	"strings"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Sheet is what one tool would print. It is made from the Snapshot, and holds no opinion.
type Sheet struct {
	Source string
	Lines  []string
	Quoted []verdict.Evidence // the same lines, if they are a log's
}

// tool prints a part of one kind of fact.
type tool struct {
	kind   facts.Kind
	source string
	rules  string // whose steps show it; empty for all that declare the kind
	print  func(*node, *table)
}

// node is the judged node's facts.
type node struct {
	*rules.Case
	all     facts.Node
	network facts.Network
}

var tools = slices.Concat(jobTools, networkTools, hardwareTools, storageTools)

// Facts gives what a step would show by hand, whatever the engine made of it.
func (in *Incident) Facts(check int) (sheets []Sheet) {
	step := in.Checks[check].from
	if step.Question != nil {
		return []Sheet{in.questionSheet(step.Question)}
	}
	all := in.snapshot.Node(in.known.Subject.Host)
	n := &node{in.known, all, all.Networks[in.known.Subject.Namespace]}
	var unread []string
	kinds := step.Facts
	if step.Rule == rules.Activity && n.Status(facts.KindRAS).State == facts.OK {
		kinds = append([]facts.Kind{facts.KindRAS}, kinds...) // it heeds RAS, although it does not wait for it
	}
	for _, kind := range kinds {
		switch status := n.Status(kind); {
		case kind == facts.KindLogs:
		case status.State == facts.OK:
			sheets = append(sheets, n.print(kind, step.Rule)...)
		case status.State == facts.NotCollected:
			unread = append(unread, string(kind))
		default:
			sheets = append(sheets, Sheet{Source: cmp.Or(status.Source, string(kind)), Lines: []string{cmp.Or(status.Reason, string(status.State))}})
		}
	}
	logged := in.logSheets(in.Checks[check], len(sheets) == 0)
	if len(step.Facts) > 0 && step.Facts[0] == facts.KindLogs {
		sheets = append(logged, sheets...)
	} else {
		sheets = append(sheets, logged...)
	}
	sheets = emptyLast(sheets)
	if len(unread) > 0 || len(sheets) == 0 {
		sheets = append(sheets, Sheet{Source: "not in the recording", Lines: []string{cmp.Or(strings.Join(unread, ", "), "logs")}})
	}
	return sheets
}

func (in *Incident) questionSheet(question *playbooks.Question) Sheet {
	reply := "Nobody has been asked."
	for _, answer := range question.Answers {
		if answer.ID == in.snapshot.Answers[question.ID] {
			reply = answer.Label
		}
	}
	return Sheet{Source: "a question for the user", Lines: []string{question.Text, reply}}
}

// emptyLast keeps a low window from being filled by tools that printed nothing.
func emptyLast(sheets []Sheet) []Sheet {
	var filled, empty []Sheet
	for _, sheet := range sheets {
		if sheet.Lines[0] == none {
			empty = append(empty, sheet)
		} else {
			filled = append(filled, sheet)
		}
	}
	return append(filled, empty...)
}

func (n *node) print(kind facts.Kind, rule string) (sheets []Sheet) {
	for _, tool := range tools {
		if tool.kind == kind && (tool.rules == "" || slices.Contains(strings.Fields(tool.rules), rule)) {
			var t table
			tool.print(n, &t)
			sheets = append(sheets, Sheet{Source: string(n.Subject.Host) + ": " + tool.source, Lines: t.lines()})
		}
	}
	return sheets
}
