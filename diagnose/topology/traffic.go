package topology

import (
	"cmp"
	"math"
	"slices"

	"unstick/probes/facts"
)

// Traffic is the GPUs and NICs that carry a job's data between nodes.
type Traffic struct {
	*Tree
	GPUs, NICs []*Device
}

// Whole is the traffic of a job on every GPU. As NCCL does, it takes the RDMA adapters if any works.
func (t *Tree) Whole() Traffic {
	nics := where(t.Having(facts.PCINIC), func(d *Device) bool { return d.Usable })
	if rdma := where(nics, func(d *Device) bool { return d.RDMA }); len(rdma) > 0 {
		nics = rdma
	}
	return Traffic{t, t.Having(facts.PCIGPU), nics}
}

// NearnessMatters is false where it cannot be seen, and for TCP, which goes through host memory anyway.
// A NIC of which nothing is known may have RDMA.
func (t Traffic) NearnessMatters() bool {
	return !t.Hidden() && slices.ContainsFunc(t.NICs, func(nic *Device) bool { return nic.RDMA || t.Described && nic.Names == nil })
}

// Reach is how a GPU gets to the network.
type Reach string

// The kinds of reach.
const (
	Near Reach = "near"
	// Relayed is over NVLink, through a GPU that has a NIC near.
	Relayed Reach = "nvlink"
	Far     Reach = "far"
)

// Placement is a GPU with the nearest NICs in use.
type Placement struct {
	GPU      *Device
	NICs     []*Device
	Distance Distance
	Reach    Reach
}

// Placements has an entry for each GPU, if there is any NIC.
func (t Traffic) Placements() []Placement {
	if len(t.NICs) == 0 {
		return nil
	}
	placements := make([]Placement, len(t.GPUs))
	var near []*Device
	for i, gpu := range t.GPUs {
		p := Placement{GPU: gpu, Reach: Far}
		p.NICs, p.Distance = Nearest(gpu, t.NICs)
		// A Grace GPU hangs from its CPU by C2C, so the NICs of that CPU are as near as any can be.
		if p.Distance <= PXB || p.Distance == PHB && t.onC2C(gpu) {
			p.Reach, near = Near, append(near, gpu)
		}
		placements[i] = p
	}
	for i, p := range placements {
		if p.Reach == Far && slices.ContainsFunc(near, func(relay *Device) bool { return t.NVLinked(p.GPU, relay) }) {
			placements[i].Reach = Relayed
		}
	}
	return placements
}

// Stranded lists the few GPUs without a NIC near, on a node that was plainly built with one for each: there are enough
// NICs, and each switch of the others has as many as it has GPUs. A NIC that is near but down is another fault.
func (t Traffic) Stranded() (stranded []Placement) {
	const fewIn = 4
	rails := map[*Device]bool{}
	placements := t.Placements()
	for _, p := range placements {
		if p.Reach != Near {
			stranded = append(stranded, p)
			continue
		}
		for _, nic := range p.NICs {
			rails[nic] = true
		}
	}
	few := len(stranded)*fewIn <= len(t.GPUs)
	builtWithOneEach := len(t.NICs) >= len(t.GPUs) && len(rails) >= len(t.GPUs)-len(stranded)
	if !t.NearnessMatters() || !few || !builtWithOneEach {
		return nil
	}
	return slices.DeleteFunc(stranded, func(p Placement) bool {
		_, distance := Nearest(p.GPU, t.Having(facts.PCINIC))
		return distance <= PXB
	})
}

// flow is a NIC and a GPU of which each is nearest to the other. NCCL's rings enter and leave a node by such pairs.
type flow struct{ gpu, nic *Device }

func (f flow) links() []*Device { return Between(f.gpu, f.nic).Links }

func (t Traffic) flows() (flows []flow) {
	gpusOf := map[*Device][]*Device{}
	for _, nic := range t.NICs {
		gpusOf[nic], _ = Nearest(nic, t.GPUs)
	}
	for _, p := range t.Placements() {
		for _, nic := range p.NICs {
			if slices.Contains(gpusOf[nic], p.GPU) {
				flows = append(flows, flow{p.GPU, nic})
			}
		}
	}
	// Of two equally near GPUs, a NIC first serves the one that takes fewer links from the others.
	slices.SortStableFunc(flows, func(a, b flow) int { return len(a.links()) - len(b.links()) })
	return flows
}

// Rails lists the NICs that some GPU would choose, which leaves out those for storage that lie further off.
func (t Traffic) Rails() []*Device {
	flows := t.flows()
	return where(t.NICs, func(nic *Device) bool {
		return slices.ContainsFunc(flows, func(f flow) bool { return f.nic == nic })
	})
}

// Ceiling is the most that the node can send, in bytes a second, if each link carries what rate says and data takes
// the given route. A rate of 0 is no limit. The result is 0 when the NICs' line rates are unknown.
func (t Traffic) Ceiling(rate func(*Device) float64, route func(gpu, nic *Device) Path) float64 {
	total, _ := t.fill(rate, route)
	alone := map[*Device]float64{}
	for _, f := range t.flows() {
		most := f.nic.LineRate
		for _, link := range route(f.gpu, f.nic).Links {
			most = min(most, cmp.Or(rate(link), most))
		}
		alone[f.nic] = max(alone[f.nic], most)
	}
	// NCCL splits a collective among its rails in advance, so the one that is held back most sets the pace of all.
	pace, lines := 1.0, 0.0
	for nic, most := range alone {
		if nic.LineRate > 0 {
			pace, lines = min(pace, most/nic.LineRate), lines+nic.LineRate
		}
	}
	return min(total, pace*lines)
}

// fill lets each flow take what is left on its path, and gives the load on each link, by slot.
func (t Traffic) fill(rate func(*Device) float64, route func(gpu, nic *Device) Path) (total float64, load map[string]float64) {
	sent, load := map[*Device]float64{}, map[string]float64{}
	for _, f := range t.flows() {
		links, crossings := route(f.gpu, f.nic).Links, map[*Device]float64{}
		for _, link := range links {
			crossings[link]++
		}
		share := f.nic.LineRate - sent[f.nic]
		for link, times := range crossings {
			if limit := rate(link); limit > 0 {
				share = max(0, min(share, (limit-load[link.slot()])/times))
			}
		}
		for _, link := range links {
			load[link.slot()] += share
		}
		sent[f.nic] += share
		total += share
	}
	return total, load
}

// RingCeiling is the most that each GPU can send to the next along the bus, where no NVLink joins them. It is 0 when
// there is no such hop, or no known limit.
func (t Traffic) RingCeiling(rate func(*Device) float64, route func(a, b *Device) Path) (least float64) {
	crossings := map[*Device]float64{}
	for i, gpu := range t.GPUs {
		if next := t.GPUs[(i+1)%len(t.GPUs)]; next != gpu && !t.NVLinked(gpu, next) {
			for _, link := range route(gpu, next).Links {
				crossings[link]++
			}
		}
	}
	for link, times := range crossings {
		// Half of the crossings go each way.
		if share := rate(link) / math.Ceil(times/2); share > 0 && (least == 0 || share < least) {
			least = share
		}
	}
	return least
}

// BestBelowSwitches is BestRate, were no switch's uplink a limit.
func (t *Tree) BestBelowSwitches(d *Device) float64 {
	if d.Role == facts.PCIBridge {
		return 0
	}
	return t.BestRate(d)
}

// Overload is a switch whose uplink is too narrow, with what would cross it, in bytes a second.
type Overload struct {
	Switch *Device
	Demand float64
}

// Oversubscribed lists the switches whose uplinks hold back traffic between GPUs and NICs even at their best.
// Traffic that turns round inside a switch does not count, however many devices share its uplink.
func (t Traffic) Oversubscribed() (overloads []Overload) {
	// A smaller excess is lost among the overheads that line rates leave out.
	const worthFixing = 1.25
	_, load := t.fill(t.BestRate, Between)
	_, unhindered := t.fill(t.BestBelowSwitches, Between)
	flows, seen := t.flows(), map[*Device]bool{}
	for _, device := range slices.Concat(t.GPUs, t.NICs) {
		for _, d := range device.chain()[1:] {
			limit := t.BestRate(d)
			if seen[d] || limit == 0 || load[d.slot()] < limit*0.99 {
				continue
			}
			seen[d] = true
			if demand := min(unhindered[d.slot()], boundToCross(flows, d)); demand > limit*worthFixing {
				overloads = append(overloads, Overload{d, demand})
			}
		}
	}
	return overloads
}

// boundToCross adds up the line rates of the NICs that can serve none of their GPUs without a switch's uplink.
func boundToCross(flows []flow, above *Device) (rate float64) {
	avoids := map[*Device]bool{}
	for _, f := range flows {
		avoids[f.nic] = avoids[f.nic] || !slices.Contains(f.links(), above)
	}
	for nic, avoids := range avoids {
		if !avoids {
			rate += nic.LineRate
		}
	}
	return rate
}
