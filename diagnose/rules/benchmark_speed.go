package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
)

// Below fullSize, latency and NCCL's choice of protocol spread healthy results more and more.
const (
	fullSize  = cost.GiB
	fairSize  = 120 * cost.MiB // nccl-tests' own example ends at 128
	leastSize = 30 * cost.MiB  // enough only to call a result low
)

// tolerance is the share of the expected bandwidth that a healthy run reaches.
func tolerance(size int64) float64 {
	switch {
	case size >= fullSize:
		return 0.8
	case size >= fairSize:
		return 0.6
	}
	return 0.25
}

// hopeless is the share of the expected bandwidth below which no choice of slots or adapters explains a result.
const hopeless = 0.1

func (run *benchmarkRun) judgeSpeed() {
	b := run.facts
	var gpu cost.GPU
	if len(run.GPUs) == 1 {
		gpu, _ = cost.FindGPU(run.GPUs[0])
	}
	again := "all_reduce_perf -b 1M -e 8G -f 2 -g 8"
	if run.Nodes == 1 && run.Ranks > 1 {
		again = fmt.Sprint("all_reduce_perf -b 1M -e 8G -f 2 -g ", run.Ranks)
	} else if run.Nodes > 1 {
		again = fmt.Sprintf("unstick test nccl --nodes %d --gpus %d", run.Nodes, max(run.Ranks/run.Nodes, 1))
	}
	switch {
	case len(b.Rows) == 0:
		run.cannotJudge("it has no rows", "The average in the last line is over all sizes, and says little.", again)
	case run.Ranks == 1:
		run.cannotJudge("it has one rank", "No data moves between GPUs. Under mpirun or srun, that is a build without MPI=1.", again)
	case b.Devices.Split:
		run.cannotJudge("its ranks are split into groups", "The groups share the links.", again)
	case largestSize(b) < leastSize:
		run.tooSmall(again)
	case len(run.GPUs) == 0 || run.Nodes == 0:
		run.cannotJudge("its list of devices is missing or cut", run.normalFor(), again)
	case len(run.GPUs) > 1:
		run.cannotJudge("it mixes GPU models", run.normalFor(), "")
	case gpu.Name == "":
		run.cannotJudge("nothing is known of this GPU", run.normalFor(), "")
	case run.Nodes > 1 && run.ringCollective() == "":
		run.cannotJudge("nothing is published for it across nodes", "", again)
	case run.Nodes > 1:
		run.judgeAcrossNodes(gpu)
	default:
		run.judgeInNode(gpu)
	}
	if run.Reference != nil && run.Judgement != verdict.Low && largestSize(b) < fairSize {
		run.tooSmall(again)
	}
}

// measured is the figure that is judged, in words.
func (run *benchmarkRun) measured() string {
	return verdict.Bandwidth(run.Largest.Bus) + " GB/s at " + verdict.MessageSize(run.Largest.Bytes)
}

func (run *benchmarkRun) cannotJudge(because, more, command string) {
	what := "The run"
	if run.Largest.Bus > 0 {
		what = run.measured()
	}
	run.Judgement, run.Command, run.brief = verdict.Unjudged, command, "Cannot be judged: "+because
	run.Summary = strings.TrimSpace(fmt.Sprintf("%s cannot be judged: %s. %s", what, because, more))
}

func (run *benchmarkRun) tooSmall(command string) {
	run.cannotJudge("the sweep stops at "+verdict.MessageSize(largestSize(run.facts)), "Small messages are slow on healthy hardware too.", command)
}

// ringCollective gives the collective whose published results hold for this run, if any do.
func (run *benchmarkRun) ringCollective() cost.Collective {
	switch run.Collective {
	case "all_reduce":
		return cost.AllReduce
	case "all_gather", "reduce_scatter":
		return cost.AllGather
	}
	return ""
}

// normalFor names the network that the result would fill.
func (run *benchmarkRun) normalFor() string {
	if run.Nodes == 1 || run.ringCollective() == "" {
		return ""
	}
	if run.Nodes == 0 && run.Ranks <= 8 {
		return "If these GPUs are not in one node, it would be normal for " + run.filledNetwork() + " a node."
	}
	return "Across nodes, it would be normal for " + run.filledNetwork() + " a node."
}

func (run *benchmarkRun) filledNetwork() string {
	// The slowest of the usual line rates that could carry it.
	filled := func(bus float64) float64 {
		rates := []float64{1, 10, 25, 50, 100, 200, 400, 800, 1200, 1600, 2400, 3200, 6400}
		i, _ := slices.BinarySearch(rates, bus*cost.GB/cost.Gb)
		return rates[min(i, len(rates)-1)]
	}
	// Between two nodes a tree sends each byte once, where the bus bandwidth counts it twice.
	if ring, tree := filled(run.Largest.Bus), filled(run.Largest.Bus/2); run.Nodes == 2 && run.Collective == "all_reduce" && tree < ring {
		return fmt.Sprintf("%g to %g Gb/s", tree, ring)
	}
	return fmt.Sprintf("%g Gb/s", filled(run.Largest.Bus))
}

// sameLinks lists what is published for this GPU and for those with the same NVLink, as an H200 has an H100's.
func sameLinks(gpu cost.GPU, gpusInNode int) []cost.Result {
	kin := map[string]bool{gpu.Name: true}
	for _, g := range cost.GPUs() {
		kin[g.Name] = kin[g.Name] || g.InSwitch > 0 && g.InSwitch == gpu.InSwitch && g.NVLink == gpu.NVLink
	}
	return filter(cost.Published(), func(r cost.Result) bool { return kin[r.GPU] && r.GPUs == gpusInNode && r.Size >= fullSize })
}

// refer sets the reference: the nearest published result, or else the model's. It gives that for the run's own size.
func (run *benchmarkRun) refer(gpu cost.GPU) (like cost.Result, expected float64) {
	gpus := (run.Ranks-1)/run.Nodes + 1
	// Two nodes are a scale of their own, at which an all-reduce can beat the line rate.
	candidates := filter(sameLinks(gpu, gpus), func(r cost.Result) bool {
		return r.Collective == run.ringCollective() && r.Variant == "" && min(r.Nodes, 3) == min(run.Nodes, 3)
	})
	if len(candidates) == 0 {
		const largest, railPerPCIe = 16 * cost.GiB, 100 * cost.Gb / (15.75 * cost.GB) // the fastest adapter that fits each GPU's slot
		like = cost.Result{GPU: gpu.Name, Nodes: run.Nodes, GPUs: gpus, Collective: cmp.Or(run.ringCollective(), cost.AllGather), Size: largest}
		if run.Nodes > 1 {
			like.Fabric, like.NodeRate = cost.InfiniBand, float64(gpus)*gpu.PCIe*railPerPCIe
		}
		like.Bus = like.Predict().BusBandwidth()
	} else {
		distance := func(r cost.Result) float64 {
			d := math.Abs(math.Log2(r.Size/float64(run.Largest.Bytes))) + math.Abs(math.Log2(float64(r.Nodes)/float64(run.Nodes)))
			if r.GPU != gpu.Name {
				d += 200
			}
			if r.Floor {
				d += 100
			}
			return d
		}
		like = slices.MinFunc(candidates, func(a, b cost.Result) int { return cmp.Compare(distance(a), distance(b)) })
	}
	run.Reference = &verdict.Reference{Bus: math.Round(like.Bus / cost.GB), Kind: verdict.Published,
		For: hardwareWords(like.Nodes, like.Nodes*like.GPUs, like.GPU), Source: like.Source}
	if like.NodeRate > 0 {
		run.Reference.For += fmt.Sprintf(" with %.0f Gb/s each", like.NodeRate/cost.Gb)
	}
	if like.Source == "" {
		run.Reference.Kind = verdict.Modelled
	} else if like.Floor {
		run.Reference.Kind = verdict.PassMark
	}
	return like, run.scaled(like)
}

// scaled carries a result over to this run's size and number of nodes, in the proportion that the model gives. In GB/s.
func (run *benchmarkRun) scaled(r cost.Result) float64 {
	here := r
	here.Size = float64(run.Largest.Bytes)
	if r.NodeRate > 0 {
		here.Nodes = run.Nodes
	}
	return r.Bus * here.Predict().BusBandwidth() / r.Predict().BusBandwidth() / cost.GB
}

func (run *benchmarkRun) reaches(expected float64) bool {
	return run.Largest.Bus >= tolerance(largestSize(run.facts))*expected
}

// conclude words a judgement. how completes "N GB/s is ...".
func (run *benchmarkRun) conclude(judgement verdict.Judgement, how string, suspects ...string) {
	r := run.Reference
	lead := map[verdict.ReferenceKind]string{verdict.Published: "Published", verdict.PassMark: "A vendor's pass mark", verdict.Modelled: "The cost model"}[r.Kind]
	run.Judgement, run.suspects, run.brief = judgement, suspects, verdict.Bandwidth(run.Largest.Bus)+" GB/s is "+how
	run.Summary = fmt.Sprintf("%s is %s. %s for %s: %s at large sizes.", run.measured(), how, lead, r.For, verdict.Bandwidth(r.Bus))
}

func (run *benchmarkRun) judgeInNode(gpu cost.GPU) {
	like, expected := run.refer(gpu)
	cluster := gpu.Cluster(1, run.Ranks, cost.Link{})
	ring := cluster.AllGather(float64(run.Largest.Bytes)).BusBandwidth() / cost.GB
	if like.Collective == cost.AllReduce {
		ring = cluster.AllReduce(cost.Ring, float64(run.Largest.Bytes)).BusBandwidth() / cost.GB
	}
	// Only a board of SXM modules is sure to have NVLink. A card needs a bridge, and its partner in the run.
	const board = 8
	onBoard := gpu.OverNVLink(run.Ranks) && gpu.NVLinkGPUs >= board
	switch {
	case !gpu.OverNVLink(run.Ranks) && run.Largest.Bus > gpu.PCIe/cost.GB:
		run.Reference = nil
		run.cannotJudge("it is faster than PCIe", "These cards have an NVLink bridge, for which nothing is published.", "")
	case onBoard && expected > 1.1*ring && run.reaches(ring) && run.Largest.Bus < (ring+expected)/2:
		run.conclude(verdict.Normal, "normal without NVLS")
	case run.reaches(expected) || onBoard && run.reaches(ring):
		run.conclude(verdict.Normal, "normal")
	case onBoard && !run.reaches(min(ring, expected)*run.linkShare(gpu)):
		run.conclude(verdict.Low, "low for NVLink", gpuP2POff, gpuNVLinkDown, gpuThrottled)
	case onBoard:
		run.conclude(verdict.Unjudged, "normal only on a board without NVSwitches")
	case run.Largest.Bus < hopeless*min(expected, gpu.PCIe/cost.GB):
		run.conclude(verdict.Low, "low even for PCIe", "pcie.link-degraded", pcieACS, gpuP2POff, hostCPUAffinity)
	default:
		run.conclude(verdict.Unjudged, "normal only over shared or distant PCIe slots")
		run.Command = "unstick topology"
	}
}

// linkShare is how much of its NVLink a GPU may be able to use. Without switches, each link leads to one other GPU.
func (run *benchmarkRun) linkShare(gpu cost.GPU) float64 {
	const smallBoard, cubeMesh, voltaLinks = 4, 8, 6
	ring := run.ringCollective() != ""
	switch {
	case strings.HasPrefix(gpu.Name, "V100") && (run.Ranks < cubeMesh || !ring):
		return 1.0 / voltaLinks
	case run.Ranks > smallBoard:
		return 1
	case ring:
		return float64(run.Ranks-1) / (smallBoard - 1)
	}
	return 1.0 / (smallBoard - 1)
}

// judgeAcrossNodes does not know the network, so it always says which one the result would be normal for.
func (run *benchmarkRun) judgeAcrossNodes(gpu cost.GPU) {
	like, expected := run.refer(gpu)
	const oneRail = 20 // GB/s, which a single adapter of 200 Gb/s exceeds
	published := slices.ContainsFunc(sameLinks(gpu, like.GPUs), func(r cost.Result) bool { return r.Nodes > 1 && run.reaches(run.scaled(r)) })
	switch {
	case run.reaches(expected) && like.NodeRate == 0:
		run.conclude(verdict.Normal, "normal for NVLink between nodes")
	case run.reaches(expected) && run.Largest.Bus <= 1.25*expected:
		run.conclude(verdict.Normal, fmt.Sprintf("normal for %.0f Gb/s a node", like.NodeRate/cost.Gb))
	case run.reaches(expected) || published:
		run.conclude(verdict.Normal, "normal for "+run.filledNetwork()+" a node")
	case gpu.NVLink > 0 && run.Largest.Bus < min(hopeless*expected, oneRail):
		run.conclude(verdict.Low, "low: enough for "+run.filledNetwork()+" a node", socketFallback, gpuDirectOff, pcieACS, hostCPUAffinity)
	default:
		run.conclude(verdict.Unjudged, "normal only for "+run.filledNetwork()+" a node")
		run.Summary += " The output does not say which network these nodes have."
		run.Command = "unstick topology"
	}
}
