package rules

import (
	"cmp"
	"maps"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

func (c *Case) anyMatch(test func(facts.Match) bool) bool {
	return slices.ContainsFunc(c.matches, test)
}

func (c *Case) quoteMatch(m facts.Match) verdict.Evidence { return c.quote(m.Line) }

func (c *Case) isHarmless(m facts.Match) bool {
	signature, known := c.signatures[m.Signature]
	return known && signature.Cause == "" && signature.Symptom == ""
}

// valuesOf gives a line's named groups, and the settings of the process that wrote it.
func (c *Case) valuesOf(m facts.Match) map[string]string {
	values := map[string]string{}
	if m.Process != facts.Unknown {
		maps.Copy(values, c.Logs.Processes[m.Process].Settings)
	}
	if m.Peer.Address.IsValid() {
		values["peer"] = m.Peer.Address.String()
	}
	maps.Copy(values, m.Values)
	return values
}

func (c *Case) meaning(m facts.Match) string {
	return playbooks.FillFirst(c.signatures[m.Signature].Summaries, c.valuesOf(m), nil)
}

// Signed gives a finding for each signature of a cause that the latest run matched, in the order of the input.
func (c *Case) Signed() []verdict.Finding { return c.signed(c.matches) }

// SignedEarlier does the same for the runs before it.
func (c *Case) SignedEarlier() []verdict.Finding {
	if c.Logs == nil {
		return nil
	}
	findings := c.signed(filter(c.Logs.Matches, func(m facts.Match) bool { return m.Earlier }))
	for i := range findings {
		findings[i].Summary = "In an earlier run: " + findings[i].Summary
	}
	return findings
}

func (c *Case) signed(matches []facts.Match) []verdict.Finding {
	var order []string
	bySignature := map[string][]facts.Match{}
	for _, m := range matches {
		if c.signatures[m.Signature].Cause != "" {
			if bySignature[m.Signature] == nil {
				order = append(order, m.Signature)
			}
			bySignature[m.Signature] = append(bySignature[m.Signature], m)
		}
	}
	var findings []verdict.Finding
	for _, id := range order {
		signature, lines := c.signatures[id], bySignature[id]
		finding := verdict.Finding{
			Cause: signature.Cause, Confidence: verdict.Confidence(signature.Confidence), Summary: c.meaning(lines[0]),
			Evidence: evidenceFor(lines, 3, c.quoteMatch), Values: c.valuesOf(lines[0]),
		}
		if signature.Blames {
			finding.Hosts, finding.Ranks = c.writersOf(lines)
		}
		findings = append(findings, finding)
	}
	return findings
}

// writersOf names the hosts and ranks that wrote the lines.
func (c *Case) writersOf(lines []facts.Match) (hosts []string, ranks []int) {
	wrote := map[*facts.LogProcess]bool{}
	for _, m := range lines {
		if m.Process != facts.Unknown {
			wrote[&c.Logs.Processes[m.Process]] = true
		}
	}
	writers := filter(c.ranks, func(r rank) bool { return wrote[r.logged] })
	return hostsOf(writers), numbersOf(writers)
}

// logErrors reports effects, which show a symptom but no cause, and warnings that no signature knows.
func logErrors(c *Case) Outcome {
	switch {
	case c.Logs == nil:
		return c.without(facts.KindLogs, "the logs")
	case len(c.Logs.Files) == 0:
		return unknown("The job writes to no file that can be read")
	}
	strange := filter(c.matches, func(m facts.Match) bool { return m.Signature == "" })
	effects := filter(c.matches, func(m facts.Match) bool {
		signature := c.signatures[m.Signature]
		return signature.Cause == "" && signature.Symptom != "" && !isConnectFailure(m) && !c.duringTeardown(m)
	})
	if len(strange)+len(effects) == 0 {
		return pass("None in " + c.describeFiles())
	}
	outcome := Outcome{Status: verdict.Suspect, Evidence: evidenceFor(append(strange, effects...), 4, c.quoteMatch)}
	if len(effects) > 0 {
		outcome.Detail, outcome.Symptom = c.meaning(effects[0]), c.signatures[effects[0].Signature].Symptom
	}
	if len(strange) > 0 {
		outcome.Detail, outcome.Symptom = "NCCL gave a warning that unstick does not know", cmp.Or(outcome.Symptom, runHang)
	}
	if c.anyRank(func(r rank) bool { return r.known && !r.started() }) {
		outcome.Symptom = initHang
	}
	reported := map[string]bool{}
	for _, effect := range effects {
		if !reported[effect.Signature] {
			reported[effect.Signature] = true
			outcome.Findings = append(outcome.Findings, suspects(c.meaning(effect), []verdict.Evidence{c.quoteMatch(effect)},
				c.valuesOf(effect), c.signatures[effect.Signature].Suspects...)...)
		}
	}
	return outcome
}

// duringTeardown is true of what a process says as a finished job takes itself apart.
func (c *Case) duringTeardown(m facts.Match) bool {
	return m.Process != facts.Unknown && c.Logs.Processes[m.Process].Ended && c.running()
}
