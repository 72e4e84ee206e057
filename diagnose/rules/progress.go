package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/prose"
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
	if stall := c.benchmarkStall(); stall != nil {
		return *stall
	}
	known := sieve(c.ranks, func(r rank) bool { return r.known })
	switch {
	case len(known) == 0 && c.Job == nil && c.AnyStarted():
		return pass("The job's output shows that it started").showing(evidenceFor(filter(c.matches, c.showsStarted), 2, c.quoteMatch)...)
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
		if at := sieve(known, func(r rank) bool { return r.phase == facts.Phase(phase) }); len(at) > 0 {
			parts = append(parts, nameRanks(at)+" "+verb(len(at), words[0], words[1]))
			evidence = append(evidence, evidenceFor(at, 2, c.phaseEvidence)...)
		}
	}
	outcome := pass(prose.Capitalised(strings.Join(parts, "; "))).showing(evidence...)
	waiting := filter(known, rank.waiting)
	// A rank that retries its rendezvous keeps its log growing too. One that uses Gloo may never need NCCL.
	needsNCCL := c.world() > 1 && !c.anyRank(func(r rank) bool { return r.live != nil && r.live.GlooLoops > 0 })
	idle := !c.anyRank(rank.started) && c.work() == nil && c.world() != 1 && !c.solitary() && (needsNCCL || c.logsGrewBy() == 0)
	outcome.Findings = c.abandoned()
	if len(outcome.Findings) > 0 {
		outcome.Status, outcome.Symptom = verdict.Suspect, runHang
		return outcome
	}
	if len(waiting) == 0 && !idle {
		// Start-up moves no data between GPUs, so a broken path shows only as silence after it.
		if c.Stated && c.Job == nil && c.running() && c.world() > 1 && !c.anyMatch(c.showsStarted) && !c.anyMatch(c.isOwnError) {
			outcome.Findings = vague(c.reasonsForSilence(outcome.Detail, c.usesNetwork(), evidence))
		}
		return outcome
	}
	outcome.Status, outcome.Symptom = verdict.Suspect, initHang
	switch {
	case len(waiting) > 0 && c.work() == nil:
		outcome.Findings = vague(c.reasonsToWait(waiting, outcome.Detail, evidence))
	case c.Job == nil && !c.anyMatch(c.isError):
		outcome.Findings = vague(suspects(outcome.Detail+". The log ends before bootstrap does.", evidence, nil, wrongInterface, firewall, missingRanks))
	}
	return outcome
}

// abandoned suspects a death if the ranks of other nodes have closed all their connections to this one.
func (c *Case) abandoned() []verdict.Finding {
	remote := filter(c.remoteSockets(), c.carriesNCCL)
	if len(remote) == 0 || c.anyRank(rank.waiting) || !c.severalNodes() || !c.still() ||
		slices.ContainsFunc(remote, func(s facts.Socket) bool { return s.State != facts.PeerClosed }) {
		return nil
	}
	return suspects("The other nodes have closed every connection to this one.",
		[]verdict.Evidence{reading("TCP sockets", "CLOSE-WAIT %s -> %s", remote[0].Local, remote[0].Remote)}, nil, rankCrashed)
}

func vague(findings []verdict.Finding) []verdict.Finding {
	for i := range findings {
		findings[i].Vague = true
	}
	return findings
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
				prose.Capitalised(nameRanks(unlinked)), verb(len(unlinked), "has", "have"))
		}
		return suspects(summary, evidence, nil, missingRanks, firewall, wrongInterface)
	case c.usesNetwork() && c.loggedRDMA():
		return suspects(where+". All ranks joined over TCP, which proves nothing about RDMA.", evidence, nil,
			"rdma.wrong-gid", "rdma.wrong-device", "pcie.acs")
	case c.usesNetwork() && c.anyRank(func(r rank) bool { return r.logged != nil && len(r.logged.Sockets) > 1 }):
		return suspects(where+". Bootstrap used one interface, but data goes over all that NCCL lists.", evidence, nil,
			wrongInterface, mtuMismatch, firewall)
	case c.usesNetwork():
		return suspects(where+". All ranks joined, so small messages pass between the nodes.", evidence, nil,
			mtuMismatch, wrongInterface, firewall)
	case c.Job != nil:
		return nil
	case c.anyRank(func(r rank) bool { return r.logged != nil && r.logged.ViaP2P }):
		return suspects(where+". The GPUs are connected directly, and nothing shows a network in use.", evidence, nil,
			"pcie.p2p-broken", "pcie.acs", "host.shm")
	case c.oneNode() || c.world() > 0 && c.world() <= len(c.ranks):
		return suspects(where+". Within a node, ranks connect through shared memory and PCIe.", evidence, nil,
			"host.shm", "pcie.p2p-broken", "pcie.acs")
	}
	return suspects(where+". The log does not show whether there are other nodes.", evidence, nil,
		wrongInterface, "host.shm", "pcie.p2p-broken")
}

// reasonsForSilence lists what lets start-up finish and then swallows the first collective.
func (c *Case) reasonsForSilence(where string, severalNodes bool, evidence []verdict.Evidence) []verdict.Finding {
	switch {
	case !severalNodes:
		return suspects(where+". If the first collective hangs, traffic between the GPUs is being lost.", evidence, nil,
			"pcie.p2p-broken", "pcie.acs", "pcie.iommu")
	case c.loggedRDMA():
		return suspects(where+". If the first collective hangs, RDMA traffic is being lost.", evidence, nil,
			"pcie.acs", "rdma.gpudirect-broken", "rdma.wrong-gid")
	}
	return suspects(where+". If the first collective hangs, data between nodes or GPUs is being lost.", evidence, nil,
		wrongInterface, mtuMismatch, "pcie.acs")
}

// isOwnError is true of NCCL's errors, as against its caller's report that it timed out or was stopped.
func (c *Case) isOwnError(m facts.Match) bool {
	return m.Signature == "" || m.Process != facts.Unknown && c.isError(m)
}

func (c *Case) usesNetwork() bool {
	return c.severalNodes() || len(c.remarks(facts.RemarkSend, facts.RemarkReceive)) > 0 ||
		c.anyRank(func(r rank) bool { return r.logged != nil && r.logged.ViaNetwork })
}

func (c *Case) loggedRDMA() bool {
	network := c.loggedNetwork()
	return network != "" && network != "Socket"
}

// benchmarkStall finds an nccl-tests table that has a header and no row. The header follows start-up.
func (c *Case) benchmarkStall() *Outcome {
	rows := c.lastSteps()
	headers := filter(c.matches, func(m facts.Match) bool { return m.Signature == "benchmark-header" && rows[m.Line.File] <= m.Last })
	if len(headers) == 0 || c.anyMatch(c.isError) || c.anyRank(rank.inBootstrap) || c.work() != nil {
		return nil
	}
	var hosts []string
	for _, m := range c.matches {
		if m.Signature == "benchmark-device" {
			hosts = append(hosts, m.Values["host"])
		}
	}
	const where = "nccl-tests printed its header and no result"
	evidence := evidenceFor(headers, 1, c.quoteMatch)
	findings := c.reasonsForSilence(where, c.usesNetwork() || len(sortedSet(hosts)) > 1, evidence)
	return &Outcome{Status: verdict.Suspect, Symptom: initHang, Detail: where, Evidence: evidence, Findings: vague(findings)}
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
		count(len(c.listeners(r.live)), "listener"), count(len(connected)+c.Sockets.Omitted[r.live.PID], "connection"), phaseWords[r.phase][0])
}
