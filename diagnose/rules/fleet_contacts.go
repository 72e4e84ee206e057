package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Unresponsive is the cause of a node that the job waits for, and that does not answer us either.
const Unresponsive = "host.unresponsive"

var barrierWords = map[facts.Barrier]string{
	facts.Silent:       "no answer in time",
	facts.Unreachable:  "unreachable",
	facts.NotRunning:   "not running",
	facts.UnknownName:  "unknown name",
	facts.NotAllowed:   "access refused",
	facts.HostKey:      "host key not trusted",
	facts.Architecture: "another architecture",
	facts.NoPlace:      "no place for the binary",
}

// Absence is the nodes that did not answer, for one reason.
type Absence struct {
	Barrier facts.Barrier
	Reason  string
	Hosts   []string // as the launcher names them
	Detail  string   // the launcher's words on the first
}

func (a Absence) String() string { return verdict.FoldHosts(a.Hosts) + " (" + a.Reason + ")" }

func (a Absence) unhealthy() bool { return a.Barrier == facts.Silent || a.Barrier == facts.Unreachable }

// Absences lists the contacts that failed, those that may be down first. open has those that have not ended.
func (f *Fleet) Absences() (failed []Absence, open []string) {
	for _, name := range slices.Sorted(maps.Keys(f.Snapshot.Contacts)) {
		switch contact := f.Snapshot.Contacts[name]; contact.State {
		case facts.ContactDone:
		case facts.ContactFailed:
			i := slices.IndexFunc(failed, func(a Absence) bool { return a.Barrier == contact.Barrier })
			if i < 0 {
				reason := cmp.Or(barrierWords[contact.Barrier], "the probe could not run")
				i, failed = len(failed), append(failed, Absence{Barrier: contact.Barrier, Reason: reason, Detail: contact.Detail})
			}
			failed[i].Hosts = append(failed[i].Hosts, string(name))
		default:
			open = append(open, string(name))
		}
	}
	return append(filter(failed, Absence.unhealthy), filter(failed, func(a Absence) bool { return !a.unhealthy() })...), open
}

func contacts(f *Fleet) Outcome {
	failed, open := f.Absences()
	all := len(f.Snapshot.Contacts)
	var outcome Outcome
	var names []string
	for _, absence := range failed {
		names = append(names, absence.String())
		outcome.Evidence = append(outcome.Evidence, reading(verdict.FoldHosts(absence.Hosts), "%s", cmp.Or(absence.Detail, absence.Reason)))
	}
	switch {
	case len(open) > 0:
		outcome.Status, outcome.Detail = verdict.Pending, fmt.Sprintf("%d of %s are done", all-len(open), count(all, "node"))
		return outcome
	case all == 0:
		return skipped("the job has no nodes now")
	case len(failed) == 0 && !f.allNamed():
		return unknown(fmt.Sprintf("The job has %s, and only %d %s named", count(f.Spans(), "node"), all, verb(all, "was", "were")))
	case len(failed) == 0:
		return pass(verb(all, "The one node answers", "All "+verdict.Count(all, "node")+" answer"), Unresponsive)
	}
	outcome.Status, outcome.Detail = verdict.Unknown, "Not seen: "+strings.Join(names, ", ")
	if down := filter(failed, Absence.unhealthy); len(down) > 0 && len(f.Nodes) > 0 { // if none answers, the fault is likelier on our side
		outcome.Status = verdict.Suspect
		f.judgeSilence(&outcome, down)
	}
	return outcome
}

// judgeSilence blames nodes that do not answer only if the job hangs, and lacks ranks that they could have.
func (f *Fleet) judgeSilence(outcome *Outcome, down []Absence) {
	finding := verdict.Finding{Cause: Unresponsive, Confidence: verdict.Possible, Evidence: outcome.Evidence[:len(down):len(down)]}
	for _, absence := range down {
		finding.Hosts = append(finding.Hosts, absence.Hosts...)
	}
	n := len(finding.Hosts)
	finding.Values = map[string]string{"node": finding.Hosts[0]}
	finding.Summary = fmt.Sprintf("%s %s not answer", verdict.FoldHosts(finding.Hosts), verb(n, "does", "do"))
	working := f.working()
	advances, noJob := slices.ContainsFunc(working, (*Case).RASAdvances), len(working) == 0 && !f.Joined.HasSubject()
	if !f.hangs() || f.AllRanksSeen() || advances || noJob {
		finding.Summary += "."
		outcome.Notes = append(outcome.Notes, finding)
		return
	}
	if live, world := f.liveRanks(); world > 0 {
		finding.Evidence = append(finding.Evidence, reading("/proc", "the nodes that answer hold %d of %s", live, count(world, "rank")))
	}
	switch {
	case len(working) == 0:
		finding.Summary += ". No rank is left on the others to show whether they waited."
	case n > len(f.Nodes):
		finding.Summary += ". That is most of the job, so the fault may be on the way from here."
	case slices.ContainsFunc(working, func(c *Case) bool { return c.work() != nil }):
		finding.Summary += ", but some ranks of the others are still working."
	default:
		finding.Confidence = verdict.Likely
		finding.Summary += fmt.Sprintf(", and the job's ranks on %s wait.", count(len(working), "other node"))
		outcome.Status = ""
	}
	outcome.Findings = append(outcome.Findings, finding)
}
