package diagnose

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

const (
	refusedLine  = "Error: network IB not found."
	clashLine    = "socketFinalizeAccept: wrong type 3 != 4"
	retriesLine  = "NET/IB : Got completion from peer 10.0.0.2<41000> with error 12, opcode 0, len 0, vendor err 129"
	noMemoryLine = "Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory"
)

func retriesTowards(remote string) string {
	return "NET/IB: Got completion from peer 10.0.0.2<41000> with status=12 opcode=0 len=0 vendor err 129 (Recv) localGid ::ffff:10.2.0.1 remoteGids" + remote + " hca mlx5_0"
}

// rdmaScene is the healthy job, with adapters that it has open.
type rdmaScene struct {
	*scene
	*facts.RDMA
}

func testAdapters(layers ...string) []facts.Adapter {
	adapters := make([]facts.Adapter, len(layers))
	for i, layer := range layers {
		name := fmt.Sprint("mlx5_", i)
		port := facts.Port{Adapter: name, Number: 1, State: facts.PortActive, Physical: facts.LinkUp, LinkLayer: layer, Rate: "400 Gb/sec (4X NDR)"}
		if layer == facts.InfiniBand {
			port.Partitions = []uint16{0xffff}
		} else {
			port.GIDSlots, port.Interface = 255, fmt.Sprint("rail", i)
			for index := range 4 {
				address := []string{fmt.Sprint("fe80::", i+1), fmt.Sprintf("10.2.%d.1", i)}[index/2]
				port.GIDs = append(port.GIDs, facts.GID{Index: index, Address: facts.ParseAddress(address), Version: 1 + index%2, Interface: port.Interface})
			}
		}
		adapters[i] = facts.Adapter{
			Name: name, Driver: "mlx5_core", Model: "MT4129", BusID: fmt.Sprintf("0000:%02x:00.0", 16+i),
			File: facts.Path(fmt.Sprint("/dev/infiniband/uverbs", i)), Access: facts.DeviceOpen, Ports: []facts.Port{port},
		}
	}
	return adapters
}

func withAdapters(change func(rdmaScene), layers ...string) func(*scene) {
	return func(s *scene) {
		loaded := facts.Library{Path: "/usr/lib/lib.so", Loaded: true}
		s.Nodes[0].RDMA = facts.Read("sysfs", s.Now, facts.RDMA{
			Adapters: testAdapters(layers...), RoutesKnown: true,
			Libraries: &facts.RDMALibraries{Verbs: loaded, Provider: loaded}, Memlock: &facts.Memlock{Unlimited: true},
		}, nil)
		r, links := rdmaScene{s, s.Nodes[0].RDMA.Latest()}, s.network().Links.Latest()
		for i := range layers {
			if gid := r.port(i).GID(3); gid.Address.IsValid() {
				links.List = append(links.List, facts.Link{
					Index: 50 + i, Name: gid.Interface, Up: true, Running: true, Addresses: []facts.LinkAddress{{Address: gid.Address, Bits: 24}},
				})
			}
		}
		s.set("NCCL_SOCKET_IFNAME", "eth0")
		r.logged(func(p *facts.LogProcess) { p.Network = "IB" })
		change(r)
	}
}

func (r rdmaScene) port(i int) *facts.Port { return &r.Adapters[i].Ports[0] }

func (r rdmaScene) logged(change func(*facts.LogProcess)) {
	each(r.Logs, func(found *facts.Logs) {
		for i := range found.Processes {
			change(&found.Processes[i])
		}
	})
}

func (r rdmaScene) access(access facts.DeviceAccess) {
	for i := range r.Adapters {
		r.Adapters[i].Access = access
	}
}

func (r rdmaScene) unplug(i int) { r.port(i).State, r.port(i).Physical = facts.PortDown, "Polling" }

func (r rdmaScene) connecting() {
	r.logged(func(p *facts.LogProcess) { p.Phase = facts.PhaseConnecting })
}

func (r rdmaScene) onTCP() {
	r.access(facts.DevicePresent)
	r.logged(func(p *facts.LogProcess) { p.Network = "Socket" })
}

// demand makes a job whose NCCL_NET has kept it from starting.
func (r rdmaScene) demand(network string) {
	r.access(facts.DevicePresent)
	r.set("NCCL_NET", network)
	r.logged(func(p *facts.LogProcess) { p.Network, p.Phase = "", facts.PhaseLoaded })
	each(r.network().Sockets, func(sockets *facts.Sockets) { sockets.List, sockets.PastBootstrap = nil, nil })
}

// warn adds a warning after the first rank's last line, as the scanner classes it.
func (r rdmaScene) warn(text string) {
	book, _ := bookOnce()
	scanner, _ := logs.NewScanner(book.ForScanner())
	line := bytes.NewBufferString(strings.Repeat("\n", 1000) + "node-a:1:1 [0] net_ib.cc:1 NCCL WARN " + text + "\n")
	scanned, _ := scanner.Scan(context.Background(), []logs.Input{{Name: "log", Stream: line}}, logs.Options{})
	each(r.Logs, func(found *facts.Logs) { found.Matches = append(found.Matches, scanned.Matches...) })
}

func (r rdmaScene) failWith(text string) {
	r.connecting()
	r.warn(text)
}

func (r rdmaScene) onEFA() {
	r.onTCP()
	r.Adapters[0].Driver, r.port(0).LinkLayer = "efa", "Unknown"
}

func init() {
	const ib, roce = facts.InfiniBand, facts.Ethernet
	add := func(name, want string, change func(rdmaScene), layers ...string) {
		liveCases = append(liveCases, liveCase{name, "healthy", withAdapters(change, layers...), want})
	}
	add("InfiniBand works", "clear", func(rdmaScene) {}, ib, ib)
	add("RoCE works", "clear", func(rdmaScene) {}, roce, roce)

	add("IB is demanded and switched off", "confirmed rdma.disabled", func(r rdmaScene) { r.demand("IB"); r.set("NCCL_IB_DISABLE", "1"); r.warn(refusedLine) }, ib)
	add("RDMA is off everywhere", "note rdma.disabled", func(r rdmaScene) { r.onTCP(); r.set("NCCL_IB_DISABLE", "1") }, ib)
	add("NCCL reads true as 0", "not rdma.disabled", func(r rdmaScene) { r.set("NCCL_IB_DISABLE", "true") }, ib)
	add("RDMA is off for a one-node job", "not rdma.disabled", func(r rdmaScene) {
		r.onTCP()
		r.set("NCCL_IB_DISABLE", "1")
		r.ranks(func(p *facts.Process) { p.World = 2 })
		r.logged(func(p *facts.LogProcess) { p.World = 2 })
	}, ib)

	add("IB is demanded without an adapter", "likely rdma.no-device", func(r rdmaScene) { r.demand("IB") })
	add("IB is demanded without device files", "confirmed rdma.no-device", func(r rdmaScene) { r.demand("ib"); r.access(facts.DeviceNoFile); r.warn(refusedLine) }, ib)
	add("a container runs on TCP", "note rdma.no-device", func(r rdmaScene) { r.onTCP(); r.access(facts.DeviceNoFile) }, ib)
	add("a pod gets one adapter of two", "not rdma.no-device", func(r rdmaScene) { r.Adapters[1].Access = facts.DeviceNoFile }, ib, ib)
	add("a cluster without RDMA", "not rdma.no-device", rdmaScene.onTCP)

	add("IB is demanded without libibverbs", "confirmed rdma.no-library", func(r rdmaScene) { r.demand("IB"); r.Libraries.Verbs = facts.Library{}; r.warn(refusedLine) }, ib)
	add("libibverbs lacks its driver, on this node only", "likely rdma.no-library", func(r rdmaScene) { r.onTCP(); r.Libraries.Provider = facts.Library{}; r.failWith(clashLine) }, ib)
	add("NCCL has not loaded libibverbs yet", "not rdma.no-library", func(r rdmaScene) {
		r.demand("IB")
		r.Libraries.Verbs.Loaded, r.Libraries.Provider = false, facts.Library{}
	}, ib)

	add("a plugin is demanded and missing", "likely net.plugin", func(r rdmaScene) { r.onEFA(); r.demand("AWS Libfabric") }, ib)
	add("EFA without its plugin", "note net.plugin", rdmaScene.onEFA, ib)
	add("EFA with its plugin", "not net.plugin", func(r rdmaScene) {
		r.onEFA()
		r.Libraries.Plugin = facts.Library{Path: "/opt/libnccl-net.so", Loaded: true}
		r.logged(func(p *facts.LogProcess) { p.Network = "Libfabric" })
	}, ib)

	add("the list names an interface", "likely rdma.wrong-device", func(r rdmaScene) { r.demand("IB"); r.set("NCCL_IB_HCA", "rail0") }, roce)
	add("a prefix takes in a RoCE port", "likely rdma.wrong-device", func(r rdmaScene) {
		r.Adapters[2].Name = "mlx5_10"
		r.set("NCCL_IB_HCA", "mlx5_0,mlx5_1")
		r.connecting()
	}, ib, ib, roce)
	add("one name of two matches nothing", "note rdma.wrong-device", func(r rdmaScene) { r.set("NCCL_IB_HCA", "mlx5_0, mlx5_1") }, ib, ib)
	add("a storage port that NCCL lists", "not rdma.wrong-device", func(r rdmaScene) { r.set("NCCL_IB_HCA", "mlx5") }, ib, ib, roce)

	add("a port went down under the job", "confirmed rdma.port-down", func(r rdmaScene) { r.unplug(1); r.port(1).LID = 9; r.failWith(retriesLine) }, ib, ib)
	add("MPI holds a spare adapter open", "not rdma.port-down", func(r rdmaScene) { r.unplug(1); r.connecting() }, ib, ib)
	add("the only port is down on this node", "likely rdma.port-down", func(r rdmaScene) { r.onTCP(); r.unplug(0); r.failWith(clashLine) }, ib)
	add("a named port was skipped", "note rdma.port-down", func(r rdmaScene) {
		r.unplug(1)
		r.Adapters[1].Access = facts.DevicePresent
		r.set("NCCL_IB_HCA", "=mlx5_0,mlx5_1")
	}, ib, ib)
	add("a port without a cable, and a peer that died", "not rdma.port-down", func(r rdmaScene) {
		r.unplug(1)
		r.Adapters[1].Access = facts.DevicePresent
		r.failWith(retriesLine)
	}, ib, ib)
	add("no manager answers", "likely rdma.no-subnet-manager", func(r rdmaScene) { r.demand("IB"); r.port(0).State = facts.PortInit }, ib)
	add("a fabric that the job leaves out has none", "not rdma.no-subnet-manager", func(r rdmaScene) {
		r.port(1).State = facts.PortInit
		r.set("NCCL_IB_HCA", "=mlx5_0")
	}, ib, ib)

	add("a forced GID is empty", "likely rdma.wrong-gid", func(r rdmaScene) { r.set("NCCL_IB_GID_INDEX", "7"); r.connecting() }, roce)
	add("a forced GID is RoCE v1", "likely rdma.wrong-gid", func(r rdmaScene) {
		r.set("NCCL_IB_GID_INDEX", "2")
		r.failWith(retriesTowards("::ffff:10.3.0.2"))
	}, roce)
	add("RoCE v1 on one switch", "not rdma.wrong-gid", func(r rdmaScene) { r.set("NCCL_IB_GID_INDEX", "2") }, roce)
	add("RoCE v1 has worked for days", "likely rdma.retry-exceeded", func(r rdmaScene) {
		r.set("NCCL_IB_GID_INDEX", "2")
		r.ranks(func(p *facts.Process) { p.Started = p.Started.Add(-72 * time.Hour) })
		r.warn(retriesLine)
	}, roce)
	add("the error shows another GID than the settings", "not rdma.wrong-gid", func(r rdmaScene) {
		r.set("NCCL_IB_GID_INDEX", "0")
		r.failWith(retriesTowards("::ffff:10.2.0.2"))
	}, roce)
	add("another plugin chooses for itself", "not rdma.wrong-gid", func(r rdmaScene) {
		r.set("NCCL_IB_GID_INDEX", "7")
		r.logged(func(p *facts.LogProcess) { p.Network, p.Phase = "Libfabric", facts.PhaseConnecting })
	}, roce)
	add("InfiniBand needs no GID", "not rdma.wrong-gid", func(r rdmaScene) { r.set("NCCL_IB_GID_INDEX", "3"); r.connecting() }, ib)
	add("a limited member", "likely rdma.wrong-gid", func(r rdmaScene) { r.port(0).Partitions = []uint16{0x7fff, 0x8003}; r.failWith(retriesLine) }, ib)
	add("a tenant's partition", "not rdma.wrong-gid", func(r rdmaScene) { r.port(0).Partitions = []uint16{0x8003, 0x7fff}; r.failWith(retriesLine) }, ib)

	across := retriesTowards("::ffff:10.2.1.2")
	add("a call to another rail", "confirmed rdma.cross-rail", func(r rdmaScene) { r.failWith(across) }, roce, roce)
	add("an old release names no GIDs", "likely rdma.cross-rail", func(r rdmaScene) { r.failWith(retriesLine) }, roce, roce)
	add("rings keep to their rails", "not rdma.cross-rail", func(r rdmaScene) { r.set("NCCL_CROSS_NIC", "0"); r.failWith(retriesLine) }, roce, roce)
	add("the rails are routed", "not rdma.cross-rail", func(r rdmaScene) {
		r.port(0).GIDs[3].Routed, r.port(1).GIDs[3].Routed = true, true
		r.failWith(across)
	}, roce, roce)
	add("a failure within one rail", "likely rdma.retry-exceeded", func(r rdmaScene) { r.failWith(retriesTowards("::ffff:10.2.0.2")) }, roce, roce)
	add("a peer's silence has a cause here", "not rdma.retry-exceeded", func(r rdmaScene) { r.failWith(across) }, roce, roce)

	add("pinning is refused", "confirmed rdma.memlock", func(r rdmaScene) { *r.Memlock = facts.Memlock{Limit: 8 << 20}; r.failWith(noMemoryLine) }, ib)
	add("a low limit has been enough", "note rdma.memlock", func(r rdmaScene) { *r.Memlock = facts.Memlock{Limit: 8 << 20} }, ib)
	add("CAP_IPC_LOCK lifts it", "not rdma.memlock", func(r rdmaScene) { *r.Memlock = facts.Memlock{Limit: 64 << 10, Exempt: true} }, ib)
	add("TCP pins nothing", "not rdma.memlock", func(r rdmaScene) { r.onTCP(); *r.Memlock = facts.Memlock{Limit: 64 << 10} }, ib)

	add("GPU memory is refused", "likely rdma.gpudirect-broken", func(r rdmaScene) { r.failWith("Call to ibv_reg_mr failed with error Bad address") }, ib)
	add("a node without peermem", "not rdma.gpudirect-broken", func(r rdmaScene) { r.connecting() }, ib)
}

func TestRDMAIsNotSuspectedDuringBootstrap(t *testing.T) {
	s := recorded(t, "elsewhere")
	withAdapters(func(r rdmaScene) { r.set("NCCL_IB_GID_INDEX", "7"); *r.Memlock = facts.Memlock{Limit: 64 << 10} }, facts.Ethernet)(s)
	if got := outline(s.walk(t)); strings.Contains(got, "rdma.") {
		t.Error(got)
	}
}

func TestFallingBackToTCPIsNeverACause(t *testing.T) {
	s := recorded(t, "healthy")
	withAdapters(func(r rdmaScene) { r.onTCP(); r.access(facts.DeviceNoFile) }, facts.InfiniBand)(s)
	s.symptom = "init-hang"
	if got := outline(s.walk(t)); strings.Contains(got, "rdma.") {
		t.Error(got)
	}
}

func TestRDMAAdviceNamesWhatToChange(t *testing.T) {
	for name, want := range map[string]string{
		"IB is demanded and switched off": "unset NCCL_IB_DISABLE",
		"the list names an interface":     "export NCCL_IB_HCA='=mlx5_0'",
		"a prefix takes in a RoCE port":   "export NCCL_IB_HCA='=mlx5_0,mlx5_1'",
		"a port went down under the job":  "ibstat mlx5_1",
		"a limited member":                "export NCCL_IB_PKEY=1",
		"GPU memory is refused":           "sudo modprobe nvidia_peermem",
	} {
		s := recorded(t, "healthy")
		liveCases[slices.IndexFunc(liveCases, func(c liveCase) bool { return c.name == name })].change(s)
		if got := s.walk(t).Next; got == nil || got.Command != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestARoCEPortIsSwitchedOffOnlyIfItsInterfaceIs(t *testing.T) {
	for up, want := range map[bool]string{false: "sudo ip link set rail1 up", true: "ibstat mlx5_1"} {
		s := recorded(t, "healthy")
		withAdapters(func(r rdmaScene) {
			r.port(1).State, r.port(1).Physical = facts.PortDown, "Disabled"
			link := r.network().Links.Latest().Named("rail1")
			link.Up, link.Running = up, false
			r.set("NCCL_IB_HCA", "=mlx5_0,mlx5_1")
			r.failWith(retriesLine)
		}, facts.Ethernet, facts.Ethernet)(s)
		if result := s.walk(t); result.Next == nil || result.Next.Command != want || strings.Contains(result.Summary, "switched off") == up {
			t.Errorf("%s\n%+v, want %q", result.Summary, result.Next, want)
		}
	}
}

func TestNobodyDrainsANodeForAPortThatMayBeASpare(t *testing.T) {
	for adapters, drain := range map[int]bool{8: true, 9: false} {
		s := recorded(t, "healthy")
		withAdapters(func(r rdmaScene) { r.unplug(adapters - 1) }, slices.Repeat([]string{facts.InfiniBand}, adapters)...)(s)
		gpuNode{scene: s}.idle()
		s.symptom = "init-hang"
		result := s.walk(t)
		if len(result.Causes) == 0 || result.Causes[0].ID != "rdma.port-down" || strings.HasPrefix(result.Causes[0].Advice[0].Text, "Drain") != drain ||
			strings.HasPrefix(result.Next.Text, "Drain") != drain {
			t.Errorf("of %d: %s\n%+v", adapters, outline(result), result.Next)
		}
	}
}

func TestPortsOfANodeWithoutAJob(t *testing.T) {
	polling := func(p *facts.Port) { p.State, p.Physical = facts.PortDown, "Polling" }
	for _, test := range []struct {
		name     string
		adapters int
		change   func(last *facts.Adapter)
		want     string
	}{
		{"all are active", 8, func(*facts.Adapter) {}, ""},
		{"one of eight is down", 8, func(a *facts.Adapter) { polling(&a.Ports[0]) }, "likely rdma.port-down"},
		{"one of eight has no manager", 8, func(a *facts.Adapter) { a.Ports[0].State = facts.PortInit }, "likely rdma.no-subnet-manager"},
		{"one of four has lost its link", 4, func(a *facts.Adapter) { polling(&a.Ports[0]); a.Ports[0].LID = 12 }, "likely rdma.port-down"},
		{"one of four may never have had one", 4, func(a *facts.Adapter) { polling(&a.Ports[0]) }, "possible rdma.port-down"},
		{"one of ten has lost its link", 10, func(a *facts.Adapter) { polling(&a.Ports[0]); a.Ports[0].LID = 12 }, "likely rdma.port-down"},
		{"a ninth is a spare", 9, func(a *facts.Adapter) { polling(&a.Ports[0]) }, "possible rdma.port-down"},
		{"another board is for storage", 8, func(a *facts.Adapter) { polling(&a.Ports[0]); a.Board = "other" }, ""},
		{"a card's second function", 8, func(a *facts.Adapter) { polling(&a.Ports[0]); a.BusID = "0000:10:00.1" }, ""},
		{"a virtual function that nobody has", 8, func(a *facts.Adapter) { polling(&a.Ports[0]); a.Virtual = true }, ""},
		{"an NVSwitch's port", 8, func(a *facts.Adapter) { a.Ports[0].State, a.Management = facts.PortInit, true }, ""},
	} {
		adapters := testAdapters(slices.Repeat([]string{facts.InfiniBand}, test.adapters)...)
		test.change(&adapters[len(adapters)-1])
		now := time.Unix(1, 0)
		node := facts.Node{Jobs: facts.Read("/proc", now, facts.Jobs{}, nil), RDMA: facts.Read("sysfs", now, facts.RDMA{Adapters: adapters}, nil)}
		c := rules.NewCase(loadBook(t), facts.Subject{Host: "node"}.OfNode(node), false)
		var findings []verdict.Finding
		for _, rule := range rules.All {
			if strings.HasPrefix(rule.Name, "rdma-") {
				findings = append(findings, rule.Run(c).Findings...)
			}
		}
		var got []string
		for _, finding := range findings {
			got = append(got, fmt.Sprint(finding.Confidence, " ", finding.Cause))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
