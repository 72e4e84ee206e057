package rules

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/probes/facts"
)

// build is what a node is made of, as far as its PCI bus tells.
type build struct {
	machine    string      // the platform and the processor's maker; empty when the bus was not read
	gpus, nics map[int]int // how many of each model
	nodes      []*Case
}

func buildOf(c *Case) *build {
	b := &build{gpus: map[int]int{}, nics: map[int]int{}}
	if c.PCIe == nil {
		for _, gpu := range c.gpus() {
			b.gpus[gpu.Model]++
		}
		return b
	}
	b.machine = string(c.PCIe.Platform) + " " + c.PCIe.CPUVendor
	virtual := filter(cmp.Or(c.RDMA, &facts.RDMA{}).Adapters, func(a facts.Adapter) bool { return a.Virtual })
	for _, device := range c.PCIe.Devices {
		switch {
		case device.Role == facts.PCIGPU:
			b.gpus[device.Device]++
		case device.Role == facts.PCINIC && !slices.ContainsFunc(virtual, func(a facts.Adapter) bool { return a.BusID == device.BusID }):
			b.nics[device.Vendor<<16|device.Device]++
		}
	}
	return b
}

func total(models map[int]int) (n int) {
	for _, count := range models {
		n += count
	}
	return n
}

// remnant reports whether part is whole with less than half of it gone, or one card. Half is another size of node.
func remnant(part, whole map[int]int) bool {
	for model, n := range part {
		if n > whole[model] {
			return false
		}
	}
	lost := total(whole) - total(part)
	return lost <= 1 || 2*lost < total(whole)
}

// damaged reports whether b's nodes are those of whole, with some cards lost. Many that lack the same were built that way.
func (b *build) damaged(whole *build) bool {
	const accidents = 2
	few := len(b.nodes) <= min(accidents, len(whole.nodes)) || 4*len(b.nodes) <= len(whole.nodes)
	return few && b.machine == whole.machine && remnant(b.gpus, whole.gpus) && remnant(b.nics, whole.nics)
}

// siblings sorts the nodes by their hardware. One whose bus was not read is placed only if there is no doubt.
func (f *Fleet) siblings() (classes [][]*Case) {
	var builds, kept []*build
	known := map[string]*build{}
	for _, c := range f.Nodes {
		b := buildOf(c)
		key := fmt.Sprint(b.machine, b.gpus, b.nics)
		if known[key] == nil {
			known[key], builds = b, append(builds, b)
		}
		known[key].nodes = append(known[key].nodes, c)
	}
	slices.SortStableFunc(builds, func(a, b *build) int {
		return cmp.Or(min(1, len(b.machine))-min(1, len(a.machine)), total(b.gpus)+total(b.nics)-total(a.gpus)-total(a.nics))
	})
	for _, b := range builds {
		homes := filter(kept, b.damaged)
		if b.machine == "" {
			homes = filter(kept, func(whole *build) bool { return len(b.gpus) == 0 || remnant(b.gpus, whole.gpus) })
		}
		if len(homes) == 0 || len(homes) > 1 && b.machine == "" {
			kept = append(kept, b)
			continue
		}
		home := slices.MaxFunc(homes, func(a, b *build) int { return len(a.nodes) - len(b.nodes) })
		home.nodes = append(home.nodes, b.nodes...)
	}
	for _, b := range kept {
		classes = append(classes, b.nodes)
	}
	return classes
}
