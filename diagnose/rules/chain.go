package rules

import (
	"cmp"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// standing is how near a finding's grounds are to the start of a failure.
type standing int

const (
	firstHand  standing = iota // a reading, or a process's first error
	laterError                 // an error after another of the same process
	secondHand                 // what a victim also says
	survived                   // a warning after which the program carried on
	guessed                    // only where ranks wait
	remarked                   // an INFO line that healthy jobs print too
)

// place is a line of a log. The zero place, that of a reading, comes before all others.
type place struct{ file, line int }

func placeOf(m facts.Match) place { return place{m.Line.File, m.Line.Number} }

// writer tells the processes of a log apart, by NCCL's or cuFile's prefix or else by the launcher's.
type writer struct{ process, file, label, attempt, pid int }

func writerOf(m facts.Match) (w writer, known bool) {
	if m.Process != facts.Unknown {
		return writer{process: m.Process}, true
	}
	return writer{m.Process, m.Line.File, m.Label, m.Attempt, m.PID}, m.Label != facts.Unknown || m.PID != 0
}

// Chain orders findings that are equally sure, so that a failure is read to its first cause.
type Chain struct {
	standings map[place]standing
	promoted  map[place]bool
}

// Chain gives each line that a signature knows its standing.
func (c *Case) Chain() Chain {
	chain := Chain{make(map[place]standing, len(c.matches)), map[place]bool{}}
	firstError, present := map[writer]place{}, c.signaturesPresent()
	for _, m := range c.matches {
		signature, at := c.signatures[m.Signature], placeOf(m)
		who, known := writerOf(m)
		first, failed := firstError[who]
		var stands standing
		switch {
		case isPromoted(signature.LikelyWith, present):
			chain.promoted[at] = true
		case c.isHarmless(m):
			continue
		case !c.isError(m) && signature.Level == logs.AnyLevel:
			stands = remarked
		case !c.isError(m):
			stands = survived
		case signature.Effect:
			stands = secondHand
		case failed && first != at:
			stands = laterError
		case known && (signature.Cause != "" || len(signature.Suspects) > 0 || c.stillFailsToConnect(m)):
			firstError[who] = at
		}
		if other, seen := chain.standings[at]; !seen || stands < other {
			chain.standings[at] = stands
		}
	}
	return chain
}

func (ch Chain) locate(f verdict.Finding) (standing, place) {
	if f.Vague {
		return guessed, place{}
	}
	if len(f.Evidence) > 0 {
		at := place{f.Evidence[0].File, f.Evidence[0].Line}
		if stands, isMatch := ch.standings[at]; isMatch && !ch.promoted[at] {
			return stands, at
		}
	}
	return firstHand, place{}
}

// Compare is negative if a is nearer to the first cause.
func (ch Chain) Compare(a, b verdict.Finding) int {
	standsA, atA := ch.locate(a)
	standsB, atB := ch.locate(b)
	return cmp.Or(cmp.Compare(standsA, standsB), cmp.Compare(atA.file, atB.file), cmp.Compare(atA.line, atB.line))
}

// Explains reports whether a fault accounts for a guess's grounds. Another reading of the fault's own line stands.
func (ch Chain) Explains(fault, guess verdict.Finding) bool {
	stands, _ := ch.locate(guess)
	return stands > firstHand && ch.Compare(fault, guess) != 0
}

// Supersedes reports whether one guess comes from an error itself, and the other only from a report of one.
func (ch Chain) Supersedes(best, guess verdict.Finding) bool {
	standsBest, at := ch.locate(best)
	stands, _ := ch.locate(guess)
	return standsBest == firstHand && at != place{} && stands == secondHand
}

// signaturesPresent gives what may promote a warning. A bare result code may not, once another line accounts for it.
func (c *Case) signaturesPresent() map[string]bool {
	present := map[string]bool{}
	explained := c.anyMatch(func(m facts.Match) bool { return c.provesCause(m) || isConnectFailure(m) })
	for _, m := range c.matches {
		present[m.Signature] = !explained || !isKind(m, "result-")
	}
	return present
}

func isPromoted(likelyWith []string, present map[string]bool) bool {
	return slices.ContainsFunc(likelyWith, func(id string) bool { return present[id] })
}

// aftermath finds the lines that name one cause after their process, or an earlier attempt, had failed of another.
func (c *Case) aftermath(matches []facts.Match) map[place]bool {
	byWriter, byFile, after := map[writer]facts.Match{}, map[int]facts.Match{}, map[place]bool{}
	for _, m := range matches {
		if !c.provesCause(m) {
			continue
		}
		who, known := writerOf(m)
		first, failed := byWriter[who]
		if inFile, ok := byFile[m.Line.File]; ok && inFile.Attempt < m.Attempt {
			first, failed = inFile, true
		}
		switch signature := c.signatures[m.Signature]; {
		case failed:
			after[placeOf(m)] = placeOf(first) != placeOf(m) && c.signatures[first.Signature].Cause != signature.Cause
		case !signature.Effect:
			if known {
				byWriter[who] = m
			}
			if _, ok := byFile[m.Line.File]; !ok {
				byFile[m.Line.File] = m
			}
		}
	}
	return after
}
