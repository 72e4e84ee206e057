package rules

import (
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// acceptance takes a finding that names no host to be about all that are in sight.
func (c *Case) acceptance(cause string, hosts, texts []string) *playbooks.Acceptance {
	if !c.site.MayAccept(cause) {
		return nil
	}
	if len(hosts) == 0 && c.isLive() {
		hosts = c.here()
	} else if len(hosts) == 0 {
		hosts = loggedHosts(c.loggedByHost(func(*facts.LogProcess) bool { return true }))
	}
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = c.realName(host)
	}
	return c.site.Accepts(cause, names, texts, c.Now)
}

// acceptsLine looks, in a line that was repeated, only at the parts that every repeat is known to share.
func (c *Case) acceptsLine(m facts.Match) *playbooks.Acceptance {
	signature, texts := c.signatures[m.Signature], []string{m.Line.Text}
	if !c.site.MayAccept(signature.Cause) {
		return nil
	}
	if m.Count > 1 {
		shared := filter(signature.Literals, func(literal string) bool { return strings.Contains(m.Line.Text, literal) })
		texts = slices.Concat([]string{c.meaning(m), m.Peer.Address.String()}, shared, slices.Collect(maps.Values(m.Values)))
	}
	return c.acceptance(signature.Cause, strings.Fields(string(m.Host)), texts)
}

func accepted(f verdict.Finding, by *playbooks.Acceptance) verdict.Finding {
	f.Accepted = &verdict.Accepted{Reason: by.Reason, Until: by.Until, Source: by.Source}
	f.Summary += " " + f.Accepted.String()
	f.Evidence = slices.Insert(slices.Clone(f.Evidence), min(len(f.Evidence), verdict.MaxEvidence-1), reading(by.Source, "reason: %s", by.Reason))
	return f
}

// AcceptedLines gives the findings that the accepted lines of the logs would have been.
func (c *Case) AcceptedLines() (notes []verdict.Finding) {
	var order []*playbooks.Acceptance
	lines := map[*playbooks.Acceptance][]facts.Match{}
	for _, m := range c.acceptedLines {
		by := c.acceptsLine(m)
		lines[by] = append(lines[by], m)
		if len(lines[by]) == 1 {
			order = append(order, by)
		}
	}
	for _, by := range order {
		for _, finding := range c.signed(lines[by], false) {
			notes = append(notes, accepted(finding, by))
		}
	}
	return notes
}

// Accept turns the findings that the site accepts into notes.
func (c *Case) Accept(o Outcome) Outcome {
	findings, notes, had := []verdict.Finding(nil), []verdict.Finding(nil), len(o.Findings)
	for i, f := range slices.Concat(o.Findings, o.Notes) {
		texts := []string{f.Summary}
		for _, evidence := range f.Evidence {
			texts = append(texts, evidence.Source+" "+evidence.Text)
		}
		// A signature's lines were each judged by themselves, and these are the ones that were left.
		switch by := c.acceptance(f.Cause, f.Hosts, texts); {
		case by != nil && by.Expired(c.Now):
			f.Evidence = append(slices.Clip(f.Evidence), reading(by.Source, "accepted only until %s: %s", by.Until, by.Reason))
		case by != nil && !f.Signed:
			f = accepted(f, by)
		}
		if i < had && f.Accepted == nil {
			findings = append(findings, f)
		} else {
			notes = append(notes, f)
		}
	}
	o.Findings, o.Notes = findings, notes
	if len(findings) < had {
		o.Status, o.Detail, o.Evidence = "", "", nil
	}
	if had > 0 && len(findings) == 0 {
		o.Status, o.Branch, o.Symptom = verdict.Suspect, "", ""
	}
	return o
}
