package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// scene is a recorded incident, open to changes. Each change applies to both samples.
type scene struct {
	facts.Snapshot
	symptom string
}

func recorded(t testing.TB, name string) *scene {
	t.Helper()
	var s scene
	for update, err := range (playbooks.Incident{Name: name}).Updates() {
		if err != nil {
			t.Fatal(err)
		}
		s.Snapshot = s.Merge(update)
	}
	return &s
}

func each[T any](fact facts.Fact[T], change func(*T)) {
	for i := range fact.Samples {
		change(&fact.Samples[i].Value)
	}
}

func (s *scene) latestJob() *facts.Job { return s.Nodes[0].Jobs.Latest().Job() }

func (s *scene) network() facts.Network { return s.Nodes[0].Networks[s.latestJob().Namespace] }

func (s *scene) job(change func(*facts.Job)) {
	each(s.Nodes[0].Jobs, func(jobs *facts.Jobs) { change(jobs.Job()) })
}

func (s *scene) ranks(change func(*facts.Process)) {
	s.job(func(job *facts.Job) {
		for i := range job.Ranks {
			change(&job.Ranks[i])
		}
	})
}

func (s *scene) set(name, value string) { s.ranks(func(p *facts.Process) { p.Env[name] = value }) }

func (s *scene) link(name string) *facts.Link { return s.network().Links.Latest().Named(name) }

func (s *scene) addLink(name string, speed int) {
	links := s.network().Links.Latest()
	links.List = append(links.List, facts.Link{
		Index: 99, Name: name, Up: true, Running: true, Speed: speed, Addresses: []facts.LinkAddress{{Address: facts.ParseAddress("10.9.0.1"), Bits: 24}},
	})
}

func (s *scene) sockets(change func(*facts.Socket)) {
	each(s.network().Sockets, func(sockets *facts.Sockets) {
		for i := range sockets.List {
			change(&sockets.List[i])
		}
	})
}

// call adds an attempt to connect that has been resent so often.
func (s *scene) call(route facts.Route, port uint16, resends int) {
	each(s.network().Sockets, func(sockets *facts.Sockets) {
		local := facts.Endpoint{Address: s.link("eth0").Addresses[0].Address, Port: 50000}
		sockets.List = append(sockets.List, facts.Socket{State: facts.Connecting, Local: local, Remote: facts.Endpoint{Address: route.Peer, Port: port}, Resends: resends})
		sockets.Paths = append(sockets.Paths, route)
	})
}

func (s *scene) addSocket(state facts.SocketState, local, remote string) {
	each(s.network().Sockets, func(sockets *facts.Sockets) {
		sockets.List = append(sockets.List, facts.Socket{
			PID: s.latestJob().PID, State: state,
			Local: facts.Endpoint{Address: facts.ParseAddress(local), Port: 50001}, Remote: facts.Endpoint{Address: facts.ParseAddress(remote), Port: 50051},
		})
	})
}

func (s *scene) withoutLogs() { each(s.Logs, func(logs *facts.Logs) { *logs = facts.Logs{} }) }

// beforeNCCL turns the ranks into ones that have not called NCCL yet.
func (s *scene) beforeNCCL() {
	s.withoutLogs()
	each(s.network().Sockets, func(sockets *facts.Sockets) { sockets.List, sockets.PastBootstrap = nil, nil })
}

func (s *scene) dropRule() *facts.Rule { return &s.network().Firewall.Latest().Chains[0].Rules[1] }

func (s *scene) logHangs() {
	s.Logs.Latest().Files[0].State, s.Logs.Latest().Files[0].Problem = facts.TimedOut, "no answer"
}

func (s *scene) walk(t testing.TB) verdict.Result { return Walk(loadBook(t), s.Snapshot, s.symptom) }

func neighbour(state facts.NeighbourState) facts.Route {
	return facts.Route{Peer: facts.ParseAddress("10.0.0.9"), Link: "eth0", Neighbour: state}
}

// liveCase changes a recording. A want of "not CAUSE" is a look-alike, in which that cause must not be a fault or a note.
type liveCase struct {
	name, incident string
	change         func(*scene)
	want           string
}

// liveCases is added to by the file of each area.
var liveCases = []liveCase{
	{"a rank is gone", "missing-rank", func(*scene) {}, "confirmed launch.missing-ranks"},
	{"the same without a log", "missing-rank", (*scene).withoutLogs, "confirmed launch.missing-ranks"},
	{"a node with one rank by design", "missing-rank", func(s *scene) { s.ranks(func(p *facts.Process) { p.LocalWorld = 1 }) }, "not launch.missing-ranks"},
	{"a local size that no node has", "missing-rank", func(s *scene) { s.ranks(func(p *facts.Process) { p.LocalWorld = facts.MaxRanks }) }, "not launch.missing-ranks"},
	{"a process that /proc hides may be the rank", "missing-rank", func(s *scene) { s.Nodes[0].Jobs.Latest().Blocked = []int{9} }, "not launch.missing-ranks"},
	{"so may one that hidepid hides", "missing-rank", func(s *scene) { s.Nodes[0].Jobs.Latest().Hiding = facts.HidesOwn }, "not launch.missing-ranks"},
	{"hidepid hides only other users", "missing-rank", func(s *scene) { s.Nodes[0].Jobs.Latest().Hiding = facts.HidesOthers }, "likely launch.missing-ranks"},
	{"the user knows of one elsewhere", "elsewhere", func(s *scene) { s.Answers = map[string]string{"other-nodes": "some-missing"} }, "likely launch.missing-ranks"},
	{"the user knows that all run", "elsewhere", func(s *scene) { s.Answers = map[string]string{"other-nodes": "all"} }, "possible net.firewall"},
	{"the user does not know", "elsewhere", func(s *scene) { s.Answers = map[string]string{"other-nodes": facts.DontKnow} }, "possible launch.missing-ranks"},

	{"a rank left a running job", "healthy", func(s *scene) { s.job(func(j *facts.Job) { j.Ranks = j.Ranks[:1] }) }, "possible job.rank-crashed"},
	{"every rank is there", "healthy", func(*scene) {}, "not job.rank-crashed"},

	{"reading", "healthy", func(s *scene) { s.beforeNCCL(); s.latestJob().Ranks[0].Read += 1 << 30; s.symptom = "init-hang" }, "likely job.busy"},
	{"compiling", "healthy", func(s *scene) {
		s.beforeNCCL()
		s.latestJob().Ranks[0].Compilers, s.symptom = []facts.Compiler{{PID: 9, Name: "ptxas"}}, "init-hang"
	}, "likely job.busy"},
	{"reading, and nobody complained", "healthy", func(s *scene) { s.beforeNCCL(); s.latestJob().Ranks[0].Read += 1 << 30 }, "clear"},
	{"a compiler that stands still", "healthy", func(s *scene) {
		s.ranks(func(p *facts.Process) { p.Compilers = []facts.Compiler{{PID: 9, Name: "ptxas"}} })
		s.symptom = "init-hang"
	}, "not job.busy"},
	{"a loader reads while its rank waits in NCCL", "elsewhere", func(s *scene) { s.latestJob().Ranks[0].Read += 1 << 30; s.symptom = "init-hang" }, "not job.busy"},

	{"a stopped rank", "healthy", func(s *scene) { s.job(func(j *facts.Job) { j.Ranks[1].State = "T" }) }, "confirmed collective.rank-absent"},
	{"a profiler's brief stop", "healthy", func(s *scene) { s.latestJob().Ranks[1].State = "t" }, "not collective.rank-absent"},

	{"a hung mount holds a rank", "healthy", func(s *scene) { s.logHangs(); s.ranks(func(p *facts.Process) { p.State = "D" }) }, "likely storage.hung"},
	{"a hung mount holds only us", "healthy", (*scene).logHangs, "possible storage.hung"},
	{"a rank in ordinary I/O", "healthy", func(s *scene) { s.ranks(func(p *facts.Process) { p.State = "D" }) }, "not storage.hung"},

	{"a name that matches nothing", "healthy", func(s *scene) { s.beforeNCCL(); s.set("NCCL_SOCKET_IFNAME", "ib0") }, "likely net.no-interface"},
	{"the program has overridden it", "healthy", func(s *scene) { s.set("NCCL_SOCKET_IFNAME", "ib0") }, "not net.no-interface"},

	{"a bridge", "docker-bridge", (*scene).withoutLogs, "likely net.wrong-interface"},
	{"a bridge with an uplink", "docker-bridge", func(s *scene) { s.withoutLogs(); s.link("eth0").Master = s.link("br-5f2c1a").Index }, "not net.wrong-interface"},
	{"a bridge under a one-node job", "docker-bridge", func(s *scene) {
		s.withoutLogs()
		s.ranks(func(p *facts.Process) { p.World = 1 })
	}, "not net.wrong-interface"},
	{"a management controller's link", "elsewhere", func(s *scene) {
		s.withoutLogs()
		local := facts.ParseAddress("169.254.3.1")
		s.link("eth0").Addresses[0].Address, s.link("eth0").USB = local, true
		s.sockets(func(socket *facts.Socket) { socket.Local.Address, socket.Remote.Address = local, local })
	}, "likely net.wrong-interface"},
	{"a peer on some private network", "elsewhere", func(s *scene) {
		s.call(facts.Route{Peer: facts.ParseAddress("192.168.7.1"), Link: "eth0", Gateway: facts.ParseAddress("10.0.0.254")}, 40000, 3)
	}, "likely net.wrong-interface"},
	{"a peer on the next rack's subnet", "elsewhere", func(s *scene) {
		s.call(facts.Route{Peer: facts.ParseAddress("10.0.7.1"), Link: "eth0", Gateway: facts.ParseAddress("10.0.0.254")}, 40000, 3)
	}, "not net.wrong-interface"},

	{"data on a management port", "healthy", func(s *scene) { s.link("eth0").Speed = 1000; s.addLink("ens5", 100000) }, "note net.slow-interface"},
	{"only bootstrap on it", "healthy", func(s *scene) {
		s.link("eth0").Speed = 1000
		for i := range s.Logs.Latest().Processes {
			s.Logs.Latest().Processes[i].Network = "IB"
		}
		s.addLink("ens5", 100000)
	}, "not net.slow-interface"},

	{"no carrier", "healthy", func(s *scene) { s.link("eth0").Running = false }, "confirmed net.interface-down"},
	{"a second port serves the subnet", "healthy", func(s *scene) {
		s.addLink("eno2", 0)
		s.link("eth0").Running = false
		s.paths(func(routes []facts.Route) []facts.Route {
			for i := range routes {
				routes[i].Link, routes[i].Neighbour = "eno2", facts.NeighbourAnswers
			}
			return routes
		})
	}, "clear"},
	{"a spare port is down", "healthy", func(s *scene) { s.addLink("eno2", 0); s.link("eno2").Running = false }, "not net.interface-down"},

	{"a drop rule has counted packets", "firewall", func(*scene) {}, "confirmed net.firewall"},
	{"it has no counter", "firewall", func(s *scene) { s.dropRule().Packets = nil }, "likely net.firewall"},
	{"it is for another interface", "firewall", func(s *scene) { s.dropRule().Conditions[0].Names = []string{"eno1"} }, "not net.firewall"},
	{"a neighbour drops our calls", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourAnswers), 40000, 3) }, "likely net.firewall"},
	{"one lost SYN", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourAnswers), 40000, 1) }, "not net.firewall"},
	{"a metrics server is unreachable", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourAnswers), 443, 6) }, "not net.firewall"},
	{"a running job calls a stranger", "healthy", func(s *scene) { s.call(neighbour(facts.NeighbourAnswers), 40000, 6) }, "clear"},

	{"nobody answers ARP", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourSilent), 40000, 1) }, "likely net.no-route"},
	{"a dead neighbour that the job does not need", "elsewhere", func(s *scene) { s.call(neighbour(facts.NeighbourSilent), 9100, 2) }, "not net.no-route"},

	{"large segments are lost", "mtu", (*scene).withoutLogs, "confirmed net.mtu-mismatch"},
	{"small ones are lost too", "mtu", func(s *scene) { s.sockets(func(k *facts.Socket) { k.SendQueue = min(k.SendQueue, 60) }) }, "not net.mtu-mismatch"},
	{"the peer only does not read", "mtu", func(s *scene) { s.sockets(func(k *facts.Socket) { k.Resends = 0 }) }, "not net.mtu-mismatch"},
	{"a dead peer, at the usual MTU", "mtu", func(s *scene) {
		s.sockets(func(k *facts.Socket) { k.MSS, k.SinceAck = 1448, time.Minute })
	}, "not net.mtu-mismatch"},

	{"an idle connection over a dead management link", "healthy", func(s *scene) {
		s.addLink("mgmt0", 0)
		s.link("mgmt0").Running = false
		s.addSocket(facts.Established, "10.9.0.1", "10.9.0.2")
	}, "clear"},
	{"a running job calls a service on its peer", "healthy", func(s *scene) {
		s.call(facts.Route{Peer: facts.ParseAddress("10.0.0.2"), Link: "eth0", Neighbour: facts.NeighbourAnswers}, 50051, 6)
	}, "clear"},
	{"a site-wide name under a one-GPU job", "healthy", func(s *scene) {
		s.beforeNCCL()
		s.set("NCCL_SOCKET_IFNAME", "ib0")
		s.job(func(j *facts.Job) { j.Ranks = j.Ranks[:1]; j.Ranks[0].World, j.Ranks[0].LocalWorld = 1, 1 })
	}, "clear"},
	{"another library's listeners on loopback", "healthy", func(s *scene) {
		s.beforeNCCL()
		s.addSocket(facts.Listening, "127.0.0.1", "")
		s.addSocket(facts.Listening, "127.0.0.1", "")
	}, "not net.wrong-interface"},
	{"yesterday's log, from the same PIDs", "healthy", func(s *scene) {
		each(s.network().Sockets, func(sockets *facts.Sockets) { sockets.List, sockets.PastBootstrap = nil, nil })
	}, "inconclusive"},
	{"a monitor polls below an idle rank", "healthy", func(s *scene) { s.beforeNCCL(); s.latestJob().Ranks[0].Helpers.Read += 300 << 10 }, "inconclusive"},
	{"a ban on one stranger", "firewall", func(s *scene) {
		stranger := facts.ParseAddress("10.0.0.77")
		s.dropRule().Conditions = []facts.Condition{{Field: facts.FieldSource, Addresses: []facts.AddressRange{{First: stranger, Last: stranger}}}}
		s.network().Firewall.Samples[0] = s.network().Firewall.Samples[1]
	}, "not net.firewall"},

	{"a probe timed out", "healthy", func(s *scene) {
		at := facts.Subject{Host: s.Nodes[0].Host, Namespace: s.latestJob().Namespace}
		s.Snapshot = s.Merge(at.Mark(facts.KindSockets, facts.Status{State: facts.TimedOut}))
	}, "inconclusive"},
	{"the symptom of another tree", "firewall", func(s *scene) { s.symptom = "gds-init" }, "inconclusive"},
}

func TestLiveCases(t *testing.T) {
	for _, test := range liveCases {
		s := recorded(t, test.incident)
		test.change(s)
		if result := s.walk(t); !meets(result, test.want) {
			t.Errorf("%s: got %s, want %s\n%s", test.name, outline(result), test.want, result.Summary)
		}
	}
}

func TestIncidentsGiveTheirCause(t *testing.T) {
	incidents, err := playbooks.Incidents()
	if err != nil {
		t.Fatal(err)
	}
	for _, incident := range incidents {
		var snapshot facts.Snapshot
		var result verdict.Result
		for update := range incident.Updates() {
			snapshot = snapshot.Merge(update)
			// No early verdict may accuse what the last one does not.
			if result = Walk(loadBook(t), snapshot, incident.Symptom); result.Verdict == verdict.Fault && result.Causes[0].ID != incident.Cause {
				t.Errorf("%s: at %v: %s", incident.Name, snapshot.Now, outline(result))
			}
		}
		pending := slices.ContainsFunc(result.Steps, func(s verdict.Step) bool { return s.Status == verdict.Pending })
		if (result.Verdict == verdict.Fault) != (incident.Cause != "") || result.Provisional || pending {
			t.Errorf("%s: ends as %s, provisional %v", incident.Name, outline(result), result.Provisional || pending)
		}
	}
}

func TestThePathBranches(t *testing.T) {
	for incident, want := range map[string]string{
		"docker-bridge": "4.1 4.2",
		"firewall":      "4.1 4.2 4.3 5.1 5.5",
		"mtu":           "4.1 4.2 4.3 5.1 5.2 5.6",
		"elsewhere":     "4.1 4.2 4.3 5.1 5.2 5.5 5.6 5.7",
	} {
		var path []string
		for _, step := range recorded(t, incident).walk(t).Steps {
			if step.Status != verdict.Skipped && step.ID >= "4" && step.ID < "6" && step.ID != "5.4" {
				path = append(path, step.ID)
			}
		}
		if got := strings.Join(path, " "); got != want {
			t.Errorf("%s: %s", incident, got)
		}
	}
}

func TestAdviceSpeaksTheLaunchersSyntax(t *testing.T) {
	for launcher, want := range map[facts.Launcher]string{
		facts.Shell:      "export NCCL_SOCKET_IFNAME='=eth0'",
		facts.Slurm:      "export NCCL_SOCKET_IFNAME='=eth0'  # in the batch script, before srun",
		facts.MPI:        "mpirun -x NCCL_SOCKET_IFNAME='=eth0' ...",
		facts.Docker:     "docker run -e NCCL_SOCKET_IFNAME='=eth0' ...",
		facts.Kubernetes: `env: [{name: NCCL_SOCKET_IFNAME, value: "=eth0"}]  # in the container's spec`,
	} {
		s := recorded(t, "docker-bridge")
		s.job(func(j *facts.Job) { j.Launcher = launcher })
		if got := s.walk(t).Next.Command; got != want {
			t.Errorf("%s: %s", launcher, got)
		}
	}
}

func TestCommandsQuoteValuesAndEnterTheJobsNamespace(t *testing.T) {
	s := recorded(t, "healthy")
	s.link("eth0").Name, s.Nodes[0].Jobs.Latest().Namespace = "a; ip $(x)", 1
	s.link("a; ip $(x)").Running = false
	got, before := s.walk(t).Next.Command, "sudo nsenter -t "
	if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, " -n ethtool 'a; ip $(x)'") {
		t.Error(got)
	}
}

func TestWhatWasDeniedFoldsIntoOneLine(t *testing.T) {
	s := recorded(t, "elsewhere")
	s.withoutLogs()
	s.job(func(j *facts.Job) { j.Container, j.Outputs = "0123456789ab", []facts.Output{{Kind: facts.OutputPipe}} })
	s.Nodes[0].Jobs.Latest().Root, s.network().Sockets.Latest().FromProc = false, true
	s.Snapshot = s.Merge(facts.Subject{Host: s.Nodes[0].Host, Namespace: s.latestJob().Namespace}.Mark(facts.KindFirewall, facts.Status{State: facts.Denied}))
	got := s.walk(t).Unseen
	if got.Text != "Not seen: firewall rules, TCP timers, the container's output." || !strings.HasPrefix(got.Command, "docker logs 0123456789ab 2>&1 | sudo unstick --pid ") {
		t.Errorf("%+v", got)
	}
}
