package rules

import (
	"unstick/diagnose/verdict"
)

// onNode makes a finding whose culprit is this node.
func (c *Case) onNode(cause string, confidence verdict.Confidence, summary string, evidence ...verdict.Evidence) verdict.Finding {
	return verdict.Finding{Cause: cause, Confidence: confidence, Summary: summary, Hosts: c.here(), Evidence: evidence, Values: map[string]string{}}
}

// oddity is a possible cause on this node.
func (c *Case) oddity(cause, summary string, evidence []verdict.Evidence, values map[string]string) verdict.Finding {
	return verdict.Finding{Cause: cause, Confidence: verdict.Possible, Summary: summary, Hosts: c.here(), Evidence: evidence, Values: values}
}

func likelyIf(likely bool) verdict.Confidence {
	if likely {
		return verdict.Likely
	}
	return verdict.Possible
}

func isSure(f verdict.Finding) bool { return f.Confidence != verdict.Possible }

func surestFirst(a, b verdict.Finding) int { return b.Confidence.Strength() - a.Confidence.Strength() }
