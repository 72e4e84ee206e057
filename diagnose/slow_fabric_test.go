package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

const infiniBandNode, roceNode = "hgx-h100-ib", "h100-roce"

// counts sets a counter in both samples, on the ports and interfaces whose names begin so.
func counts(prefix, counter string, before, now uint64) func(*scene) {
	return func(s *scene) {
		for sample, value := range map[*facts.Counters]uint64{s.Nodes[0].Counters.Previous(): before, s.Nodes[0].Counters.Latest(): now} {
			for _, port := range sample.Ports {
				if strings.HasPrefix(port.Adapter+"$", prefix) {
					port.Events[counter] = value
				}
			}
			for _, link := range sample.Links {
				if strings.HasPrefix(link.Name+"$", prefix) {
					link.Events[counter] = value
				}
			}
		}
	}
}

func inTurn(changes ...func(*scene)) func(*scene) {
	return func(s *scene) {
		for _, change := range changes {
			change(s)
		}
	}
}

func portsRunAt(rate string, names ...string) func(*scene) {
	return func(s *scene) {
		s.everyAdapter(func(a *facts.Adapter) {
			if slices.Contains(names, a.Name) {
				a.Ports[0].Rate = rate
			}
		})
	}
}

func takesEveryPort(s *scene) {
	s.unset("NCCL_IB_HCA")
	s.everyAdapter(func(a *facts.Adapter) { a.Access = facts.DeviceOpen })
}

func nearLineRate(s *scene) { s.railsSend("", 55e9, 13e6) }

func kernelSawDowns(device, bus string, back bool, ages ...time.Duration) func(*scene) {
	return func(s *scene) {
		history := facts.LinkHistory{Device: device, Bus: bus, Back: back, Text: "mlx5_core " + bus + " " + device + ": Link down"}
		for _, age := range ages {
			history.Downs = append(history.Downs, s.Now.Add(-age))
		}
		s.Nodes[0].Kernel = facts.Read("the kernel log", s.Now, facts.Kernel{Records: 9, Links: []facts.LinkHistory{history}}, nil)
	}
}

func tcpResends(share float64) func(*scene) {
	return func(s *scene) {
		before, now := s.network().Sockets.Previous().List, s.network().Sockets.Latest().List
		for i := range now {
			now[i].Resent = before[i].Resent + uint64(share*float64(now[i].SentPackets-before[i].SentPackets))
		}
	}
}

// bonded puts two cables of one model below the cloud machine's interface.
func bonded(speeds ...int) func(*scene) {
	return func(s *scene) {
		links := s.network().Links.Latest()
		bond := links.Named("ens8").Index
		for i, speed := range speeds {
			links.List = append(links.List, facts.Link{Index: 90 + i, Name: []string{"eth0", "eth1"}[i], Kind: "device", PCIID: "15b3:101d", Master: bond, MTU: 8896, Speed: speed})
		}
		each(s.Nodes[0].Counters, func(c *facts.Counters) {
			bond := c.Links[slices.IndexFunc(c.Links, func(l facts.LinkCounters) bool { return l.Name == "ens8" })]
			c.Links = append(c.Links, facts.LinkCounters{Name: "eth0", Traffic: bond.Traffic}, facts.LinkCounters{Name: "eth1", Traffic: bond.Traffic})
		})
	}
}

// bondedRails makes each RoCE port stand for a bond of two cables. Those named have lost one.
func bondedRails(halved ...string) func(*scene) {
	return func(s *scene) {
		links := s.network().Links.Latest()
		for i, adapter := range s.Nodes[0].RDMA.Latest().Adapters {
			own := s.link(adapter.Ports[0].Interface)
			bond := facts.Link{Index: 100 + i, Name: "bond" + own.Name, Kind: "bond", Up: true, Running: true, MTU: own.MTU, Speed: 400000}
			if slices.Contains(halved, adapter.Name) {
				bond.Speed /= 2
			}
			adapter.Ports[0].Rate, own.Master = halfWidth, bond.Index
			links.List = append(links.List, bond, facts.Link{Index: 200 + i, Name: own.Name + "b", Kind: own.Kind, PCIID: own.PCIID, Master: bond.Index})
		}
	}
}

// portsShareABond joins two adapters that each keep a port of their own.
func portsShareABond(s *scene) {
	s.link("rdma0").Master, s.link("rdma1").Master = 100, 100
	links := s.network().Links.Latest()
	links.List = append(links.List, facts.Link{Index: 100, Name: "bond0", Kind: "bond", Speed: 800000})
}

var railIsPaused = counts("rdma1", "rx_prio3_pause_duration", 0, 600_000)

const halfWidth = "200 Gb/sec (2X NDR)"

var fabricCases = []slowCase{
	{"a rail at half its width", infiniBandNode, portsRunAt(halfWidth, "mlx5_4"), "confirmed rdma.link-degraded", "mlx5_4 runs at 200 Gb/s|2X NDR|At most 200 GB/s at the pace of mlx5_4, against at most 400"},
	{"the slowest of two sets the price", infiniBandNode, inTurn(portsRunAt(halfWidth, "mlx5_3"), portsRunAt("100 Gb/sec (1X NDR)", "mlx5_9")), "confirmed rdma.link-degraded", "mlx5_3 is affected too|At most 100 GB/s"},
	{"a rate that mlx5 may have made up", roceNode, portsRunAt("40 Gb/sec (4X QDR)", "mlx5_4"), "likely rdma.link-degraded", "mlx5_4 runs at 40 Gb/s"},
	{"a RoCE rail at half its width", roceNode, portsRunAt(halfWidth, "mlx5_4"), "confirmed rdma.link-degraded", "mlx5_4 runs at 200 Gb/s"},
	{"most rails are slow", infiniBandNode, portsRunAt(halfWidth, "mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6"), "confirmed rdma.link-degraded", "3 siblings"},
	{"slower storage adapters", infiniBandNode, inTurn(takesEveryPort, portsRunAt("100 Gb/sec (4X EDR)", "mlx5_1")), "not rdma.link-degraded", ""},
	{"a slow rail while only storage moves", infiniBandNode, func(s *scene) {
		takesEveryPort(s)
		s.railsSend("", 0, 0)
		s.railsSend("mlx5_1$", 2e9, 5e5)
		portsRunAt(halfWidth, "mlx5_4")(s)
	}, "confirmed rdma.link-degraded", "mlx5_4"},
	{"a ninth card of the same model", infiniBandNode, func(s *scene) {
		takesEveryPort(s)
		adapters := s.Nodes[0].RDMA.Latest().Adapters
		adapters[1].Board, adapters[1].Ports[0].Rate = adapters[0].Board, halfWidth
	}, "not rdma.link-degraded", ""},
	{"a slow port that the job leaves out", infiniBandNode, inTurn(setting("NCCL_IB_HCA", "^=mlx5_1,mlx5_2,mlx5_7,mlx5_8"), portsRunAt("10 Gb/sec (4X SDR)", "mlx5_7")), "not rdma.link-degraded", ""},
	{"one cable of a bond is slow", "cloud-vm", bonded(100000, 25000), "confirmed rdma.link-degraded", "eth1 runs at 25 Gb/s"},
	{"a bonded rail has lost a cable", roceNode, bondedRails("mlx5_4"), "confirmed rdma.link-degraded", "mlx5_4 runs at 200 Gb/s|rate 200 Gb/s; 7 siblings at 400 Gb/s"},
	{"bonded rails are whole", roceNode, bondedRails(), "not rdma.link-degraded", ""},
	{"a bonded rail is priced by both cables", roceNode, inTurn(bondedRails(), portsDown("mlx5_4")), "likely rdma.port-down", "At most 350 GB/s on 7 rails"},
	{"two ports in one bond", roceNode, inTurn(portsShareABond, portsDown("mlx5_4")), "likely rdma.port-down", "At most 350 GB/s on 7 rails"},
	{"a bond of equals", "cloud-vm", bonded(100000, 100000), "not rdma.link-degraded", ""},
	{"a rail with the default MTU", roceNode, func(s *scene) { s.link("rdma5").MTU = 1500 }, "likely net.mtu-mismatch", "mlx5_5 (rdma5) has MTU 1500|At most 370 GB/s"},
	{"MTUs that are the same to RoCE", roceNode, func(s *scene) { s.link("rdma5").MTU = 9000 }, "not net.mtu-mismatch", ""},
	{"IPoIB's MTU is not RDMA's", infiniBandNode, func(s *scene) { s.link("ibp79s0").MTU = 1500 }, "not net.mtu-mismatch", ""},

	{"a port goes down between samples", infiniBandNode, counts("mlx5_4$", "link_downed", 2, 3), "confirmed rdma.link-flap", "mlx5_4 lost its link once|link_downed 2 -> 3"},
	{"a port retrains", "dgx-a100", counts("mlx5_6", "link_error_recovery", 0, 2), "likely rdma.link-flap", "mlx5_6"},
	{"a RoCE interface flaps", roceNode, counts("rdma2", "carrier_changes", 4, 8), "confirmed rdma.link-flap", "mlx5_2 lost its link 2 times"},
	{"a full counter", infiniBandNode, counts("mlx5_4$", "link_downed", 255, 255), "not rdma.link-flap", ""},
	{"a counter that was reset", infiniBandNode, counts("mlx5_4$", "link_downed", 200, 1), "not rdma.link-flap", ""},
	{"an idle storage port flaps", infiniBandNode, inTurn(takesEveryPort, counts("mlx5_7", "link_downed", 2, 3)), "not rdma.link-flap", ""},
	{"the kernel saw a flap", roceNode, kernelSawDowns("rdma2", "0000:41:00.0", true, 5*time.Minute), "likely rdma.link-flap", "mlx5_2 lost its link once since the job started"},
	{"and several, by another name", roceNode, kernelSawDowns("ens41", "0000:41:00.0", true, 9*time.Minute, time.Minute), "confirmed rdma.link-flap", "mlx5_2 lost its link 2 times"},
	{"a flap two hours ago", roceNode, kernelSawDowns("rdma2", "0000:41:00.0", true, 2*time.Hour), "not rdma.link-flap", ""},
	{"a link that went and stayed down", roceNode, kernelSawDowns("rdma2", "0000:41:00.0", false, time.Minute), "not rdma.link-flap", ""},
	{"flaps before the job", roceNode, kernelSawDowns("rdma2", "0000:41:00.0", true, 50*time.Hour, 49*time.Hour), "not rdma.link-flap", ""},
	{"flaps of the management port", roceNode, kernelSawDowns("eno1", "0000:01:00.0", true, 2*time.Minute, time.Minute), "not rdma.link-flap", ""},

	{"a bad cable", infiniBandNode, counts("mlx5_9", "symbol_error", 14, 530), "confirmed net.link-errors", "mlx5_9|symbol_error 14 -> 530 (+516)"},
	{"CRC errors on RoCE", roceNode, counts("rdma6", "rx_crc_errors_phy", 4, 90), "confirmed net.link-errors", "mlx5_6"},
	{"damage upstream", "grace", counts("mlx5_1", "port_rcv_remote_physical_errors", 0, 40), "likely net.link-errors", "before its own cable"},
	{"old errors and a stray", infiniBandNode, counts("mlx5_", "symbol_error", 40000, 40001), "not net.link-errors", ""},
	{"one rail retransmits", roceNode, counts("mlx5_3", "packet_seq_err", 60, 400), "likely net.link-errors", "mlx5_3|far more than its siblings|PFC is on for priority 3; NCCL_IB_TC is 106"},
	{"every rail retransmits", roceNode, counts("mlx5_", "roce_adp_retrans", 0, 9000), "likely net.link-errors", "mlx5_[1-7] are affected too"},
	{"a lossy fabric at work", roceNode, counts("mlx5_", "packet_seq_err", 60, 200), "not net.link-errors", ""},
	{"adaptive routing reorders", infiniBandNode, counts("mlx5_", "out_of_sequence", 0, 1e6), "not net.link-errors", ""},
	{"an EFA adapter times out", "aws-p5", counts("rdmap97s0", "retrans_timeout_events", 12, 300), "likely net.link-errors", "rdmap97s0"},
	{"EFA finds a peer impaired", "aws-p5", counts("rdmap97s0", "impaired_remote_conn_events", 0, 6), "likely net.link-errors", "rdmap97s0"},
	{"EFA's routine resends", "aws-p5", counts("rdmap", "retrans_pkts", 0, 2000), "not net.link-errors", ""},
	{"TCP loses segments", "cloud-vm", tcpResends(0.03), "likely net.link-errors", "3% of its segments|ens8"},
	{"TCP probes for its rate", "cloud-vm", tcpResends(0.002), "not net.link-errors", ""},

	{"a switch pauses a rail", roceNode, railIsPaused, "confirmed rdma.congestion", "mlx5_1 is paused by its switch: 50% of the time|At most 200 GB/s"},
	{"and the job has only two", roceNode, inTurn(onGPUs(2), railIsPaused), "confirmed rdma.congestion", "At most 50 GB/s|against at most 100"},
	{"a host pauses its switch", roceNode, counts("rdma1", "tx_prio3_pause_duration", 0, 600_000), "likely rdma.congestion", "mlx5_1 pauses"},
	{"PFC at work", roceNode, counts("rdma", "rx_prio3_pause_duration", 0, 60_000), "not rdma.congestion", ""},
	{"one rail waits", infiniBandNode, counts("mlx5_5", "port_xmit_wait", 1e9, 12e8), "likely rdma.congestion", "mlx5_5 waits"},
	{"all rails wait alike", infiniBandNode, counts("mlx5_", "port_xmit_wait", 1e9, 105e7), "not rdma.congestion", ""},
	{"a rail waits near its rate", infiniBandNode, inTurn(nearLineRate, counts("mlx5_5", "port_xmit_wait", 1e9, 12e8)), "not rdma.congestion", ""},
	{"a rail discards", "dgx-a100", counts("mlx5_2", "port_xmit_discards", 0, 300), "likely rdma.congestion", "mlx5_2 discards"},
	{"ECN holds one rail back", roceNode, counts("mlx5_7", "rp_cnp_handled", 0, 2e5), "likely rdma.congestion", "mlx5_7 is told by ECN"},
	{"ECN at work on busy links", roceNode, inTurn(nearLineRate, counts("mlx5_", "rp_cnp_handled", 0, 2e6)), "not rdma.congestion", ""},
	{"congestion control is off", roceNode, counts("mlx5_7", "rp_cnp_ignored", 0, 900), "likely rdma.congestion", "congestion control off"},
	{"the cloud's allowance", "cloud-vm", counts("ens8", "bw_out_allowance_exceeded", 0, 9e4), "likely rdma.congestion", "ens8"},
}

func TestFabricCases(t *testing.T) {
	for _, test := range fabricCases {
		s := slowScene(t, test.node)
		test.change(s)
		result := s.walk(t)
		if !meets(result, test.want) {
			t.Errorf("%s: got %s, want %s\n%s", test.name, outline(result), test.want, result.Summary)
		} else if test.says != "" {
			checkFabricCause(t, test, result.Causes[0], string(s.Nodes[0].Host))
		}
	}
}

func checkFabricCause(t *testing.T, test slowCase, cause verdict.Cause, host string) {
	t.Helper()
	for text := range strings.SplitSeq(test.says, "|") {
		if !strings.Contains(wordsOf(cause), text) {
			t.Errorf("%s: %q is not in %s", test.name, text, wordsOf(cause))
		}
	}
	request := strings.Join(cause.Request, "\n")
	tooWide := slices.ContainsFunc(cause.Request, func(line string) bool { return len(line) > 76 })
	if tooWide || !strings.Contains(request, "Host "+host) || !strings.Contains(request, " UTC") || !slices.Equal(cause.Hosts, []string{host}) {
		t.Errorf("%s: blames %q, and asks:\n%s", test.name, cause.Hosts, request)
	}
}

func TestTheRequestNamesAPortAsItsSwitchDoes(t *testing.T) {
	s := slowScene(t, infiniBandNode)
	counts("mlx5_4$", "symbol_error", 14, 530)(s)
	samples := s.Nodes[0].Counters.Samples
	samples[0].At = time.Date(2026, 3, 3, 3, 11, 40, 0, time.FixedZone("CET", 3600))
	samples[1].At = samples[0].At.Add(2 * time.Second)
	got := strings.Join(s.walk(t).Causes[0].Request, "\n")
	for _, want := range []string{
		"port mlx5_4:1 (ibp79s0)", "LID 36, GUID 0x02005efffe005304, PCI 0000:4f:00.0", "from 2026-03-03 02:11:40 to 02:11:42 UTC", "symbol_error 14 -> 530 (+516)", "optics",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestHealthyFabricsRaiseNoDoubt(t *testing.T) {
	for _, name := range nodetest.Names {
		for _, seconds := range []int{0, 30} {
			for _, step := range Walk(loadBook(t), nodetest.Watched(t, name, seconds), "slow").Steps {
				if strings.HasPrefix(step.ID, "5.") && (step.Status == verdict.Suspect || step.Status == verdict.Fail) {
					t.Errorf("%s: %s %s", name, step.ID, step.Detail)
				}
			}
		}
	}
}

func TestAFullCounterRulesNothingOut(t *testing.T) {
	s := slowScene(t, infiniBandNode)
	counts("mlx5_4$", "symbol_error", 65535, 65535)(s)
	if result := s.walk(t); slices.Contains(result.RuledOut, "net.link-errors") {
		t.Error(result.RuledOut)
	}
}

func TestASlowPortInACapture(t *testing.T) {
	s := &scene{Snapshot: collectedFrom(t, nodetest.Write(t, infiniBandNode)), symptom: "slow"}
	portsRunAt(halfWidth, "mlx5_4")(s)
	if result := s.walk(t); !meets(result, "likely rdma.link-degraded") {
		t.Error(outline(result))
	}
}
