package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	linkDegraded    = "rdma.link-degraded"
	linkFlap        = "rdma.link-flap"
	linkLosses      = "net.link-errors"
	fabricCongested = "rdma.congestion"

	efaFamily = "efa"

	// carryingRate tells a job's data from a port's chatter, in bytes a second.
	carryingRate = 1e6
)

// uplink is the node's end of one cable that the job depends on: an RDMA port, or an interface under its TCP.
type uplink struct {
	name   string
	port   *facts.Port // nil under TCP
	link   *facts.Link // nil if the port's interface is not in sight
	bus    string
	family string  // uplinks of one family should be alike
	rate   float64 // of the line, in bytes a second; 0 when unknown

	// The rest is the change between the first and the last sample.
	sampled        bool
	flow           float64 // bytes a second, in the busier direction
	sent, received float64 // packets
	before, now    facts.Events
	risen          []string // the names of the counters, sorted
}

func (u uplink) carries() bool { return u.flow >= carryingRate }

func (u uplink) onEthernet() bool { return u.port == nil || u.port.LinkLayer == facts.Ethernet }

// rising gives the counters of one meaning that went up, and the largest rise. They often count the same event.
func (u uplink) rising(meaning facts.Meaning) (names []string, most float64) {
	for _, name := range u.risen {
		if facts.MeaningOf(name) == meaning {
			names, most = append(names, name), max(most, rise(u.before[name], u.now[name]))
		}
	}
	return names, most
}

func (u uplink) changesOf(meanings ...facts.Meaning) (lines []string) {
	for _, meaning := range meanings {
		names, _ := u.rising(meaning)
		for _, name := range names {
			lines = append(lines, fmt.Sprintf("%s %d -> %d (+%d)", name, u.before[name], u.now[name], u.now[name]-u.before[name]))
		}
	}
	return lines
}

// uplinks gives those of the job, or without one the node's ports.
func (c *Case) uplinks() []uplink {
	return c.memo.uplinks.get(c.findUplinks)
}

func (c *Case) findUplinks() []uplink {
	var all []uplink
	if !c.overTCP() {
		for _, port := range c.dataPorts() {
			all = append(all, c.portUplink(port))
		}
	}
	for _, link := range c.dataLinks() {
		for _, cable := range c.cablesOf(link) {
			u := uplink{name: cable.Name, link: cable, family: cable.Kind + cable.PCIID, rate: nominalRate(cable)}
			c.addChange(&u)
			all = append(all, u)
		}
	}
	if len(all) == 0 || all[0].port == nil {
		return all
	}
	return withoutSideLinks(all)
}

// cablesOf gives the members of a bond, which hides their state, or else the interface itself.
func (c *Case) cablesOf(link *facts.Link) (cables []*facts.Link) {
	for i := range c.Links.List {
		if member := &c.Links.List[i]; member.Master == link.Index && member.Master != 0 && member.Kind == "device" {
			cables = append(cables, member)
		}
	}
	if cables == nil {
		return []*facts.Link{link}
	}
	return cables
}

// withoutSideLinks drops the storage and management adapters that NCCL opens too. Their families have far less capacity
// than the rails, and count only while they move as much as a rail does.
func withoutSideLinks(all []uplink) []uplink {
	members, fastest := map[string]float64{}, map[string]float64{}
	for _, u := range all {
		members[u.family], fastest[u.family] = members[u.family]+1, max(fastest[u.family], u.rate)
	}
	capacity := func(u uplink) float64 { return members[u.family] * fastest[u.family] }
	rail := slices.MaxFunc(all, func(a, b uplink) int { return cmp.Compare(capacity(a), capacity(b)) })
	usual := usualFlow(rail.kin(all))
	return sieve(all, func(u uplink) bool { return 2*capacity(u) > capacity(rail) || usual >= movingRate && 2*u.flow >= usual })
}

func usualFlow(links []uplink) float64 {
	flows := make([]float64, len(links))
	for i, u := range links {
		flows[i] = u.flow
	}
	return median(flows)
}

func (u uplink) kin(among []uplink) []uplink {
	return sieve(among, func(other uplink) bool { return other.family == u.family })
}

// isOthers is true of a rail of another job's GPU. It serves as a sibling, and is never blamed.
func (c *Case) isOthers(u uplink) bool { return u.port != nil && c.servesOthers(*u.port) }

// pacedWith counts the uplinks that must go at the pace of the slowest among some kin.
func (c *Case) pacedWith(kin []uplink) float64 {
	return float64(len(kin) - len(filter(kin, c.isOthers)))
}

// unused reports whether the job's data is seen to go by its siblings alone.
func (u uplink) unused(among []uplink) bool {
	const trickle = 0.01 // of a sibling's flow
	usual := usualFlow(u.kin(among))
	return u.sampled && usual >= movingRate && u.flow < trickle*usual
}

func (c *Case) portUplink(port facts.Port) uplink {
	u := uplink{name: namePorts([]facts.Port{port}), port: &port, bus: c.adapterOf(port).BusID, family: efaFamily, rate: c.lineRate(port)}
	if fellows := c.fellowsOf(port); len(fellows) > 0 {
		u.family = fellows[0].String()
	}
	if port.Interface != "" {
		u.link = c.Links.Named(port.Interface)
	}
	c.addChange(&u)
	return u
}

func (c *Case) addChange(u *uplink) {
	first, last, elapsed := c.counters.Span()
	if first == nil {
		return
	}
	from, before := u.readingIn(first)
	to, now := u.readingIn(last)
	u.before, u.now = before, now
	for name, count := range now {
		if earlier, known := before[name]; known && count > earlier {
			u.risen = append(u.risen, name)
		}
	}
	slices.Sort(u.risen)
	u.sampled = from != nil && to != nil
	if u.sampled {
		u.flow = max(rise(from.Sent, to.Sent), rise(from.Received, to.Received)) / elapsed.Seconds()
		u.sent, u.received = rise(from.SentPackets, to.SentPackets), rise(from.ReceivedPackets, to.ReceivedPackets)
	}
}

// readingIn joins a RoCE port's counters to those of its interface. IPoIB's say nothing of RDMA.
func (u uplink) readingIn(sample *facts.Counters) (traffic *facts.Traffic, events facts.Events) {
	name := u.name
	if u.port != nil {
		name = u.port.Interface
	}
	for _, link := range sample.Links {
		if link.Name == name && u.onEthernet() {
			events = link.Events
			if u.port == nil {
				traffic = &link.Traffic
			}
		}
	}
	for _, port := range sample.Ports {
		if u.port != nil && port.Adapter == u.port.Adapter && port.Number == u.port.Number {
			both := port.Events
			if len(events) > 0 {
				both = maps.Clone(events)
				maps.Copy(both, port.Events)
			}
			traffic, events = &port.Traffic, both
		}
	}
	return traffic, events
}

// withoutUplinks is the outcome of a step that has no link to judge.
func (c *Case) withoutUplinks() Outcome {
	switch {
	case c.oneNode():
		return skipped("the job runs on one node")
	case c.RDMA == nil:
		return c.without(facts.KindRDMA, "the RDMA devices")
	case c.Job == nil:
		return skipped("no RDMA port is in use")
	case c.Sockets == nil:
		return c.without(facts.KindSockets, "the job's sockets")
	}
	return unknown("No link is seen to carry the job's data")
}

// withoutChange gives the outcome of a step that needs two samples of the counters, if it lacks them.
func (c *Case) withoutChange(links []uplink) (outcome Outcome, over bool) {
	switch {
	case len(links) == 0:
		return c.withoutUplinks(), true
	case slices.ContainsFunc(links, func(u uplink) bool { return u.sampled }):
		return Outcome{}, false
	case c.counters.State == facts.Pending:
		return Outcome{Status: verdict.Pending}, true
	case c.counters.Latest() == nil:
		return c.without(facts.KindCounters, "the network's counters"), true
	case c.Job == nil:
		return skipped("counts mean nothing without a job"), true
	case c.counterInterval() == 0:
		return unknown("The counters were read only once"), true
	}
	return unknown("These links show no counters"), true
}

func countUplinks(links []uplink) string {
	if links[0].port == nil {
		return count(len(links), "link")
	}
	return count(len(links), "port")
}
