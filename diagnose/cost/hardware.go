package cost

import (
	"regexp"
	"slices"
	"strings"
)

// Units of size and rate.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
	GB  = 1e9
	Gb  = GB / 8

	tera = 1e12
)

// What NCCL plans with, in src/graph/topo.h and tuning.cc, against the line rates.
const (
	nvlinkEfficiency  = 20 / 25.0
	pcieEfficiency    = 12 / pcie3 * GB
	networkEfficiency = 12 / 12.5

	hopperInSwitch    = 0.85
	blackwellInSwitch = 0.74
	// In a rack, NCCL's search rounds each of the 33 shares of a link down to 20 GB/s, which leaves 660 of 720.
	rackInSwitch = blackwellInSwitch * 660 / 720

	nvlinkLatency  = 1.9e-6
	pcieLatency    = 2.5e-6
	networkLatency = 8.5e-6
)

// The line rates of 16 lanes.
const (
	pcie3 = 15.75 * GB
	pcie4 = 2 * pcie3
	pcie5 = 4 * pcie3
)

// GPU is a product, as its data sheet gives it.
type GPU struct {
	Name       string
	FLOPS      float64 // dense, in 16 bits
	PCIe       float64
	NVLink     float64 // all its links together; 0 without any, or where the bridge is an extra
	NVLinkGPUs int     // how many GPUs NVLink can join
	InSwitch   float64 // as in Cluster
}

// GPUs lists the known products.
func GPUs() []GPU {
	return []GPU{
		{"V100 SXM", 125 * tera, pcie3, 150 * GB, 16, 0},
		{"V100 PCIe", 112 * tera, pcie3, 0, 0, 0},
		{"A100 SXM", 312 * tera, pcie4, 300 * GB, 16, 0},
		{"A100 PCIe", 312 * tera, pcie4, 0, 0, 0},
		{"A800 SXM", 312 * tera, pcie4, 200 * GB, 8, 0},
		{"H100 SXM", 989 * tera, pcie5, 450 * GB, 8, hopperInSwitch},
		{"H100 PCIe", 756 * tera, pcie5, 0, 0, 0},
		{"H100 NVL", 835 * tera, pcie5, 300 * GB, 2, 0},
		{"H800 SXM", 989 * tera, pcie5, 200 * GB, 8, hopperInSwitch},
		{"H200 SXM", 989 * tera, pcie5, 450 * GB, 8, hopperInSwitch},
		{"H200 NVL", 835 * tera, pcie5, 450 * GB, 4, 0},
		{"GH200", 989 * tera, pcie5, 450 * GB, 4, 0},
		{"B200", 2250 * tera, pcie5, 900 * GB, 8, blackwellInSwitch},
		{"B300", 2250 * tera, 2 * pcie5, 900 * GB, 8, blackwellInSwitch},
		{"GB200", 2500 * tera, pcie5, 900 * GB, 72, rackInSwitch},
		{"GB300", 2500 * tera, 2 * pcie5, 900 * GB, 72, rackInSwitch},
		{"T4", 65 * tera, pcie3, 0, 0, 0},
		{"A10", 125 * tera, pcie4, 0, 0, 0},
		{"A40", 150 * tera, pcie4, 0, 0, 0},
		{"L4", 121 * tera, pcie4, 0, 0, 0},
		{"L40", 181 * tera, pcie4, 0, 0, 0},
		{"L40S", 362 * tera, pcie4, 0, 0, 0},
		{"RTX A6000", 155 * tera, pcie4, 0, 0, 0},
		{"RTX 6000 Ada", 364 * tera, pcie4, 0, 0, 0},
		{"RTX 3090", 71 * tera, pcie4, 0, 0, 0},
		{"RTX 4090", 165 * tera, pcie4, 0, 0, 0},
		{"RTX 5090", 210 * tera, pcie5, 0, 0, 0},
	}
}

// filler is a word of a GPU's name that does not tell products apart.
var filler = regexp.MustCompile(`^(NVIDIA|TESLA|GEFORCE|GENERATION|AC|SXM\d*|HBM\d*E?|\d+GB?)$`)

func product(name string) string {
	words := strings.Fields(strings.ToUpper(strings.ReplaceAll(name, "-", " ")))
	return strings.Join(slices.DeleteFunc(words, filler.MatchString), " ")
}

// FindGPU looks up a name as NVML or nccl-tests gives it. Every word must be accounted for, so a GH200 is no H200, and
// neither a PCIe card, a MIG slice nor a virtual GPU passes for the SXM module.
func FindGPU(name string) (GPU, bool) {
	wanted := product(name)
	for _, g := range GPUs() {
		if product(g.Name) == wanted {
			return g, true
		}
	}
	return GPU{}, false
}

// Fabric is a kind of network.
type Fabric struct {
	Name    string
	Latency float64 // of one hop
}

// The kinds of network.
var (
	InfiniBand = Fabric{"InfiniBand", networkLatency}
	RoCE       = Fabric{"RoCE", networkLatency}
	// AWS's plugin reports these latencies to NCCL: the second from p5en on.
	EFA   = Fabric{"EFA", networkLatency + 75e-6}
	EFAv3 = Fabric{"EFA", networkLatency + 35e-6}
	// NCCL has no figure for TCP. This one is a guess at a trip through two kernels.
	TCP = Fabric{"TCP", networkLatency + 50e-6}
)

// Link is a node's way into the fabric, with the line rates of its rails added up.
func (f Fabric) Link(rate float64) Link { return Link{rate, networkEfficiency, f.Latency} }

// OverNVLink says that NVLink can join so many GPUs.
func (g GPU) OverNVLink(gpus int) bool { return g.NVLink > 0 && gpus <= g.NVLinkGPUs }

// Cluster joins nodes of such GPUs by a network.
func (g GPU) Cluster(nodes, gpus int, network Link) Cluster {
	c := Cluster{Nodes: nodes, GPUs: gpus, Network: network, Local: Link{g.PCIe, pcieEfficiency, pcieLatency}}
	if g.OverNVLink(gpus) {
		c.Local, c.InSwitch = Link{g.NVLink, nvlinkEfficiency, nvlinkLatency}, g.InSwitch
	}
	const largestBoard, trayGPUs = 16, 4
	if g.NVLinkGPUs > largestBoard {
		c.RackNodes = g.NVLinkGPUs / max(gpus, trayGPUs)
	}
	return c
}

// Preset is a kind of node.
type Preset struct {
	Name   string
	GPU    GPU
	GPUs   int
	Fabric Fabric
	Rails  int
	Rail   float64 // the line rate of each
	SHARP  bool

	Root  string   // where a real node was read, unless it is this machine
	Notes []string // what had to be guessed about it
}

// Cluster is so many of these nodes.
func (p Preset) Cluster(nodes int) Cluster {
	c := p.GPU.Cluster(nodes, p.GPUs, p.Fabric.Link(float64(p.Rails)*p.Rail))
	c.SHARP = p.SHARP
	return c
}

// Presets lists common kinds of node.
func Presets() []Preset {
	preset := func(name string, gpus int, gpu string, rails int, gigabits float64, fabric Fabric) Preset {
		g, _ := FindGPU(gpu)
		return Preset{Name: name, GPU: g, GPUs: gpus, Fabric: fabric, Rails: rails, Rail: gigabits * Gb, SHARP: strings.HasSuffix(name, "-sharp")}
	}
	return []Preset{
		preset("h100", 8, "H100", 8, 400, InfiniBand),
		preset("h100-sharp", 8, "H100", 8, 400, InfiniBand),
		preset("h100-roce", 8, "H100", 8, 400, RoCE),
		preset("h100-efa", 8, "H100", 32, 100, EFA),
		preset("h100-tcp", 8, "H100", 1, 100, TCP),
		preset("h200", 8, "H200", 8, 400, InfiniBand),
		preset("h200-efa", 8, "H200", 16, 200, EFAv3),
		preset("b200", 8, "B200", 8, 400, InfiniBand),
		preset("b200-efa", 8, "B200", 8, 400, EFAv3),
		preset("gb200", 4, "GB200", 4, 400, InfiniBand),
		preset("gb300", 4, "GB300", 4, 800, InfiniBand),
		preset("gh200", 1, "GH200", 1, 400, InfiniBand),
		preset("a100", 8, "A100", 8, 200, InfiniBand),
		preset("a100-efa", 8, "A100", 4, 100, EFA),
		preset("a100-pcie", 4, "A100 PCIe", 1, 100, RoCE),
		preset("v100", 8, "V100", 4, 100, InfiniBand),
		preset("l40s", 8, "L40S", 2, 200, RoCE),
		preset("rtx4090", 4, "RTX 4090", 1, 10, TCP),
	}
}
