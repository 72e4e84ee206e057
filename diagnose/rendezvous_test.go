package diagnose

import (
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
)

func addresses(texts ...string) (list []facts.Address) {
	for _, text := range texts {
		list = append(list, facts.ParseAddress(text))
	}
	return list
}

func (s *scene) meetsAt(r facts.Rendezvous) {
	s.Nodes[0].Rendezvous = facts.Read("the master's address", s.Now, r, nil)
}

func (s *scene) ownAddress() facts.Address { return s.link("eth0").Addresses[0].Address }

// waitingAgent makes the job a torchrun agent of node rank 1, which has called a master elsewhere for a minute.
func waitingAgent(change func(*scene, *facts.Rendezvous)) func(*scene) {
	return func(s *scene) {
		s.beforeNCCL()
		s.job(func(job *facts.Job) {
			job.Ranks = []facts.Process{{
				PID: job.PID, Name: "pt_elastic", State: "S", Started: s.Now.Add(-time.Minute),
				Env:       map[string]string{"MASTER_ADDR": "head", "MASTER_PORT": "29500"},
				Placement: facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown, Nodes: 3},
			}}
		})
		r := facts.Rendezvous{
			Agent: &facts.Agent{Master: "head", Port: 29500, Nodes: 3, NodeRank: 1}, Port: 29500,
			Master: facts.Lookup{Name: "head", Addresses: addresses("10.0.0.9"), Source: "/etc/hosts"},
		}
		change(s, &r)
		s.meetsAt(r)
	}
}

// hostingAgent makes that agent the master, with these callers besides itself.
func hostingAgent(listener string, callers ...string) func(*scene) {
	return waitingAgent(func(s *scene, r *facts.Rendezvous) {
		pid := s.latestJob().PID
		r.Agent.NodeRank, r.Master.Addresses, r.Connected = 0, addresses("127.0.1.1"), []int{pid}
		r.Listeners = []facts.PortHolder{{Address: facts.ParseAddress(listener), Ours: true, PID: pid, Name: "pt_elastic"}}
		r.Callers = addresses(append(callers, "127.0.0.1")...)
	})
}

func heldBy(name string, age time.Duration) func(*scene) {
	return waitingAgent(func(s *scene, r *facts.Rendezvous) {
		r.Master.Addresses, r.Connected = []facts.Address{s.ownAddress()}, []int{s.latestJob().PID}
		r.Listeners = []facts.PortHolder{{Address: facts.ParseAddress("::"), PID: 77, Name: name, Started: s.Now.Add(-age)}}
	})
}

// glooRank makes the job one CPU rank of two, which has reached its master.
func glooRank(change func(*scene, *facts.Process)) func(*scene) {
	return waitingAgent(func(s *scene, r *facts.Rendezvous) {
		r.Agent, r.Connected = nil, []int{s.latestJob().PID}
		r.Own = facts.Lookup{Name: "node-b", Addresses: addresses("127.0.1.1"), Source: "/etc/hosts"}
		s.ranks(func(p *facts.Process) {
			p.Name, p.Env["RANK"], p.Placement = "python", "1", facts.Placement{Rank: 1, World: 2, LocalWorld: 1, Nodes: 2}
			change(s, p)
		})
	})
}

func glooListensOnLoopback(s *scene, p *facts.Process) {
	p.GlooLoops = 1
	s.addSocket(facts.Listening, "127.0.1.1", "0.0.0.0")
}

// oneProcess makes the job a single process that drives four GPUs, as JAX and nccl-tests -g do.
func oneProcess(s *scene) {
	s.withoutLogs()
	s.job(func(job *facts.Job) { job.Ranks = job.Ranks[:1] })
	s.ranks(func(p *facts.Process) {
		p.Env, p.GPUs, p.Placement = map[string]string{}, []int{0, 1, 2, 3}, facts.Placement{Rank: facts.Unknown, LocalRank: facts.Unknown}
	})
}

func init() {
	unknownName := func(_ *scene, r *facts.Rendezvous) {
		r.Master = facts.Lookup{Name: "head", Source: "/etc/hosts and DNS"}
	}
	for _, test := range []struct {
		name   string
		change func(*scene)
		want   string
	}{
		{"an agent's master has no address", waitingAgent(unknownName), "confirmed rendezvous.name-resolution"},
		{"a directory server may know it", waitingAgent(func(s *scene, r *facts.Rendezvous) {
			unknownName(s, r)
			r.Master.Unasked = "the job also asks sss"
		}), "possible rendezvous.name-resolution"},
		{"the master's pod may still be coming up", waitingAgent(func(s *scene, r *facts.Rendezvous) {
			unknownName(s, r)
			s.ranks(func(p *facts.Process) { p.Started = s.Now.Add(-5 * time.Second) })
		}), "not rendezvous.name-resolution"},
		{"a running job never used its MASTER_ADDR", func(s *scene) {
			s.meetsAt(facts.Rendezvous{Port: 29500, Master: facts.Lookup{Name: "head", Source: "DNS"}})
		}, "not rendezvous.name-resolution"},
		{"the master's name gives loopback on another node", waitingAgent(func(_ *scene, r *facts.Rendezvous) {
			r.Master.Addresses = addresses("127.0.1.1")
		}), "likely rendezvous.name-resolution"},
		{"it does so on the master, which listens everywhere", hostingAgent("::", "10.0.0.8", "10.0.0.9"), "not rendezvous.name-resolution"},
		{"Gloo waits on loopback", glooRank(glooListensOnLoopback), "likely rendezvous.name-resolution"},
		{"Gloo is connected on loopback", glooRank(func(s *scene, p *facts.Process) {
			glooListensOnLoopback(s, p)
			s.addSocket(facts.Established, "127.0.0.1", "127.0.1.1")
		}), "not rendezvous.name-resolution"},
		{"the node's name gives loopback, and Gloo is not in use", glooRank(func(*scene, *facts.Process) {}), "not rendezvous.name-resolution"},
		{"Gloo is given a prefix", glooRank(func(_ *scene, p *facts.Process) { p.Env["GLOO_SOCKET_IFNAME"] = "eth" }), "likely net.no-interface"},
		{"Gloo is given a name", glooRank(func(_ *scene, p *facts.Process) { p.Env["GLOO_SOCKET_IFNAME"] = "eth0" }), "not net.no-interface"},

		{"the master refuses", waitingAgent(func(*scene, *facts.Rendezvous) {}), "likely rendezvous.unreachable"},
		{"an older agent may still be importing", waitingAgent(func(s *scene, _ *facts.Rendezvous) {
			s.ranks(func(p *facts.Process) { p.Name = "torchrun" })
		}), "not rendezvous.unreachable"},
		{"its log ends in a retry, which then worked", waitingAgent(func(s *scene, r *facts.Rendezvous) {
			r.Connected = []int{s.latestJob().PID}
			each(s.Logs, func(logs *facts.Logs) {
				logs.Files = []facts.LogFile{{Name: "log", Lines: 1, State: facts.OK}}
				logs.Matches = []facts.Match{{Signature: "unreached-timeout", Line: facts.Line{Number: 1}, Last: 1, Process: facts.Unknown}}
			})
		}), "not rendezvous.unreachable"},
		{"the master's port is filtered", waitingAgent(func(s *scene, _ *facts.Rendezvous) {
			s.call(neighbour(facts.NeighbourAnswers), 29500, 3)
		}), "likely net.firewall"},
		{"no agent takes itself for the master", waitingAgent(func(s *scene, r *facts.Rendezvous) {
			r.Agent.NodeRank, r.Master.Addresses = facts.Unknown, []facts.Address{s.ownAddress()}
		}), "confirmed rendezvous.unreachable"},
		{"the master listens on loopback", hostingAgent("127.0.0.1"), "likely rendezvous.unreachable"},
		{"two nodes of three have come", hostingAgent("::", "10.0.0.9"), "likely launch.missing-ranks"},
		{"no other node has come", hostingAgent("::"), "possible launch.missing-ranks"},

		{"another program has the port", heldBy("nginx", time.Hour), "likely rendezvous.port-in-use"},
		{"an old agent has it", heldBy("pt_elastic", time.Hour), "possible rendezvous.port-in-use"},
		{"the job's first agent, on the same machine, has it", heldBy("pt_elastic", time.Minute), "not rendezvous.port-in-use"},

		{"one process drives every GPU", oneProcess, "clear"},
	} {
		liveCases = append(liveCases, liveCase{test.name, "healthy", test.change, test.want})
	}
}

func TestRendezvousAdviceNamesWhatWasSeen(t *testing.T) {
	for want, change := range map[string]func(*scene){
		"-p 77":                   heldBy("nginx", time.Hour),
		"sport = 29500":           waitingAgent(func(*scene, *facts.Rendezvous) {}),
		"GLOO_SOCKET_IFNAME=eth0": glooRank(glooListensOnLoopback),
	} {
		s := recorded(t, "healthy")
		change(s)
		if got := s.walk(t).Next.Command; !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
