package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
		return Outcome{Status: verdict.Suspect, Branch: "starting", Detail: capital(nameRanks(waiting)) + " " + verb(len(waiting), "is", "are") + " still in NCCL's start-up"}
	case c.AnyStarted() || c.Logs != nil && len(c.Logs.Benchmarks) > 0:
		return pass("Yes, start-up is over")
	case c.NodeCheck():
		return skipped("there is no live job")
	}
	return unknown("Nothing shows the end of start-up")
}

func (c *Case) remarks(kinds ...facts.RemarkKind) []facts.Remark {
	return filter(c.remarked, func(r facts.Remark) bool { return slices.Contains(kinds, r.Kind) })
}

func (c *Case) quoteRemark(r facts.Remark) verdict.Evidence { return c.quote(r.Line) }

// hostsIn names the hosts that made the remarks.
func (c *Case) hostsIn(remarks ...facts.Remark) []string {
	var hosts []string
	for _, remark := range remarks {
		for _, process := range remark.Processes {
			if host := string(c.Logs.Processes[process].Host); len(hosts) == 0 || hosts[len(hosts)-1] != host {
				hosts = append(hosts, host)
			}
		}
	}
	return sortedSet(hosts)
}

// notLogged is the outcome of a step that only NCCL's log could settle.
func (c *Case) notLogged(what string) Outcome {
	if c.Logs == nil && c.Job == nil {
		return c.without(facts.KindLogs, "the logs")
	}
	return unknown("No log line shows " + what)
}

func isTCP(r facts.Remark) bool { return r.Detail == "Socket" }

// tcpLines gives the lines by which NCCL shows that data goes over TCP, the most telling first. Those that follow
// set-up outrank the list of interfaces, which NCCL may print for a network that it does not take.
func (c *Case) tcpLines() []facts.Remark {
	// libfabric has a TCP provider too, which the OFI plugin takes when it finds no EFA.
	if overSockets := filter(c.remarks(facts.RemarkProvider), func(r facts.Remark) bool { return r.Detail == "tcp" || r.Detail == "sockets" }); len(overSockets) > 0 {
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

// tcpRate is how fast the job's sockets send to other nodes, in bytes a second.
func (c *Case) tcpRate() float64 {
	if c.earlierSockets == nil || c.socketInterval <= 0 {
		return 0
	}
	before := map[[2]facts.Endpoint]uint64{}
	for _, s := range c.earlierSockets.List {
		before[[2]facts.Endpoint{s.Local, s.Remote}] = s.Sent
	}
	var bytes float64
	for _, s := range c.peerSockets() {
		if sent, known := before[[2]facts.Endpoint{s.Local, s.Remote}]; known {
			bytes += rise(sent, s.Sent)
		}
	}
	return bytes / c.socketInterval.Seconds()
}

// overTCP reports whether the job's data is known to go between nodes over TCP.
func (c *Case) overTCP() bool {
	switch {
	case c.oneNode():
		return false
	case len(c.remarks(facts.RemarkSend, facts.RemarkReceive, facts.RemarkNetwork)) > 0 || c.Job == nil:
		return len(c.tcpLines()) > 0
	case c.loggedNetwork() != "":
		return !c.loggedRDMA() && c.severalNodes()
	case c.RDMA == nil || !c.severalNodes() || !c.AnyStarted():
		return false
	}
	// Another library may hold an adapter open, so bytes outrank that. Gloo moves bytes too, but then so do the ports.
	return c.rdmaObstacle() != nil || len(c.dataPorts()) == 0 && !c.onOtherPlugin() ||
		c.tcpRate() >= 5*movingRate && !slices.ContainsFunc(c.dataPorts(), func(port facts.Port) bool {
			rate, known := c.sendRate(port)
			return !known || rate >= movingRate/20
		})
}

func transport(c *Case) Outcome {
	network := c.remarks(facts.RemarkSend, facts.RemarkReceive, facts.RemarkNetwork)
	switch {
	case c.oneNode():
		return pass("No need: the job runs on one node", socketFallback).branch("one-node")
	case c.overTCP() && c.RDMA != nil && c.Job != nil:
		return c.tcpOnThisNode()
	case c.overTCP():
		return found(c.tcpInLogs()...)
	case len(network) > 0:
		return pass("Yes, over "+network[len(network)-1].Detail, socketFallback, rdmaDisabled, rdmaNoLibrary).showing(c.quoteRemark(network[len(network)-1]))
	case c.Job != nil && slices.ContainsFunc(c.adapters(), adapterIsOpen):
		return pass("Yes, it has "+nameAdapters(filter(c.adapters(), adapterIsOpen))+" open", socketFallback, rdmaDisabled, rdmaNoLibrary)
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
	slowest := slices.MinFunc(links, func(a, b *facts.Link) int { return a.Speed - b.Speed })
	return ceiling{linkRate(slowest) * float64(len(links)), "over TCP on " + nameLinks(links)}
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
	ports := portsOf(filter(c.adapters(), adapterInReach))
	active, allowed := filter(ports, portIsActive), filter(ports, c.adapterList().Allows)
	var reason *verdict.Finding
	switch reason = c.rdmaObstacle(); {
	case reason != nil:
	case len(active) > 0 && len(c.chosenPorts()) == 0 && len(filter(allowed, portIsDown)) == 0:
		reason = new(c.listFinding("NCCL_IB_HCA=" + c.variable("NCCL_IB_HCA") + " leaves none of this node's ports." + c.listHint()))
	case len(allowed) > 0 && len(filter(allowed, portIsActive)) == 0:
		if !slices.ContainsFunc(allowed, func(p facts.Port) bool { return hasHadLink(p) || c.adapterList().Names(p) }) {
			return c.tcpIsAllThereIs() // adapters that were never cabled
		}
		reason = new(c.portsDown(allowed))
		reason.Request = c.portRequest(allowed)
	}
	seen := len(c.tcpLines()) > 0 || c.tcpRate() >= movingRate
	if reason != nil {
		finding = *reason
		finding.Summary += " Data goes over TCP instead."
		finding.Confidence = sureIf(seen && finding.Cause != rdmaNoManager)
	}
	finding.Evidence = slices.Concat(finding.Evidence, c.tcpEvidence())
	var idle []facts.Port
	for _, adapter := range c.adapters() {
		idle = append(idle, filter(adapter.Ports, portIsActive)...)
	}
	if idle = largestAlike(idle); len(idle) > 0 {
		finding.Cost = c.price(c.tcpCeiling(), ceiling{railCeiling(idle, c.railsWanted(idle)), "on the idle RDMA " + verb(len(idle), "port", "ports")})
	}
	return found(finding)
}

// tcpIsAllThereIs blames a node's only network only when it is seen to be full.
func (c *Case) tcpIsAllThereIs() Outcome {
	const full = 0.8
	if limit, rate := c.tcpCeiling(), c.tcpRate(); limit.rate > 0 && rate >= full*limit.rate && rate <= limit.rate {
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

// tcpInLogs cannot see the nodes' adapters, so the fall back itself is never more than likely.
func (c *Case) tcpInLogs() []verdict.Finding {
	evidence := c.tcpEvidence()
	reasons := c.tcpReasons()
	for i := range reasons {
		reasons[i].Summary += " Data goes over TCP instead."
		reasons[i].Evidence = append(reasons[i].Evidence, evidence...)
	}
	fallback := verdict.Finding{
		Cause: socketFallback, Confidence: verdict.Likely, Evidence: evidence,
		Summary: "Data goes over TCP, which is many times slower than RDMA.",
	}
	none := c.remarks(facts.RemarkNoPorts)
	if len(none) == 0 || len(reasons) > 0 {
		return append(reasons, fallback)
	}
	fallback.Summary = "NCCL found no RDMA port that it could use, so data goes over TCP."
	fallback.Evidence = append(evidenceFor(none, 1, c.quoteRemark), evidence...)
	causes := []string{rdmaNoDevice, rdmaPortDown}
	if c.variable("NCCL_IB_HCA") != "" {
		causes = []string{rdmaWrongDevice, rdmaNoDevice, rdmaPortDown}
	}
	return append([]verdict.Finding{fallback}, suspects("NCCL says the same of an adapter that is missing, down or not named.", fallback.Evidence[:1], nil, causes...)...)
}

// tcpReasons finds what the log gives as the reason for having no RDMA.
func (c *Case) tcpReasons() (reasons []verdict.Finding) {
	onTCP := len(c.tcpLines()) > 0
	// An interface of IP over InfiniBand shows that the hardware is there.
	hasFabric := slices.ContainsFunc(c.remarks(facts.RemarkInterfaces), func(r facts.Remark) bool { return strings.Contains(" "+r.Detail, " ib") })
	if off := c.rdmaSwitch(); off != "" && (onTCP || off == "NCCL_NET" || c.severalNodes()) {
		reasons = append(reasons, verdict.Finding{
			Cause: rdmaDisabled, Confidence: sureIf(onTCP && (hasFabric || c.severalNodes())), Values: map[string]string{"variable": off},
			Summary: fmt.Sprintf("%s=%s keeps NCCL off RDMA.", off, c.variable(off)), Evidence: c.settingEvidence(off),
		})
	}
	// Images that ship the OFI plugin print its failure on every machine without EFA, so those lines come last.
	for _, ids := range [][]string{{"plugin-not-loaded"}, {"verbs-missing", "verbs-device-closed"}, {"ofi-no-provider", "ofi-not-started"}} {
		lines := filter(c.matches, func(m facts.Match) bool { return slices.Contains(ids, m.Signature) })
		if len(lines) == 0 || len(reasons) > 0 || !onTCP && ids[0] == "ofi-no-provider" {
			continue
		}
		reasons = append(reasons, verdict.Finding{
			Cause: c.signatures[lines[0].Signature].Cause, Summary: c.meaning(lines[0]), Values: c.valuesOf(lines[0]), Evidence: evidenceFor(lines, 1, c.quoteMatch),
			Confidence: sureIf(onTCP && (hasFabric || slices.Contains([]string{"plugin-not-loaded", "verbs-device-closed"}, lines[0].Signature))),
		})
	}
	return reasons
}

// tcpInterface looks for a data interface that is far slower than another that the node has.
func tcpInterface(c *Case) Outcome {
	used := c.dataLinks()
	switch {
	case !c.overTCP():
		return skipped("no data is known to go over TCP")
	case c.Links == nil || c.Job == nil:
		return c.interfacesOfLog()
	case len(used) == 0:
		return unknown("The job's connections to other nodes are not in sight")
	}
	slowest := slices.MinFunc(used, func(a, b *facts.Link) int { return a.Speed - b.Speed })
	if slowest.Speed == 0 {
		return unknown(slowest.Name + " does not report a speed")
	}
	fastest := c.fasterThan(slowest)
	if fastest == nil {
		return pass(nameLinks(used)+" "+verb(len(used), "runs", "run")+" at "+speed(slowest.Speed), slowInterface)
	}
	finding := c.oddity(slowInterface, fmt.Sprintf("Data goes over %s, at %s, although %s has %s.", slowest.Name, speed(slowest.Speed), fastest.Name, speed(fastest.Speed)),
		append(c.tcpEvidence(), reading("/sys/class/net", "%s: %s; %s: %s", slowest.Name, speed(slowest.Speed), fastest.Name, speed(fastest.Speed))),
		map[string]string{"candidate": fastest.Name})
	// Whether the other nodes are on the faster network shows only if the job talks over that too.
	finding.Confidence = sureIf(slices.Contains(used, fastest))
	finding.Cost = c.price(c.tcpCeiling(), ceiling{linkRate(fastest), "on " + fastest.Name})
	return found(finding)
}

// interfacesOfLog knows no speeds. A list that mixes IP over InfiniBand with other interfaces still goes at the others' pace.
func (c *Case) interfacesOfLog() Outcome {
	lists := c.remarks(facts.RemarkInterfaces)
	for _, list := range lists {
		names := strings.Fields(list.Detail)
		if fast := filter(names, func(name string) bool { return strings.HasPrefix(name, "ib") }); len(fast) > 0 && len(fast) < len(names) {
			return found(verdict.Finding{
				Cause: slowInterface, Confidence: verdict.Possible, Evidence: []verdict.Evidence{c.quoteRemark(list)}, Values: map[string]string{"candidate": fast[0]},
				Summary: "NCCL spreads TCP over " + verdict.FoldHosts(names) + ", and the slowest sets the pace.",
			})
		}
	}
	if len(lists) == 0 {
		return c.notLogged("its interfaces")
	}
	return unknown("The log does not give the speed of " + verdict.FoldHosts(strings.Fields(cmp.Or(lists[0].Detail, "its interface")))).showing(c.quoteRemark(lists[0]))
}
