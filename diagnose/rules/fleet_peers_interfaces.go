package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// strayInterfaces finds nodes that wait in bootstrap where the others cannot call them.
func (p *peers) strayInterfaces() []verdict.Finding {
	if !p.gathering() {
		return nil
	}
	placed := filter(p.all, func(m *member) bool { return m.bootstrap != nil && m.chosenNet.IsValid() })
	if len(placed) < 2 {
		return nil
	}
	reachable := filter(placed, func(m *member) bool { return p.whyUnreachable(m) == "" })
	var findings []verdict.Finding
	for _, m := range placed {
		if m.listensInVain() && p.whyUnreachable(m) != "" && len(p.members) > 1 {
			findings = append(findings, p.unreachable(m))
		}
	}
	if len(reachable) > 1 {
		model := slices.MaxFunc(reachable, func(a, b *member) int { return p.chosenBy[a.chosenNet] - p.chosenBy[b.chosenNet] })
		for _, m := range reachable {
			if m.chosenNet != model.chosenNet && !m.talks {
				findings = append(findings, thoseFound(cmp.Or(p.misfit(m, model), p.misfit(model, m)))...)
			}
		}
	}
	return p.pooled(findings)
}

func (m *member) listensInVain() bool {
	return m.bootstrap != nil && m.bootstrap.seen && !m.bootstrap.doubtful && !m.talks && m.anyLive(rank.inBootstrap)
}

// whyUnreachable says why no other node can call the interface that a node chose, or nothing if one may.
func (p *peers) whyUnreachable(m *member) string {
	chosen := m.bootstrap
	if owners := p.owners[chosen.address]; len(owners) > 1 {
		other := owners[0]
		if other == m {
			other = owners[1]
		}
		return "an address that " + other.name + " has too"
	}
	if podNetwork.MatchString(chosen.name) {
		return "" // it may well be routed between nodes
	}
	return m.isolation(chosen.name, chosen.address, chosen.link)
}

func (p *peers) unreachable(m *member) verdict.Finding {
	chosen := m.bootstrap
	finding := verdict.Finding{
		Cause: wrongInterface, Hosts: m.here(), Confidence: sureIf(chosen.address.IsLoopback() || len(p.owners[chosen.address]) > 1),
		Summary:  fmt.Sprintf("%s listens on %s, %s, so other nodes cannot call it.", m.name, chosen, p.whyUnreachable(m)),
		Evidence: m.says(append([]verdict.Evidence{chosen.evidence}, m.settingEvidence("NCCL_SOCKET_IFNAME")...)...),
		Values:   m.interfaceValues(m.candidate(chosen.name)),
	}
	owners := p.owners[chosen.address]
	for _, owner := range owners[:min(len(owners), 3)] {
		finding.Evidence = append(finding.Evidence, owner.says(reading("network interfaces", "%s has %s", owner.Links.Holding(chosen.address).Name, chosen.address))...)
	}
	return finding
}

func (m *member) interfaceValues(candidate string) map[string]string {
	_, file := m.setting("NCCL_SOCKET_IFNAME")
	return map[string]string{"candidate": candidate, "setting_file": string(file)}
}

// misfit finds that one node listens on a network that another lacks, although it also has the one that the other
// chose. Routed subnets look different: there, neither has the other's.
func (p *peers) misfit(m, other *member) *verdict.Finding {
	if m.talks || !m.chosenNet.IsValid() || !other.chosenNet.IsValid() || !m.bootstrap.seen || other.linkIn(m.chosenNet) != nil {
		return nil
	}
	shared, families := m.linkIn(other.chosenNet), m.bootstrap.address.Is4() != other.bootstrap.address.Is4()
	if shared == nil && (!families || m.bootstrap.address.Is4() || other.hasFamilyOf(m.bootstrap.address)) {
		return nil
	}
	finding := &verdict.Finding{
		Cause: wrongInterface, Confidence: verdict.Likely, Hosts: m.here(),
		Evidence: slices.Concat(m.says(m.bootstrap.evidence), m.says(m.settingEvidence("NCCL_SOCKET_IFNAME")...), other.says(other.bootstrap.evidence,
			reading("network interfaces", "no running interface is in %s", m.chosenNet))),
	}
	// Those who chose alike are right, and so is one that chose the faster network while the other's port to it is dead.
	twin := other.Links.Named(m.bootstrap.name)
	dead := twin != nil && (!twin.Running || len(twin.Addresses) == 0) && shared != nil &&
		(m.bootstrap.link.Speed > shared.Speed || strings.HasPrefix(twin.Name, "ib"))
	switch lead := p.chosenBy[m.chosenNet] - p.chosenBy[other.chosenNet]; {
	case lead > 0 || lead == 0 && dead:
		finding.Hosts, finding.Values = other.here(), map[string]string{"lacking": other.name, "network": m.chosenNet.String(), "candidate": other.bootstrap.name}
		finding.Summary = fmt.Sprintf("%s has no working interface in %s, where %s listens, and took %s instead.", other.name, m.chosenNet, m.name, other.bootstrap)
	case families:
		finding.Cause, finding.Values = addressFamily, m.interfaceValues(cmp.Or(shared, &facts.Link{}).Name)
		finding.Confidence = sureIf(other.bootstrap.seen && !other.hasFamilyOf(m.bootstrap.address))
		finding.Summary = fmt.Sprintf("%s listens on %s, but %s uses %s, and has no address in that %s network.",
			m.name, m.bootstrap, other.name, familyOf(other.bootstrap.address), familyOf(m.bootstrap.address))
		finding.Evidence = append(finding.Evidence, m.says(m.settingEvidence("NCCL_SOCKET_FAMILY")...)...)
	default:
		finding.Values = m.interfaceValues(shared.Name)
		finding.Summary = fmt.Sprintf("%s listens on %s, a network that %s is not on. Both have %s, which is %s on %[1]s.",
			m.name, m.bootstrap, other.name, other.chosenNet, shared.Name)
	}
	return finding
}

func (m *member) hasFamilyOf(address facts.Address) bool {
	for link, a := range m.addresses {
		if link.Running && a.Address.Is4() == address.Is4() && !a.Address.IsLoopback() && !a.Address.IsLinkLocalUnicast() {
			return true
		}
	}
	return false
}
