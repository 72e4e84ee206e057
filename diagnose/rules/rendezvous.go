package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	masterUnreachable = "rendezvous.unreachable"
	portInUse         = "rendezvous.port-in-use"

	// meetingTime is how long the nodes of a healthy job may take to come up, one after another.
	meetingTime = 20 * time.Second
	// importTime is how long importing PyTorch may take on a busy file server.
	importTime = 2 * time.Minute
	// staleAfter is how much older than the job another launcher must be to be left over from an earlier one.
	staleAfter = 10 * time.Minute
)

func masterListens(c *Case) Outcome {
	logged := c.loggedMaster()
	if len(c.unanswered()) > 0 {
		// The steps that follow find out where the packets go, which a timeout in the log cannot say.
		logged = filter(logged, func(f verdict.Finding) bool { return f.Cause != masterUnreachable })
	}
	outcome := c.masterHere()
	if findings := slices.Concat(outcome.Findings, logged); len(findings) > 0 {
		outcome = failedToMeet(findings)
	}
	if c.Job == nil && len(c.loggedJoining()) > 0 {
		outcome.Symptom = initHang
	}
	if c.waitsForMaster() && c.Rendezvous.Agent != nil || c.anyLineNames(portInUse) {
		outcome.Symptom = initHang
	}
	if c.waitsForMaster() && len(c.Rendezvous.Connected) == 0 && (c.Rendezvous.Agent != nil || len(c.unanswered()) > 0) {
		return outcome.branch("unreachable")
	}
	return outcome
}

// beforeNCCL reports whether a live job is known not to have got past the rendezvous into NCCL, or a working Gloo.
func (c *Case) beforeNCCL() bool {
	return c.Job != nil && c.Sockets != nil && c.Links != nil && c.Status(facts.KindLogs).State != facts.Pending &&
		!c.anyRank(func(r rank) bool {
			return r.live != nil && (r.phase >= facts.PhaseBootstrap || c.glooConnected(r.live))
		})
}

// waitsForMaster reports whether the job has a master, has had time to meet there, and is doing nothing else.
func (c *Case) waitsForMaster() bool {
	if c.Rendezvous == nil || c.Rendezvous.Port == 0 || !c.beforeNCCL() || c.earlierJob == nil || c.work() != nil {
		return false
	}
	first := c.Job.Ranks[0]
	if c.Rendezvous.Agent != nil && first.Name != "pt_elastic" { // the name that it takes once its imports are done
		return c.Now.Sub(first.Started) >= importTime
	}
	return c.Now.Sub(first.Started) >= meetingTime
}

func (c *Case) master() string {
	return fmt.Sprintf("%s:%d", c.Rendezvous.Master.Name, c.Rendezvous.Port)
}

// masterIsHere reports whether the master's name leads to this node.
func (c *Case) masterIsHere() bool {
	return slices.ContainsFunc(c.Rendezvous.Master.Addresses, func(a facts.Address) bool {
		return a.IsLoopback() || a.IsUnspecified() || c.Links.Holding(a) != nil
	})
}

// mustHost reports whether the launcher's numbering makes this node the master.
func (c *Case) mustHost() bool {
	if agent := c.Rendezvous.Agent; agent != nil {
		return agent.NodeRank == 0
	}
	return c.Job.Ranks[0].Rank == 0
}

func (c *Case) aboutMaster(cause string, confidence verdict.Confidence, format string, args ...any) verdict.Finding {
	r := c.Rendezvous
	return verdict.Finding{
		Cause: cause, Confidence: confidence, Summary: fmt.Sprintf(format, args...),
		Evidence: []verdict.Evidence{c.describeWait(), describeLookup(r.Master), c.describePort()},
		Values:   map[string]string{"master": string(r.Master.Name), "master_port": strconv.Itoa(int(r.Port))},
	}
}

func (c *Case) describeWait() verdict.Evidence {
	first, who := c.Job.Ranks[0], "the job has not reached NCCL"
	if c.Rendezvous.Agent != nil {
		who = "torchrun has no ranks"
	}
	return reading(fmt.Sprintf("/proc/%d", first.PID), "%s after %s; its master is %s", who, span(c.Now.Sub(first.Started)), c.master())
}

func (c *Case) describePort() verdict.Evidence {
	r := c.Rendezvous
	switch {
	case len(r.Listeners) > 0:
		return reading("TCP sockets", "%s listens on %s, with %s", nameHolder(r.Listeners[0]),
			facts.Endpoint{Address: r.Listeners[0].Address, Port: r.Port}, count(len(r.Callers), "connection"))
	case len(r.Connected) > 0:
		return reading("TCP sockets", "process %d is connected to port %d", r.Connected[0], r.Port)
	}
	return reading("TCP sockets", "no connection to port %d, and no listener on it here", r.Port)
}

func nameHolder(holder facts.PortHolder) string {
	if holder.PID == 0 {
		return "a process out of sight"
	}
	return fmt.Sprintf("%s (PID %d)", holder.Name, holder.PID)
}

// masterHere judges what this node shows of the master's port.
func (c *Case) masterHere() Outcome {
	r := c.Rendezvous
	switch {
	case r == nil || c.Job == nil:
		return c.without(facts.KindRendezvous, "the master's address")
	case r.Port == 0:
		return skipped("the job names no master in sight")
	case !c.waitsForMaster() && len(r.Connected) > 0:
		return pass("Connected to " + c.master()).showing(c.describePort())
	case c.anyRank(func(r rank) bool { return r.phase >= facts.PhaseBootstrap || r.live != nil && r.live.GlooLoops > 0 }):
		return pass("The ranks are past the rendezvous")
	case !c.waitsForMaster():
		return unknown("Not connected to " + c.master() + " yet")
	}
	ours := slices.IndexFunc(r.Listeners, func(l facts.PortHolder) bool { return l.Ours })
	var findings []verdict.Finding
	switch {
	case ours >= 0:
		findings = c.judgeOwnListener(r.Listeners[ours])
	case len(r.Listeners) > 0 && c.masterIsHere():
		findings = c.judgeOtherListener(r.Listeners[0])
	case len(r.Connected) == 0 && len(r.Master.Addresses) > 0:
		findings = c.judgeNoConnection()
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(r.Connected) == 0:
		return unknown("Not connected to " + c.master())
	case r.Agent != nil && r.Agent.Nodes > 1:
		return found(c.aboutMaster(missingRanks, verdict.Possible, "torchrun has reached %s, and waits there for the rest of its %d nodes.", c.master(), r.Agent.Nodes))
	}
	return pass("Connected to " + c.master()).showing(c.describePort())
}

func (c *Case) judgeOwnListener(listener facts.PortHolder) []verdict.Finding {
	r := c.Rendezvous
	open := slices.ContainsFunc(r.Listeners, func(l facts.PortHolder) bool { return !l.Address.IsLoopback() })
	expected, noun := c.world(), "rank"
	if r.Agent != nil {
		expected, noun = r.Agent.Nodes, "node"
	}
	switch {
	case !open && c.severalNodes():
		finding := c.aboutMaster(masterUnreachable, verdict.Likely, "The master listens on %s only, where no other node can reach it.", listener.Address)
		finding.Hosts, finding.Values["loopback"] = c.here(), "yes"
		return []verdict.Finding{finding}
	case r.Agent != nil && len(r.Connected) == 0 && len(r.Master.Addresses) > 0 && !c.masterIsHere():
		finding := c.aboutMaster(masterUnreachable, verdict.Likely,
			"This node hosts the rendezvous, but the master's address, %s, is not one of its own.", r.Master.Addresses[0])
		finding.Hosts, finding.Values["not_the_host"] = c.here(), "yes"
		return []verdict.Finding{finding}
	case len(r.Connected) == 0 || len(r.Callers) >= expected || listener.PID != c.Job.PID:
		return nil
	}
	// Each has at least one connection, so this never counts too few.
	joined := fmt.Sprintf("Only %d of %s %s reached the master, which is this node.", len(r.Callers), count(expected, noun), verb(len(r.Callers), "has", "have"))
	if r.Agent != nil && slices.ContainsFunc(r.Callers, c.isRemote) {
		return []verdict.Finding{c.aboutMaster(missingRanks, verdict.Likely, "%s Its port is open to other nodes, so the rest have probably not started.", joined)}
	}
	if blocked := c.masterPortBlocked(); blocked != nil {
		return []verdict.Finding{*blocked}
	}
	var findings []verdict.Finding
	for _, cause := range []string{missingRanks, masterUnreachable, firewall} {
		findings = append(findings, c.aboutMaster(cause, verdict.Possible, "%s The rest have not started, or cannot reach it.", joined))
	}
	return findings
}

// masterPortBlocked needs a rule that has dropped packets, because it cannot know whether any node has called yet.
func (c *Case) masterPortBlocked() *verdict.Finding {
	r := c.Rendezvous
	if c.Firewall == nil || !c.severalNodes() || slices.ContainsFunc(r.Callers, c.isRemote) {
		return nil
	}
	for _, address := range r.Master.Addresses {
		link := c.Links.Holding(address)
		if link == nil || address.IsLoopback() {
			continue
		}
		peers := c.possiblePeers(address)[0]
		if site := c.handshake(packet{facts.HookIn, link.Name, peers, only(address), c.ephemeralPorts(), onePort(r.Port), false}); site.hasDropped() {
			finding := c.blocked(site, c.subnetOf(address), peers.First, "A rule on this node, the master, drops calls to its port %d.", r.Port)
			finding.Confidence, finding.Evidence = verdict.Likely, append(finding.Evidence, c.describePort())
			return finding
		}
	}
	return nil
}

// judgeOtherListener allows for a job whose first node is another process of this one, or a container behind a proxy.
func (c *Case) judgeOtherListener(holder facts.PortHolder) []verdict.Finding {
	r := c.Rendezvous
	mayBeStore := holder.PID == 0 || slices.ContainsFunc([]string{"python", "pt_", "torchrun", "docker-proxy", "rootlesskit"},
		func(name string) bool { return strings.HasPrefix(holder.Name, name) })
	older := c.Job.Ranks[0].Started.Sub(holder.Started)
	finding := c.aboutMaster(portInUse, verdict.Possible, "Port %d is held by %s, which is not part of this job.", r.Port, nameHolder(holder))
	switch {
	case r.Agent != nil && (c.mustHost() || !mayBeStore), c.mustHost() && len(r.Connected) > 0 && !mayBeStore:
		finding.Confidence = verdict.Likely
	case holder.PID != 0 && older > staleAfter:
		finding.Summary += " It is " + span(older) + " older, so it may be left from an earlier one."
	case !c.mustHost():
		return nil
	}
	finding.Hosts = c.here()
	if holder.PID != 0 {
		finding.Values["holder_pid"] = strconv.Itoa(holder.PID)
	}
	return []verdict.Finding{finding}
}

// judgeNoConnection is sure only of an agent, which does nothing but call the master. A rank may not have tried yet.
func (c *Case) judgeNoConnection() []verdict.Finding {
	r := c.Rendezvous
	calling := slices.ContainsFunc(c.Sockets.List, func(s facts.Socket) bool { return s.Remote.Port == r.Port })
	finding := c.aboutMaster(masterUnreachable, verdict.Likely, "%s has not taken this node's calls. Nothing listens there, or a firewall rejects them.", c.master())
	switch loopback := onlyLoopback(r.Master); {
	case loopback && !isLoopbackName(string(r.Master.Name)) && c.severalNodes() && !c.mustHost():
		return nil // the name is at fault
	case loopback && c.severalNodes() && !c.mustHost():
		finding.Summary = fmt.Sprintf("The master's address is %s, so this node calls itself. The job spans nodes, and the master is another.", r.Master.Name)
		finding.Hosts, finding.Values["loopback"] = c.here(), "yes"
	case c.masterIsHere():
		finding.Summary = fmt.Sprintf("Nothing listens on port %d, although the master, %s, is this node.", r.Port, r.Master.Name)
		finding.Hosts = c.here()
		if r.Agent != nil {
			finding.Confidence, finding.Values["nobody_hosts"] = verdict.Confirmed, "yes"
		}
	case calling || c.earlierSockets == nil || len(c.unanswered()) > 0:
		finding.Confidence, finding.Summary = verdict.Possible, "Calls to "+c.master()+" get no answer."
	}
	if r.Agent == nil {
		finding.Confidence = verdict.Possible
	}
	return []verdict.Finding{finding}
}
