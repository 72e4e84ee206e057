package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// The node has one switch, with three GPUs and a NIC below it. The recorded job uses the first two GPUs.
const (
	pciRoot, pciSwitch = "0000:00:01.0", "0000:01:00.0"
	pciGPU0, pciGPU1   = "0000:10:00.0", "0000:11:00.0"
	pciIdleGPU, pciNIC = "0000:12:00.0", "0000:13:00.0"
)

type pciNode struct {
	*scene
	tree *facts.PCIe
	gpus *facts.GPUs
}

func newPCINode(s *scene) pciNode {
	tree := facts.PCIe{Platform: facts.PlatformX86, CPUVendor: "GenuineIntel", Devices: []facts.PCIDevice{
		{BusID: pciRoot, Role: facts.PCIBridge, Config: facts.OK, ACS: &facts.ACS{}},
		{BusID: pciSwitch, Role: facts.PCIBridge, Config: facts.OK, Parent: pciRoot},
	}}
	gpus := facts.GPUs{NVML: facts.NVMLStarted, Module: "570.86.15", Library: "570.86.15"}
	for i, busID := range []string{pciGPU0, pciGPU1, pciIdleGPU, pciNIC} {
		port, role := fmt.Sprintf("0000:02:%02x.0", i), facts.PCINIC
		if busID != pciNIC {
			role = facts.PCIGPU
			gpus.List = append(gpus.List, facts.GPU{Bus: busID, Minor: i, Model: 0x26b9, Driver: "nvidia", Name: "NVIDIA L40S", Seen: true})
		}
		tree.Devices = append(tree.Devices,
			facts.PCIDevice{BusID: port, Role: facts.PCIBridge, Config: facts.OK, ACS: &facts.ACS{}, Parent: pciSwitch},
			facts.PCIDevice{BusID: busID, Role: role, Parent: port, IOMMU: "identity"})
	}
	node := &s.Nodes[0]
	node.PCIe, node.GPUs = facts.Read("PCI devices", s.Now, tree, nil), facts.Read("NVML", s.Now, gpus, nil)
	return pciNode{s, node.PCIe.Latest(), node.GPUs.Latest()}
}

func (n pciNode) portOf(busID string) *facts.PCIDevice { return n.tree.At(n.tree.At(busID).Parent) }

func (n pciNode) redirect(busIDs ...string) {
	for _, busID := range busIDs {
		n.portOf(busID).ACS.Control = 0x1d
	}
}

func (n pciNode) acs() { n.redirect(pciGPU0, pciGPU1) }

func (n pciNode) iommu() { n.tree.At(pciGPU0).IOMMU = "DMA-FQ" }

func (n pciNode) stated() { n.symptom = "init-hang" }

func (n pciNode) phase(phase facts.Phase) {
	each(n.Logs, func(logs *facts.Logs) {
		for i := range logs.Processes {
			logs.Processes[i].Phase, logs.Processes[i].Completed = phase, 0
		}
	})
}

func (n pciNode) connecting() { n.phase(facts.PhaseConnecting) }

func (n pciNode) later() { n.Now = n.Now.Add(5 * time.Minute) }

func (n pciNode) oneNode() {
	n.ranks(func(p *facts.Process) { p.World = 2 })
	each(n.Logs, func(logs *facts.Logs) {
		for i := range logs.Processes {
			logs.Processes[i].World = 2
		}
	})
}

func (n pciNode) noJob() {
	each(n.Nodes[0].Jobs, func(jobs *facts.Jobs) { jobs.List, jobs.Chosen = nil, 0 })
}

func (n pciNode) nvlink() { n.gpus.List[0].NVLinks = facts.NVLinks{Up: 4, Peers: []string{pciGPU1}} }

// apart moves the second GPU out of the switch.
func (n pciNode) apart() { n.portOf(pciGPU1).Parent = "" }

func (n pciNode) denied() {
	for i := range n.tree.Devices {
		n.tree.Devices[i].Config, n.tree.Devices[i].ACS = facts.Denied, nil
	}
}

func (n pciNode) adapter(gpuDirect bool) {
	port := facts.Port{Adapter: "mlx5_0", Number: 1, State: facts.PortActive, Physical: facts.LinkUp, LinkLayer: facts.InfiniBand, LID: 4, ManagerLID: 1}
	n.Nodes[0].RDMA = facts.Read("RDMA devices", n.Now, facts.RDMA{
		PeerMemory: gpuDirect, Adapters: []facts.Adapter{{Name: "mlx5_0", BusID: pciNIC, Access: facts.DeviceOpen, Ports: []facts.Port{port}}},
	}, nil)
	each(n.Logs, func(logs *facts.Logs) {
		for i := range logs.Processes {
			logs.Processes[i].Network = "IB"
		}
	})
}

func init() {
	type n = pciNode
	add := func(name, want string, changes ...func(n)) {
		liveCases = append(liveCases, liveCase{name, "healthy", func(s *scene) {
			node := newPCINode(s)
			for _, change := range changes {
				change(node)
			}
		}, want})
	}
	set := func(name, value string) func(n) { return func(n n) { n.set(name, value) } }
	on := func(platform facts.Platform) func(n) { return func(n n) { n.tree.Platform = platform } }
	amd := func(n n) { n.tree.CPUVendor = "AuthenticAMD" }
	geForce := func(n n) { n.gpus.List[0].Name = "NVIDIA GeForce RTX 4090" }

	add("ACS under a stated hang", "likely pcie.acs", n.acs, n.stated)
	add("ACS under a job that has long been connecting", "likely pcie.acs", n.acs, n.connecting, n.later)
	add("ACS under a job that has just begun to connect", "possible pcie.acs", n.acs, n.connecting)
	add("ACS under a running job is a note", "note pcie.acs", n.acs, n.later)
	add("ACS under a running job is no fault", "clear", n.acs, n.iommu, n.later)
	add("ACS in a node check", "note pcie.acs", n.acs, n.noJob)
	add("ACS under a job in bootstrap", "not pcie.acs", n.acs, n.stated, func(n n) { n.phase(facts.PhaseBootstrap) })
	add("ACS beside a better cause", "not pcie.acs", n.acs, n.stated, func(n n) { n.link("eth0").Running = false })
	add("ACS before every fact is in", "not pcie.acs", n.acs, n.stated, func(n n) { n.Nodes[0].Kernel.State = facts.Pending })
	add("ACS under a job that reads", "not pcie.acs", n.acs, n.stated, func(n n) { n.latestJob().Ranks[0].Read += 1 << 30 })
	add("ACS off the path", "not pcie.acs", n.stated, func(n n) { n.redirect(pciIdleGPU, pciNIC, pciSwitch) })
	add("source validation alone", "not pcie.acs", n.stated, func(n n) { n.portOf(pciGPU0).ACS.Control = 0x01 })
	add("ACS between GPUs on NVLink", "not pcie.acs", n.acs, n.stated, n.nvlink)
	add("ACS between GPUs that a third joins", "not pcie.acs", n.acs, n.stated, func(n n) { n.gpus.List[2].NVLinks.Peers = []string{pciGPU0, pciGPU1} })
	add("ACS with P2P disabled", "not pcie.acs", n.acs, n.stated, set("NCCL_P2P_DISABLE", "1"))
	add("ACS with P2P kept to NVLink", "not pcie.acs", n.acs, n.stated, set("NCCL_P2P_LEVEL", "NVL"))
	add("ACS with P2P unsupported", "not pcie.acs", n.acs, n.stated, func(n n) { n.gpus.List[0].NoP2P = []string{pciGPU1} })
	add("ACS where traffic crosses the CPU anyway", "not pcie.acs", n.acs, n.stated, n.apart, amd)
	add("ACS above a GPUDirect NIC", "likely pcie.acs", n.stated, n.nvlink, func(n n) { n.adapter(true); n.redirect(pciNIC) })
	add("ACS above a NIC without it", "not pcie.acs", n.stated, n.nvlink, func(n n) { n.adapter(false); n.redirect(pciNIC) })
	add("ACS with GPUDirect turned off", "not pcie.acs", n.stated, set("NCCL_NET_GDR_LEVEL", "0"), func(n n) { n.adapter(true); n.redirect(pciNIC) })
	for _, platform := range []facts.Platform{facts.PlatformVM, facts.PlatformGrace, facts.PlatformUnknown} {
		add("ACS on the platform "+string(platform), "not pcie.acs", n.acs, n.stated, on(platform))
		add("an IOMMU on the platform "+string(platform), "not pcie.iommu", n.iommu, n.noJob, on(platform))
	}

	add("an IOMMU under a stated hang", "likely pcie.iommu", n.iommu, n.stated)
	add("an IOMMU, and ACS unseen", "likely pcie.iommu", n.iommu, n.stated, n.denied)
	add("an IOMMU in passthrough", "not pcie.iommu", n.stated)
	add("an IOMMU between GPUs too far apart for P2P", "not pcie.iommu", n.iommu, n.stated, n.apart)
	add("AMD lets two such GPUs be peers", "likely pcie.iommu", n.iommu, n.stated, n.apart, amd)
	add("and so does a setting", "likely pcie.iommu", n.iommu, n.stated, n.apart, set("NCCL_P2P_LEVEL", "SYS"))
	add("an IOMMU above consumer GPUs", "not pcie.iommu", n.iommu, n.noJob, func(n n) { n.gpus.List = n.gpus.List[:2] }, geForce)
	add("an IOMMU above GPUs whose links are unknown", "not pcie.iommu", n.iommu, n.noJob, func(n n) { n.gpus.List[0].Seen = false })

	add("one node stuck connecting", "possible pcie.p2p-broken", n.oneNode, n.connecting)
	add("the same in a virtual machine", "possible pcie.p2p-broken", n.oneNode, n.connecting, n.acs, on(facts.PlatformVM))
	add("the same on consumer GPUs", "possible pcie.p2p-broken", n.oneNode, n.stated, geForce)
	add("one node that runs", "not pcie.p2p-broken", n.oneNode)
}

func TestPCIeIsNotEvenSuspectedWhereItCannotMatter(t *testing.T) {
	for name, test := range map[string]struct {
		cause  string
		change func(pciNode)
	}{
		"two nodes":    {"pcie.p2p-broken", func(pciNode) {}},
		"P2P disabled": {"pcie.p2p-broken", func(n pciNode) { n.oneNode(); n.set("NCCL_P2P_DISABLE", "1") }},
		"bootstrap":    {"pcie.p2p-broken", func(n pciNode) { n.oneNode(); n.phase(facts.PhaseBootstrap) }},
		"NVLink":       {"pcie.acs", func(n pciNode) { n.oneNode(); n.nvlink() }},
		"a VM":         {"pcie.acs", func(n pciNode) { n.oneNode(); n.tree.Platform = facts.PlatformVM }},
	} {
		node := newPCINode(recorded(t, "healthy"))
		if test.cause == "pcie.acs" {
			node.acs()
		}
		node.connecting()
		test.change(node)
		if result := node.walk(t); slices.ContainsFunc(result.Causes, func(c verdict.Cause) bool { return c.ID == test.cause }) {
			t.Errorf("%s: %s", name, outline(result))
		}
	}
}

func TestACSAdviceNamesOnlyTheBridgesOnThePath(t *testing.T) {
	node := newPCINode(recorded(t, "healthy"))
	node.redirect(pciGPU0, pciGPU1, pciIdleGPU, pciSwitch)
	node.stated()
	result := node.walk(t)
	if got := result.Next.Command; got != "export NCCL_P2P_DISABLE=1" {
		t.Errorf("the next action is %q", got)
	}
	const want = `for bridge in $(echo '0000:02:00.0 0000:02:01.0'); do sudo setpci -s "$bridge" ECAP_ACS+0x6.w=0000; done`
	if advice := result.Causes[0].Advice; advice[1].Command != want || !strings.HasPrefix(advice[1].Text, "Drain") {
		t.Errorf("%+v", advice)
	}
}

func TestUnseenACSIsNotRuledOut(t *testing.T) {
	node := newPCINode(recorded(t, "healthy"))
	hidden := func() bool { return rules.NewCase(loadBook(t), node.Snapshot, false).ACSHidden() }
	if hidden() || !slices.Contains(node.walk(t).RuledOut, "pcie.acs") {
		t.Error("root saw that ACS is off")
	}
	if node.denied(); !hidden() || slices.Contains(node.walk(t).RuledOut, "pcie.acs") {
		t.Error("another user cannot see ACS")
	}
	if node.nvlink(); hidden() {
		t.Error("ACS does not matter to GPUs on NVLink")
	}
}
