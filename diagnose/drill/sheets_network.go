package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/probes/facts"
)

var networkTools = []tool{
	{facts.KindRendezvous, "getent ahosts", "master-name", (*node).names},
	{facts.KindRendezvous, "ss, on the master's port", "master", (*node).master},
	{facts.KindLinks, "ip addr", "", (*node).links},
	{facts.KindLinks, "sysctl", "addressing", (*node).filters},
	{facts.KindSockets, "ip route get, ip neigh", "path interface-reachable addressing", (*node).routes},
	{facts.KindSockets, "ss -tni, the job's sockets", "", (*node).sockets},
	{facts.KindFirewall, "nft list ruleset", "", (*node).firewall},
	{facts.KindRDMA, "ibstat", "", (*node).ports},
	{facts.KindRDMA, "devices and libraries, as the job sees them", "rdma-access transport gpudirect", (*node).verbs},
	{facts.KindRDMA, "show_gids", "rdma-addressing", (*node).gids},
	{facts.KindRDMA, "/proc/PID/limits", "memlock", (*node).memlock},
	{facts.KindCounters, "event counters above 0, read twice", "link-errors congestion hang-path", (*node).events},
	{facts.KindCounters, "traffic counters, read twice", "", (*node).traffic},
}

func (n *node) names(t *table) {
	t.head = "\tNAME\tADDRESSES\tFROM"
	r := value(n.Rendezvous)
	t.row("master\t%s\t%s\t%s", text(r.Master.Name), list(r.Master.Addresses), text(r.Master.Source))
	t.row("this node\t%s\t%s\t%s", text(r.Own.Name), list(r.Own.Addresses), text(r.Own.Source))
}

func (n *node) master(t *table) {
	r := value(n.Rendezvous)
	if r.Master.Name == "" && r.Port == 0 {
		t.row("master\tthe job names none")
	} else {
		t.row("master\t%s (%s), port %d", text(r.Master.Name), list(r.Master.Addresses), r.Port)
	}
	for _, l := range r.Listeners {
		t.row("listener\t%s, pid %d (%s), running for %s", address(l.Address), l.PID, text(l.Name), n.ago(l.Started))
	}
	t.row("callers\t%s\nconnected pids\t%s", list(r.Callers), list(r.Connected))
}

func (n *node) links(t *table) {
	t.head = "NAME\tKIND\tSTATE\tMTU\tMb/s\tADDRESSES"
	for _, l := range value(n.Links).List {
		var addresses []string
		for _, a := range l.Addresses {
			if !a.Address.IsLinkLocalUnicast() || a.Address.Is4() {
				addresses = append(addresses, fmt.Sprintf("%s/%d", a.Address, a.Bits))
			}
		}
		state := prose.Either(l.Running, "UP", prose.Either(l.Up, "NO-CARRIER", "DOWN"))
		t.row("%s\t%s\t%s\t%d\t%s\t%s", l.Name, text(l.Kind), state, l.MTU, prose.Either(l.Speed > 0, number(l.Speed), "-"), list(addresses))
	}
}

func (n *node) filters(t *table) {
	t.head = "NAME\trp_filter\tarp_ignore"
	for _, l := range value(n.Links).List {
		t.row("%s\t%d\t%d", l.Name, l.ReversePath, l.ARPIgnore)
	}
	t.row("IPReversePathFilter %d", value(n.Sockets).ReversePathDrops)
}

func (n *node) routes(t *table) {
	t.head = "PEER\tDEV\tVIA\tNEIGHBOUR"
	for _, r := range value(n.Sockets).Paths {
		t.row("%s\t%s\t%s\t%s", r.Peer, cmp.Or(r.Link, "(no route)"), address(r.Gateway), text(r.Neighbour))
	}
}

// sockets folds those that differ only in their ports, since a job has hundreds.
func (n *node) sockets(t *table) {
	t.head = "N\tSTATE\tLOCAL\tPEER\tSEND-Q\tRETRIES\tMSS\tSENDS"
	type likeness struct {
		state         facts.SocketState
		local, remote facts.Address
		resends       int
	}
	var order []likeness
	groups := map[likeness][]facts.Socket{}
	for _, s := range value(n.Sockets).List {
		like := likeness{s.State, s.Local.Address, s.Remote.Address, min(s.Resends, 1)}
		if groups[like] == nil {
			order = append(order, like)
		}
		groups[like] = append(groups[like], s)
	}
	for _, like := range order {
		var queued, resends int
		var sent uint64
		for _, s := range groups[like] {
			old := earlier(value(n.network.Sockets.Previous()).List, s, func(o facts.Socket) bool { return o.Local == s.Local && o.Remote == s.Remote })
			queued, resends, sent = queued+s.SendQueue, max(resends, s.Resends), sent+facts.Growth(old.Sent, s.Sent)
		}
		first := groups[like][0]
		peer := prose.Either(first.Remote.Port == 0, "*", prose.Either(len(groups[like]) == 1, first.Remote.String(), address(like.remote)+":*"))
		t.row("%d\t%s\t%s\t%s\t%d\t%d\t%d\t%s", len(groups[like]), like.state, address(like.local), peer, queued, resends, first.MSS,
			rate(0, sent, n.network.Sockets.Interval()))
	}
}

func (n *node) firewall(t *table) {
	for _, chain := range value(n.Firewall).Chains {
		hook := prose.Either(chain.Hook == "", "", fmt.Sprintf(": hook %sput, policy %s", chain.Hook, prose.Either(chain.Drops, "drop", "accept")))
		t.row("table %s %s, chain %s%s", chain.Family, chain.Table, chain.Name, hook)
		for _, rule := range chain.Rules {
			var words []string
			for _, condition := range rule.Conditions {
				words = append(words, conditionText(condition))
			}
			if rule.Packets != nil {
				words = append(words, fmt.Sprint("counter packets ", *rule.Packets))
			}
			t.row("  %s", strings.Join(append(words, string(rule.Action), rule.Target), " "))
		}
	}
	if unread := value(n.Firewall).Unread; unread != "" {
		t.row("not read: %s", unread)
	}
}

func conditionText(c facts.Condition) string {
	values := slices.Clone(c.Names)
	span := func(first, last any) {
		values = append(values, prose.Either(first == last, fmt.Sprint(first), fmt.Sprintf("%v-%v", first, last)))
	}
	for _, numbers := range c.Numbers {
		if name := map[uint32]string{1: "icmp", 6: "tcp", 17: "udp"}[numbers.First]; c.Field == facts.FieldProtocol && name != "" {
			values = append(values, name)
		} else {
			span(numbers.First, numbers.Last)
		}
	}
	for _, addresses := range c.Addresses {
		span(addresses.First, addresses.Last)
	}
	// The kernel tests a set of states as "any of these bits is not 0".
	if c.Field == facts.FieldState && c.Not && c.Mask != 0 {
		values, c.Not = nil, false
		for bit, name := range []string{"invalid", "established", "related", "new"} {
			if c.Mask&(1<<bit) != 0 {
				values = append(values, name)
			}
		}
	}
	return string(c.Field) + prose.Either(c.Not, " != ", " ") + strings.Join(values, ",")
}

func (n *node) allPorts() (ports []facts.Port) {
	for _, adapter := range value(n.RDMA).Adapters {
		ports = append(ports, adapter.Ports...)
	}
	return ports
}

func (n *node) ports(t *table) {
	t.head = "PORT\tSTATE\tPHYSICAL\tLAYER\tSM LID\tRATE"
	for _, p := range n.allPorts() {
		t.row("%s\t%s\t%s\t%s\t%s\t%s", p, p.State, p.Physical, p.LinkLayer, prose.Either(p.LinkLayer == "Ethernet", "-", number(p.ManagerLID)), p.Rate)
	}
}

func (n *node) verbs(t *table) {
	rdma := value(n.RDMA)
	for _, a := range rdma.Adapters {
		t.row("%s\t%s %s", a.Name, text(a.File), a.Access)
	}
	if libraries := rdma.Libraries; libraries != nil {
		t.row("libibverbs\t%s\nnetwork plugin\t%s", libraryText(libraries.Verbs), libraryText(libraries.Plugin))
	}
	t.row("nvidia_peermem\t%s\nDMA-BUF\t%s", prose.Either(rdma.PeerMemory, "loaded", "not loaded"), yesNo(rdma.DMABuf))
}

func libraryText(l facts.Library) string {
	return text(l.Path) + prose.Either(l.Loaded, " (mapped)", "")
}

func (n *node) gids(t *table) {
	t.head = "PORT\tINDEX\tADDRESS\tROCE\tDEV"
	for _, p := range n.allPorts() {
		for _, gid := range p.GIDs {
			t.row("%s\t%d\t%s\tv%d\t%s", p, gid.Index, gid.Address, gid.Version, gid.Interface)
		}
		if len(p.Partitions) > 0 {
			t.row("%s\t-\tpkeys %#x", p, p.Partitions)
		}
	}
}

func (n *node) memlock(t *table) {
	if m := value(n.RDMA).Memlock; m != nil {
		t.row("Max locked memory\t%s\nVmPin\t%s\nCAP_IPC_LOCK\t%s", prose.Either(m.Unlimited, "unlimited", size(m.Limit)), size(m.Pinned), yesNo(m.Exempt))
	}
}

// reading is the counters of a port or an interface, now and before.
type reading struct{ before, now facts.LinkCounters }

func (n *node) readings() (all []reading, elapsed time.Duration) {
	flat := func(counters *facts.Counters) (list []facts.LinkCounters) {
		for _, p := range value(counters).Ports {
			list = append(list, facts.LinkCounters{Name: fmt.Sprintf("%s:%d", p.Adapter, p.Number), Traffic: p.Traffic, Events: p.Events})
		}
		return append(list, value(counters).Links...)
	}
	first, _, elapsed := n.all.Counters.Span()
	before := flat(first)
	for _, now := range flat(n.all.Counters.Latest()) {
		all = append(all, reading{earlier(before, now, func(o facts.LinkCounters) bool { return o.Name == now.Name }), now})
	}
	return all, elapsed
}

func (n *node) traffic(t *table) {
	t.head = "DEVICE\tSENDS\tRECEIVES\tMEAN PACKET SENT"
	all, elapsed := n.readings()
	for _, r := range all {
		packets := facts.Growth(r.before.SentPackets, r.now.SentPackets)
		t.row("%s\t%s\t%s\t%s", r.now.Name, rate(r.before.Sent, r.now.Sent, elapsed), rate(r.before.Received, r.now.Received, elapsed),
			prose.Either(packets == 0, "-", size(facts.Growth(r.before.Sent, r.now.Sent)/max(1, packets))))
	}
}

func (n *node) events(t *table) {
	all, elapsed := n.readings()
	t.head = "DEVICE\tCOUNTER\tVALUE\tRISE IN " + elapsed.Round(100*time.Millisecond).String()
	for _, r := range all {
		for _, event := range slices.Sorted(maps.Keys(r.now.Events)) {
			if count := r.now.Events[event]; count > 0 {
				t.row("%s\t%s\t%d\t%d", r.now.Name, event, count, facts.Growth(r.before.Events[event], count))
			}
		}
	}
}
