package rules

import (
	"slices"
	"strings"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

// defaultReach is the distance up to which NCCL allows a kind of peer traffic, unless a variable sets another.
const defaultReach = topology.PXB

// peerPair is a GPU, and a GPU or NIC that reads and writes its memory over PCIe.
type peerPair struct {
	gpu, peer *facts.PCIDevice
	// ports lie below the bridge that the two share. Without one, traffic goes through the CPU whatever ACS says.
	ports []*facts.PCIDevice
}

func (p peerPair) betweenGPUs() bool               { return p.peer.Role == facts.PCIGPU }
func (p peerPair) ends() []*facts.PCIDevice        { return []*facts.PCIDevice{p.gpu, p.peer} }
func (p peerPair) switchPorts() []*facts.PCIDevice { return p.ports }

func (p peerPair) String() string {
	if p.betweenGPUs() {
		return "GPUs " + p.gpu.BusID + " and " + p.peer.BusID
	}
	return "GPU " + p.gpu.BusID + " and NIC " + p.peer.BusID
}

func (c *Case) pciTree() *topology.Tree {
	if c.memo.tree == nil {
		c.memo.tree = topology.New(c.snapshot.Node(c.Subject.Host), c.Links)
	}
	return c.memo.tree
}

// peerPairs lists the devices that NCCL lets talk directly. Beyond its reach it goes through host memory instead.
func (c *Case) peerPairs() []peerPair {
	return c.memo.pairs.get(c.findPeerPairs)
}

func (c *Case) findPeerPairs() []peerPair {
	tree := c.pciTree()
	gpus, nics := tree.All(c.peerGPUs()), tree.All(c.gpuDirectAdapters())
	gpuReach, nicReach := c.p2pReach(len(gpus)), c.reachSetBy("NCCL_NET_GDR_LEVEL", defaultReach)
	var pairs []peerPair
	for i, gpu := range gpus {
		for _, peer := range gpus[i+1:] {
			if topology.Apart(gpu, peer) <= gpuReach && c.peersOverPCIe(gpu.BusID, peer.BusID) {
				pairs = append(pairs, peerPair{gpu.PCIDevice, peer.PCIDevice, topology.PortsBetween(gpu, peer)})
			}
		}
		for _, nic := range nics {
			if topology.Apart(gpu, nic) <= nicReach {
				pairs = append(pairs, peerPair{gpu.PCIDevice, nic.PCIDevice, topology.PortsBetween(gpu, nic)})
			}
		}
	}
	return pairs
}

// certainPairs are those for which ACS and the IOMMU are judged.
func (c *Case) certainPairs() []peerPair {
	return sieve(c.peerPairs(), func(p peerPair) bool { return !c.mayLackPeers(p) })
}

// peerGPUs leaves out those whose links NVML has not told, and those in MIG mode, which have no peers.
func (c *Case) peerGPUs() []string {
	return filter(c.usedGPUs(), func(busID string) bool {
		gpu := c.gpuAt(busID)
		return c.GPUs.Stuck == nil && gpu.Seen && !gpu.MIG
	})
}

// peersOverPCIe is false where NVLink joins two GPUs, even through a third, and where the driver forbids P2P.
func (c *Case) peersOverPCIe(a, b string) bool {
	relays := func(g facts.GPU) bool { return c.linkedByNVLink(a, g.Bus) && c.linkedByNVLink(g.Bus, b) }
	return c.GPUs.Switches == 0 && !c.linkedByNVLink(a, b) && !slices.ContainsFunc(c.GPUs.List, relays) &&
		!slices.Contains(c.gpuAt(a).NoP2P, b) && !slices.Contains(c.gpuAt(b).NoP2P, a)
}

func (c *Case) gpuDirectAdapters() []string {
	if !c.adaptersReachGPUs() {
		return nil
	}
	return c.usedAdapters()
}

// mayLackPeers is true of consumer GPUs, which have no GPUDirect RDMA, and P2P only with some drivers.
func (c *Case) mayLackPeers(pair peerPair) bool {
	return slices.ContainsFunc(pair.ends(), func(d *facts.PCIDevice) bool {
		gpu := c.gpuAt(d.BusID)
		return gpu != nil && isGeForce(gpu.Name)
	})
}

// p2pReach is how far apart two of so many GPUs may be for NCCL to join them directly.
func (c *Case) p2pReach(gpus int) topology.Distance {
	if c.variable("NCCL_P2P_DISABLE") == "1" {
		return topology.None
	}
	if c.PCIe != nil && c.PCIe.CPUVendor == "AuthenticAMD" && (gpus <= 2 || c.version().Before(2, 23)) {
		return c.reachSetBy("NCCL_P2P_LEVEL", topology.SYS)
	}
	return c.reachSetBy("NCCL_P2P_LEVEL", defaultReach)
}

func (c *Case) reachSetBy(variable string, otherwise topology.Distance) topology.Distance {
	if distance, ok := topology.ParseDistance(c.variable(variable)); ok {
		return distance
	}
	return otherwise
}

// pairsWith finds the devices that pass a test, among some part of each pair, and the pairs that they belong to.
func pairsWith(pairs []peerPair, part func(peerPair) []*facts.PCIDevice, test func(*facts.PCIDevice) bool) (affected []peerPair, devices []*facts.PCIDevice) {
	for _, pair := range pairs {
		if hits := filter(part(pair), test); len(hits) > 0 {
			affected, devices = append(affected, pair), append(devices, hits...)
		}
	}
	slices.SortFunc(devices, func(a, b *facts.PCIDevice) int { return strings.Compare(a.BusID, b.BusID) })
	return affected, slices.Compact(devices)
}

func busIDsOf(devices []*facts.PCIDevice) []string {
	ids := make([]string, len(devices))
	for i, device := range devices {
		ids[i] = device.BusID
	}
	return ids
}
