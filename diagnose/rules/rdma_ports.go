package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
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
		return c.withoutRDMA(c.listLeavesNone())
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
	return isRailCount(len(fellows)) && oneRate &&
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
		values["other_ports"] = c.listOf(filter(c.fellowsOf(first), func(fellow facts.Port) bool { return hasPort(chosen, fellow) }))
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

func mentionsAdapter(m facts.Match, port facts.Port) bool {
	return slices.Contains(strings.FieldsFunc(m.Line.Text, func(r rune) bool { return r == ' ' || r == ':' || r == ',' }), port.Adapter)
}

// namePorts folds first ports into "mlx5_[0-7]", and spells out the rest.
func namePorts(ports []facts.Port) string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.Adapter
		if port.Number > 1 {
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
