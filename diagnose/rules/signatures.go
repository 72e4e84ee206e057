package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

func (c *Case) anyMatch(test func(facts.Match) bool) bool {
	return slices.ContainsFunc(c.matches, test)
}

func (c *Case) quoteMatch(m facts.Match) verdict.Evidence { return c.quote(m.Line) }

func (c *Case) isHarmless(m facts.Match) bool {
	signature, known := c.signatures[m.Signature]
	return known && signature.Cause == "" && signature.Symptom == ""
}

func (c *Case) provesCause(m facts.Match) bool {
	signature := c.signatures[m.Signature]
	return signature.Cause != "" && signature.Confidence != string(verdict.Possible) && !c.outlived(m)
}

// outlived is true of a line whose process went on to finish start-up, as NCCL does after it falls back. A new
// communicator says nothing of an error in a running one.
func (c *Case) outlived(m facts.Match) bool {
	if symptom := c.signatures[m.Signature].Symptom; symptom == runHang || symptom == gdsCheckpoint || symptom == gdsInit && c.Stated {
		return false
	}
	if m.Process == facts.Unknown {
		return c.workFollows(m)
	}
	p := &c.Logs.Processes[m.Process]
	return p.Phase == facts.PhaseComplete && p.PhaseLine.File == m.Line.File && p.PhaseLine.Number > m.Last
}

// workFollows is true of a complaint about the set-up after which the job began to work, such as a container's banner.
// Faults that also strike in mid-run do not count: buffered output can put a job's first step after its last error.
func (c *Case) workFollows(m facts.Match) bool {
	const lookAhead = 64 // every rank may repeat the line, and each is asked about
	signature := c.signatures[m.Signature]
	if area, _, _ := strings.Cut(signature.Cause, "."); area == "" || area == "job" || area == "host" || signature.Blames {
		return false
	}
	next, _ := slices.BinarySearchFunc(c.matches, m, func(other, m facts.Match) int {
		return cmp.Or(cmp.Compare(other.Line.File, m.Line.File), cmp.Compare(other.Line.Number, m.Last))
	})
	return slices.ContainsFunc(c.matches[next:min(next+lookAhead, len(c.matches))], func(later facts.Match) bool {
		return later.Line.File == m.Line.File && c.showsStarted(later)
	})
}

// isError is false of what a program says and survives. A warning that no signature knows may be anything.
func (c *Case) isError(m facts.Match) bool {
	signature, known := c.signatures[m.Signature]
	return !known || signature.Symptom != "" && !c.outlived(m) || c.provesCause(m)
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
	if m.Peer.Port != 0 {
		values["port"] = strconv.Itoa(int(m.Peer.Port))
	}
	maps.Copy(values, m.Values)
	return values
}

func (c *Case) meaning(m facts.Match) string {
	return playbooks.FillFirst(c.signatures[m.Signature].Summaries, c.valuesOf(m), nil)
}

// Signed gives a finding for each signature of a cause that the latest run matched, in the order of the input.
func (c *Case) Signed(slow bool) []verdict.Finding { return c.signed(c.foreground(), slow) }

// SignedEarlier does the same for the runs before it.
func (c *Case) SignedEarlier() []verdict.Finding {
	if c.Logs == nil {
		return nil
	}
	findings := c.signed(filter(c.Logs.Matches, func(m facts.Match) bool { return m.Earlier }), false)
	for i := range findings {
		findings[i].Summary = "In an earlier run: " + findings[i].Summary
	}
	return findings
}

func (c *Case) signed(matches []facts.Match, slow bool) []verdict.Finding {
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
	aftermath, present := c.aftermath(matches), c.signaturesPresent()
	for _, id := range order {
		signature, lines := c.signatures[id], bySignature[id]
		confidence, decisive := verdict.Confidence(signature.Confidence), []facts.Match(nil)
		switch first := filter(lines, func(m facts.Match) bool { return !aftermath[placeOf(m)] && !c.outlived(m) }); {
		case signature.IfSlow && !slow:
			continue
		case signature.IfSlow:
			confidence = likelyIf(c.Job == nil) // on the live node, rules can tell what is by design
		case upAfter[id] != "" && len(c.withoutReturned(lines)) == 0:
			confidence = verdict.Possible // a flap, which has its own rule
		case isPromoted(signature.LikelyWith, present):
			confidence, lines = verdict.Likely, c.withoutReturned(lines)
			decisive = filter(matches, func(m facts.Match) bool { return slices.Contains(signature.LikelyWith, m.Signature) })
		case signature.Level == logs.AnyLevel && !c.isError(lines[0]) && (c.oneNode() || c.running() && !c.severalNodes()):
			continue // healthy jobs print it too, and one node needs no network
		case len(first) == 0:
			confidence = verdict.Possible
		default:
			lines = first
		}
		finding := verdict.Finding{
			Cause: signature.Cause, Confidence: confidence, Summary: c.meaning(lines[0]) + recurrence(lines), Values: c.valuesOf(lines[0]), LastResort: signature.IfSlow, Signed: true,
			Evidence: append(evidenceFor(lines, 3, c.quoteMatch), evidenceFor(decisive, 1, c.quoteMatch)...),
		}
		if signature.Blames {
			finding.Hosts, finding.Ranks = c.writersOf(lines)
		}
		findings = append(findings, finding)
	}
	return findings
}

// recurrence names the host on which the same error ended several attempts, if there is only one.
func recurrence(lines []facts.Match) string {
	attempts := map[facts.Host][]int{}
	for _, m := range lines {
		attempts[m.Host] = append(attempts[m.Host], m.Attempt)
	}
	maps.DeleteFunc(attempts, func(host facts.Host, list []int) bool { return host == "" || len(sortedSet(list)) < 2 })
	if len(attempts) != 1 {
		return ""
	}
	host := slices.Collect(maps.Keys(attempts))[0]
	return fmt.Sprintf(" It happened on %s in %d attempts.", host, len(sortedSet(attempts[host])))
}

// writersOf names the hosts and ranks that wrote the lines, and nobody if every host of several did.
func (c *Case) writersOf(lines []facts.Match) (hosts []string, ranks []int) {
	wrote, all := map[*facts.LogProcess]bool{}, c.roster()
	for _, m := range lines {
		switch {
		case m.Process != facts.Unknown:
			wrote[&c.Logs.Processes[m.Process]] = true
		case m.Host != "":
			hosts = append(hosts, string(m.Host))
		default:
			who := all.identify(rankLabel(m), m.Label, facts.Unknown, "")
			if who.rank != facts.Unknown {
				ranks = append(ranks, who.rank)
			}
			if who.host != "" {
				hosts = append(hosts, string(who.host))
			}
		}
	}
	writers := filter(c.ranks, func(r rank) bool { return wrote[r.logged] })
	if len(writers) == len(c.ranks) && len(hostsOf(writers)) > 1 || len(sortedSet(hosts)) > 1 && len(sortedSet(ranks)) == c.world() {
		return nil, nil
	}
	return sortedSet(append(hosts, hostsOf(writers)...)), sortedSet(append(ranks, numbersOf(writers)...))
}

// logErrors reports the symptom that the log's errors show, the suspects of those that name no cause, and warnings
// that no signature knows.
func logErrors(c *Case) Outcome {
	switch {
	case c.Logs == nil:
		return c.without(facts.KindLogs, "the logs")
	case len(c.Logs.Files) == 0:
		return unknown("The job writes to no file that can be read")
	}
	// The connections rule judges failed connects.
	lines := sieve(c.foreground(), func(m facts.Match) bool { return !isConnectFailure(m) && !c.duringTeardown(m) })
	failures := filter(lines, c.isError)
	slices.SortStableFunc(failures, func(a, b facts.Match) int { return c.vagueness(a) - c.vagueness(b) })
	outcome := pass("None in " + c.describeFiles())
	switch {
	case len(failures) == 0:
	case c.provesCause(failures[0]):
		outcome = pass("None that the cause does not explain")
		if strange := filter(failures, func(m facts.Match) bool { return m.Signature == "" }); len(strange) > 0 {
			outcome = Outcome{Status: verdict.Suspect, Detail: strangeWarning, Evidence: evidenceFor(strange, 4, c.quoteMatch)}
		}
		outcome.Symptom = c.symptomOf(failures[0])
	default:
		outcome = Outcome{
			Status: verdict.Suspect, Detail: strings.TrimSuffix(cmp.Or(c.meaning(failures[0]), strangeWarning), "."),
			Symptom: c.symptomOf(failures[0]), Evidence: evidenceFor(failures, 4, c.quoteMatch),
		}
	}
	outcome.Findings = append(c.suspectsOf(lines, len(failures) > 0), c.deathsAtStartUp()...)
	return outcome
}

// suspectsOf gives the possible causes of errors that name none, and the alternatives to those that are named.
func (c *Case) suspectsOf(lines []facts.Match, failed bool) (findings []verdict.Finding) {
	reported := map[string]bool{}
	for _, m := range lines {
		signature := c.signatures[m.Signature]
		if len(signature.Suspects) == 0 || reported[m.Signature] {
			continue
		}
		reported[m.Signature] = true
		// The alternatives to a cause are faults of set-up, which a job that has run does not have.
		if signature.Cause == "" && c.isError(m) || signature.Cause != "" && (c.Stated || failed) && (!c.AnyStarted() || c.symptomOf(m) == initHang || c.showsGDS(m)) {
			findings = append(findings, suspects(c.meaning(m), []verdict.Evidence{c.quoteMatch(m)}, c.valuesOf(m), signature.Suspects...)...)
		}
	}
	return findings
}

const strangeWarning = "NCCL gave a warning that unstick does not know"

// vagueness puts the errors that say most first.
func (c *Case) vagueness(m facts.Match) int {
	signature, known := c.signatures[m.Signature]
	return slices.Index([]bool{
		c.provesCause(m), !known, !signature.Effect && (signature.Cause != "" || len(signature.Suspects) > 0),
		signature.Symptom == initHang || c.showsGDS(m), len(signature.Suspects) > 0, true,
	}, true)
}

// symptomOf places an error in start-up or after it.
func (c *Case) symptomOf(m facts.Match) string {
	signature, known := c.signatures[m.Signature]
	switch {
	case c.showsGDS(m):
		return signature.Symptom
	case c.anyRank(func(r rank) bool { return r.known && !r.started() }), (!signature.Effect || signature.Cause != "") && c.atFirstCollective(m):
		return initHang
	case (!known || signature.Symptom == "" && (signature.Blames && strikesLate(signature.Cause) || playbooks.IsSiteID(m.Signature))) && (c.AnyStarted() || c.anyMatch(timedOutLate)):
		return runHang
	}
	return cmp.Or(signature.Symptom, initHang)
}

func strikesLate(cause string) bool { return cause == gpuFull || cause == gpuFault }

func timedOutLate(m facts.Match) bool {
	return m.Signature == "watchdog-timeout" && !strings.Contains(m.Line.Text, "(SeqNum=1,")
}

// atFirstCollective is true of an error that follows start-up with next to no output of the job's in between.
func (c *Case) atFirstCollective(m facts.Match) bool {
	const linesBetween = 20
	worked := func(other facts.Match) bool {
		return c.showsStarted(other) && other.Line.File == m.Line.File && other.Line.Number < m.Line.Number || timedOutLate(other)
	}
	return m.Process != facts.Unknown && !c.anyMatch(worked) && slices.ContainsFunc(c.processes, func(p facts.LogProcess) bool {
		return p.LastSetUp > 0 && p.PhaseLine.File == m.Line.File && m.Line.Number-p.LastSetUp <= linesBetween
	})
}

// duringTeardown is true of what a process says as a finished job takes itself apart, and its peers leave first.
func (c *Case) duringTeardown(m facts.Match) bool {
	signature := c.signatures[m.Signature]
	return signature.Effect && signature.Cause == "" && m.Process != facts.Unknown && c.Logs.Processes[m.Process].Ended && c.running()
}
