package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const (
	noInterface    = "net.no-interface"
	wrongInterface = "net.wrong-interface"
)

func interfaceFound(c *Case) Outcome {
	choice, predictable := c.predict()
	chosen := c.bootstrap
	switch {
	case c.anyLineNames(noInterface):
		return Outcome{Status: verdict.Fail, Branch: "none"} // the signature's finding speaks for it
	case chosen == nil && predictable && !c.anyRank(func(r rank) bool { return r.phase >= facts.PhaseBootstrap }):
		return found(c.nothingMatches(choice)).branch("none")
	}
	outcome := unknown("NCCL has not said, and its settings are not all in sight")
	if c.Job == nil {
		outcome = unknown("The log does not say")
	}
	if chosen != nil {
		outcome = pass(chosen.String(), noInterface).showing(chosen.evidence)
		if !chosen.seen {
			outcome.Detail = "It will take " + outcome.Detail
		}
		if chosen.foreseen {
			outcome.Detail += ", from " + string(chosen.because)
		}
	}
	if c.oneNode() && len(c.unanswered()) == 0 {
		return outcome.branch("one-node")
	}
	return outcome
}

// nothingMatches is only likely, because the program may change its own environment before NCCL reads it.
func (c *Case) nothingMatches(choice nccl.Choice) verdict.Finding {
	settings := c.socketSettings()
	finding := verdict.Finding{
		Cause: noInterface, Confidence: verdict.Likely, Hosts: c.here(),
		Summary: "No running interface has an address that NCCL's settings allow.",
	}
	name := "NCCL_SOCKET_FAMILY"
	switch choice.Rule {
	case nccl.ByCommID:
		name, finding.Summary = "NCCL_COMM_ID", "No interface is in the subnet of NCCL_COMM_ID="+settings.CommID+"."
	case nccl.ByNames:
		name, finding.Summary = "NCCL_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME="+settings.Names+" matches no running interface that has an address."
		if strings.ContainsAny(settings.Names, `"'* `) {
			finding.Summary += " Quotes, spaces and * count as part of a name."
		}
	}
	finding.Evidence = c.settingEvidence(name)
	var names []string
	for _, link := range filter(c.Links.List, func(l facts.Link) bool { return l.Running && len(l.Addresses) > 0 }) {
		names = append(names, link.Name)
	}
	finding.Evidence = append(finding.Evidence, reading("network interfaces", "running: %s", verdict.FoldHosts(names)))
	if !c.still() || max(c.world(), len(c.Job.Ranks)) == 1 { // still is false without a job
		finding.Confidence = verdict.Possible
	}
	return finding
}

func interfaceReachable(c *Case) Outcome {
	chosen := c.bootstrap
	if c.provenRunning() && !c.anyMatch(isConnectFailure) {
		return pass("Yes, or start-up would not have ended", wrongInterface)
	}
	if finding := cmp.Or(c.isolatedHere(), c.interfacesInLogs()); finding != nil {
		if finding.Confidence == verdict.Possible {
			return found(*finding)
		}
		return found(*finding).branch("unreachable")
	}
	switch {
	case chosen == nil:
		return unknown("The interface is not known")
	case c.isolation(chosen.name, chosen.address, chosen.link) != "":
		return unknown(chosen.name + " serves only this node, which may be all that the job needs")
	case c.talksFrom(chosen.address):
		return pass("Other nodes are connected on " + chosen.name)
	}
	return pass("Nothing marks " + chosen.name + " as local to this node")
}

// isolatedHere finds that this node listens where no other node can call.
func (c *Case) isolatedHere() *verdict.Finding {
	chosen := c.bootstrap
	if c.Job == nil || chosen == nil || !c.severalNodes() || c.talksFrom(chosen.address) ||
		c.anyRank(func(r rank) bool { return r.live != nil && r.phase > facts.PhaseLinked }) {
		return nil
	}
	isolation := c.isolation(chosen.name, chosen.address, chosen.link)
	ownRefusals := filter(c.matches, func(m facts.Match) bool { return isConnectFailure(m) && m.Peer.Address == chosen.address })
	// The root is rank 0. If that is on another node, this one should never call its own address and find nobody.
	rootElsewhere := !c.anyRank(func(r rank) bool { return r.live != nil && r.live.Rank-r.live.LocalRank <= 0 })
	finding := &verdict.Finding{Cause: wrongInterface, Hosts: c.here(), Evidence: []verdict.Evidence{chosen.evidence}}
	switch {
	case isolation != "":
		finding.Summary = fmt.Sprintf("NCCL listens on %s, %s, but the job spans nodes.", chosen, isolation)
		finding.Confidence = sureIf(len(ownRefusals) > 0 || chosen.address.IsLoopback() && (chosen.foreseen || chosen.evidence.Line > 0))
	case len(ownRefusals) > 0 && rootElsewhere:
		finding.Summary = fmt.Sprintf("Another node gave %s as its address, but here that is %s.", chosen.address, chosen.name)
		finding.Confidence = verdict.Likely
	default:
		return nil
	}
	// A pod network may well be routed between nodes, if someone has named it.
	named := chosen.because == nccl.ByNames && !nccl.ParseList(c.socketSettings().Names).Exclude
	if len(ownRefusals) == 0 && (named && podNetwork.MatchString(chosen.name) || chosen.doubtful) {
		finding.Confidence = verdict.Possible
	}
	if !chosen.seen {
		// The program may yet choose for itself. It seldom overrides a variable that is already set.
		finding.Summary, finding.Confidence = strings.Replace(finding.Summary, "listens", "will listen", 1), verdict.Possible
		if chosen.because == nccl.ByNames && c.still() {
			finding.Confidence = verdict.Likely
		}
	}
	if chosen.foreseen {
		finding.Summary += " That follows from " + string(chosen.because) + "."
	}
	finding.Evidence = slices.Concat(finding.Evidence, evidenceFor(ownRefusals, 1, c.quoteMatch), c.settingEvidence("NCCL_SOCKET_IFNAME"))
	if world := c.world(); world > 0 {
		finding.Evidence = append(finding.Evidence, reading("/proc", "%d of the job's %d ranks are on this node", len(c.Job.Ranks), world))
	}
	_, file := c.setting("NCCL_SOCKET_IFNAME")
	finding.Values = map[string]string{"candidate": c.candidate(chosen.name), "setting_file": string(file)}
	return finding
}

// managementSpeed is the most that a management port has, in Mb/s.
const managementSpeed = 2500

func interfaceSpeed(c *Case) Outcome {
	if c.loggedRDMA() {
		return pass("Data goes over "+c.loggedNetwork()+", so its speed does not matter", slowInterface)
	}
	switch {
	case c.Links == nil:
		return c.without(facts.KindLinks, "the interfaces")
	case c.bootstrap == nil || c.bootstrap.link == nil:
		return unknown("The interface is not known")
	case c.bootstrap.link.Speed == 0:
		return unknown(c.bootstrap.name + " does not report a speed")
	}
	used := c.bootstrap.link
	fastest := c.fasterThan(used)
	if used.Speed > managementSpeed || fastest == nil {
		return pass(used.Name+" runs at "+speed(used.Speed), slowInterface)
	}
	finding := verdict.Finding{
		Cause: slowInterface, Confidence: verdict.Possible, Hosts: c.here(), Values: map[string]string{"candidate": fastest.Name},
		Summary: fmt.Sprintf("NCCL took %s, a %s management port, although %s has %s.", used.Name, speed(used.Speed), fastest.Name, speed(fastest.Speed)),
		Evidence: []verdict.Evidence{
			c.bootstrap.evidence, reading("/sys/class/net", "%s: %s; %s: %s", used.Name, speed(used.Speed), fastest.Name, speed(fastest.Speed)),
		},
	}
	if c.loggedNetwork() == "Socket" && c.severalNodes() {
		finding.Confidence = verdict.Likely
	} else {
		finding.Summary += " That is harmless if data goes over RDMA."
	}
	return found(finding)
}

// fasterThan finds the fastest interface that other nodes may reach, if it has four times the speed.
func (c *Case) fasterThan(used *facts.Link) (fastest *facts.Link) {
	for i := range c.Links.List {
		l := &c.Links.List[i]
		usable := l.Running && len(l.Addresses) > 0 && !l.Addresses[0].Address.IsLinkLocalUnicast() && c.isolation(l.Name, l.Addresses[0].Address, l) == ""
		if usable && l.Speed >= 4*used.Speed && (fastest == nil || l.Speed > fastest.Speed) {
			fastest = l
		}
	}
	return fastest
}
