package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const (
	rdmaPortDown    = "rdma.port-down"
	rdmaNoManager   = "rdma.no-subnet-manager"
	rdmaWrongDevice = "rdma.wrong-device"
)

// beforePorts gives the outcome of a step that needs the job's ports, if it has none to judge.
func (c *Case) beforePorts() (outcome Outcome, over bool) {
	switch {
	case c.RDMA == nil:
		return c.without(facts.KindRDMA, "the RDMA devices"), true
	case len(c.adapters()) == 0:
		return skipped("the node has no RDMA adapter"), true
	case len(portsOf(c.adapters())) == 0:
		return skipped("these adapters show no port state"), true
	case c.nodeAlone():
		return Outcome{}, false
	case c.rdmaObstacle() != nil, c.onOtherPlugin(), c.oneNode() && !c.demandsNetwork():
		return skipped("the job does not use these ports"), true
	}
	return Outcome{}, false
}

func rdmaPorts(c *Case) Outcome {
	if outcome, over := c.beforePorts(); over {
		return outcome
	}
	if c.nodeAlone() {
		return c.portsOfNode()
	}
	list, chosen := c.adapterList(), c.chosenPorts()
	allowed := filter(portsOf(filter(c.adapters(), adapterInReach)), list.Allows)
	down := filter(allowed, portIsDown)
	if lost := filter(down, c.wasInUse); len(lost) > 0 {
		return found(c.portsLost(lost))
	}
	switch {
	case len(chosen) > 0:
		findings := slices.Concat(c.portsSkipped(down), c.namesUnmatched(), c.unintendedPorts(chosen))
		return c.weighed(findings, pass(count(len(chosen), "port")+" active: "+namePorts(chosen)))
	case c.provenOnRDMA(), len(allowed) > 0 && len(down) == 0:
		return unknown("Which ports NCCL took is not known")
	case len(allowed) == 0:
		return c.withoutRDMA(c.listFinding("NCCL_IB_HCA=" + c.variable("NCCL_IB_HCA") + " leaves none of this node's ports." + c.listHint()))
	}
	finding := c.portsDown(down)
	finding.Summary += " NCCL has no other."
	return c.withoutRDMA(finding)
}

func portIsDown(port facts.Port) bool {
	return port.State != "" && !strings.HasPrefix(port.State, facts.PortActive)
}

func portIsActive(port facts.Port) bool { return port.State == facts.PortActive }

func lacksManager(port facts.Port) bool {
	return port.LinkLayer == facts.InfiniBand && port.State == facts.PortInit && port.Physical == facts.LinkUp
}

// wasInUse reports whether a port went down under the job. NCCL keeps no adapter open that had no active port.
func (c *Case) wasInUse(port facts.Port) bool {
	adapter := c.adapterOf(port)
	return adapterIsOpen(adapter) && !slices.ContainsFunc(adapter.Ports, portIsActive) && c.loggedNetwork() != "Socket" && c.networkChosen()
}

func (c *Case) portsLost(ports []facts.Port) verdict.Finding {
	finding := c.portsDown(ports)
	finding.Summary += " The job has " + verb(len(ports), "it", "them") + " open."
	errors := c.errorsLike(peerUnreached)
	// Another library may hold open an adapter that never had a cable.
	needed := len(c.chosenPorts()) == 0 || slices.ContainsFunc(ports, func(port facts.Port) bool {
		return hasHadLink(port) || c.adapterList().Names(port) || c.isComputePort(port) ||
			slices.ContainsFunc(c.errorsHere(peerUnreached), func(m facts.Match) bool { return mentionsAdapter(m, port) })
	})
	if len(errors) > 0 {
		return c.provenBy(finding, errors, needed && finding.Cause == rdmaPortDown)
	}
	if needed && c.stuckInTransports() {
		finding.Confidence = verdict.Likely
	}
	return finding
}

// portsSkipped finds ports that the job was meant to have. Without them, its adapters pair up with other nodes' out of step.
func (c *Case) portsSkipped(down []facts.Port) []verdict.Finding {
	list := c.adapterList()
	missed := filter(down, func(port facts.Port) bool { return list.Names(port) || c.isComputePort(port) })
	if len(missed) == 0 {
		return nil
	}
	finding := c.portsDown(missed)
	finding.Summary += " NCCL goes on without a word, with fewer ports than it was meant to have."
	finding.Evidence = append(finding.Evidence, c.settingEvidence("NCCL_IB_HCA")...)
	if errors := c.errorsLike(peerUnreached); len(errors) > 0 {
		finding = c.provenBy(finding, errors, false)
	}
	return []verdict.Finding{finding}
}

func (c *Case) portsOfNode() Outcome {
	ports := portsOf(filter(c.adapters(), func(a facts.Adapter) bool { return !a.Virtual }))
	down, active := filter(ports, portIsDown), filter(ports, portIsActive)
	// Among several of its kind, a port that has had a link is no spare, however many have gone with it.
	lost := func(port facts.Port) bool {
		return c.isComputePort(port) || hasHadLink(port) && len(c.fellowsOf(port)) >= 4
	}
	if broken := filter(down, lost); len(broken) > 0 && c.NodeCheck() {
		finding := c.portsDown(broken)
		finding.Confidence = verdict.Likely
		if fellows := filter(c.fellowsOf(broken[0]), portIsActive); len(fellows) > 0 {
			finding.Summary += fmt.Sprintf(" The other %d of its kind are active.", len(fellows))
			finding.Evidence = append(finding.Evidence, describePort(fellows[0]))
		}
		return found(finding)
	}
	// Spare ports never had a link, and are not the few among many of their kind.
	spare := func(port facts.Port) bool {
		fellows := c.fellowsOf(port)
		return !hasHadLink(port) && 2*len(filter(fellows, portIsActive)) <= len(fellows)
	}
	switch {
	case len(down) > 0 && len(active) > 0 && len(filter(down, spare)) == len(down):
		return pass(count(len(active), "port") + " active: " + namePorts(active) + "; no cable in " + namePorts(down))
	case len(down) > 0:
		finding := c.portsDown(down)
		finding.Summary += " That is harmless if jobs are not meant to use " + verb(len(down), "it.", "them.")
		if finding.Cause == rdmaPortDown {
			finding.Values = nil // which leaves the advice to look, and none to drain the node or change the port
		}
		return found(finding)
	case len(active) < len(ports):
		return unknown("The state of " + count(len(ports)-len(active), "port") + " could not be read")
	}
	return pass(count(len(active), "port")+" active: "+namePorts(active), rdmaPortDown, rdmaNoManager)
}

// fellowsOf gives the ports, itself included, that have the same place on the same kind of adapter.
func (c *Case) fellowsOf(port facts.Port) []facts.Port {
	kind := c.kindOf(port)
	all := c.memo.ports.get(func() []facts.Port { return portsOf(c.adapters()) })
	return filter(all, func(p facts.Port) bool { return c.kindOf(p) == kind })
}

type portKind struct {
	driver, model, board, pciID, function, linkLayer string
	virtual                                          bool
	number                                           int
}

func (c *Case) kindOf(port facts.Port) portKind {
	a := c.adapterOf(port)
	_, function, _ := strings.Cut(a.BusID, ".")
	return portKind{a.Driver, a.Model, a.Board, a.PCIID, function, port.LinkLayer, a.Virtual, port.Number}
}

// isComputePort reports whether an inactive port belongs to a set of compute ports. Those come in fours, eights or sixteens,
// at one rate. Seven of eight leave no room for spares, but three of four do, unless the fourth has had a link.
func (c *Case) isComputePort(port facts.Port) bool {
	if c.adapterOf(port).Virtual {
		return false
	}
	fellows := c.fellowsOf(port)
	active := filter(fellows, portIsActive)
	oneRate := !slices.ContainsFunc(active, func(p facts.Port) bool { return p.Rate != active[0].Rate })
	return slices.Contains([]int{4, 8, 16}, len(fellows)) && oneRate &&
		(4*len(active) > 3*len(fellows) || hasHadLink(port) && 4*len(active) == 3*len(fellows))
}

// hasHadLink goes by the address that only a subnet manager gives out.
func hasHadLink(port facts.Port) bool {
	const noLID = 0xffff
	return port.Physical == facts.LinkUp || port.LID != 0 && port.LID != noLID
}

// portsDown speaks of the ports that wait for a subnet manager if there are any, since those at least have a cable.
func (c *Case) portsDown(ports []facts.Port) verdict.Finding {
	cause, state := rdmaPortDown, verb(len(ports), "is", "are")+" down"
	if waiting := filter(ports, lacksManager); len(waiting) > 0 {
		ports, cause, state = waiting, rdmaNoManager, verb(len(waiting), "has", "have")+" a link, but no subnet manager"
	}
	first := ports[0]
	values := map[string]string{"device": first.Adapter, "device_port": strconv.Itoa(first.Number), "rdma_interface": first.Interface}
	if c.Job != nil {
		chosen := c.chosenPorts()
		values["other_ports"] = c.listOf(filter(c.fellowsOf(first), func(fellow facts.Port) bool {
			return slices.ContainsFunc(chosen, func(p facts.Port) bool { return p.String() == fellow.String() })
		}))
	}
	switch {
	case cause == rdmaNoManager:
	// RoCE's drivers say Disabled of every port without a carrier, so only its interface can tell why.
	case first.LinkLayer == facts.Ethernet:
		if link := c.Links.Named(first.Interface); link != nil && !link.Up {
			state, values["disabled"] = state+", and switched off", "yes"
		} else if link != nil && !link.Running {
			state += ", with no signal from the switch"
		}
	case first.Physical == "Disabled":
		state += ", and switched off"
	case first.Physical == "Polling":
		state += ", with no signal from the switch"
	}
	return c.oddity(cause, namePorts(ports)+" "+state+".", evidenceFor(ports, 4, describePort), values)
}

// namesUnmatched finds entries of NCCL_IB_HCA that stand for no port, beside others that do.
func (c *Case) namesUnmatched() []verdict.Finding {
	list, ports := c.adapterList(), portsOf(filter(c.RDMA.Adapters, adapterInReach))
	var names []string
	for _, entry := range list.Entries {
		if !slices.ContainsFunc(ports, func(p facts.Port) bool { return list.Covers(entry, p) }) {
			names = append(names, strconv.Quote(entry.Name))
		}
	}
	if len(names) == 0 || list.Exclude {
		return nil
	}
	return []verdict.Finding{c.listFinding(fmt.Sprintf("In NCCL_IB_HCA, %s %s no port that the job has.%s",
		strings.Join(names, ", "), verb(len(names), "matches", "match"), c.listHint()))}
}

func (c *Case) listHint() string {
	list := c.adapterList()
	for _, entry := range list.Entries {
		if strings.ContainsAny(entry.Name, `"'* =^`) {
			return " Quotes, spaces and * count as part of a name, and so do = and ^ after the start."
		}
		for _, port := range portsOf(c.adapters()) {
			if port.Interface == entry.Name && port.Adapter != entry.Name {
				return fmt.Sprintf(" %s is an interface; its adapter is %s.", entry.Name, port.Adapter)
			}
		}
	}
	return ""
}

// unintendedPorts finds ports that a name took in as a prefix, and link layers that cannot talk to each other.
func (c *Case) unintendedPorts(chosen []facts.Port) []verdict.Finding {
	list := c.adapterList()
	// "mlx5" is meant as a prefix. "mlx5_1", which is an adapter's whole name, is not.
	strays := filter(chosen, func(port facts.Port) bool {
		return !list.Exclude && !list.Names(port) && len(list.Entries) > 0 && !slices.ContainsFunc(list.Entries, func(e nccl.AdapterEntry) bool {
			return list.Covers(e, port) && !slices.ContainsFunc(c.RDMA.Adapters, func(a facts.Adapter) bool { return a.Name == e.Name })
		})
	})
	infiniBand := filter(chosen, func(p facts.Port) bool { return p.LinkLayer == facts.InfiniBand })
	roce := filter(chosen, func(p facts.Port) bool { return p.LinkLayer == facts.Ethernet })
	mixed := len(infiniBand) > 0 && len(roce) > 0
	clashes, unreached := c.errorsLike(layersDiffer), c.errorsLike(peerUnreached)
	// Many nodes have a RoCE port for storage, which NCCL lists and never picks.
	if len(strays) == 0 && (!mixed || c.running() && len(clashes)+len(unreached) == 0) {
		return nil
	}
	var sentences []string
	if len(strays) > 0 {
		sentences = append(sentences, "NCCL_IB_HCA also takes "+namePorts(strays)+", because its names are prefixes.")
	}
	if mixed {
		sentences = append(sentences, fmt.Sprintf("NCCL mixes InfiniBand (%s) with RoCE (%s), and the two cannot connect.", namePorts(infiniBand), namePorts(roce)))
	}
	finding := c.listFinding(strings.Join(sentences, " "))
	onStray := filter(unreached, func(m facts.Match) bool {
		return slices.ContainsFunc(strays, func(p facts.Port) bool { return mentionsAdapter(m, p) })
	})
	switch {
	case mixed && len(clashes) > 0:
		finding = c.provenBy(finding, clashes, true)
	case len(onStray) > 0, mixed && len(strays) > 0 && c.stuckInTransports():
		finding = c.provenBy(finding, onStray, false)
	}
	return []verdict.Finding{finding}
}

func mentionsAdapter(m facts.Match, port facts.Port) bool {
	return slices.Contains(strings.FieldsFunc(m.Line.Text, func(r rune) bool { return r == ' ' || r == ':' || r == ',' }), port.Adapter)
}

// listFinding blames NCCL_IB_HCA, and offers a value for it.
func (c *Case) listFinding(summary string) verdict.Finding {
	active := filter(portsOf(filter(c.adapters(), adapterInReach)), portIsActive)
	evidence := append(c.settingEvidence("NCCL_IB_HCA"), reading(adaptersSource, "active: %s", cmp.Or(namePorts(active), "none")))
	meant := filter(active, c.adapterList().Names)
	if len(meant) == 0 {
		meant = active
	}
	_, file := c.setting("NCCL_IB_HCA")
	return c.oddity(rdmaWrongDevice, summary, evidence, map[string]string{"adapters": c.listOf(largestAlike(meant)), "setting_file": string(file)})
}

// listOf writes ports as NCCL_IB_HCA takes them, without the number of an adapter's only port.
func (c *Case) listOf(ports []facts.Port) string {
	names := make([]string, len(ports))
	for i, port := range ports {
		if names[i] = port.Adapter; len(c.adapterOf(port).Ports) > 1 {
			names[i] = port.String()
		}
	}
	return strings.Join(names, ",")
}

// namePorts folds first ports into "mlx5_[0-7]", and spells out the rest.
func namePorts(ports []facts.Port) string {
	names := make([]string, len(ports))
	for i, port := range ports {
		if names[i] = port.Adapter; port.Number > 1 {
			names[i] = port.String()
		}
	}
	return foldDevices(names)
}

// foldDevices counts names that do not fold, as those made from a bus address do not.
func foldDevices(names []string) string {
	folded := verdict.FoldHosts(names)
	if strings.Count(folded, ", ") >= 4 {
		return fmt.Sprintf("%s and %d others", names[0], len(sortedSet(names))-1)
	}
	return folded
}

func describePort(port facts.Port) verdict.Evidence {
	words := []string{port.State, port.Physical, port.LinkLayer}
	if portIsActive(port) {
		words = append(words, port.Rate)
	}
	return reading(portSource(port), "%s", strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", "))
}

func portSource(port facts.Port) string {
	return fmt.Sprintf("%s/%s/ports/%d", adaptersSource, port.Adapter, port.Number)
}
