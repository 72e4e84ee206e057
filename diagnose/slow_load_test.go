package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

const (
	hgxNode = "hgx-h100-ib"
	// oddGPU is the fourth, on the first socket.
	oddGPU, oddBus = 3, "0000:61:00.0"
)

// What a real H100 shows.
func gpuComputes(g *facts.GPULoad) {
	g.Busy, g.MemoryBusy, g.Watts, g.Clock, g.Reasons = 100, 29, 700, 1335, facts.ClockPowerCap
}
func gpuSpins(g *facts.GPULoad) {
	g.Busy, g.MemoryBusy, g.Watts, g.Clock, g.Reasons = 100, 0, 145, 1980, 0
}
func gpuIdles(g *facts.GPULoad) {
	g.Busy, g.MemoryBusy, g.Watts, g.Clock, g.Reasons = 0, 0, 127, 1980, 0
}

func gpuSlowed(clock, watts int, reasons facts.ClockReasons) func(*facts.GPULoad) {
	return func(g *facts.GPULoad) { g.Clock, g.Watts, g.Reasons = clock, watts, reasons }
}

// gpuLoads changes each reading of each GPU.
func (s *scene) gpuLoads(change func(sample, gpu int, g *facts.GPULoad)) {
	for i, sample := range s.Nodes[0].Load.Samples {
		for gpu := range sample.Value.GPUs {
			change(i, gpu, &sample.Value.GPUs[gpu])
		}
	}
}

// oneGPU changes one GPU in one way, and the rest in another, unless that is nil.
func oneGPU(odd int, one, rest func(*facts.GPULoad)) func(*scene) {
	return func(s *scene) {
		s.gpuLoads(func(_, gpu int, g *facts.GPULoad) {
			if gpu == odd {
				one(g)
			} else if rest != nil {
				rest(g)
			}
		})
	}
}

func everyGPU(change func(*facts.GPULoad)) func(*scene) { return oneGPU(0, change, change) }

// usages changes each reading of the job's usage, given the seconds since the first.
func usages(change func(seconds float64, u *facts.Usage)) func(*scene) {
	return func(s *scene) {
		samples := s.Nodes[0].Usage.Samples
		for i := range samples {
			change(samples[i].At.Sub(samples[0].At).Seconds(), &samples[i].Value)
		}
	}
}

func boundTo(cpus func(rank int) string, queued float64) func(*scene) {
	return usages(func(seconds float64, u *facts.Usage) {
		for i := range u.Ranks {
			u.Ranks[i].CPUs, u.Ranks[i].Queued = facts.CPUSet(cpus(i)), time.Duration(seconds*queued*1e9)
		}
	})
}

func oddRankOn(cpus facts.CPUSet) func(*scene) {
	return usages(func(_ float64, u *facts.Usage) { u.Ranks[oddGPU].CPUs = cpus })
}

func quotaOf(cpus, throttledShare float64) func(*scene) {
	return usages(func(seconds float64, u *facts.Usage) {
		u.Quota = &facts.CPUQuota{Group: "/pod", CPUs: cpus, Periods: 9000 + uint64(10*seconds), Throttled: 8000 + uint64(10*seconds*throttledShare)}
	})
}

func rankWrites(rank int) func(*scene) {
	return usages(func(seconds float64, u *facts.Usage) { u.Ranks[rank].Written = uint64(seconds * 5e8) })
}

// filesMove has the node read from a server at that rate, over an interface.
func filesMove(rate float64, server, link string) func(*scene) {
	return inTurn(usages(func(seconds float64, u *facts.Usage) {
		u.Mounts[0].Server, u.Mounts[0].Client, u.Mounts[0].Read = facts.ParseAddress(server), facts.Address{}, uint64(seconds*rate)
	}), func(s *scene) {
		_, last, elapsed := s.Nodes[0].Counters.Span()
		last.Links[slices.IndexFunc(last.Links, func(l facts.LinkCounters) bool { return l.Name == link })].Received += uint64(elapsed.Seconds() * rate)
	})
}

func linksLost(gpus ...int) func(*scene) {
	return func(s *scene) {
		for _, gpu := range gpus {
			links := &s.Nodes[0].GPUs.Latest().List[gpu].NVLinks
			links.Up, links.Down = links.Up-4, []int{4, 5, 6, 7}
		}
	}
}

func linksErr(errors, recoveries uint64) func(*scene) {
	return func(s *scene) {
		g := &s.Nodes[0].Load.Latest().GPUs[oddGPU]
		g.NVLinkErrors, g.NVLinkRecoveries = g.NVLinkErrors+errors, g.NVLinkRecoveries+recoveries
	}
}

var (
	oddRankBlocked = usages(func(_ float64, u *facts.Usage) {
		u.Ranks[oddGPU].Blocked, u.Ranks[oddGPU].BlockedIn = 3, "folio_wait_bit_common"
	})
	oddRankIdle   = oneGPU(oddGPU, gpuIdles, gpuSpins)
	fourNodesEach = usages(func(_ float64, u *facts.Usage) {
		u.Sockets = map[int]int{0: 0, 1: 0, 2: 0, 3: 0, 4: 1, 5: 1, 6: 1, 7: 1}
	})
)

var loadCases = []slowCase{
	{"all ranks on one CPU", hgxNode, boundTo(func(int) string { return "0" }, 1.5), "confirmed host.cpu-affinity", "must share 1 CPU (0)|queue for 1.5 s"},
	{"a CPU each", "cloud-vm", boundTo(func(rank int) string { return fmt.Sprint(rank) }, 0), "likely host.cpu-affinity", "each bound to a single core"},
	{"both threads of one core", hgxNode, inTurn(oddRankOn("3,115"), usages(func(_ float64, u *facts.Usage) { u.Ranks[oddGPU].OneCore = true })),
		"likely host.cpu-affinity", "Rank 3 is bound|3,115"},
	{"a CPU a rank, in one pool", "cloud-vm", boundTo(func(int) string { return "0-3" }, 0.6), "confirmed host.cpu-affinity", "must share 4 CPUs"},
	{"two cores of its own", hgxNode, oddRankOn("6-7"), "not host.cpu-affinity", ""},
	{"unbound ranks that queue", "cloud-vm", boundTo(func(int) string { return "0-47" }, 2), "not host.cpu-affinity", ""},
	{"a quota that throttles", hgxNode, quotaOf(4, 1), "confirmed host.cpu-affinity", "quota of 4 in 100%|/pod"},
	{"a quota that throttled long ago", hgxNode, quotaOf(64, 0.1), "not host.cpu-affinity", ""},
	{"a starved rank is late", hgxNode, inTurn(oddRankOn("3"), oddRankIdle), "likely host.cpu-affinity", "Rank 3"},

	{"the far socket", hgxNode, oddRankOn("56-69"), "likely host.numa", "Rank 3|" + oddBus + "|56-69"},
	{"some of each socket", hgxNode, oddRankOn("50-69"), "not host.numa", ""},
	{"GPUs without a node", hgxNode, inTurn(oddRankOn("56-69"), func(s *scene) { s.Nodes[0].PCIe.Latest().At(oddBus).NUMA = facts.Unknown }), "not host.numa", ""},
	{"another node of the same socket", "dgx-a100", inTurn(fourNodesEach, oddRankOn("32-47")), "not host.numa", ""},
	{"a node of the other socket", "dgx-a100", inTurn(fourNodesEach, oddRankOn("64-79")), "likely host.numa", "NUMA node 1"},

	{"too hot", hgxNode, oneGPU(oddGPU, gpuSlowed(495, 310, 0x48), gpuComputes), "confirmed gpu.throttled", oddBus + " is too hot|37% of its siblings' 1335"},
	{"hot, and waited for", hgxNode, oneGPU(oddGPU, gpuSlowed(900, 450, 0x20), gpuSpins), "likely gpu.throttled", "the driver slows it"},
	{"a power brake on all", hgxNode, everyGPU(gpuSlowed(345, 200, 0x88)), "confirmed gpu.throttled", "power brake|7 other GPUs"},
	{"a lowered limit", hgxNode, oneGPU(oddGPU, func(g *facts.GPULoad) { g.LimitWatts, g.Watts, g.Clock = 400, 399, 960 }, gpuComputes), "likely gpu.throttled", "400 W, and its siblings to 700"},
	{"a locked clock", hgxNode, oneGPU(oddGPU, gpuSlowed(1005, 480, 0), gpuComputes), "likely gpu.throttled", "locked|75%"},
	{"a weak chip", hgxNode, oneGPU(oddGPU, gpuSlowed(990, 700, 0x04), gpuComputes), "likely gpu.throttled", "at the same power"},
	{"a blip", hgxNode, func(s *scene) { gpuSlowed(495, 310, 0x08)(&s.Nodes[0].Load.Latest().GPUs[oddGPU]) }, "not gpu.throttled", ""},
	{"a lower limit on all", hgxNode, everyGPU(func(g *facts.GPULoad) { g.LimitWatts, g.Watts, g.Clock = 500, 500, 1100 }), "not gpu.throttled", ""},
	{"a brush with the thermal limit", hgxNode, oneGPU(oddGPU, gpuSlowed(1320, 690, 0x24), gpuComputes), "not gpu.throttled", ""},
	{"idle clocks", hgxNode, oneGPU(oddGPU, func(g *facts.GPULoad) { gpuIdles(g); g.Clock, g.Reasons = 345, facts.ClockIdle }, nil), "not gpu.throttled", ""},

	{"links down", hgxNode, linksLost(oddGPU), "likely gpu.nvlink-down", oddBus + " has 14|At most 350 GB/s|450"},
	{"a switch down", hgxNode, linksLost(0, 1, 2, 3, 4, 5, 6, 7), "likely gpu.nvlink-down", "this model has 18|7 other GPUs"},
	{"errors mount", hgxNode, linksErr(6000, 0), "likely gpu.nvlink-down", oddBus + " have 5000 errors"},
	{"a link retrains", hgxNode, linksErr(0, 1), "likely gpu.nvlink-down", "retrain 1 time"},
	{"the odd error", hgxNode, linksErr(2, 0), "not gpu.nvlink-down", ""},
	{"counts that one reading lacks", hgxNode, inTurn(linksErr(6000, 3), func(s *scene) { s.Nodes[0].Load.Previous().GPUs[oddGPU].NVLinkUncounted = true }), "not gpu.nvlink-down", ""},

	{"idle while the rest spin", hgxNode, oddRankIdle, "likely collective.straggler", "Rank 3|" + oddBus + " is idle 100%"},
	{"alone at work, and so at a lower clock", hgxNode, oneGPU(oddGPU, gpuComputes, gpuSpins), "likely collective.straggler", "alone at work"},
	{"late in every short step", hgxNode, oneGPU(oddGPU,
		func(g *facts.GPULoad) { g.Busy, g.MemoryBusy, g.Watts = 50, 15, 410 }, func(g *facts.GPULoad) { g.MemoryBusy, g.Watts = 15, 425 }), "likely collective.straggler", "idle 50%"},
	{"idle while the rest work", hgxNode, oneGPU(oddGPU, gpuIdles, gpuComputes), "not collective.straggler", ""},
	{"all wait", hgxNode, everyGPU(gpuSpins), "not collective.straggler", ""},
	{"stages take turns", hgxNode, inTurn(everyGPU(gpuSpins), func(s *scene) {
		gpuComputes(&s.Nodes[0].Load.Previous().GPUs[2])
		gpuComputes(&s.Nodes[0].Load.Latest().GPUs[3])
	}), "not collective.straggler", ""},
	{"rank 0 has a chore", hgxNode, oneGPU(0, gpuIdles, gpuSpins), "not collective.straggler", ""},
	{"a rank saves", hgxNode, inTurn(oddRankIdle, rankWrites(oddGPU)), "not collective.straggler", ""},

	{"loaders starve their GPU", hgxNode, inTurn(oddRankBlocked, oddRankIdle), "likely storage.slow", "Rank 3|" + oddBus + "|folio_wait_bit_common|/data"},
	{"loaders read ahead", hgxNode, oddRankBlocked, "not storage.slow", ""},
	{"a checkpoint", hgxNode, inTurn(oddRankBlocked, oddRankIdle, rankWrites(oddGPU)), "not storage.slow", ""},
	{"one moment of I/O", hgxNode, inTurn(everyGPU(gpuIdles), func(s *scene) { s.Nodes[0].Usage.Latest().Ranks[oddGPU].Blocked = 1 }), "not storage.slow", ""},

	{"files on the TCP link", "cloud-vm", filesMove(2.5e9, "192.0.2.100", "ens8"), "likely net.shared-link", "over ens8|40%|At most 3.75 GB/s"},
	{"files on a RoCE rail", "h100-roce", filesMove(15e9, "203.0.113.20", "rdma0"), "likely net.shared-link", "over rdma0"},
	{"a trickle on the TCP link", "cloud-vm", filesMove(2e8, "192.0.2.100", "ens8"), "not net.shared-link", ""},
	{"files on their own network", "h100-roce", filesMove(11e9, "192.0.2.100", "eth0"), "not net.shared-link", ""},
	{"a routed server, and a mount that names its client", "cloud-vm", inTurn(filesMove(2.5e9, "198.51.100.7", "ens8"),
		usages(func(_ float64, u *facts.Usage) { u.Mounts[0].Client = facts.ParseAddress("192.0.2.11") })), "likely net.shared-link", "over ens8"},
	{"a routed server, whose link is a guess", "cloud-vm", filesMove(2.5e9, "198.51.100.7", "ens8"), "not net.shared-link", ""},
}

func init() { slowCases = append(slowCases, loadCases...) }

func TestACauseHidesTheStragglerThatItExplains(t *testing.T) {
	for _, change := range []func(*scene){oddRankBlocked, oddRankOn("3"), oneGPU(oddGPU, func(g *facts.GPULoad) { gpuComputes(g); gpuSlowed(495, 310, 0x48)(g) }, nil)} {
		s := slowScene(t, hgxNode)
		inTurn(oddRankIdle, change)(s)
		if result := s.walk(t); len(result.Causes) != 1 || result.Causes[0].ID == "collective.straggler" || !slices.Equal(result.Causes[0].Ranks, []int{oddGPU}) {
			t.Error(outline(result))
		}
	}
}

func TestAWatchJudgesAllItsSamples(t *testing.T) {
	for _, test := range []struct {
		want string
		late func(sample int) int // the GPU that the others wait for
	}{
		{"likely collective.straggler", func(int) int { return 0 }},
		{"possible collective.straggler", func(sample int) int { return []int{oddGPU, -1}[sample%2] }},
		{"not collective.straggler", func(sample int) int { return sample % 8 }},
		{"not collective.straggler", func(sample int) int { return []int{-1, oddGPU}[sample/28] }},
	} {
		s := &scene{Snapshot: nodetest.Watched(t, hgxNode, 28), symptom: playbooks.Slow}
		s.gpuLoads(func(sample, gpu int, g *facts.GPULoad) {
			if late := test.late(sample); late >= 0 && late != gpu {
				gpuSpins(g)
			}
		})
		if result := s.walk(t); !meets(result, test.want) {
			t.Errorf("got %s, want %s", outline(result), test.want)
		}
	}
}

func TestLoadStepsSayWhatTheyCouldNotSee(t *testing.T) {
	for _, test := range []struct {
		step   string
		change func(*scene)
		status verdict.Status
		detail string
	}{
		{"6.1", func(*scene) {}, verdict.Pass, "at the power cap"},
		{"6.1", func(s *scene) {
			each(s.Nodes[0].Load, func(l *facts.Load) { *l = facts.Load{Stuck: &facts.StuckCall{}} })
		}, verdict.Unknown, "did not answer"},
		{"6.1", func(s *scene) { each(s.Nodes[0].Load, func(l *facts.Load) { l.GPUs = l.GPUs[:5] }) }, verdict.Unknown, "No reading of 3 GPUs"},
		{"6.2", everyGPU(func(g *facts.GPULoad) { g.NVLinkUncounted = true }), verdict.Unknown, "could not be counted"},
		{"7.1", everyGPU(gpuSpins), verdict.Unknown, "another node"},
		{"7.1", everyGPU(func(g *facts.GPULoad) { g.Busy, g.MemoryBusy = facts.Unknown, facts.Unknown }), verdict.Unknown, "how busy"},
		{"4.4", usages(func(_ float64, u *facts.Usage) { u.QuotaHidden = true }), verdict.Pass, "not in sight"},
		{"7.3", usages(func(_ float64, u *facts.Usage) { u.Mounts[0].Uncounted = true }), verdict.Pass, "not in sight"},
	} {
		s := slowScene(t, hgxNode)
		test.change(s)
		steps := s.walk(t).Steps
		step := steps[slices.IndexFunc(steps, func(s verdict.Step) bool { return s.ID == test.step })]
		if step.Status != test.status || !strings.Contains(step.Detail, test.detail) {
			t.Errorf("%s: %s, %q; want %s, %q", test.step, step.Status, step.Detail, test.status, test.detail)
		}
	}
}
