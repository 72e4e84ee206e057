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

const overSockets, overRDMA = "TCP", "RDMA"

// network is how a node's ranks send data, if that shows.
func (m *member) network() string {
	switch {
	case m.loggedNetwork() == "Socket":
		return overSockets
	case m.provenOnRDMA():
		return overRDMA
	case !m.networkChosen() || m.RDMA == nil || m.Job.Denied || m.hasPlugin():
		return ""
	case m.rdmaObstacle() != nil || len(m.chosenPorts()) == 0:
		return overSockets
	}
	return ""
}

// failedToConnect reports whether the ranks have met, and some then failed or stuck while connecting their transports.
// Without a log, a rank whose start-up has failed looks as if it were back in bootstrap.
func (p *peers) failedToConnect() bool {
	met, complains := p.met(), p.Joined.anyMatch(p.Joined.isError)
	return p.anyMember(func(m *member) bool {
		return m.anyLive(rank.waiting) && (met && (complains || m.still()) || complains && m.talks)
	})
}

// weighDifference says how well a difference between transports explains the job, given the errors that it would cause.
func (p *peers) weighDifference(signatures []string) (verdict.Confidence, []verdict.Evidence) {
	errors := p.Joined.errorsLike(signatures)
	switch {
	case len(errors) > 0 || p.failedToConnect():
		return verdict.Confirmed, evidenceFor(errors, 1, p.Joined.quoteMatch)
	case p.met() && p.hangs():
		return verdict.Likely, nil // transports may connect as late as the first collective
	}
	return verdict.Possible, nil
}

// mixedNetworks gives each node's own reason for sending over TCP among nodes that use RDMA.
func (p *peers) mixedNetworks() []verdict.Finding {
	sides := sidesBy(p.members, (*member).network)
	if len(sides) < 2 {
		return nil
	}
	tcp, rdma := sides[0].members, sides[1].members
	if sides[0].value == overRDMA {
		tcp, rdma = rdma, tcp
	}
	confidence, errors := p.weighDifference(networksDiffer)
	if len(tcp) > len(rdma) && !slices.ContainsFunc(tcp, func(m *member) bool { return m.rdmaSwitch() == "" }) {
		// The job is meant to do without RDMA, and some nodes were not told.
		off := tcp[0].rdmaSwitch()
		finding := disagreement(configMismatch, "NCCL's network", sides, nil, (*member).networkEvidence)
		finding.Confidence, finding.Evidence = confidence, append(finding.Evidence, errors...)
		finding.Values = map[string]string{"variable": off, "value": tcp[0].variable(off)}
		return thoseFound(finding)
	}
	others := foldMembers(rdma)
	findings := make([]verdict.Finding, len(tcp))
	for i, m := range tcp {
		finding := verdict.Finding{Cause: configMismatch, Hosts: m.here(), Values: map[string]string{"variable": "NCCL_NET"}}
		if m.RDMA != nil {
			if reason, _ := m.whyNoRDMA(); reason != nil {
				finding = *reason
			}
		}
		finding.Confidence = confidence
		finding.Summary = strings.TrimSpace(fmt.Sprintf("%s sends over TCP and %s over RDMA, so they cannot connect. %s", m.name, others, finding.Summary))
		finding.Evidence = slices.Concat(m.says(finding.Evidence...), m.says(evidenceFor(m.tcpLines(), 1, m.quoteRemark)...), rdma[0].says(rdma[0].networkEvidence()...), errors)
		findings[i] = finding
	}
	return p.pooled(findings)
}

func (m *member) networkEvidence() []verdict.Evidence {
	if open := filter(m.adapters(), adapterIsOpen); len(open) > 0 {
		return []verdict.Evidence{reading("the job's open files", "it has %s open", nameAdapters(open))}
	}
	if off := m.rdmaSwitch(); off != "" {
		return m.settingEvidence(off)
	}
	return []verdict.Evidence{reading("NCCL", "it uses the network %s", cmp.Or(m.loggedNetwork(), m.network()))}
}

// onVerbs lists the nodes whose ports NCCL itself has chosen.
func (p *peers) onVerbs() []*member {
	return filter(p.members, func(m *member) bool { return m.RDMA != nil && m.provenOnRDMA() && !m.onOtherPlugin() })
}

func layerOf(port facts.Port) string {
	if port.LinkLayer == facts.Ethernet {
		return "RoCE"
	}
	return port.LinkLayer
}

// common gives the value that all the items have, or nothing.
func common[T any](items []T, value func(T) string) string {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return value(item) != value(items[0]) }) {
		return ""
	}
	return value(items[0])
}

func (p *peers) mixedLayers() *verdict.Finding {
	members := p.onVerbs()
	sides := sidesBy(members, func(m *member) string { return common(m.chosenPorts(), layerOf) })
	ports := func(m *member, layer string) []facts.Port {
		return filter(portsOf(m.adapters()), func(port facts.Port) bool { return portIsActive(port) && layerOf(port) == layer })
	}
	everyNodeHas := func(s side) bool {
		return !slices.ContainsFunc(members, func(m *member) bool { return len(ports(m, s.value)) == 0 })
	}
	// Where each could take either and there is no majority, the Ethernet port is usually the one for storage.
	isRight := func(s side) bool {
		tie := len(sides[0].members) == len(sides[1].members)
		return everyNodeHas(s) && tie && (s.value == facts.InfiniBand || !everyNodeHas(side{value: facts.InfiniBand}))
	}
	finding := disagreement(rdmaWrongDevice, "The fabric", sides, isRight, func(m *member) []verdict.Evidence {
		port := m.chosenPorts()[0]
		return append([]verdict.Evidence{reading(portSource(port), "NCCL takes %s, whose link layer is %s", port, port.LinkLayer)}, m.settingEvidence("NCCL_IB_HCA")...)
	})
	if finding == nil {
		return nil
	}
	if len(finding.Hosts) > 0 {
		odd := members[slices.IndexFunc(members, func(m *member) bool { return m.name == finding.Hosts[0] })]
		finding.Values["adapters"] = odd.listOf(ports(odd, finding.Values["value"]))
	}
	finding.Summary += " Ports of different link layers cannot connect."
	return p.ifItExplains(finding, layersDiffer)
}

func (p *peers) ifItExplains(finding *verdict.Finding, signatures []string) *verdict.Finding {
	confidence, errors := p.weighDifference(signatures)
	if confidence == verdict.Possible {
		return nil
	}
	finding.Confidence, finding.Evidence = confidence, append(finding.Evidence, errors...)
	return finding
}

// takenGIDs gives the GID that NCCL takes on each of a node's RoCE ports.
func (m *member) takenGIDs() (rails []rail) {
	if !m.settingsKnown() && !m.HasInfoLines() {
		return nil
	}
	for _, port := range m.chosenPorts() {
		if gid := nccl.GID(port, m.gidSettings()); port.GIDSlots > 0 && gid.Address.IsValid() {
			rails = append(rails, rail{port, gid})
		}
	}
	return rails
}

func (p *peers) mixedGIDs() *verdict.Finding {
	if len(p.Joined.errorsLike(peerUnreached)) == 0 && !p.failedToConnect() {
		return nil
	}
	members := p.onVerbs()
	show := func(m *member) []verdict.Evidence {
		first := m.takenGIDs()[0]
		return append([]verdict.Evidence{reading(portSource(first.Port)+"/gids", "%s", describeGID(first.gid))}, m.settingEvidence("NCCL_IB_GID_INDEX")...)
	}
	kinds := sidesBy(members, func(m *member) string {
		return common(filter(m.takenGIDs(), func(r rail) bool { return r.gid.Version > 0 }), func(r rail) string {
			return fmt.Sprintf("RoCE v%d over %s", r.gid.Version, familyOf(r.gid.Address))
		})
	})
	takesBest := func(s side) bool { first := s.members[0].takenGIDs()[0]; return first.gid == bestGID(first.Port) }
	if finding := disagreement(rdmaWrongGID, "The GID", kinds, takesBest, show); finding != nil {
		if i := slices.IndexFunc(members, func(m *member) bool { return len(finding.Hosts) > 0 && m.name == finding.Hosts[0] }); i >= 0 {
			finding.Values = members[i].gidFinding(members[i].takenGIDs(), "").Values
		}
		finding.Summary += " Both ends must use the same kind."
		return p.ifItExplains(finding, peerUnreached)
	}
	return p.strandedGIDs(members, show)
}

// strandedGIDs finds nodes whose RoCE ports share no subnet with any other node's, and have no gateway.
func (p *peers) strandedGIDs(members []*member, show func(*member) []verdict.Evidence) *verdict.Finding {
	subnetsOf := func(m *member) (subnets []string) {
		for _, r := range m.takenGIDs() {
			if subnet := m.subnetOf(r.gid.Address); subnet.IsValid() && routable(r.gid) {
				subnets = append(subnets, subnet.String())
			}
		}
		return sortedSet(subnets)
	}
	users := map[string]int{}
	members = filter(members, func(m *member) bool { return len(subnetsOf(m)) > 0 })
	for _, m := range members {
		for _, subnet := range subnetsOf(m) {
			users[subnet]++
		}
	}
	stranded := filter(members, func(m *member) bool {
		return m.RDMA.RoutesKnown && !slices.ContainsFunc(m.takenGIDs(), func(r rail) bool { return r.gid.Routed }) &&
			!slices.ContainsFunc(subnetsOf(m), func(subnet string) bool { return users[subnet] > 1 })
	})
	if len(stranded) == 0 || len(members) < 2 {
		return nil
	}
	m, other := stranded[0], members[0]
	if other == m {
		other = members[1]
	}
	finding := &verdict.Finding{
		Cause: rdmaWrongGID, Evidence: slices.Concat(m.says(show(m)...), other.says(show(other)...)), Values: map[string]string{"device": m.takenGIDs()[0].Adapter},
		Summary: fmt.Sprintf("The RoCE ports of %s are in %s and have no gateway, but those of %s are in %s.", m.name, subnetsOf(m)[0], other.name, subnetsOf(other)[0]),
	}
	if len(stranded) < len(members) {
		finding.Hosts = namesOf(stranded)
	}
	return p.ifItExplains(finding, peerUnreached)
}
