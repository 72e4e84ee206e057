package explain

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/diagnose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/playbooks/glossary"
	"unstick/probes/facts"
)

// reading is one scan, and what a diagnosis makes of it.
type reading struct {
	*explainer
	logs    facts.Logs
	rules   *rules.Case
	causes  func() []verdict.Cause
	entries map[int][]verdict.Entry // by line
}

// read explains what the scanner recognises. A line that only repeats another is there without entries.
func (e *explainer) read(lines []string) map[int][]verdict.Entry {
	r := reading{explainer: e, logs: e.scan(lines), entries: map[int][]verdict.Entry{}}
	if !r.logs.Recognised() {
		return nil
	}
	now := time.Unix(0, 0) // no rule for a supplied log looks at the clock
	snapshot := facts.Snapshot{Now: now, Logs: facts.Read("", now, r.logs, nil)}
	r.rules = rules.NewCase(e.book, snapshot, false)
	r.causes = sync.OnceValue(func() []verdict.Cause {
		result := diagnose.Walk(e.book, snapshot, "")
		return append(result.Causes, result.Notes...)
	})
	for _, m := range r.logs.Matches {
		if name, isGlossed := strings.CutPrefix(m.Signature, glossedPrefix); isGlossed {
			r.add(m.Line, r.glossed(name))
		} else if m.Signature != "" {
			r.add(m.Line, r.matched(m))
		}
	}
	r.readRecords()
	r.markRepeats(lines)
	return r.entries
}

// add keeps one entry for a line that several signatures know: the gravest, with the causes of all.
func (r *reading) add(line facts.Line, entry verdict.Entry) {
	if earlier := r.entries[line.Number]; earlier != nil {
		other := earlier[0]
		if causesFirst(entry, other) >= 0 {
			entry, other = other, entry
		}
		for _, lead := range other.Causes {
			if !slices.Contains(entry.Causes, lead) {
				entry.Causes = append(entry.Causes, lead)
			}
		}
	}
	entry.Line = strings.TrimSpace(line.Text)
	r.entries[line.Number] = []verdict.Entry{entry}
}

func causesFirst(a, b verdict.Entry) int {
	order := []verdict.Role{verdict.IsCause, verdict.Depends, verdict.IsEffect, verdict.IsHarmless}
	return slices.Index(order, a.Role) - slices.Index(order, b.Role)
}

// markRepeats covers the lines that the scanner folded into an earlier one.
func (r *reading) markRepeats(lines []string) {
	for _, m := range r.logs.Matches {
		term, _ := termNamed(glossary.Lines(), strings.TrimPrefix(m.Signature, glossedPrefix))
		literals := slices.Concat(r.signature(m.Signature).Literals, term.Printed)
		for number := m.Line.Number + 1; number <= min(m.Last, len(lines)); number++ {
			if r.entries[number] == nil && slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(lines[number-1], literal) }) {
				r.entries[number] = nil
			}
		}
	}
}

func (r *reading) matched(m facts.Match) verdict.Entry {
	for _, kind := range []facts.GPUMessageKind{facts.Xid, facts.SXid, facts.OffTheBus, facts.InitFailed} {
		if strings.HasPrefix(m.Signature, string(kind)) {
			if entry, is := r.gpuCode(facts.NewGPUMessage(kind, m.Values)); is {
				return entry
			}
		}
	}
	signature := r.signature(m.Signature)
	means, values := r.rules.MeaningOf(m)
	entry := verdict.Entry{Kind: lineKind, ID: m.Signature, Title: lineTitle, Means: means}
	if cause := r.book.Cause(signature.Cause); means == "" && cause != nil {
		entry.Means = cause.Title + "."
	}
	entry.Role, entry.Because = r.roleOf(signature)
	term, _ := termNamed(glossary.Lines(), m.Signature)
	codes := r.codesIn(m.Line.Text)
	if result, is := rules.CufileResultOf(m); is {
		term, codes = cufileTerm(result), nil
		detail(&entry, "Code", fmt.Sprintf("%d, %s. %s", result.Number, result.Name, term.Means))
	}
	for _, code := range codes {
		if code.Kind != "vendor" || len(codes) == 1 {
			detail(&entry, "Code", code.Title+". "+code.Means)
		}
		// The signature stands for many statuses, and only some of them are effects.
		if code.Kind == "status" && len(causesOf(signature)) == 0 {
			entry.ID, entry.Role, entry.Because, entry.Advice, entry.Causes = entry.ID+" "+code.ID, code.Role, code.Because, code.Advice, code.Causes
		}
	}
	take(&entry, term)
	causes := append(causesOf(signature), term.Causes...)
	if signature.Cause == "" && entry.Role != verdict.IsHarmless {
		causes = append(r.judged(&entry, m.Line), causes...)
	}
	r.pointTo(&entry, causes, values)
	return entry
}

// roleOf reads a signature as the rules do.
func (e *explainer) roleOf(s playbooks.Signature) (verdict.Role, string) {
	sure := s.Cause != "" && s.Confidence != string(verdict.Possible)
	switch {
	case s.Cause != "" && s.Effect:
		return verdict.Depends, "It points to " + s.Cause + ", unless another rank failed first. Then it is only an effect."
	case s.IfSlow:
		return verdict.Depends, "Healthy nodes print it too. It counts if the job is slow for no other reason."
	case sure && e.book.Cause(s.Cause).Role == playbooks.CostsSpeed:
		return verdict.IsCause, sureness(verdict.Confidence(s.Confidence), s.Cause) + " That slows a job, and does not stop one."
	case sure && s.Blames:
		return verdict.IsCause, sureness(verdict.Confidence(s.Confidence), s.Cause) + " The fault is where it was printed."
	case sure:
		return verdict.IsCause, sureness(verdict.Confidence(s.Confidence), s.Cause)
	case s.Effect:
		return verdict.IsEffect, "It follows from another fault, so look for an earlier error, here or on another rank."
	case s.Symptom != "" && len(causesOf(s)) == 0:
		return verdict.Depends, "It is a failure. It is the cause unless an earlier error, here or on another rank, led to it."
	case s.Symptom != "":
		return verdict.Depends, "It is a failure, and the line alone does not prove which cause is behind it."
	case len(causesOf(s)) > 0:
		return verdict.Depends, "A program can print it and carry on. It matters if the job then failed, stood still or was slow."
	}
	return verdict.IsHarmless, "It is no sign of a fault."
}

// judged lets the rules speak for a line that names no cause by itself, such as a launcher's report of a signal.
func (r *reading) judged(entry *verdict.Entry, line facts.Line) (causes []string) {
	for _, cause := range r.causes() {
		if cause.Confidence == verdict.Possible || !slices.ContainsFunc(cause.Evidence, func(e verdict.Evidence) bool { return e.Line == line.Number }) {
			continue
		}
		// An effect is quoted as evidence too, when another line has the cause.
		if own := cause.Evidence[0].Line == line.Number; own && len(causes) == 0 {
			entry.Role, entry.Because = verdict.IsCause, sureness(cause.Confidence, cause.ID)
			entry.Advice = nil
			if slices.ContainsFunc(cause.Advice, hasCommand) {
				entry.Advice = upToACommand(cause.Advice)
			}
			detail(entry, "Here", cause.Summary)
		}
		causes = append(causes, cause.ID)
	}
	return causes
}

// glossed is an entry that is all from the glossary's lines.
func (e *explainer) glossed(name string) verdict.Entry {
	term, _ := termNamed(glossary.Lines(), name)
	entry := verdict.Entry{Kind: lineKind, ID: name, Title: lineTitle}
	take(&entry, term)
	e.pointTo(&entry, term.Causes, nil)
	return entry
}

var phaseNames = map[facts.Phase]string{
	facts.PhaseLoaded: "phase-loaded", facts.PhaseBootstrap: "phase-bootstrap", facts.PhaseLinked: "phase-linked",
	facts.PhaseTopology: "phase-topology", facts.PhaseConnecting: "phase-connecting", facts.PhaseComplete: "phase-complete",
}

// readRecords explains what the scanner reports apart from signatures.
func (r *reading) readRecords() {
	offer := func(line facts.Line, name string) {
		if name == "" || line.Number == 0 || r.entries[line.Number] != nil {
			return
		}
		entry := r.glossed(name)
		if name == "exit" || name == "exception" {
			causes := r.judged(&entry, line)
			for _, lead := range entry.Causes {
				causes = append(causes, lead.ID)
			}
			entry.Causes = nil
			r.pointTo(&entry, causes, nil)
			for _, code := range r.codesIn(line.Text) {
				detail(&entry, "Code", code.Title+". "+code.Means)
			}
		}
		r.add(line, entry)
	}
	for _, exit := range r.logs.Deaths.Exits {
		offer(exit.Line, "exit")
	}
	for _, exception := range r.logs.Deaths.Exceptions {
		offer(exception.Line, "exception")
	}
	for _, alarm := range r.logs.Watchdogs.Alarms {
		offer(alarm.Line, "alarm")
	}
	for _, remark := range r.logs.Remarks {
		offer(remark.Line, remarkName(remark))
	}
	for _, process := range r.logs.Processes {
		if process.Bootstrap != nil {
			offer(process.Bootstrap.Line, "interface")
		}
		if !strings.Contains(process.PhaseLine.Text, "set by environment") {
			offer(process.PhaseLine, phaseNames[process.Phase])
		}
	}
}

func remarkName(remark facts.Remark) string {
	switch remark.Kind {
	case facts.RemarkNetwork, facts.RemarkSend, facts.RemarkReceive:
		if remark.Detail == "Socket" {
			return "tcp"
		}
		return "network"
	case facts.RemarkP2P, facts.RemarkShared, facts.RemarkPorts, facts.RemarkNoPorts:
		return string(remark.Kind)
	}
	return ""
}
