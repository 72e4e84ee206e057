package cost

import "testing"

func TestPhasesAddUpToTheHierarchicalAllReduce(t *testing.T) {
	for _, preset := range Presets() {
		for _, nodes := range []int{2, 5, 64} {
			c := preset.Cluster(nodes)
			p, whole := c.Phases(GB), c.AllReduce(Hierarchical, GB)
			near(t, preset.Name+" time", p[0].Time+p[1].Time+p[2].Time, whole.Time())
			near(t, preset.Name+" hops", float64(p[0].Hops+p[1].Hops+p[2].Hops), float64(whole.Steps))
		}
	}
	p := round(4, 4).Phases(GB)
	near(t, "sent within a node", p[0].Sent, 0.75*GB)
	near(t, "sent across nodes", p[1].Sent, 1.5*GB/4)
}

func TestTheLastBucketEndsTheStep(t *testing.T) {
	for _, preset := range Presets() {
		for _, window := range []float64{0, 0.67, 1} {
			setup := Scenario{Preset: preset}.Setup()
			setup.Window = window
			s := setup.Step(setup.Job)
			near(t, preset.Name, s.Bucket(int(s.Messages)-1, window).Done, s.Time())
			if first, second := s.Bucket(0, window), s.Bucket(1, window); below(second.Leaves, max(first.Done, second.Full)) {
				t.Errorf("%s: %+v leaves too early after %+v", preset.Name, second, first)
			}
		}
	}
}

func TestBusBandwidthIsAlgorithmBandwidthTimesTheFactor(t *testing.T) {
	c := round(2, 4)
	for collective, e := range map[Collective]Estimate{AllReduce: c.Best(GB), AllGather: c.AllGather(GB)} {
		near(t, string(collective), e.AlgorithmBandwidth()*collective.BusFactor(8), e.BusBandwidth())
	}
	for collective, want := range map[Collective]float64{AllReduce: 1.5, ReduceScatter: 0.75, AllToAll: 0.75, Broadcast: 1, SendReceive: 1} {
		near(t, string(collective), collective.BusFactor(4), want)
	}
}

func TestFaultsByHand(t *testing.T) {
	c := round(4, 4)
	healthy := c.AllReduce(Ring, GB).Transfer
	for what, test := range map[string]struct {
		Cluster
		times float64
	}{
		"a rail at half rate":        {c.AtPace(0.5), 2},
		"beside some files":          {c.Beside(2 * GB), 1.25},
		"beside a flood":             {c.Beside(100 * GB), 2},
		"through a slow host":        {c.ThroughHost(GPU{PCIe: GB / pcieEfficiency}), 5},
		"through a fast host":        {c.ThroughHost(GPU{PCIe: pcie5}), 1},
		"a ring in a careless order": {c.Scattered(), 4},
	} {
		near(t, what, test.AllReduce(Ring, GB).Transfer, test.times*healthy)
	}
	job := Job{Parameters: 1e9, Tokens: 1000, Compute: 6 * tera, Gradient: 2, Bucket: GB}
	near(t, "a straggler", c.Step(job.Straggling(1.5)).Compute, 1.5)
	near(t, "one of three late", AnyLate(0.5, 3), 0.875)
	if AnyLate(0.01, 1<<20) >= 1 {
		t.Error("a likelihood became a certainty")
	}
}

func TestDataPathsByHand(t *testing.T) {
	s := Setup{round(4, 4), Job{Parameters: 1e9, Tokens: 1000, Gradient: 2}}
	near(t, "sent", s.Sent(), 2*GB*2*15/16)
	near(t, "loaded", s.Loaded(4), 16000)
	near(t, "checkpoint", s.Checkpoint(), 12*GB)
	gpu := GPU{PCIe: pcie3}
	near(t, "through the host", gpu.Save(20*GB, 2, 5*GB, false).Time(), 1+4)
	near(t, "direct", gpu.Save(20*GB, 2, 5*GB, true).Time(), 4)
	near(t, "held back by PCIe", gpu.Save(24*GB, 1, 100*GB, true).Time(), 2)
}
