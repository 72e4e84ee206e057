package cost

import (
	"math"
	"testing"
	"time"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*want) {
		t.Errorf("%s = %g, want %g", what, got, want)
	}
}

// round has figures that can be worked by hand.
func round(nodes, gpus int) Cluster {
	return Cluster{Nodes: nodes, GPUs: gpus, Local: Link{100 * GB, 1, 1e-6}, Network: Link{10 * GB, 1, 10e-6}}
}

func TestAlgorithmsByHand(t *testing.T) {
	for _, test := range []struct {
		algorithm          Algorithm
		nodes, gpus, steps int
		microseconds       float64 // of latency, beyond the launch
		seconds            float64 // to transfer 1 GB
	}{
		{Ring, 1, 4, 6, 6, 1.5 / 100},
		{Ring, 4, 1, 6, 60, 1.5 / 10},
		{Ring, 4, 4, 30, 24 + 60, 1.875 / 10},
		{ScatterGather, 4, 4, 30, 14 + 24 + 60, 1.875 / 10},
		{Tree, 2, 4, 8, 6 + 20, 1 / 9.2},
		{Tree, 5, 4, 12, 6 + 60, 2 / 9.2},
		{Doubling, 4, 4, 4, 2 + 20, 2.0/100 + 2*4.0/10},
		{Doubling, 1, 6, 4, 4, 4.0 / 100},
		{Hierarchical, 4, 4, 12, 6 + 60, 1.5/100 + 1.5/10},
	} {
		e := round(test.nodes, test.gpus).AllReduce(test.algorithm, GB)
		if e.Steps != test.steps || e.Network != (test.nodes > 1) {
			t.Errorf("%+v: got %+v", test, e)
		}
		near(t, string(test.algorithm)+" latency", e.Latency, launchLatency+test.microseconds*1e-6)
		near(t, string(test.algorithm)+" transfer", e.Transfer, test.seconds)
	}
}

func TestBandwidthBindsFromTheCrossover(t *testing.T) {
	c := round(4, 4)
	size := c.AllReduce(Ring, GB).Crossover()
	if !c.AllReduce(Ring, size*0.99).LatencyBound() || c.AllReduce(Ring, size*1.01).LatencyBound() {
		t.Errorf("nothing changes at %g bytes", size)
	}
	near(t, "all-reduce at the crossover", c.AllReduce(Ring, size).BusBandwidth(), 5*GB)
	near(t, "all-gather at its crossover", c.AllGather(c.AllGather(GB).Crossover()).BusBandwidth(), 5*GB)
}

func TestBestIsOneThatNCCLHas(t *testing.T) {
	if small, large := round(64, 8).Best(KiB), round(64, 8).Best(100*GiB); small.Algorithm != Tree || large.Algorithm != Ring {
		t.Errorf("small messages go by %s, large ones by %s", small.Algorithm, large.Algorithm)
	}
}

func TestAtLeastIsALowerBound(t *testing.T) {
	for _, test := range []struct {
		nodes, gpus int
		rate        float64
		want        time.Duration
	}{{2, 8, GB, time.Second}, {4, 8, GB, 1500 * time.Millisecond}, {1, 8, GB, 1750 * time.Millisecond}, {1, 1, GB, 0}, {0, 0, GB, 0}, {2, 8, 0, 0}} {
		if got := AtLeast(GB, test.nodes, test.gpus, test.rate); (got - test.want).Abs() > time.Microsecond {
			t.Errorf("%+v: got %s", test, got)
		}
	}
	for nodes := 2; nodes < 20; nodes++ {
		c := round(nodes, 8)
		for _, algorithm := range c.Algorithms() {
			if c.AllReduce(algorithm, GB).Time() < AtLeast(GB, nodes, 8, c.Network.Rate).Seconds() {
				t.Errorf("%s on %d nodes beats the bound", algorithm, nodes)
			}
		}
	}
}

func TestOverlap(t *testing.T) {
	// 6 s of computing, and four messages of 1 s.
	c := Cluster{Nodes: 2, GPUs: 1, Network: Link{GB, 1, -launchLatency / 2}}
	for window, exposed := range map[float64]float64{0: 4, 0.5: 4 - 3*0.75, 1: 1} {
		step := c.Step(Job{Parameters: 2e9, Tokens: 500, Compute: tera, Gradient: 2, Bucket: GB, Window: window, Algorithm: Ring})
		near(t, "step", step.Time(), 6+exposed)
		near(t, "share", step.Share(), 4/(6+exposed))
		near(t, "part not hidden", 1-step.Overlap(), exposed/4)
		near(t, "efficiency", step.Efficiency(), 6/(6+exposed))
		near(t, "efficiency without overlap", step.SerialEfficiency(), 0.6)
	}
}

func TestScalingRisesAndHoldsTheJobsOwnScale(t *testing.T) {
	job := Scenario{Preset: Presets()[0]}.Setup().Job
	for _, nodes := range []int{1, 2, 3, 6, 48, 1000, 65536} {
		for scales := range 14 {
			last, found := 0, false
			for _, scale := range round(nodes, 8).Scaling(job, scales) {
				if scale.Nodes <= last {
					t.Fatalf("%d nodes in %d scales: %d follows %d", nodes, scales, scale.Nodes, last)
				}
				last, found = scale.Nodes, found || scale.Nodes == nodes
			}
			if !found {
				t.Errorf("%d nodes are not among %d scales", nodes, scales)
			}
		}
	}
}

func TestFindGPU(t *testing.T) {
	for name, want := range map[string]string{
		"NVIDIA H100 80GB HBM3": "H100 SXM", "NVIDIA H100 PCIe": "H100 PCIe", "NVIDIA H100 NVL": "H100 NVL",
		"NVIDIA H200": "H200 SXM", "NVIDIA H200 NVL": "H200 NVL", "NVIDIA GH200 480GB": "GH200", "NVIDIA GH200 144G HBM3e": "GH200",
		"NVIDIA B200": "B200", "NVIDIA GB200": "GB200", "NVIDIA B300 SXM6 AC": "B300", "Tesla V100-SXM2-32GB": "V100 SXM",
		"A100-SXM4-40GB": "A100 SXM", "NVIDIA A100-PCIE-40GB": "A100 PCIe", "NVIDIA A100 80GB PCIe": "A100 PCIe", "NVIDIA A10": "A10",
		"NVIDIA L4": "L4", "NVIDIA L40S": "L40S", "NVIDIA GeForce RTX 4090": "RTX 4090", "NVIDIA RTX 6000 Ada Generation": "RTX 6000 Ada",
		"NVIDIA H20": "", "NVIDIA RTX A1000": "", "GRID A100-4C": "", "NVIDIA H100-80C": "", "NVIDIA A100-SXM4-40GB MIG 1g.5gb": "",
		"NVIDIA GeForce RTX 4090 Laptop GPU": "", "NVIDIA Graphics Device": "", "NVIDIA": "", "": "",
	} {
		if gpu, found := FindGPU(name); gpu.Name != want || found != (want != "") {
			t.Errorf("%q is taken for %q, want %q", name, gpu.Name, want)
		}
	}
}

func TestNVLinkJoinsOnlySoMany(t *testing.T) {
	bridged, _ := FindGPU("H100 NVL")
	if pair, four := bridged.Cluster(1, 2, Link{}), bridged.Cluster(1, 4, Link{}); pair.Local.Rate != bridged.NVLink || four.Local.Rate != bridged.PCIe {
		t.Errorf("a pair has %+v, and four have %+v", pair.Local, four.Local)
	}
	tray, _ := FindGPU("GB200")
	slow := TCP.Link(Gb)
	if tray.Cluster(18, 4, slow).Best(GiB).Network || !tray.Cluster(19, 4, slow).Best(GiB).Network {
		t.Error("the network should matter from the 19th node")
	}
}
