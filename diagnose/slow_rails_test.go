package diagnose

import (
	"slices"
	"time"

	"unstick/probes/facts"
)

// onGPUs leaves the job the first few GPUs of each node.
func onGPUs(n int) func(*scene) {
	return func(s *scene) {
		s.job(func(job *facts.Job) { job.Ranks = job.Ranks[:n] })
		s.ranks(func(p *facts.Process) { p.LocalWorld, p.World = n, 4*n })
		each(s.Nodes[0].Usage, func(u *facts.Usage) { u.Ranks = u.Ranks[:n] })
	}
}

func silent(names ...string) func(*scene) {
	return func(s *scene) {
		for _, name := range names {
			s.railsSend(name+"$", 0, 0)
		}
	}
}

func portsDown(names ...string) func(*scene) {
	return inTurn(silent(names...), func(s *scene) {
		s.everyAdapter(func(a *facts.Adapter) {
			if slices.Contains(names, a.Name) {
				a.Access, a.Ports[0].State, a.Ports[0].Physical = facts.DevicePresent, facts.PortDown, "Polling"
			}
		})
	})
}

func neverCabled(names ...string) func(*scene) {
	return inTurn(portsDown(names...), func(s *scene) {
		s.unset("NCCL_IB_HCA")
		s.everyAdapter(func(a *facts.Adapter) {
			if slices.Contains(names, a.Name) {
				a.Ports[0].LID = 0xffff
			}
		})
	})
}

func withoutAdapters(names ...string) func(*scene) {
	return func(s *scene) {
		rdma := s.Nodes[0].RDMA.Latest()
		rdma.Adapters = slices.DeleteFunc(rdma.Adapters, func(a facts.Adapter) bool { return slices.Contains(names, a.Name) })
	}
}

// fourRails has as fast a network for storage.
var fourRails = inTurn(withoutAdapters("mlx5_3", "mlx5_5", "mlx5_9", "mlx5_11"), portsRunAt("400 Gb/sec (4X NDR)", "mlx5_1", "mlx5_7"))

func inRack(s *scene) {
	s.everyAdapter(func(a *facts.Adapter) { a.Access = facts.DeviceNoFile })
	s.railsSend("", 0, 0)
	s.socketsSend(0)
	for i := range s.Nodes[0].GPUs.Latest().List {
		g := &s.Nodes[0].GPUs.Latest().List[i]
		g.Name, g.NVLinks.ToSwitch = "NVIDIA GB200", true
	}
}

func init() {
	slowCases = append(slowCases, []slowCase{
		{"a rail is down", hgxNode, portsDown("mlx5_4"), "likely rdma.port-down", "mlx5_4 is down|At most 350 GB/s on 7 rails, against at most 400 on 8"},
		{"half of the RoCE rails are down", roceNode, portsDown("mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3"), "likely rdma.port-down", "mlx5_[0-3]|At most 200 GB/s"},
		{"half of the rails never had a cable", hgxNode, neverCabled("mlx5_3", "mlx5_5", "mlx5_9", "mlx5_11"), "not rdma.port-down", ""},
		{"an adapter has left the bus", roceNode, withoutAdapters("mlx5_2"), "likely rdma.no-device", "only 7 adapters"},
		{"most rails are silent for a moment", hgxNode, silent("mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"), "possible rdma.idle-rail", "mlx5_[5-6,9-11]"},
		{"a port is missing from the first sample", hgxNode, func(s *scene) {
			first := &s.Nodes[0].Counters.Samples[0]
			first.At, first.Value.Ports = first.At.Add(-20*time.Second), first.Value.Ports[1:]
			s.Nodes[0].Counters.Latest().Ports[0].Sent = 1e16
		}, "not rdma.idle-rail", ""},
		{"the list leaves out fast storage ports", hgxNode, inTurn(fourRails, func(s *scene) { s.takesOnly("mlx5_0", "mlx5_4", "mlx5_6", "mlx5_10") }), "not rdma.wrong-device", ""},
		{"fast storage ports are idle", hgxNode, inTurn(fourRails, takesEveryPort), "not rdma.idle-rail", ""},

		{"the rail of a job on two GPUs is slow", hgxNode, inTurn(onGPUs(2), portsRunAt(halfWidth, "mlx5_3")), "confirmed rdma.link-degraded", "At most 50 GB/s at the pace of mlx5_3, against at most 100"},
		{"another GPU's rail is slow", hgxNode, inTurn(onGPUs(2), portsRunAt(halfWidth, "mlx5_11")), "not rdma.link-degraded", ""},
		{"another GPU's rail is down", hgxNode, inTurn(onGPUs(2), portsDown("mlx5_11")), "not rdma.port-down", ""},
		{"another GPU's rail has errors", hgxNode, inTurn(onGPUs(1), counts("mlx5_11", "symbol_error", 0, 500)), "not net.link-errors", ""},

		{"NVLink joins the nodes", "grace", inRack, "not rdma.no-device", ""},
		{"the job spans racks over TCP", "grace", inTurn(inRack, func(s *scene) { s.socketsSend(1e9) }), "confirmed rdma.no-device", "TCP"},
		{"a plugin has a network of its own", "cloud-vm", func(s *scene) {
			s.Nodes[0].RDMA.Latest().Libraries.Plugin = facts.Library{Path: "/opt/libnccl-net.so", Loaded: true}
			s.addLink("hsn0", 200000)
		}, "not net.slow-interface", ""},
		{"Gloo gathers a checkpoint while the rails rest", hgxNode, func(s *scene) { s.railsSend("", 0, 0); s.socketsSend(2e8) }, "not net.socket-fallback", ""},

		{"every GPU has a low power limit", hgxNode, everyGPU(func(g *facts.GPULoad) { g.LimitWatts, g.Watts, g.Clock = 250, 249, 600 }), "likely gpu.throttled", "came with 700"},
		{"every GPU has a somewhat lower limit", hgxNode, everyGPU(func(g *facts.GPULoad) { g.LimitWatts, g.Watts = 600, 599 }), "not gpu.throttled", ""},
		{"every clock is set low", hgxNode, everyGPU(gpuSlowed(600, 250, facts.ClockSetByUser)), "likely gpu.throttled", "600 of at most 1980"},
		{"another job has lighter work", hgxNode, inTurn(onGPUs(2), func(s *scene) {
			s.gpuLoads(func(_, gpu int, g *facts.GPULoad) {
				if gpuComputes(g); gpu >= 2 {
					g.Clock, g.Watts, g.Reasons = 1980, 640, 0
				}
			})
		}), "not gpu.throttled", ""},
	}...)
}
