package topology

import (
	"slices"
	"strconv"

	"unstick/probes/facts"
)

// Distance is the scale of NCCL_P2P_LEVEL and NCCL_NET_GDR_LEVEL.
type Distance int

// The distances, the shortest first.
const (
	None Distance = iota
	PIX           // through one switch
	PXB           // through several
	PHB           // through a CPU
	SYS           // across NUMA nodes
)

func (d Distance) String() string { return [...]string{"LOC", "PIX", "PXB", "PHB", "SYS"}[d] }

var distanceNames = map[string]Distance{
	"LOC": None, "NVL": None, "NVB": None, "C2C": None, "PIX": PIX, "PXB": PXB, "P2C": PXB, "PXN": PXB, "PHB": PHB, "SYS": SYS,
}

// ParseDistance reads a name or a number. NCCL ignores anything else.
func ParseDistance(text string) (Distance, bool) {
	if number, err := strconv.Atoi(text); err == nil && number >= 0 {
		return min(Distance(number), SYS), true
	}
	distance, named := distanceNames[text]
	return distance, named
}

// Path is the way from one device to another.
type Path struct {
	Distance Distance
	Links    []*Device // whose uplinks it crosses
}

// Between finds the shortest path.
func Between(a, b *Device) Path {
	if distance, up, down := meet(a, b); distance <= PXB {
		return Path{distance, slices.Concat(a.chain()[:up], b.chain()[:down])}
	}
	return Detour(a, b)
}

// Apart is Between without the links.
func Apart(a, b *Device) Distance {
	distance, _, _ := meet(a, b)
	return distance
}

// meet gives the distance, and how many links below their first common switch the two are.
func meet(a, b *Device) (distance Distance, up, down int) {
	for above := a; above != nil; above, up = above.Switch, up+1 {
		down = 0
		for other := b; other != nil; other, down = other.Switch, down+1 {
			if other == above && up <= 1 && down <= 1 {
				return PIX, up, down
			} else if other == above {
				return PXB, up, down
			}
		}
	}
	return aroundTheCPU(a, b), 0, 0
}

func aroundTheCPU(a, b *Device) Distance {
	if a.NUMA == b.NUMA {
		return PHB
	}
	return SYS
}

// Detour finds the path by way of the CPU. It crosses the uplink of a shared switch twice.
func Detour(a, b *Device) Path {
	return Path{aroundTheCPU(a, b), slices.Concat(a.chain(), b.chain())}
}

// PortsBetween lists the bridges below the one that two devices share. There are none if they share none.
func PortsBetween(a, b *Device) []*facts.PCIDevice {
	for i, bridge := range a.bridges {
		if j := slices.Index(b.bridges, bridge); j >= 0 {
			return slices.Concat(a.bridges[:i], b.bridges[:j])
		}
	}
	return nil
}

// Narrowest gives the device whose link limits a path, or nil if no link's rate is known.
func (t *Tree) Narrowest(path Path) (narrowest *Device) {
	for _, d := range path.Links {
		if rate := t.Rate(d); rate > 0 && (narrowest == nil || rate < t.Rate(narrowest)) {
			narrowest = d
		}
	}
	return narrowest
}

// Nearest gives those among some devices that are nearest to one. With none, the distance is None.
func Nearest(to *Device, among []*Device) (nearest []*Device, distance Distance) {
	for _, device := range among {
		switch d := Apart(to, device); {
		case nearest == nil || d < distance:
			nearest, distance = []*Device{device}, d
		case d == distance:
			nearest = append(nearest, device)
		}
	}
	return nearest, distance
}
