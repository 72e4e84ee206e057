package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// lostRanks judges the processes that a communicator has and RAS cannot reach.
func (c *Case) lostRanks(view rasView, roster *rasRoster) (Outcome, bool) {
	lost, missing := roster.missing(view.now)
	if view.live && view.before != nil {
		// One that missed a single query was only slow.
		earlier, n := roster.missing(view.before)
		lost, missing = among(lost, earlier), min(missing, n)
		if len(lost) == 0 && len(earlier) > 0 {
			missing = 0
		}
	}
	if missing == 0 {
		return Outcome{}, false
	}
	who, hosts := cmp.Or(roster.name(lost), count(missing, "rank")), roster.hosts(lost)
	finding := verdict.Finding{Cause: rankCrashed, Confidence: verdict.Likely, Hosts: hosts}
	gone, frozen := c.fateOf(view, roster, lost)
	state := verb(missing, "does not answer: it has died, or else is", "do not answer: they have died, or else are") + " frozen or cut off"
	switch {
	case gone:
		state = verb(missing, "has gone", "have gone")
	case frozen:
		finding.Cause, state = rankAbsent, verb(missing, "does not answer: it seems", "do not answer: they seem")+" stopped, frozen or cut off"
		finding.Confidence = likelyIf(view.before != nil || c.Stated)
	}
	finding.Summary = fmt.Sprintf("According to RAS, %s %s.", who, state)
	finding.Evidence = evidenceFor(lost, 3, func(n int) verdict.Evidence {
		return c.rasEvidence(view, roster.members[n].Line, "no data from process %d on %s", roster.members[n].PID, roster.members[n].Address)
	})
	if i := slices.IndexFunc(view.now.Comms, func(comm facts.RASComm) bool { return comm.Missing.Size > 0 }); len(lost) == 0 && i >= 0 {
		finding.Evidence = append(finding.Evidence, c.rasEvidence(view, view.now.Comms[i].Missing.Line, "no data from %s", who))
	}
	// When one rank dies, its launcher ends the others of that node.
	if allGlobal(lost) && (frozen || len(lost) == 1) {
		finding.Ranks = lost
	}
	outcome := Outcome{Symptom: runHang, Detail: prose.Capitalised(who) + " " + strings.Split(state, ":")[0], States: roster.states(lost)}
	if view.now.Running == 0 && view.now.Starting > 0 {
		outcome.Symptom, finding.Confidence = "", verdict.Possible
	}
	switch size := max(roster.world, missing); {
	case len(hosts) != 1 || missing > 1 && roster.world > 0 && (2*missing > size || 2*missing == size && !gone):
		// Each side of a broken network misses the other, and a job that ends leaves its slowest ranks alone.
		outcome.Findings = suspects(finding.Summary, finding.Evidence, nil, rankCrashed, "net.interface-down")
		if c.work() != nil {
			outcome.Symptom = ""
		}
		return outcome, true
	case frozen:
		finding.Values = roster.spyValues(lost[0], roster.anyOtherThan(lost))
	}
	outcome.Findings = []verdict.Finding{finding}
	return outcome, true
}

// fateOf gives neither where nothing tells. RAS waits for a frozen process only in its first five seconds, and after
// that reports it just as it does one that has exited.
func (c *Case) fateOf(view rasView, roster *rasRoster, lost []int) (gone, frozen bool) {
	if len(lost) == 0 {
		return false, false
	}
	first := roster.members[lost[0]]
	timedOut := view.now.Timeouts > 0 || view.before != nil && view.before.Timeouts > 0
	switch {
	case !view.live:
		return false, timedOut && !first.Dead
	case roster.rankOf(lost[0]).live != nil:
		return false, true
	case c.bootstrap != nil && c.bootstrap.address == first.Address,
		slices.ContainsFunc(c.remoteSockets(), func(s facts.Socket) bool { return s.State == facts.PeerClosed && s.Remote.Address == first.Address }):
		return true, false
	}
	// A launcher soon ends the siblings of a rank that has died, so one that is missing alone is still there.
	return false, timedOut || len(lost) == 1 && c.Job.Lead().LocalWorld > 1
}
