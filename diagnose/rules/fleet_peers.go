package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// member is a node that runs part of the job. What the rules ask of it again and again is worked out once, because
// every other node may be calling it.
type member struct {
	*Case
	fleet     *Fleet
	index     int // in its Nodes
	name      string
	live      []rank
	chosenNet netip.Prefix // of its bootstrap interface
	talks     bool         // with another node, on that interface
}

// peers is the job's nodes, indexed so that no rule has to compare them pair by pair.
type peers struct {
	*Fleet
	all      []*member
	members  []*member // those that run the job
	owners   map[facts.Address][]*member
	chosenBy map[netip.Prefix]int
}

func (f *Fleet) asPeers() *peers {
	p := &peers{Fleet: f, owners: map[facts.Address][]*member{}, chosenBy: map[netip.Prefix]int{}}
	for i, c := range f.Nodes {
		m := &member{Case: c, fleet: f, index: i, name: string(c.Subject.Host)}
		p.all = append(p.all, m)
		if c.Job != nil {
			m.live, p.members = c.ranks[:len(c.Job.Ranks)], append(p.members, m)
		}
		if c.bootstrap != nil {
			m.chosenNet, m.talks = c.subnetOf(c.bootstrap.address), c.talksFrom(c.bootstrap.address)
			p.chosenBy[m.chosenNet]++
		}
		for _, a := range m.addresses {
			// Pods on a host's network are several nodes to us, with one set of interfaces.
			if owners := p.owners[a.Address]; !a.Address.IsLoopback() && (len(owners) == 0 || !m.sharesWith(owners[len(owners)-1], a.Address)) {
				p.owners[a.Address] = append(owners, m)
			}
		}
	}
	return p
}

func (m *member) addresses(yield func(*facts.Link, facts.LinkAddress) bool) {
	for i := range cmp.Or(m.Links, &facts.Links{}).List {
		for _, a := range m.Links.List[i].Addresses {
			if !yield(&m.Links.List[i], a) {
				return
			}
		}
	}
}

// sharesWith reports whether two nodes have an address on the very same interface.
func (m *member) sharesWith(other *member, address facts.Address) bool {
	if m == other {
		return true
	}
	mac := m.Links.Holding(address).MAC
	return mac != "" && mac == other.Links.Holding(address).MAC && m.Subject.Namespace == other.Subject.Namespace
}

// linkIn gives the interface by which the node is in a subnet that other nodes may reach, or nil.
func (m *member) linkIn(subnet netip.Prefix) *facts.Link {
	for link, a := range m.addresses {
		if link.Running && subnet.Contains(a.Address.Addr) && m.isolation(link.Name, a.Address, link) == "" {
			return link
		}
	}
	return nil
}

func (m *member) anyLive(test func(rank) bool) bool { return slices.ContainsFunc(m.live, test) }

// waitsForOthers is true inside NCCL's start-up, and at the rendezvous before it.
func (m *member) waitsForOthers() bool { return m.anyLive(rank.waiting) || m.waitsForMaster() }

// says marks evidence as this node's.
func (m *member) says(evidence ...verdict.Evidence) []verdict.Evidence {
	return evidenceFor(evidence, len(evidence), func(item verdict.Evidence) verdict.Evidence { return m.fleet.From(m.index, item) })
}

func (p *peers) anyMember(test func(*member) bool) bool { return slices.ContainsFunc(p.members, test) }

// met reports whether some rank is past bootstrap, which proves that all of them joined and could call each other.
func (p *peers) met() bool {
	return p.anyMember(func(m *member) bool { return m.anyLive(rank.pastBootstrap) })
}

func (r rank) pastBootstrap() bool { return r.phase > facts.PhaseLinked }

// gathering reports whether ranks wait for each other, and have never met.
func (p *peers) gathering() bool { return !p.met() && p.anyMember((*member).waitsForOthers) }

func namesOf(members []*member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	return sortedSet(names)
}

func foldMembers(members []*member) string { return verdict.FoldHosts(namesOf(members)) }

// side is the nodes that have one value of something.
type side struct {
	value   string
	members []*member
}

// sidesBy groups the nodes for which a value is known, the largest group first.
func sidesBy(members []*member, value func(*member) string) []side {
	var sides []side
	index := map[string]int{}
	for _, m := range members {
		if v := value(m); v != "" {
			if _, seen := index[v]; !seen {
				index[v], sides = len(sides), append(sides, side{value: v})
			}
			sides[index[v]].members = append(sides[index[v]].members, m)
		}
	}
	slices.SortStableFunc(sides, func(a, b side) int { return len(b.members) - len(a.members) })
	return sides
}

// disagreement words a difference between nodes. It blames those off the side that is right by other evidence, or else
// the minority. With neither, it blames nobody. isRight can be nil.
func disagreement(cause, what string, sides []side, isRight func(side) bool, show func(*member) []verdict.Evidence) *verdict.Finding {
	if len(sides) < 2 {
		return nil
	}
	settled := len(sides[0].members) > len(sides[1].members)
	if isRight != nil {
		if right := filter(sides, isRight); len(right) == 1 {
			sides, settled = slices.Concat(right, filter(sides, func(s side) bool { return s.value != right[0].value })), true
		}
	}
	usual, odd := sides[0], sides[1]
	finding := &verdict.Finding{
		Cause: cause, Confidence: verdict.Likely, Values: map[string]string{"variable": what},
		Summary: fmt.Sprintf("%s is %s on %s, but %s on %s.", what, odd.value, foldMembers(odd.members), usual.value, foldMembers(usual.members)),
	}
	for _, m := range []*member{odd.members[0], usual.members[0]} {
		finding.Evidence = append(finding.Evidence, m.says(show(m)...)...)
	}
	if settled {
		var others []*member
		for _, s := range sides[1:] {
			others = append(others, s.members...)
		}
		finding.Hosts, finding.Values["value"] = namesOf(others), usual.value
	}
	return finding
}

// pooled leaves one finding for each cause: the first of the surest, with the culprits of all that are as sure.
func pooled(findings []verdict.Finding) []verdict.Finding {
	slices.SortStableFunc(findings, func(a, b verdict.Finding) int {
		return cmp.Or(b.Confidence.Strength()-a.Confidence.Strength(), min(len(b.Hosts), 1)-min(len(a.Hosts), 1))
	})
	var kept []verdict.Finding
	for _, finding := range findings {
		if i := slices.IndexFunc(kept, func(f verdict.Finding) bool { return f.Cause == finding.Cause }); i < 0 {
			finding.Hosts = slices.Clone(finding.Hosts)
			kept = append(kept, finding)
		} else if finding.Confidence == kept[i].Confidence {
			kept[i].Hosts = append(kept[i].Hosts, finding.Hosts...)
		}
	}
	for i := range kept {
		finding := &kept[i]
		if len(finding.Hosts) == 0 {
			continue
		}
		first := finding.Hosts[0]
		finding.Hosts = sortedSet(finding.Hosts)
		if others := filter(finding.Hosts, func(host string) bool { return host != first }); len(others) > 0 {
			finding.Summary += " The same holds for " + verdict.FoldHosts(others) + "."
		}
	}
	return kept
}

// pooled also drops the culprits of a cause that the whole job shares.
func (p *peers) pooled(findings []verdict.Finding) []verdict.Finding {
	findings = pooled(findings)
	for i, finding := range findings {
		if n := len(finding.Hosts); n > 1 && n == len(p.Snapshot.Contacts) {
			findings[i].Hosts = nil
		}
	}
	return findings
}

func thoseFound(findings ...*verdict.Finding) (kept []verdict.Finding) {
	for _, finding := range findings {
		if finding != nil {
			kept = append(kept, *finding)
		}
	}
	return kept
}

func peersAgree(f *Fleet) Outcome {
	p := f.asPeers()
	if len(p.all) < 2 || len(p.members) == 0 {
		return skipped("there are no two live nodes to compare")
	}
	if p.Separate != nil {
		return skipped("separate jobs need not agree")
	}
	networks := p.mixedNetworks()
	if len(networks) > 0 && networks[0].Confidence == verdict.Possible {
		return Outcome{Notes: networks}
	}
	findings := slices.Concat(p.strayInterfaces(), networks, thoseFound(p.mixedVersions(), p.mixedLayers(), p.mixedGIDs()))
	if len(networks) == 0 {
		findings = append(findings, thoseFound(p.mixedSettings())...)
	}
	if len(findings) > 0 {
		outcome := found(findings...)
		if slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Confidence != verdict.Possible }) {
			outcome.Symptom = cmp.Or(p.Symptom, initHang)
		}
		return outcome
	}
	chosen := filter(p.members, func(m *member) bool { return m.bootstrap != nil && m.bootstrap.seen && m.chosenNet.IsValid() })
	switch subnets := sidesBy(chosen, func(m *member) string { return m.chosenNet.String() }); {
	case len(chosen) < 2:
		return unknown("NCCL's choices show on fewer than two nodes")
	case len(subnets) == 1:
		return pass(fmt.Sprintf("%s use %s, and nothing that must match differs", count(len(chosen), "node"), subnets[0].value))
	case p.met():
		return pass(fmt.Sprintf("They use %d subnets, which do reach each other", len(subnets)))
	default:
		return unknown(fmt.Sprintf("They use %d subnets, which works if those are routed", len(subnets)))
	}
}
