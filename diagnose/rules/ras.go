package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// rasView is the newest report of RAS, live or saved, and the one to compare it with.
type rasView struct {
	now, before *facts.RASReport
	live        bool
	apart       time.Duration // zero if unknown
	source      string
}

func (c *Case) rasView() rasView {
	if latest := c.ras.Latest(); c.Job != nil && latest != nil && latest.Report != nil {
		view := rasView{now: latest.Report, live: true, apart: c.ras.Interval(), source: "RAS at " + latest.Listener.String()}
		if view.apart > 0 {
			view.before = c.ras.Previous().Report
		}
		return view
	}
	if c.Logs == nil || len(c.Logs.RAS.Reports) == 0 || c.Job != nil && !c.Logs.Supplied {
		return rasView{}
	}
	reports := c.Logs.RAS.Reports
	view := rasView{now: &reports[len(reports)-1]}
	if len(reports) > 1 {
		view.before = &reports[len(reports)-2]
		if !view.now.Time.IsZero() && !view.before.Time.IsZero() {
			if view.apart = view.now.Time.Sub(view.before.Time); view.apart < 0 {
				view.now, view.before, view.apart = view.before, view.now, -view.apart
			} else if view.apart == 0 {
				view.before = nil // two nodes were asked at once
			}
		}
	}
	view.source = "RAS report in " + string(c.Logs.Files[view.now.Line.File].Name)
	return view
}

// moved reports whether anything was launched between the two reports. Text shows only the counts that differ.
func (v rasView) moved() bool {
	if v.before == nil {
		return false
	}
	all := v.now.Full && v.before.Full
	return !maps.Equal(launchCounts(v.now, all), launchCounts(v.before, all))
}

type launchKey struct{ comm, op string }

// launchCounts gives the lowest and the highest count of each operation. A rank that drops out changes neither, as a rule.
func launchCounts(report *facts.RASReport, evenToo bool) map[launchKey][2]int64 {
	counts := map[launchKey][2]int64{}
	for _, comm := range report.Comms {
		for _, tally := range comm.Launches {
			key := launchKey{comm.ID, tally.Name}
			reach, known := counts[key]
			if !known {
				reach[0] = tally.Launched
			}
			counts[key] = [2]int64{min(reach[0], tally.Launched), max(reach[1], tally.Launched)}
		}
	}
	maps.DeleteFunc(counts, func(_ launchKey, reach [2]int64) bool { return !evenToo && reach[0] == reach[1] })
	return counts
}

// RASAdvances reports whether the live job is proven to be launching collectives.
func (c *Case) RASAdvances() bool {
	view := c.rasView()
	return view.live && view.moved()
}

func rasStatus(c *Case) Outcome {
	view := c.rasView()
	switch {
	case view.now == nil:
		return c.withoutRAS()
	case view.live && (awaiting(c.ras) || c.earlierJob == nil && c.Status(facts.KindJobs).State == facts.Pending || awaiting(c.load)):
		return Outcome{Status: verdict.Pending}
	}
	outcome := c.judgeRAS(view)
	// A screen that probes again and again is given the last answers for a while.
	if view.live && outcome.Detail != "" {
		if age := c.Now.Sub(c.ras.Samples[len(c.ras.Samples)-1].At); age > rasStale {
			outcome.Detail += " (" + span(age) + " ago)"
		}
	}
	return outcome
}

// rasStale is longer than a round of probes.
const rasStale = 6 * time.Second

func (c *Case) judgeRAS(view rasView) Outcome {
	// A job that makes progress is not waiting for whoever is missing, and a rank that drops out may close a gap.
	moved, roster := view.moved(), c.numberRAS(view)
	if outcome, lost := c.lostRanks(view, roster); lost && (!moved || !view.live) {
		return outcome
	}
	if outcome, failed := c.rasErrors(view, roster); failed {
		return outcome
	}
	settingUp := slices.ContainsFunc(view.now.Comms, func(comm facts.RASComm) bool { return hasStatus(comm, "INIT") })
	switch {
	case moved:
		return pass("Counts move, so the job is running").showing(view.describeCounts()...)
	case slices.ContainsFunc(view.now.Comms, hasGap):
		return c.judgeGap(view, roster)
	case view.now.Running == 0 && view.now.Starting+len(view.now.Comms) == 0:
		return skipped("no communicator has been set up yet")
	case view.now.Starting > 0 || settingUp:
		return unknown("A communicator is still being set up")
	case slices.ContainsFunc(view.now.Comms, func(comm facts.RASComm) bool { return hasStatus(comm, "ABORT") }):
		return Outcome{Status: verdict.Suspect, Detail: "Ranks have aborted a communicator"}
	case view.live && view.now.Full && view.before != nil:
		return pass("No rank is behind; no launch in " + span(view.apart)).showing(view.describeCounts()...)
	}
	return pass("No rank is behind or missing")
}

func (v rasView) describeCounts() []verdict.Evidence {
	total := func(report *facts.RASReport) (sum int64) {
		for _, reach := range launchCounts(report, true) {
			sum += reach[1]
		}
		return sum
	}
	if !v.now.Full || !v.before.Full {
		return nil
	}
	return []verdict.Evidence{reading(v.source, "%d collectives launched, and %d in the report before", total(v.now), total(v.before))}
}

func hasStatus(comm facts.RASComm, status string) bool {
	return slices.ContainsFunc(comm.Statuses, func(t facts.RASTally) bool { return t.Name == status })
}

func (c *Case) withoutRAS() Outcome {
	if c.Logs != nil && len(c.Logs.RAS.Dead) > 0 && !c.logsAreStale() {
		dead := c.Logs.RAS.Dead
		summary := fmt.Sprintf("RAS lost touch with a process on %s for a minute.", dead[0].Address)
		// It says the same of a rank that had finished and left without destroying its communicators.
		return found(suspects(summary, evidenceFor(dead, 3, func(p facts.RASProcess) verdict.Evidence { return c.quote(p.Line) }), nil, rankCrashed)...)
	}
	answer := c.ras.Latest()
	switch {
	case c.Job == nil:
		return skipped("there is no RAS report, and no live job to ask")
	case answer == nil && c.ras.State == facts.NotCollected:
		return skipped("RAS was not asked")
	case answer == nil:
		return c.without(facts.KindRAS, "RAS")
	}
	switch answer.Obstacle {
	case facts.RASNotListening:
		if c.version().Before(2, 24) {
			return skipped("NCCL " + c.version().String() + " has no RAS")
		}
		return skipped("no rank listens for RAS queries")
	case facts.RASUnsafeVersion:
		return unknown("Not asked: it can kill NCCL " + answer.Version.String())
	case facts.RASUnknownVersion:
		return unknown("Not asked: NCCL's release is unknown")
	case facts.RASSharedPort:
		return unknown(fmt.Sprintf("Not asked: port %d is not only this job's", answer.Listener.Port))
	case facts.RASNotStarted:
		return unknown("Not asked: it can kill a rank whose start-up failed")
	case facts.RASRankStopped:
		return unknown("Not asked: a rank here is stopped")
	case facts.RASOutOfReach:
		return unknown("Asking this job needs root")
	}
	if !c.running() || c.work() != nil {
		return unknown("RAS did not answer in time")
	}
	return Outcome{Status: verdict.Suspect, Symptom: runHang, Detail: "RAS did not answer, as when a rank has just frozen"}
}

// rasErrors does not blame a rank for its error, which is as often the effect of a peer's.
func (c *Case) rasErrors(view rasView, roster *rasRoster) (Outcome, bool) {
	for i := range view.now.Comms {
		comm := &view.now.Comms[i]
		if comm.FailedToStart {
			return Outcome{Status: verdict.Suspect, Detail: "A communicator failed to start"}, true
		}
		if len(comm.Errors) == 0 || hasStatus(*comm, "INIT") {
			continue
		}
		tally := comm.Errors[max(0, slices.IndexFunc(comm.Errors, func(t facts.RASTally) bool { return !strings.HasPrefix(t.Name, "Remote") }))]
		who := count(tally.Size, "rank")
		if numbers := roster.numbers(comm, tally.Ranks); len(numbers) == tally.Size && allGlobal(numbers) {
			who = verdict.NameRanks(numbers)
		}
		detail := fmt.Sprintf("%s %s %q", prose.Capitalised(who), verb(tally.Size, "reports", "report"), tally.Name)
		evidence := []verdict.Evidence{c.rasEvidence(view, tally.Line, "%s in communicator %s", detail, comm.ID)}
		causes := []string{rankCrashed, retryExceeded}
		switch {
		case strings.Contains(tally.Name, "CUDA"):
			causes = []string{gpuFault}
		case strings.HasPrefix(tally.Name, "Invalid"):
			// After start-up, this is how NCCL refuses a message of another size than it expects.
			causes = []string{collectiveMismatch}
		}
		findings := suspects(accordingTo("RAS", detail+"."), evidence, nil, causes...)
		return Outcome{Status: verdict.Suspect, Symptom: runHang, Detail: detail, Evidence: evidence, Findings: findings}, true
	}
	return Outcome{}, false
}

// rasEvidence quotes a line of saved text. JSON spreads a rank over twenty lines, so it is put into words.
func (c *Case) rasEvidence(view rasView, line facts.Line, format string, args ...any) verdict.Evidence {
	if line.Number > 0 {
		return c.quote(line)
	}
	return reading(view.source, format, args...)
}
