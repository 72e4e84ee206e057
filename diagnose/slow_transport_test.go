package diagnose

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

func (s *scene) everyAdapter(change func(*facts.Adapter)) {
	each(s.Nodes[0].RDMA, func(rdma *facts.RDMA) {
		for i := range rdma.Adapters {
			change(&rdma.Adapters[i])
		}
	})
}

// railsSend makes the ports whose names begin so send that much between the two samples.
func (s *scene) railsSend(prefix string, bytes, packets uint64) {
	before, now := s.Nodes[0].Counters.Previous(), s.Nodes[0].Counters.Latest()
	for i := range now.Ports {
		if port := &now.Ports[i]; strings.HasPrefix(port.Adapter+"$", prefix) {
			port.Sent, port.SentPackets = before.Ports[i].Sent+bytes, before.Ports[i].SentPackets+packets
		}
	}
}

// socketsSend spreads so many bytes over the connections to other nodes, between the two samples.
func (s *scene) socketsSend(bytes uint64) {
	before, now := s.network().Sockets.Previous(), s.network().Sockets.Latest()
	var remote []int
	for i, socket := range now.List {
		if socket.State == facts.Established && socket.Remote.Address != socket.Local.Address && socket.Remote.Port >= now.FirstEphemeral && socket.Local.Port >= now.FirstEphemeral {
			remote = append(remote, i)
		}
	}
	for _, i := range remote {
		now.List[i].Sent = before.List[i].Sent + bytes/uint64(len(remote))
	}
}

// fallsBack moves the job from its adapters to TCP.
func (s *scene) fallsBack() {
	s.everyAdapter(func(a *facts.Adapter) { a.Access = facts.DevicePresent })
	s.railsSend("", 0, 0)
	s.socketsSend(3e9)
}

func (s *scene) unset(name string) { s.ranks(func(p *facts.Process) { delete(p.Env, name) }) }

var slowCases = []slowCase{
	{"RDMA is switched off", "hgx-h100-ib", func(s *scene) { s.fallsBack(); s.set("NCCL_IB_DISABLE", "1") }, "confirmed rdma.disabled",
		"At most 12.5 GB/s over TCP on enp41s0f1, against at most 400 on the idle RDMA ports"},
	{"the container has no device files", "h100-roce", func(s *scene) {
		s.fallsBack()
		s.everyAdapter(func(a *facts.Adapter) { a.Access = facts.DeviceNoFile })
	}, "confirmed rdma.no-device", "uverbs"},
	{"the image has no verbs library", "dgx-a100", func(s *scene) { s.fallsBack(); s.Nodes[0].RDMA.Latest().Libraries.Verbs = facts.Library{} }, "confirmed rdma.no-library", "mlx5_"},
	{"the EFA plugin did not start", "aws-p5", func(s *scene) { s.fallsBack(); s.Nodes[0].RDMA.Latest().Libraries.Plugin.Loaded = false }, "confirmed net.plugin", "libnccl-net"},
	{"the list names no adapter", "hgx-h100-ib", func(s *scene) { s.fallsBack(); s.set("NCCL_IB_HCA", "ib0") }, "confirmed rdma.wrong-device", "NCCL_IB_HCA=ib0"},
	{"every port waits for a subnet manager", "hgx-h100-ib", func(s *scene) {
		s.fallsBack()
		s.everyAdapter(func(a *facts.Adapter) { a.Ports[0].State = facts.PortInit })
	}, "likely rdma.no-subnet-manager", "mlx5_"},
	{"only the bytes show TCP", "hgx-h100-ib", (*scene).fallsBack, "likely net.socket-fallback", "mlx5_"},
	{"Gloo moves bytes beside RDMA", "hgx-h100-ib", func(s *scene) { s.socketsSend(3e9) }, "not net.socket-fallback", ""},
	{"nothing moves at this moment", "hgx-h100-ib", func(s *scene) { s.railsSend("", 0, 0) }, "not net.socket-fallback", ""},
	{"the only network is full", "cloud-vm", func(s *scene) { s.socketsSend(7e9) }, "likely net.socket-fallback", "ens8"},
	{"one node needs no RDMA", "workstation", setting("NCCL_IB_DISABLE", "1"), "not rdma.disabled", ""},
	{"TCP on the management port", "cloud-vm", func(s *scene) { s.link("ens8").Speed = 1000; s.addLink("ens9", 100000); s.socketsSend(1.4e8) }, "likely net.slow-interface",
		"At most 0.13 GB/s over TCP on ens8, against at most 12.5 on ens9"},
	{"only bootstrap on the management port", "hgx-h100-ib", func(s *scene) { s.link("enp41s0f1").Speed = 1000; s.addLink("ens9", 100000) }, "not net.slow-interface", ""},

	{"a rail sends nothing", "hgx-h100-ib", func(s *scene) { s.railsSend("mlx5_4$", 0, 0) }, "likely rdma.idle-rail", "mlx5_4"},
	{"an EFA adapter sends nothing", "aws-p5", func(s *scene) { s.railsSend(s.Nodes[0].RDMA.Latest().Adapters[5].Name+"$", 0, 0) }, "likely rdma.idle-rail", "rdmap"},
	{"storage adapters of the same model are idle", "dgx-a100", func(s *scene) {
		s.unset("NCCL_IB_HCA")
		s.everyAdapter(func(a *facts.Adapter) { a.Access = facts.DeviceOpen })
	}, "not rdma.idle-rail", ""},
	{"the list names one rail", "hgx-h100-ib", setting("NCCL_IB_HCA", "=mlx5_0"), "likely rdma.wrong-device", "leaves out mlx5_|At most 50 GB/s on 1 port"},
	{"each rank names its own rail", "hgx-h100-ib", func(s *scene) {
		names := strings.Split(s.latestJob().Ranks[0].Env["NCCL_IB_HCA"][1:], ",")
		s.ranks(func(p *facts.Process) { p.Env["NCCL_IB_HCA"] = "=" + names[p.LocalRank] })
	}, "not rdma.wrong-device", ""},
	{"half of the EFA adapters are attached", "aws-p5", func(s *scene) { rdma := s.Nodes[0].RDMA.Latest(); rdma.Adapters = rdma.Adapters[:16] }, "likely rdma.no-device", "16 of 32"},

	{"no module and a closed driver", "hgx-h100-ib", func(s *scene) { rdma := s.Nodes[0].RDMA.Latest(); rdma.PeerMemory, rdma.DMABuf = false, false }, "likely rdma.gpudirect-off", "nvidia_peermem"},
	{"DMA-BUF stands in", "hgx-h100-ib", func(s *scene) { rdma := s.Nodes[0].RDMA.Latest(); rdma.PeerMemory, rdma.DMABuf = false, true }, "not rdma.gpudirect-off", ""},
	{"a variable turns GPUDirect off", "h100-roce", setting("NCCL_NET_GDR_LEVEL", "0"), "likely rdma.gpudirect-off", "NCCL_NET_GDR_LEVEL"},
	{"P2P is off beside NVLink", "dgx-a100", setting("NCCL_P2P_DISABLE", "1"), "confirmed gpu.p2p-off", "against at most 300 over NVLink"},
	{"P2P is off without NVLink", "workstation", setting("NCCL_P2P_DISABLE", "1"), "not gpu.p2p-off", ""},

	{"only LL", "hgx-h100-ib", setting("NCCL_PROTO", "LL"), "likely collective.forced-algorithm", "At most 200 GB/s with LL"},
	{"LL for one collective", "hgx-h100-ib", setting("NCCL_PROTO", "broadcast:LL"), "not collective.forced-algorithm", ""},
	{"four channels for eight rails", "hgx-h100-ib", setting("NCCL_MAX_NCHANNELS", "4"), "likely collective.forced-algorithm", "NCCL_MAX_NCHANNELS"},
	{"four channels on PCIe", "workstation", setting("NCCL_MAX_NCHANNELS", "4"), "not collective.forced-algorithm", ""},
	{"every kernel is waited for", "grace", setting("CUDA_LAUNCH_BLOCKING", "1"), "likely launch.debug-overhead", "CUDA_LAUNCH_BLOCKING"},
	{"a line for each collective", "hgx-h100-ib", func(s *scene) { s.logsGrow("ALL", 20e6) }, "likely launch.debug-overhead", "NCCL_DEBUG_SUBSYS=ALL"},
	{"the same, with few collectives", "hgx-h100-ib", func(s *scene) { s.logsGrow("ALL", 20e3) }, "not launch.debug-overhead", ""},
	{"all but one subsystem", "hgx-h100-ib", func(s *scene) { s.logsGrow("^INIT", 20e6) }, "likely launch.debug-overhead", "^INIT"},
	{"all but those of each call", "hgx-h100-ib", func(s *scene) { s.logsGrow("^COLL,TUNING,PROXY,CALL", 20e6) }, "not launch.debug-overhead", ""},
	{"start-up is logged, and the job writes much", "hgx-h100-ib", func(s *scene) { s.logsGrow("INIT,NET", 20e6) }, "not launch.debug-overhead", ""},
	{"many small packets", "hgx-h100-ib", func(s *scene) { s.railsSend("", 30e6, 200e3) }, "likely collective.latency-bound", "150 B"},
	{"few full packets", "hgx-h100-ib", func(s *scene) { s.railsSend("", 300e6, 80e3) }, "not collective.latency-bound", ""},
}

func (s *scene) logsGrow(subsystems string, bytes int64) {
	s.set("NCCL_DEBUG", "INFO")
	s.set("NCCL_DEBUG_SUBSYS", subsystems)
	s.Logs.Samples = nil
	for i, sample := range s.Nodes[0].Jobs.Samples {
		logs := facts.Logs{Files: []facts.LogFile{{Name: "job.log", State: facts.OK, Bytes: 1 + int64(i)*bytes, Modified: sample.At}}}
		s.Logs.Samples = append(s.Logs.Samples, facts.Sample[facts.Logs]{At: sample.At, Value: logs})
	}
}

// slowCase is a small change to a whole node. says holds texts, apart by "|", that the first cause must have.
type slowCase struct {
	name, node string
	change     func(*scene)
	want, says string
}

func slowScene(t testing.TB, node string) *scene {
	t.Helper()
	return &scene{Snapshot: nodetest.Snapshot(t, node), symptom: playbooks.Slow}
}

func wordsOf(cause verdict.Cause) string {
	words := []string{cause.Summary}
	for _, evidence := range cause.Evidence {
		words = append(words, evidence.Source, evidence.Text)
	}
	if cause.Cost != nil {
		words = append(words, cause.Cost.Text)
	}
	return strings.Join(words, " ")
}

// expectWords looks in the first cause for each text of says, which "|" parts. With no text, there must be no fault.
func expectWords(t *testing.T, name string, result verdict.Result, want, says string) {
	t.Helper()
	if !meets(result, want) || says == "" && result.Verdict == verdict.Fault {
		t.Errorf("%s: got %s, want %s\n%s", name, outline(result), want, result.Summary)
		return
	}
	for text := range strings.SplitSeq(says, "|") {
		if text != "" && !strings.Contains(wordsOf(result.Causes[0]), text) {
			t.Errorf("%s: %q is not in %s", name, text, wordsOf(result.Causes[0]))
		}
	}
}

func TestSlowCases(t *testing.T) {
	for _, test := range slowCases {
		s := slowScene(t, test.node)
		test.change(s)
		expectWords(t, test.name, s.walk(t), test.want, test.says)
	}
}

func TestWhatCostsSpeedIsANoteWithoutTheSymptom(t *testing.T) {
	s := slowScene(t, "hgx-h100-ib")
	s.fallsBack()
	s.set("NCCL_IB_DISABLE", "1")
	s.symptom = ""
	result := s.walk(t)
	if result.Verdict != verdict.Clear || len(result.Notes) != 1 || result.Notes[0].ID != "rdma.disabled" || result.Notes[0].Cost == nil {
		t.Errorf("got %s", outline(result))
	}
	if result.Next == nil || !strings.Contains(result.Next.Command, "--symptom slow") {
		t.Errorf("the next action is %v", result.Next)
	}
}

func TestTheNarrowestLinkLeads(t *testing.T) {
	s := slowScene(t, "hgx-h100-ib")
	s.set("NCCL_P2P_DISABLE", "1")  // confirmed, and at most 63 GB/s
	s.set("NCCL_IB_HCA", "=mlx5_0") // likely, and at most 50
	if result := s.walk(t); !meets(result, "likely rdma.wrong-device") || result.Causes[1].ID != "gpu.p2p-off" {
		t.Errorf("got %s", outline(result))
	}
}

func TestAJobInStartUpIsNotSlow(t *testing.T) {
	s := recorded(t, "firewall")
	s.symptom = playbooks.Slow
	if result := s.walk(t); result.Verdict != verdict.Inconclusive || !strings.Contains(result.Next.Command, "init-hang") {
		t.Errorf("got %s, and then %v", outline(result), result.Next)
	}
}

func TestOnlyTheOddRailIsMarked(t *testing.T) {
	for _, node := range nodetest.Names {
		rates := slowScene(t, node).walk(t).Rates
		if len(rates) == 0 || slices.ContainsFunc(rates, func(r verdict.Rate) bool { return r.Odd }) {
			t.Errorf("%s: %v", node, rates)
		}
	}
	s := slowScene(t, "hgx-h100-ib")
	s.railsSend("mlx5_4$", 6e9, 2e6)
	odd := slices.DeleteFunc(s.walk(t).Rates, func(r verdict.Rate) bool { return !r.Odd })
	if len(odd) != 1 || odd[0].Name != "mlx5_4" || odd[0].Values[0] != 5 || odd[0].Limit != 50 {
		t.Errorf("got %v", odd)
	}
}
