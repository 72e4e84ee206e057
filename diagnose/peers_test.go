package diagnose

import (
	"compress/gzip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// twoNodes is a scenario of the NCCL lab, as both its nodes recorded it.
type twoNodes struct {
	a, b    *scene
	lost    facts.Barrier // why node-b did not answer
	via     facts.Via
	symptom string
}

func recordedPair(t *testing.T, name string) *twoNodes {
	t.Helper()
	read := func(node string) *scene {
		file, err := os.Open("../testdata/pairs/" + name + "/" + node + ".jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		stream, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		var s scene
		for update, err := range facts.Decode(stream) {
			if err != nil {
				t.Fatal(err)
			}
			s.Snapshot = s.Merge(update)
		}
		return &s
	}
	return &twoNodes{a: read("a"), b: read("b"), via: facts.ViaSSH}
}

func (p *twoNodes) walk(t *testing.T) verdict.Result {
	whole := facts.Join([]facts.Snapshot{p.a.Snapshot, p.b.Snapshot})
	if p.lost != "" {
		whole = facts.Join([]facts.Snapshot{p.a.Snapshot})
		whole.Contacts["node-b"] = facts.Contact{State: facts.ContactFailed, Barrier: p.lost}
	}
	whole.Cluster = facts.Read("the test", whole.Now, facts.Cluster{Via: p.via}, nil)
	return Walk(loadBook(t), whole, p.symptom)
}

func (p *twoNodes) both(change func(*scene)) { change(p.a); change(p.b) }

func (s *scene) withFirewall(fact facts.Fact[facts.Firewall]) {
	network := s.network()
	network.Firewall = fact
	s.Nodes[0].Networks[s.latestJob().Namespace] = network
}

func (s *scene) withoutRoot() {
	s.withFirewall(facts.Read("nftables", s.Now, facts.Firewall{}, os.ErrPermission))
}

func (s *scene) withoutRules() { s.withFirewall(facts.Read("nftables", s.Now, facts.Firewall{}, nil)) }

func (s *scene) paths(change func([]facts.Route) []facts.Route) {
	each(s.network().Sockets, func(sockets *facts.Sockets) { sockets.Paths = change(sockets.Paths) })
}

func (s *scene) hears(state facts.NeighbourState) {
	s.paths(func(paths []facts.Route) []facts.Route { paths[0].Neighbour = state; return paths })
}

func routeBack(link string) func(*twoNodes) {
	return func(p *twoNodes) {
		p.a.paths(func([]facts.Route) []facts.Route {
			return []facts.Route{{Peer: facts.ParseAddress("10.0.2.1"), Link: link}}
		})
	}
}

// onlyWaiting leaves two ranks in bootstrap, with nothing to say why.
func onlyWaiting(then func(*twoNodes)) func(*twoNodes) {
	return func(p *twoNodes) {
		p.b.withoutRules()
		each(p.a.network().Sockets, func(sockets *facts.Sockets) {
			sockets.List = slices.DeleteFunc(sockets.List, func(s facts.Socket) bool { return s.State == facts.Connecting })
		})
		then(p)
	}
}

// agents makes each node a torchrun agent of two, which waits for node-a.
func agents(changeB func(*facts.Rendezvous)) func(*twoNodes) {
	return func(p *twoNodes) {
		for i, s := range []*scene{p.a, p.b} {
			if s.latestJob() == nil {
				continue
			}
			waitingAgent(func(s *scene, r *facts.Rendezvous) {
				s.ranks(func(p *facts.Process) { p.Nodes = 2 })
				r.Agent.Nodes, r.Agent.NodeRank, r.Master.Addresses, r.Connected = 2, i, addresses("10.0.0.1"), []int{s.latestJob().PID}
				if i == 1 {
					changeB(r)
				} else {
					r.Master = facts.Lookup{Name: "localhost", Addresses: addresses("127.0.0.1")}
				}
			})(s)
		}
	}
}

// stuckConnecting takes a running pair back to where it connects its transports.
func stuckConnecting(then func(*twoNodes)) func(*twoNodes) {
	return func(p *twoNodes) {
		p.both(func(s *scene) {
			each(s.network().Sockets, func(sockets *facts.Sockets) {
				sockets.List = slices.DeleteFunc(sockets.List, func(s facts.Socket) bool { return s.Local.Address == s.Remote.Address })
			})
			s.Nodes[0].RAS = facts.Fact[facts.RAS]{}
			s.Logs = facts.Read("the logs", s.Now, facts.Logs{}, nil)
			s.ranks(func(p *facts.Process) { p.IO = facts.IO{} })
		})
		then(p)
	}
}

func onRoCEv1(p *twoNodes) { p.b.set("NCCL_IB_GID_INDEX", "2") }

func olderNCCL(p *twoNodes) { p.b.Nodes[0].Settings.Latest().Version = facts.ParseVersion("2.27.3") }

func inOtherRoCESubnets(routed bool) func(*twoNodes) {
	return stuckConnecting(func(p *twoNodes) {
		for _, adapter := range p.b.Nodes[0].RDMA.Latest().Adapters {
			gids := adapter.Ports[0].GIDs
			moved := facts.ParseAddress("10.9." + adapter.Name[len("mlx5_"):] + ".2")
			p.b.link(gids[0].Interface).Addresses[0].Address = moved
			for i := range gids {
				if gids[i].Routed = routed; gids[i].Address.Is4() {
					gids[i].Address = moved
				}
			}
		}
		for _, adapter := range p.a.Nodes[0].RDMA.Latest().Adapters {
			for i := range adapter.Ports[0].GIDs {
				adapter.Ports[0].GIDs[i].Routed = true
			}
		}
	})
}

const oneWay = "firewall-one-way.quiet"

var pairCases = []struct {
	name, scenario string
	change         func(*twoNodes)
	want           string
	request        bool // for the network team, and with no host to blame
}{
	{name: "a rank is gone", scenario: "missing-rank.quiet", want: "confirmed launch.missing-ranks at node-b, rank 3"},
	{name: "a node runs nothing yet", scenario: "missing-node.quiet", want: "possible launch.missing-ranks at node-b, ranks 2-3"},
	{"a node runs nothing", "missing-node.quiet", func(p *twoNodes) {
		p.a.ranks(func(p *facts.Process) { p.Started = p.Started.Add(-time.Minute) })
	}, "confirmed launch.missing-ranks at node-b, ranks 2-3", false},
	{"that node's /proc does not answer", "missing-node.quiet", func(p *twoNodes) { p.b.Nodes[0].Jobs.Latest().Blocked = []int{9} }, "not launch.missing-ranks", false},
	{"we may not log in to it", "missing-node.quiet", func(p *twoNodes) { p.lost = facts.NotAllowed }, "not launch.missing-ranks", false},
	{"the world counts on a third node", oneWay, onlyWaiting(func(p *twoNodes) {
		p.via = facts.ViaSlurm
		p.both(func(s *scene) { s.ranks(func(p *facts.Process) { p.World = 3 }) })
	}), "confirmed launch.missing-ranks at rank 2", false},
	{"the user left that node out", oneWay, onlyWaiting(func(p *twoNodes) {
		p.both(func(s *scene) { s.ranks(func(p *facts.Process) { p.World = 3 }) })
	}), "not launch.missing-ranks", false},
	{"both run rank 0", oneWay, onlyWaiting(func(p *twoNodes) { p.b.ranks(func(p *facts.Process) { p.Rank = 0 }) }), "confirmed launch.duplicate-rank at node-a, node-b, rank 0", false},
	{"two jobs that run", "healthy-routed.quiet", func(p *twoNodes) { p.b.ranks(func(p *facts.Process) { p.Rank = 0 }) }, "not launch.duplicate-rank", false},
	{name: "the world sizes differ", scenario: "world-size-by-node.quiet", want: "confirmed launch.config-mismatch at node-b"},
	{"torchrun is on one node of two", "missing-node.quiet", agents(nil), "confirmed launch.missing-ranks at node-b", false},
	{"both are node rank 0", oneWay, agents(func(r *facts.Rendezvous) { r.Agent.NodeRank = 0 }), "confirmed launch.duplicate-rank at node-a, node-b", false},
	{"the master's ports differ", oneWay, agents(func(r *facts.Rendezvous) { r.Port++ }), "confirmed launch.config-mismatch at node-b", false},
	{"each is its own master", oneWay, agents(func(r *facts.Rendezvous) { r.Master.Addresses = addresses("10.0.0.2") }), "confirmed launch.config-mismatch at node-b", false},
	{"one master by two names", oneWay, agents(func(*facts.Rendezvous) {}), "not launch.config-mismatch", false},

	{name: "the callee's rule", scenario: oneWay, want: "confirmed net.firewall at node-b"},
	{name: "the caller's rule", scenario: "firewall-outgoing.quiet", want: "confirmed net.firewall at node-b"},
	{name: "a reset that only the log shows", scenario: "firewall-reset", want: "confirmed net.firewall at node-a"},
	{"the callee's rule, without root", oneWay, func(p *twoNodes) { p.both((*scene).withoutRoot) }, "likely net.firewall at node-b", false},
	{"the caller's rule, without root", "firewall-outgoing.quiet", func(p *twoNodes) { p.both((*scene).withoutRoot) }, "likely net.firewall at node-b", false},
	{"both ends are clean", oneWay, func(p *twoNodes) { p.b.withoutRules() }, "confirmed net.firewall", true},
	{"ARP is lost between them", oneWay, func(p *twoNodes) { p.b.withoutRules(); p.a.hears(facts.NeighbourSilent) }, "confirmed net.no-route", true},
	{"the callee's link is down", oneWay, func(p *twoNodes) { p.b.withoutRules(); p.b.link("eth0").Running = false }, "confirmed net.interface-down at node-b", false},
	{"the callee accepts nothing", oneWay, func(p *twoNodes) {
		p.b.withoutRules()
		p.b.sockets(func(s *facts.Socket) { s.RecvQueue = 4097 })
	}, "likely collective.rank-absent at node-b", false},
	{"the listener is gone", "firewall-reset", func(p *twoNodes) {
		p.a.withoutRules()
		p.a.sockets(func(s *facts.Socket) { s.Local.Port++ })
	}, "likely job.rank-crashed at node-a", false},
	{"no node has the address", oneWay, func(p *twoNodes) {
		p.b.withoutRules()
		p.a.sockets(func(s *facts.Socket) { s.Remote.Address = facts.ParseAddress("10.0.0.77") })
	}, "likely net.wrong-interface", false},
	{"the callee is down", oneWay, func(p *twoNodes) { p.lost = facts.Silent; p.a.hears(facts.NeighbourSilent) }, "likely host.unresponsive at node-b", false},
	{"the callee answers only ARP", oneWay, func(p *twoNodes) { p.lost = facts.Silent }, "likely net.firewall at node-b", false},
	{"the callee only keeps us out", oneWay, func(p *twoNodes) { p.lost = facts.NotAllowed }, "not net.wrong-interface", false},
	{"a router filters", "firewall-between.quiet", routeBack("eth0"), "confirmed net.firewall", true},
	{"there is no route back", "firewall-between.quiet", routeBack(""), "confirmed net.no-route at node-a", false},
	{"the route back is not known", "firewall-between.quiet", nil, "inconclusive", false},
	{"it leaves by another interface", "firewall-between.quiet", func(p *twoNodes) { routeBack("eth1")(p); p.a.link("eth0").ReversePath = 1 }, "likely net.no-route at node-a", false},
	{"which a loose filter allows", "firewall-between.quiet", func(p *twoNodes) { routeBack("eth1")(p); p.a.link("eth0").ReversePath = 2 }, "not net.no-route", false},
	{name: "two ports in one subnet", scenario: "shared-subnet.quiet", want: "confirmed net.no-route at node-a"},
	{name: "a switch's MTU", scenario: "mtu-mismatch.quiet", want: "confirmed net.mtu-mismatch", request: true},
	{"the callee's MTU", "mtu-mismatch.quiet", func(p *twoNodes) { p.b.link("eth0").MTU = 1500 }, "confirmed net.mtu-mismatch at node-b", false},

	{name: "the root is on its management port", scenario: "wrong-interface-silent.quiet", want: "confirmed net.wrong-interface at node-a"},
	{"the other's port to that faster network is dead", "wrong-interface-silent.quiet", func(p *twoNodes) {
		p.a.link("eno1").Speed, p.b.link("eno1").Addresses = 400000, nil
	}, "confirmed net.wrong-interface at node-b", false},
	{name: "the root cannot call back", scenario: "wrong-interface-one-node", want: "confirmed net.wrong-interface at node-b"},
	{name: "both have one address", scenario: "wrong-interface-same-address.quiet", want: "confirmed net.wrong-interface at "},
	{name: "a second interface leads nowhere", scenario: "second-interface-dead", want: "confirmed net.wrong-interface"},
	{name: "one takes IPv6", scenario: "mixed-families", want: "confirmed net.address-family at node-b"},
	{name: "routed subnets", scenario: "healthy-routed.quiet", want: "clear"},
	{name: "other names and MTUs", scenario: "healthy-unlike.quiet", want: "clear"},

	{name: "one has no live port", scenario: "ib-port-down.quiet", want: "confirmed rdma.port-down at node-b"},
	{name: "one has RDMA off", scenario: "ib-disabled-on-one.quiet", want: "confirmed rdma.disabled at node-b"},
	{name: "RoCE against InfiniBand", scenario: "ib-against-roce.quiet", want: "confirmed rdma.wrong-device at node-b"},
	{name: "both use RoCE", scenario: "roce-healthy.quiet", want: "clear"},
	{"RoCE v1 against v2", "roce-healthy.quiet", stuckConnecting(onRoCEv1), "confirmed rdma.wrong-gid at node-b", false},
	{"the same in a job that runs", "roce-healthy.quiet", onRoCEv1, "not rdma.wrong-gid", false},
	{"RoCE subnets with no gateway", "roce-healthy.quiet", inOtherRoCESubnets(false), "confirmed rdma.wrong-gid at node-b", false},
	{"RoCE subnets with one", "roce-healthy.quiet", inOtherRoCESubnets(true), "not rdma.wrong-gid", false},
	{"two releases wait", oneWay, onlyWaiting(olderNCCL), "confirmed launch.version-mismatch", false},
	{"two releases run", "healthy-routed.quiet", olderNCCL, "not launch.version-mismatch", false},
	{"two protocols hang", "healthy-routed.quiet", func(p *twoNodes) { p.b.set("NCCL_PROTO", "LL"); p.symptom = "run-hang" }, "likely launch.config-mismatch", false},
	{"they do not matter in bootstrap", oneWay, onlyWaiting(func(p *twoNodes) { p.b.set("NCCL_PROTO", "LL") }), "not launch.config-mismatch", false},
}

func TestPairs(t *testing.T) {
	for _, test := range pairCases {
		t.Run(test.name, func(t *testing.T) {
			pair := recordedPair(t, test.scenario)
			if test.change != nil {
				test.change(pair)
			}
			result := pair.walk(t)
			if !meets(result, test.want) {
				t.Fatalf("got %s, want %s\n%s", outline(result), test.want, result.Summary)
			}
			if test.request && (len(result.Causes[0].Hosts) > 0 || !strings.Contains(strings.Join(result.Causes[0].Request, "\n"), "Host node-b, port eth0")) {
				t.Errorf("%s, with the request %q", outline(result), result.Causes[0].Request)
			}
		})
	}
}

func TestAllRanksPresentRulesOutMissingOnes(t *testing.T) {
	pair := recordedPair(t, oneWay)
	onlyWaiting(func(*twoNodes) {})(pair)
	if result := pair.walk(t); result.Verdict != verdict.Inconclusive || !slices.Contains(result.RuledOut, "launch.missing-ranks") {
		t.Errorf("got %s, with %q ruled out", outline(result), result.RuledOut)
	}
}

// cutOff gives a job whose last node the others call in vain.
func cutOff(t testing.TB, size int) facts.Snapshot {
	nodes := nodetest.Fleet(t, "hgx-h100-ib", size)
	var target facts.Socket
	for i, node := range slices.Backward(nodes) {
		s := scene{Snapshot: node}
		s.withoutRules()
		each(s.network().Sockets, func(sockets *facts.Sockets) {
			own := sockets.List[slices.IndexFunc(sockets.List, func(s facts.Socket) bool { return s.State == facts.Listening && !s.Local.Address.IsLoopback() })]
			if i == size-1 {
				target = own
				return
			}
			sockets.List = append(sockets.List, facts.Socket{
				PID: own.PID, State: facts.Established, Local: own.Local, Remote: target.Local, Resends: 8, SendQueue: 100, SinceAck: time.Minute,
			})
			link := s.network().Links.Latest().Holding(own.Local.Address)
			sockets.Paths = append([]facts.Route{{Peer: target.Local.Address, Link: link.Name, Neighbour: facts.NeighbourSilent}}, sockets.Paths...)
		})
	}
	return facts.Join(nodes)
}

func TestTheCommonEndOfAllLostCallsIsNamed(t *testing.T) {
	if result := Walk(loadBook(t), cutOff(t, 4), ""); !meets(result, "likely net.no-route at gpu0004") {
		t.Errorf("got %s\n%s", outline(result), result.Summary)
	}
}

func BenchmarkEveryNodeCallsOneInVain(b *testing.B) {
	book, whole := loadBook(b), cutOff(b, 2048)
	for b.Loop() {
		Walk(book, whole, "")
	}
}
