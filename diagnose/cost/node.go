package cost

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

// What is assumed of hardware that does not say.
const (
	guessedFLOPS   = 100 * tera
	guessedNetwork = 10 * Gb
)

// PresetOf describes a real node. The error says why its GPUs cannot be.
func PresetOf(node facts.Node) (Preset, error) {
	gpus := node.GPUs.Latest()
	switch {
	case gpus == nil && node.GPUs.State != facts.Absent:
		return Preset{}, fmt.Errorf("this node's GPUs could not be read (%s)", cmp.Or(node.GPUs.Reason, string(node.GPUs.State), "no answer"))
	case gpus == nil || len(gpus.List) == 0:
		return Preset{}, errors.New("this node shows no NVIDIA GPUs")
	}
	p := Preset{Name: ThisNode}
	p.takeGPUs(gpus.List)
	p.takeRDMA(node.RDMA.Latest())
	if p.Rails == 0 {
		p.takeInterface(node.Networks)
	}
	return p, nil
}

// commonest gives the key that most items share, by weight, and how many share it.
func commonest[K comparable](keys []K, weight func(K) float64) (best K, count int) {
	counts := map[K]int{}
	for _, key := range keys {
		counts[key]++
		if float64(counts[key])*weight(key) > float64(count)*weight(best) {
			best, count = key, counts[key]
		}
	}
	return best, count
}

func (p *Preset) takeGPUs(list []facts.GPU) {
	// A workstation may have a small card for its screen, and a GPU that a container hides may have no name.
	names := map[int]string{}
	for _, gpu := range list {
		names[gpu.Model] = cmp.Or(names[gpu.Model], gpu.Name)
	}
	var all []string
	for _, gpu := range list {
		all = append(all, cmp.Or(gpu.Name, names[gpu.Model], "unnamed GPU"))
	}
	name, count := commonest(all, func(name string) float64 {
		gpu, _ := FindGPU(name)
		return max(gpu.FLOPS, 1)
	})
	gpu, known := FindGPU(name)
	p.GPU, p.GPUs = gpu, count
	if !known {
		p.GPU = GPU{Name: facts.Printable(name), FLOPS: guessedFLOPS, PCIe: pcie4}
		p.Notes = append(p.Notes, "This GPU is unknown, so its compute and its link are guesses. Set both.")
	}
	seen := slices.ContainsFunc(list, func(g facts.GPU) bool { return g.Seen })
	switch linked := slices.ContainsFunc(list, func(g facts.GPU) bool { return g.NVLinks.Up > 0 }); {
	case seen && !linked && p.GPU.NVLink > 0:
		p.GPU.NVLink = 0
		p.Notes = append(p.Notes, "No NVLink is up here, so the GPUs are taken to use PCIe.")
	case linked && known && !p.GPU.OverNVLink(count):
		p.Notes = append(p.Notes, "NVLink bridges are left out: the GPUs are taken to use PCIe.")
	}
}

// takeRDMA picks the kind of port with the most bandwidth in all. The others serve storage or management.
func (p *Preset) takeRDMA(rdma *facts.RDMA) {
	if rdma == nil {
		return
	}
	type rail struct {
		fabric Fabric
		rate   float64
	}
	var rails []rail
	for _, adapter := range rdma.Adapters {
		for _, port := range adapter.Ports {
			r := rail{RoCE, topology.LineRate(port)}
			switch {
			case port.State != facts.PortActive || adapter.Management || adapter.Virtual || r.rate < Gb:
				continue
			case adapter.EFA() && r.rate >= 200*Gb:
				r.fabric = EFAv3
			case adapter.EFA():
				r.fabric = EFA
			case port.LinkLayer == facts.InfiniBand:
				r.fabric = InfiniBand
			}
			rails = append(rails, r)
		}
	}
	best, count := commonest(rails, func(r rail) float64 { return r.rate })
	if count > p.GPUs {
		count -= count % p.GPUs // GPUs have equal shares, so ten ports are eight rails and two for storage
	}
	p.Fabric, p.Rail, p.Rails = best.fabric, best.rate, count
	if count < len(rails) {
		p.Notes = append(p.Notes, fmt.Sprintf("Of %d active RDMA ports, %d are taken to carry collectives.", len(rails), count))
	}
}

func (p *Preset) takeInterface(networks map[uint64]facts.Network) {
	p.Fabric, p.Rails = TCP, 1
	for _, network := range networks {
		if links := network.Links.Latest(); links != nil {
			for _, link := range links.List {
				// These report a speed that no wire has.
				if link.Running && !slices.Contains([]string{"veth", "bridge", "tun", "tuntap"}, link.Kind) {
					p.Rail = max(p.Rail, float64(link.Speed)*Gb/1000)
				}
			}
		}
	}
	if p.Rail == 0 {
		p.Rail = guessedNetwork
		p.Notes = append(p.Notes, "No port gives its speed, so the node's bandwidth is a guess. Set it.")
	}
}
