package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	socketFallback = "net.socket-fallback"
	slowInterface  = "net.slow-interface"
)

// started trusts only a live job: an excerpt of a log may end anywhere.
func started(c *Case) Outcome {
	waiting := filter(c.ranks, func(r rank) bool { return r.live != nil && r.waiting() })
	switch {
	case len(waiting) > 0 && !c.AnyStarted():
		return Outcome{Status: verdict.Suspect, Branch: "starting",
			Detail: prose.Capitalised(nameRanks(waiting)) + " " + verb(len(waiting), "is", "are") + " still in NCCL's start-up"}
	case c.AnyStarted() || c.Logs != nil && len(c.Logs.Benchmarks) > 0:
		return pass("Yes, start-up is over")
	case c.NodeCheck():
		return skipped("there is no live job")
	}
	return unknown("Nothing shows the end of start-up")
}

// tcpLines gives the lines by which NCCL shows that data goes over TCP, the most telling first. Those that follow
// set-up outrank the list of interfaces, which NCCL may print for a network that it does not take.
func (c *Case) tcpLines() []facts.Remark {
	// libfabric has a TCP provider too, which the OFI plugin takes when it finds no EFA.
	overSockets := filter(c.remarks(facts.RemarkProvider), func(r facts.Remark) bool { return r.Detail == "tcp" || r.Detail == "sockets" })
	if len(overSockets) > 0 {
		return overSockets
	}
	for _, remarks := range [][]facts.Remark{c.remarks(facts.RemarkSend, facts.RemarkReceive), c.remarks(facts.RemarkNetwork)} {
		if len(remarks) > 0 {
			return filter(remarks, isTCP)
		}
	}
	if len(c.remarks(facts.RemarkPorts)) > 0 {
		return nil
	}
	return c.remarks(facts.RemarkInterfaces)
}

// socketChanges pairs each connection to another node with its earlier sample.
func (c *Case) socketChanges(yield func(before, now facts.Socket) bool) {
	if c.earlierSockets == nil {
		return
	}
	earlier := make(map[[2]facts.Endpoint]int, len(c.earlierSockets.List))
	for i, s := range c.earlierSockets.List {
		earlier[[2]facts.Endpoint{s.Local, s.Remote}] = i
	}
	for _, now := range c.peerSockets() {
		if i, known := earlier[[2]facts.Endpoint{now.Local, now.Remote}]; known && !yield(c.earlierSockets.List[i], now) {
			return
		}
	}
}

// tcpRate is how fast the job's sockets send to other nodes, in bytes a second.
func (c *Case) tcpRate() (rate float64) {
	for before, now := range c.socketChanges {
		rate += rise(before.Sent, now.Sent) / max(c.socketInterval, time.Millisecond).Seconds()
	}
	return rate
}

// needsNoNetwork is oneNode, and also true of an excerpt that shows only one node, or NVLink between nodes.
func (c *Case) needsNoNetwork() bool {
	if c.oneNode() || len(c.remarks(facts.RemarkSend, facts.RemarkReceive)) > 0 {
		return c.oneNode()
	}
	return len(c.remarks(facts.RemarkRack)) > 0 || len(c.remarks(facts.RemarkOneNode)) > 0 && !c.severalNodes()
}

// inNVLinkRack reports whether the job's GPUs may reach other nodes without any network.
func (c *Case) inNVLinkRack() bool {
	return c.variable("NCCL_MNNVL_ENABLE") != "0" && slices.ContainsFunc(c.gpusInUse(), func(g facts.GPU) bool { return g.NVLinks.ToSwitch && isSuperchip(g) })
}

// overTCP reports whether the job's data is known to go between nodes over TCP.
func (c *Case) overTCP() bool {
	return once(&c.memo.overTCP, c.findOverTCP)
}

func (c *Case) findOverTCP() bool {
	switch {
	case c.needsNoNetwork():
		return false
	case len(c.remarks(facts.RemarkSend, facts.RemarkReceive, facts.RemarkNetwork)) > 0 || c.Job == nil:
		return len(c.tcpLines()) > 0
	case c.loggedNetwork() != "":
		return !c.loggedRDMA() && c.severalNodes()
	case c.RDMA == nil || !c.severalNodes() || !c.AnyStarted(), c.hasPlugin() && len(c.adapters()) == 0:
		return false
	case c.rdmaObstacle() != nil || len(c.dataPorts()) == 0 && !c.onOtherPlugin():
		return !c.hasPlugin() && !c.inNVLinkRack() || c.tcpRate() >= movingRate
	}
	// Gloo moves bytes too, in a job that has its adapters open.
	return c.tcpRate() >= 5*movingRate && !slices.ContainsFunc(c.dataPorts(), func(port facts.Port) bool {
		rate, known := c.sendRate(port)
		return !known || rate >= movingRate/20 || adapterIsOpen(c.adapterOf(port))
	})
}

func (c *Case) hasPlugin() bool {
	return c.RDMA != nil && c.RDMA.Libraries != nil && c.RDMA.Libraries.Plugin.Loaded
}

func transport(c *Case) Outcome {
	network := c.remarks(facts.RemarkSend, facts.RemarkReceive, facts.RemarkNetwork)
	switch {
	case c.oneNode():
		return pass("No need: the job runs on one node", socketFallback).branch("one-node")
	case c.needsNoNetwork():
		return pass("No need: no data is seen to leave NVLink or the node").branch("one-node")
	case c.overTCP() && c.Job != nil && c.RDMA == nil:
		return c.without(facts.KindRDMA, "the RDMA devices")
	case c.overTCP() && c.Job != nil:
		return c.tcpOnThisNode()
	case c.overTCP():
		return found(c.tcpInLogs()...)
	case len(network) > 0:
		return pass("Yes, over "+network[len(network)-1].Detail, socketFallback, rdmaDisabled, rdmaNoLibrary).showing(c.quoteRemark(network[len(network)-1]))
	case c.Job != nil && slices.ContainsFunc(c.adapters(), adapterIsOpen):
		return pass("Yes, it has "+nameAdapters(filter(c.adapters(), adapterIsOpen))+" open", socketFallback, rdmaDisabled, rdmaNoLibrary)
	case c.hasPlugin():
		return unknown("A plugin carries it, and only its log shows how")
	case c.NodeCheck():
		return rdmaAccess(c).branch("")
	case c.Job != nil && c.Job.Denied:
		return unknown("Another user's open devices cannot be seen")
	case c.Job == nil:
		// An excerpt may hold only the line that says why RDMA is not there.
		if reasons := c.tcpReasons(); len(reasons) > 0 && len(c.remarks(facts.RemarkPorts)) == 0 {
			return found(reasons...)
		}
	}
	return c.notLogged("which network it uses")
}

// tcpEvidence shows that data goes over TCP.
func (c *Case) tcpEvidence() []verdict.Evidence {
	evidence := evidenceFor(c.tcpLines(), 1, c.quoteRemark)
	if rate := c.tcpRate(); rate > 0 {
		evidence = append(evidence, reading("TCP sockets", "the job sends %s/s to other nodes", size(rate)))
	} else if sockets := c.peerSockets(); len(sockets) > 0 && evidence == nil {
		evidence = append(evidence, reading("TCP sockets", "the job has %s to other nodes", count(len(sockets), "connection")))
	}
	return evidence
}

// tcpCeiling is the pace of the slowest data interface, times their number.
func (c *Case) tcpCeiling() ceiling {
	links := c.dataLinks()
	if len(links) == 0 {
		return ceiling{}
	}
	slowest := slices.MinFunc(links, func(a, b *facts.Link) int { return cmp.Compare(linkRate(a), linkRate(b)) })
	rate := linkRate(slowest) * float64(len(links))
	if c.tcpRate() > rate {
		return ceiling{} // a virtual NIC may report any speed
	}
	return ceiling{rate, "over TCP on " + nameLinks(links)}
}

func nameLinks(links []*facts.Link) string {
	var names []string
	for _, link := range links {
		names = append(names, link.Name)
	}
	return verdict.FoldHosts(names)
}

func (c *Case) tcpOnThisNode() Outcome {
	if len(c.adapters()) == 0 {
		return c.tcpIsAllThereIs()
	}
	finding := c.oddity(socketFallback, "Data goes over TCP, although the node has "+nameAdapters(c.adapters())+".", nil, map[string]string{})
	finding.Confidence = verdict.Likely
	reason, cabled := c.whyNoRDMA()
	if !cabled {
		return c.tcpIsAllThereIs()
	}
	seen := len(c.tcpLines()) > 0 || c.tcpRate() >= movingRate
	if reason != nil {
		finding = *reason
		finding.Summary += " Data goes over TCP instead."
		finding.Confidence = sureIf(seen && finding.Cause != rdmaNoManager)
	}
	finding.Evidence = slices.Concat(finding.Evidence, c.tcpEvidence())
	if idle := filter(c.rails().ofJob, portIsActive); len(idle) > 0 {
		finding.Cost = c.price(c.tcpCeiling(), ceiling{c.railCeiling(idle, c.rails().wanted), "on the idle RDMA " + verb(len(idle), "port", "ports")})
	}
	return found(finding)
}

// whyNoRDMA is nil if nothing here explains it. cabled is false of adapters that have never had a link.
func (c *Case) whyNoRDMA() (reason *verdict.Finding, cabled bool) {
	ports := portsOf(filter(c.adapters(), adapterInReach))
	active, allowed := filter(ports, portIsActive), filter(ports, c.adapterList().Allows)
	reason = c.rdmaObstacle()
	switch {
	case reason != nil:
	case len(active) > 0 && len(c.chosenPorts()) == 0 && len(filter(allowed, portIsDown)) == 0:
		reason = new(c.listLeavesNone())
	case len(allowed) > 0 && len(filter(allowed, portIsActive)) == 0:
		reason = new(c.portsDown(allowed))
		reason.Request = c.portRequest(allowed)
		return reason, slices.ContainsFunc(allowed, func(p facts.Port) bool { return hasHadLink(p) || c.adapterList().Names(p) })
	}
	return reason, true
}

// tcpIsAllThereIs blames a node's only network only when it is seen to be full.
func (c *Case) tcpIsAllThereIs() Outcome {
	const full = 0.8
	if limit, rate := c.tcpCeiling(), c.tcpRate(); limit.rate > 0 && rate >= full*limit.rate {
		finding := c.oddity(socketFallback, fmt.Sprintf("The job sends %s/s %s, which is %.0f%% of the line rate. The node has no RDMA.",
			size(rate), limit.where, 100*rate/limit.rate), c.tcpEvidence(), map[string]string{"no_adapter": "yes"})
		finding.Confidence, finding.LastResort = verdict.Likely, true
		return found(finding)
	}
	finding := c.oddity(socketFallback, "Data goes over TCP, which is all that this node has.", c.tcpEvidence(), map[string]string{"no_adapter": "yes"})
	if limit := c.tcpCeiling(); limit.rate > 0 {
		finding.Summary += fmt.Sprintf(" That allows at most %s/s.", size(limit.rate))
	}
	return found(finding)
}
