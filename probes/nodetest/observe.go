package nodetest

import (
	"slices"

	"unstick/probes/facts"
	"unstick/probes/gpu"
	"unstick/probes/host"
	"unstick/probes/pcie"
	"unstick/probes/rdma"
	"unstick/probes/system"
)

// observe runs the real readers on the node's files, and adds what only a running machine and its job can say.
func (n *node) observe(root string, seconds int) facts.Snapshot {
	return n.running(readFiles(root), seconds)
}

func readFiles(root string) facts.Node {
	m := host.At(root)
	return facts.Node{
		PCIe: read("PCI devices", m, pcie.Read), RDMA: read("RDMA devices", m, rdma.Read),
		GPUs: read("NVML", m, gpu.Read), System: read("the operating system", m, system.Read),
	}
}

// running changes the facts that it is given.
func (n *node) running(files facts.Node, seconds int) facts.Snapshot {
	at := facts.Subject{Host: n.Host, Namespace: namespace}
	snapshot := at.OfNode(facts.Node{
		PCIe:       files.PCIe,
		RDMA:       completed(files.RDMA, n.addJobsRDMA),
		GPUs:       completed(files.GPUs, n.addNVML),
		System:     completed(files.System, n.addResources),
		Settings:   sampled("nccl.conf and libnccl", 0, facts.Settings{Version: facts.ParseVersion(ncclRelease)}),
		Rendezvous: sampled("the master's address", 0, n.rendezvous()),
		Kernel:     sampled("the kernel log", 0, facts.Kernel{Records: 2400}),
	}).Merge(at.OfNetwork(facts.Network{
		Links:    sampled("network interfaces", 0, n.links()),
		Firewall: sampled("firewall rules", 0, facts.Firewall{}),
	}))
	snapshot.Logs = sampled("the job's logs", 0, facts.Logs{})
	for reading := range 2 + seconds {
		update := facts.Node{
			Counters: sampled("network counters", reading, n.counters(snapshot.Nodes[0].RDMA.Latest().Adapters, reading)),
			Load:     sampled("NVML", reading, n.load(reading)),
			Usage:    sampled("the job's use of processors and storage", reading, n.usage(reading)),
		}
		if reading < 2 {
			update.Jobs = sampled("/proc", reading, n.jobs(reading))
			update.Networks = map[uint64]facts.Network{namespace: {Sockets: sampled("TCP sockets", reading, n.sockets(reading))}}
		}
		snapshot = snapshot.Merge(at.OfNode(update))
		snapshot.Now = firstReading.Add(elapsed(reading))
	}
	return snapshot
}

func sampled[T any](source string, reading int, value T) facts.Fact[T] {
	return facts.Read(source, firstReading.Add(elapsed(reading)), value, nil)
}

func read[T any](source string, m host.Machine, reader func(host.Machine, *facts.Job) (T, error)) facts.Fact[T] {
	value, err := reader(m, nil)
	return facts.Read(source, firstReading, value, err)
}

func completed[T any](fact facts.Fact[T], complete func(*T)) facts.Fact[T] {
	if value := fact.Latest(); value != nil {
		complete(value)
	}
	return fact
}

func (n *node) addJobsRDMA(r *facts.RDMA) {
	loaded := func(path string) facts.Library { return facts.Library{Path: facts.Path(path), Loaded: true} }
	r.Libraries = &facts.RDMALibraries{}
	if len(r.Adapters) == 0 {
		return
	}
	dir := "/usr/lib/" + n.architecture() + "-linux-gnu/"
	r.Libraries.Verbs, r.Libraries.Provider = loaded(dir+"libibverbs.so.1"), loaded(dir+"libmlx5.so.1")
	r.Memlock = &facts.Memlock{PID: n.pid(0), Unlimited: true, Pinned: 96 << 20}
	for i := range r.Adapters {
		adapter, d := &r.Adapters[i], n.adapter(r.Adapters[i].Name)
		if adapter.Access = facts.DevicePresent; d.network.Data {
			adapter.Access = facts.DeviceOpen
		}
		if d.efa() {
			r.Libraries.Provider = loaded(dir + "libefa.so.1")
			r.Libraries.Plugin, r.Libraries.Libfabric = loaded("/opt/amazon/ofi-nccl/lib/libnccl-net.so"), loaded("/opt/amazon/efa/lib/libfabric.so.1")
		}
		for slot := range adapter.Ports[0].GIDs {
			adapter.Ports[0].GIDs[slot].Routed, r.RoutesKnown = true, true
		}
	}
}

func (n *node) addNVML(all *facts.GPUs) {
	const hopper = 9
	cuda := facts.CUDAVersion{Major: 12, Minor: 8}
	all.NVML, all.Library, all.CUDA = facts.NVMLStarted, driverRelease, cuda
	all.Job = facts.JobCUDA{
		Runtime: facts.CUDAVersion{Major: cuda.Major, Minor: facts.Unknown}, RuntimeFile: sitePackages + "/nvidia/cuda_runtime/lib/libcudart.so.12",
		Driver: driverRelease, DriverFile: facts.Path("/usr/lib/" + n.architecture() + "-linux-gnu/libcuda.so." + driverRelease), IMEXChannels: new(0),
	}
	if all.Switches > 0 {
		all.FabricManager, all.Virtual = new(true), n.CPU.Virtual
	}
	for i, d := range n.gpus() {
		g := &all.List[i]
		g.Seen, g.Capability, g.Recovery = true, d.part.GPU.Capability, new(facts.RecoveryNone)
		if rank := slices.Index(n.working(), d); rank >= 0 {
			g.Processes = []int{n.pid(rank)}
		}
		switch n.Job.NVLink {
		case "switch":
			if g.NVLinks = (facts.NVLinks{Up: d.part.GPU.NVLinks, ToSwitch: true}); g.Capability.Major >= hopper {
				g.Fabric.State = facts.FabricCompleted
			}
		case "direct":
			g.NVLinks.Up = d.part.GPU.NVLinks
			for _, peer := range slices.Delete(n.gpus(), i, i+1) {
				g.NVLinks.Peers = append(g.NVLinks.Peers, peer.bus)
			}
		}
	}
}

func (n *node) addResources(s *facts.System) {
	s.SharedMemory = &facts.Space{Total: 128 << 30, Free: 127 << 30}
	for rank := range n.working() {
		s.Descriptors = append(s.Descriptors, facts.Descriptors{PID: n.pid(rank), Open: 240, Soft: 1 << 20, Hard: 1 << 20})
	}
}
