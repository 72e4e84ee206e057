package explain

import (
	"cmp"
	"fmt"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks/glossary"
	"unstick/probes/facts"
)

// gpuCode explains a message of the GPU driver. It has a bus only if it comes from a whole line.
func (e *explainer) gpuCode(m facts.GPUMessage) (verdict.Entry, bool) {
	entry := verdict.Entry{Kind: string(m.Kind), ID: fmt.Sprint(m.Kind, " ", m.Code), Title: fmt.Sprint(kindOf(string(m.Kind)).label, " ", m.Code)}
	var term glossary.Term
	switch m.Kind {
	case facts.Xid:
		term, _ = termFor(glossary.Xids(), m.Code)
		if meaning := rules.XidMeaning(m.Code); meaning != "" {
			term.Means = "The GPU's driver reports " + meaning + "."
		}
	case facts.SXid:
		term, _ = termFor(glossary.SXids(), m.Code)
	default:
		entry = verdict.Entry{Kind: lineKind, ID: string(m.Kind), Title: lineTitle, Means: rules.DescribeGPUMessage(m)}
	}
	name := classOf(m)
	if term.Means == "" && entry.Means == "" && m.Bus == "" {
		return entry, false
	}
	class, _ := termNamed(glossary.GPUClasses(), name)
	take(&entry, class)
	take(&entry, term)
	entry.Means = cmp.Or(entry.Means, "The driver reports a code that unstick has no words for.")
	values := map[string]string{}
	if m.Kind != facts.SXid {
		values["bus"] = m.Bus
	}
	switch name {
	case "reboot":
		values["reboot"] = "yes"
	case "reset", "drain":
		values["reset"], values["bus"] = "yes", cmp.Or(m.Bus, "BUS_ID")
	}
	if m.Bus != "" && entry.Kind != lineKind {
		detail(&entry, "Here", rules.DescribeGPUMessage(m))
	}
	if asks := values["reboot"]+values["reset"] != ""; asks && entry.Role == verdict.IsEffect {
		entry.Advice = upToACommand(e.advice(verdict.Finding{Cause: class.Causes[0], Confidence: verdict.Likely, Values: values}))
	}
	e.pointTo(&entry, class.Causes, values)
	return entry, true
}

// classOf is the rules' class, unless that hangs on a word of the line that was not given.
func classOf(m facts.GPUMessage) string {
	fatal, survived := m, m
	fatal.Severity, survived.Severity = "Fatal", "Non-fatal"
	if m.Severity == "" && m.Bus == "" && rules.GPUClass(fatal) != rules.GPUClass(survived) {
		return "worded"
	}
	return rules.GPUClass(m)
}
