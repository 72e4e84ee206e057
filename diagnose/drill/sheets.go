package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"unstick/diagnose/cost"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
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
		reply := "Nobody has been asked."
		for _, answer := range step.Question.Answers {
			if answer.ID == in.snapshot.Answers[step.Question.ID] {
				reply = answer.Label
			}
		}
		return []Sheet{{Source: "a question for the user", Lines: []string{step.Question.Text, reply}}}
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
	if logged := in.logSheets(in.Checks[check], len(sheets) == 0); len(step.Facts) > 0 && step.Facts[0] == facts.KindLogs {
		sheets = append(logged, sheets...)
	} else {
		sheets = append(sheets, logged...)
	}
	isEmpty := func(s Sheet) bool { return s.Lines[0] == none }
	// A low window should not be filled by tools that printed nothing.
	sheets = append(slices.DeleteFunc(slices.Clone(sheets), isEmpty), slices.DeleteFunc(sheets, func(s Sheet) bool { return !isEmpty(s) })...)
	if len(unread) > 0 || len(sheets) == 0 {
		sheets = append(sheets, Sheet{Source: "not in the recording", Lines: []string{cmp.Or(strings.Join(unread, ", "), "logs")}})
	}
	return sheets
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

const none = "(none)"

// table lines up rows whose cells are apart by tabs.
type table struct {
	head string
	rows []string
}

func (t *table) row(format string, args ...any) {
	t.rows = append(t.rows, fmt.Sprintf(format, args...))
}

func (t *table) lines() (lines []string) {
	if len(t.rows) == 0 {
		return []string{none}
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(w, strings.TrimPrefix(t.head+"\n", "\n"), strings.Join(t.rows, "\n"))
	_ = w.Flush() // into memory
	for line := range strings.SplitSeq(text.String(), "\n") {
		lines = append(lines, facts.Printable(strings.TrimRight(line, " ")))
	}
	return lines
}

// value gives the zero value of what was not read.
func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

func either(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}

func yesNo(holds bool) string { return either(holds, "yes", "no") }

func maybe(holds *bool) string { return either(holds == nil, "-", yesNo(value(holds))) }

func number(n int) string { return either(n == facts.Unknown, "-", strconv.Itoa(n)) }

func text[T ~string](s T) string { return cmp.Or(string(s), "-") }

func list[T any](items []T) string { return text(strings.Trim(fmt.Sprint(items), "[]")) }

func size[T int64 | uint64](bytes T) string { return cost.FormatSize(float64(bytes)) }

func version(v facts.Version) string { return either(v.Known(), v.String(), "-") }

func address(a facts.Address) string { return either(a.IsValid(), a.String(), "-") }

func (n *node) ago(at time.Time) string {
	return either(at.IsZero(), "-", max(0, n.Now.Sub(at)).Round(time.Second).String())
}

// growth is by how much a counter rose. One that was reset did not.
func growth(before, after uint64) uint64 { return after - min(before, after) }

// rate is a counter's growth in a second.
func rate(before, after uint64, elapsed time.Duration) string {
	if elapsed <= 0 {
		return "-"
	}
	return size(uint64(float64(growth(before, after))/elapsed.Seconds())) + "/s"
}

// earlier finds an item in the first of two samples. Without one it stands for itself, as if nothing had moved.
func earlier[T any](items []T, now T, same func(T) bool) T {
	if i := slices.IndexFunc(items, same); i >= 0 {
		return items[i]
	}
	return now
}
