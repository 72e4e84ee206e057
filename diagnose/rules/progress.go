package rules

import (
	"fmt"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// phaseWords complete "rank 0 ..." and "ranks 0-3 ...".
var phaseWords = [...][2]string{
	facts.PhaseNone:       {"has not reached NCCL", "have not reached NCCL"},
	facts.PhaseLoaded:     {"has only loaded NCCL", "have only loaded NCCL"},
	facts.PhaseBootstrap:  {"waits in bootstrap", "wait in bootstrap"},
	facts.PhaseLinked:     {"waits for the ring", "wait for the ring"},
	facts.PhaseTopology:   {"is past bootstrap", "are past bootstrap"},
	facts.PhaseConnecting: {"is connecting transports", "are connecting transports"},
	facts.PhaseComplete:   {"has started", "have started"},
}

func progress(c *Case) Outcome {
	known := filter(c.ranks, func(r rank) bool { return r.known })
	switch {
	case len(known) == 0 && c.Job != nil && c.Job.Denied:
		return unknown("Another user's logs and descriptors cannot be seen")
	case len(known) == 0 && c.Job != nil:
		return c.without(facts.KindSockets, "the job's sockets")
	case len(known) == 0:
		return unknown("The log has no NCCL INFO lines")
	}
	var parts []string
	var evidence []verdict.Evidence
	for phase, words := range phaseWords {
		if at := filter(known, func(r rank) bool { return r.phase == facts.Phase(phase) }); len(at) > 0 {
			parts = append(parts, nameRanks(at)+" "+verb(len(at), words[0], words[1]))
			evidence = append(evidence, evidenceFor(at, 2, c.phaseEvidence)...)
		}
	}
	outcome := pass(capital(strings.Join(parts, "; "))).showing(evidence...)
	waiting := filter(known, rank.waiting)
	// A rank that retries its rendezvous keeps its log growing too. One that uses Gloo may never need NCCL.
	needsNCCL := c.world() > 1 && !c.anyRank(func(r rank) bool { return r.live != nil && r.live.GlooLoops > 0 })
	idle := !c.anyRank(rank.started) && c.work() == nil && c.world() != 1 && (needsNCCL || c.logsGrewBy() == 0)
	if len(waiting) == 0 && !idle {
		return outcome
	}
	outcome.Status, outcome.Symptom = verdict.Suspect, initHang
	if len(waiting) > 0 && c.work() == nil {
		outcome.Findings = c.reasonsToWait(waiting, outcome.Detail, evidence)
	}
	for i := range outcome.Findings {
		outcome.Findings[i].Vague = true
	}
	return outcome
}

// reasonsToWait lists what can hold ranks where they are, for when no step finds the one that does.
func (c *Case) reasonsToWait(waiting []rank, where string, evidence []verdict.Evidence) []verdict.Finding {
	inBootstrap := filter(waiting, rank.inBootstrap)
	switch {
	case len(inBootstrap) > 0 && c.oneNode():
		return suspects(where+".", evidence, nil, missingRanks)
	case len(inBootstrap) > 0:
		summary := where + ". A rank is missing, or nodes cannot reach each other."
		// The RAS line comes once a process, so only the first communicator's says anything.
		unlinked := filter(inBootstrap, func(r rank) bool {
			return r.phase == facts.PhaseBootstrap && r.logged != nil && r.logged.Completed == 0
		})
		if len(unlinked) > 0 && len(unlinked) < len(inBootstrap) && c.anyRank(func(r rank) bool { return r.phase == facts.PhaseLinked }) {
			summary = fmt.Sprintf("%s %s no RAS line, so a ring neighbour is missing or cannot be reached.",
				capital(nameRanks(unlinked)), verb(len(unlinked), "has", "have"))
		}
		return suspects(summary, evidence, nil, missingRanks, "net.firewall", "net.wrong-interface")
	case c.severalNodes():
		return suspects(where+". All ranks joined, so small messages pass between the nodes.", evidence, nil,
			"net.mtu-mismatch", "net.wrong-interface")
	}
	return nil
}

func (c *Case) phaseEvidence(r rank) verdict.Evidence {
	if r.logged != nil && r.logged.Phase > facts.PhaseNone && (r.live == nil || r.logged.Phase == r.phase) {
		return c.quote(r.logged.PhaseLine)
	}
	if r.live == nil || c.Sockets == nil {
		return reading(string(r.host), "no line of NCCL's start-up")
	}
	connected := filter(c.Sockets.List, func(s facts.Socket) bool { return s.PID == r.live.PID && s.State == facts.Established })
	return reading("TCP sockets", "process %d has %s and %s, so it %s", r.live.PID,
		count(len(c.listeners(r.live)), "listener"), count(len(connected), "connection"), phaseWords[r.phase][0])
}
