package nodetest

import (
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"unstick/probes/counters"
	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/network"
	"unstick/probes/usage"
)

func TestTheReadersFindEachLayout(t *testing.T) {
	type layout struct {
		platform                                facts.Platform
		gpus, switches, adapters, opened, ranks int
	}
	layouts := map[string]layout{
		"dgx-a100":    {facts.PlatformX86, 8, 6, 12, 8, 8},
		"hgx-h100-ib": {facts.PlatformX86, 8, 4, 12, 8, 8},
		"h100-roce":   {facts.PlatformX86, 8, 4, 10, 8, 8},
		"aws-p5":      {facts.PlatformVM, 8, 4, 32, 32, 8},
		"cloud-vm":    {facts.PlatformVM, 4, 0, 0, 0, 4},
		"grace":       {facts.PlatformGrace, 4, 0, 4, 4, 4},
		"workstation": {facts.PlatformX86, 3, 0, 0, 0, 2},
	}
	for _, name := range Names {
		n := Snapshot(t, name).Nodes[0]
		tree, gpus, adapters := n.PCIe.Latest(), n.GPUs.Latest(), n.RDMA.Latest().Adapters
		got := layout{tree.Platform, len(gpus.List), gpus.Switches, len(adapters), 0, len(n.Jobs.Latest().Job().Ranks)}
		for _, adapter := range adapters {
			if device := tree.At(adapter.BusID); device == nil || !slices.Contains(device.Names, adapter.Name) {
				t.Errorf("%s: %s is not on the bus at %q", name, adapter.Name, adapter.BusID)
			}
			if adapter.Access == facts.DeviceOpen {
				got.opened++
			}
		}
		if got != layouts[name] {
			t.Errorf("%s: got %+v, want %+v", name, got, layouts[name])
		}
	}
}

// Links, processors and counters come from the description, so they could drift from what the readers make of the files.
func TestFactsAgreeWithTheCapture(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("interfaces are read only on Linux")
	}
	for _, name := range Names {
		n, m := Snapshot(t, name).Nodes[0], host.At(Write(t, name))
		same := func(got, want any) {
			t.Helper()
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: the files give\n%+v, and the facts\n%+v", name, got, want)
			}
		}
		links, err := network.ReadLinks(m, nil)
		must(t, err)
		for i, want := range n.Networks[namespace].Links.Latest().List {
			want.Kind = links.List[i].Kind // only netlink gives it
			same(links.List[i], want)
		}
		used, err := usage.Read(m, nil)
		must(t, err)
		described := n.Usage.Latest()
		same(used, facts.Usage{Online: described.Online, NUMA: described.NUMA, Sockets: described.Sockets})
		read, err := counters.Read(m, nil)
		must(t, err)
		first := n.Counters.Samples[0].Value
		for i, want := range first.Ports {
			same(read.Ports[i], want)
		}
		for _, want := range first.Links {
			same(read.Links[slices.IndexFunc(read.Links, func(l facts.LinkCounters) bool { return l.Name == want.Name })].Traffic, want.Traffic)
		}
	}
}

func TestAChangeReachesNoOtherSampleOrCaller(t *testing.T) {
	changed := Snapshot(t, "grace").Nodes[0].Jobs
	changed.Latest().Job().Ranks[0].Env["NCCL_ALGO"] = "Tree"
	for _, jobs := range []*facts.Jobs{changed.Previous(), Snapshot(t, "grace").Nodes[0].Jobs.Latest()} {
		if _, leaked := jobs.Job().Ranks[0].Env["NCCL_ALGO"]; leaked {
			t.Error("the change is shared")
		}
	}
}

func TestAWatchedRailWaversAroundItsRate(t *testing.T) {
	const rate = 10e9
	samples := Watched(t, "grace", 20).Nodes[0].Counters.Samples
	var rates []float64
	for i, now := range samples[1:] {
		rates = append(rates, float64(now.Value.Ports[0].Sent-samples[i].Value.Ports[0].Sent)/now.At.Sub(samples[i].At).Seconds())
	}
	if low, high := slices.Min(rates), slices.Max(rates); len(rates) != 21 || low < 0.9*rate || high > 1.1*rate || high-low < 0.02*rate {
		t.Errorf("bytes a second: %g", rates)
	}
}

func TestTheBinaryLeavesThisPackageOut(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "unstick/cmd/unstick").Output()
	must(t, err)
	if strings.Contains(string(packages), "nodetest") {
		t.Error("unstick imports nodetest")
	}
}
