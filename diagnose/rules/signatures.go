package rules

import (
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

// signedAs gives a test for the lines of these signatures.
func signedAs(ids ...string) func(facts.Match) bool {
	return func(m facts.Match) bool { return slices.Contains(ids, m.Signature) }
}

// anyLineNames reports whether a signature of the cause has matched.
func (c *Case) anyLineNames(cause string) bool {
	return c.anyMatch(func(m facts.Match) bool { return c.signatures[m.Signature].Cause == cause })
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
	if area := areaOf(signature.Cause); area == "" || area == "job" || area == "host" || signature.Blames {
		return false
	}
	return c.laterInFile(facts.LinePlace{File: m.Line.File, Number: m.Last}, lookAhead, c.showsStarted)
}

// areaOf gives "net" for "net.firewall".
func areaOf(cause string) string {
	area, _, _ := strings.Cut(cause, ".")
	return area
}

// laterInFile tests the first so many matches from a line on.
func (c *Case) laterInFile(at facts.LinePlace, limit int, test func(facts.Match) bool) bool {
	next, _ := slices.BinarySearchFunc(c.matches, at, func(m facts.Match, at facts.LinePlace) int { return m.Line.Place().Compare(at) })
	return slices.ContainsFunc(c.matches[next:min(next+limit, len(c.matches))], func(m facts.Match) bool { return m.Line.File == at.File && test(m) })
}

// lastSteps gives, by file, the last line that shows the job at work.
func (c *Case) lastSteps() map[int]int {
	last := map[int]int{}
	for _, m := range c.matches {
		if c.showsStarted(m) {
			last[m.Line.File] = max(last[m.Line.File], m.Last)
		}
	}
	return last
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
			decisive = filter(matches, signedAs(signature.LikelyWith...))
		case signature.Level == logs.AnyLevel && !c.isError(lines[0]) && (c.oneNode() || c.running() && !c.severalNodes()):
			continue // healthy jobs print it too, and one node needs no network
		case len(first) == 0:
			confidence = verdict.Possible
		default:
			lines = first
		}
		finding := verdict.Finding{
			Cause: signature.Cause, Confidence: confidence, Summary: c.meaning(lines[0]) + recurrence(lines), Values: c.valuesOf(lines[0]),
			LastResort: signature.IfSlow, Signed: true,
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

// duringTeardown is true of what a process says as a finished job takes itself apart, and its peers leave first.
func (c *Case) duringTeardown(m facts.Match) bool {
	signature := c.signatures[m.Signature]
	return signature.Effect && signature.Cause == "" && m.Process != facts.Unknown && c.Logs.Processes[m.Process].Ended && c.running()
}
