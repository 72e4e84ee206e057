package diagnose

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/facts"
)

var recordWith = flag.String("record-with", "", "record the drills' bundles anew, with this unstick")

const plainKernel = "6.8.0-generic"

// A recipe brings an incident about, and gives its facts.
type recipe func(t *testing.T, symptom string) facts.Snapshot

// recipes goes by the names of the bundles. A drill's own name must not give its answer away.
var recipes = map[string]recipe{
	"missing-rank":       inNCCLLab("missing-rank", "b"),
	"firewall":           inNCCLLab("firewall-drop", "a"),
	"healthy":            inNCCLLab("healthy-cluttered", "a"),
	"rank-sleeps":        fromFiles("../testdata/h100/rank-sleeps", "."),
	"rank-raises":        fromFiles("../testdata/h100/rank-raises", "."),
	"rank-broadcasts":    fromFiles("../testdata/h100/rank-broadcasts", "."),
	"ib-disabled":        inNCCLLab("ib-disabled", "a"),
	"hold-false":         fromH100("hold-false"),
	"journal-mode":       onGuestDrive("no-mode"),
	"quota":              onGuestDrive("quota-spent"),
	"protected":          onGuestDrive("protected"),
	"cufile-comma":       withCuFile("cufile-comma"),
	"cufile-no-fallback": withCuFile("cufile-no-fallback"),
	"stock-nvme":         simulatedGDS(inTurn(stockNVMe, noTransfers)),
	"bad-name":           fromTorchLab("bad-name", "logs"),
	"docker-bridge":      inNCCLLab("wrong-interface-same-address", "b"),
	"mtu":                inNCCLLab("mtu-mismatch", "a"),
	"port-down":          inNCCLLab("ib-port-down", "b"),
	"memlock":            inNCCLLab("ib-memlock", "a"),
	"link-down":          inNCCLLab("interface-down", "a"),
	"groups-stall":       fromTorchLab("groups-stall", "logs", "pickle", "stacks"),
	"groups-deadlock":    fromTorchLab("groups-deadlock", "logs", "pickle", "stacks"),
	"two-faults":         inNCCLLab("ib-two-faults", "a"),
	"hot-gpu":            simulated(gpuOverheats),
	"half-rail":          simulated(portsRunAt(halfWidth, "mlx5_4")),
	"slow-loader":        simulated(inTurn(oddRankBlocked, oddRankIdle, railsCarry(0.3, 4096))),
	"small-messages":     simulated(railsCarry(0.002, 150)),
	"off-the-bus":        simulated(gpuOffTheBus),
}

// TestRecordDrills is run by testdata/lab/drills/record.sh.
func TestRecordDrills(t *testing.T) {
	drills, err := playbooks.Drills()
	if err != nil {
		t.Fatal(err)
	}
	if len(recipes) != len(drills) {
		t.Errorf("%d recipes for %d drills", len(recipes), len(drills))
	}
	for _, drill := range drills {
		name := strings.TrimSuffix(filepath.Base(drill.Bundle), ".unstick")
		if recipes[name] == nil {
			t.Fatalf("%s has no recipe", name)
		}
		if *recordWith == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, err := bundle.Encode(withoutThisMachine(t, recipes[name](t, drill.Symptom)), drill.Symptom, "")
			if err == nil {
				err = os.WriteFile(filepath.Join("../playbooks", drill.Bundle), data, 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func captureCommand(symptom string) string {
	return *recordWith + " capture --no-aliases --timeout 15s -o - --symptom " + symptom
}

func runIn(t *testing.T, dir, program string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir = dir
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, said)
	}
}

func captured(t *testing.T, dir, name string) facts.Snapshot {
	t.Helper()
	saved, err := bundle.Open(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return saved.Snapshot
}

func inNCCLLab(scenario, node string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, "../testdata/lab/nccl", "./run.sh", scenario, "2.30.7", out, captureCommand(symptom))
		return captured(t, out, node+".out")
	}
}

// fromTorchLab takes what a job has left behind, once it has failed.
func fromTorchLab(scenario string, folders ...string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, "../testdata/lab/torch", "./run.sh", scenario, out, "true")
		return fromFiles(out, folders...)(t, symptom)
	}
}

func fromFiles(dir string, names ...string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		out := t.TempDir()
		runIn(t, dir, *recordWith, append([]string{"capture", "--no-aliases", "--offline", "--symptom", symptom, "-o", out + "/logs.unstick"}, names...)...)
		return captured(t, out, "logs.unstick")
	}
}

func withCuFile(scenario string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		runIn(t, "../testdata/lab/cufile", "./build.sh")
		return inNCCLLab(scenario, "a")(t, symptom)
	}
}

func fromH100(name string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		snapshot := onH100(t, name, symptom).Snapshot
		return replaced(t, snapshot, `"host":"vm"`, `"host":"node-a"`, `"vm:`, `"node-a:`, snapshot.Nodes[0].System.Latest().Kernel, plainKernel)
	}
}

// simulated changes a test node, for a fault that needs hardware which no lab has.
func simulated(change func(*scene)) recipe {
	return func(t *testing.T, _ string) facts.Snapshot {
		s := slowScene(t, hgxNode)
		change(s)
		return s.Snapshot
	}
}

func simulatedGDS(change func(*scene)) recipe {
	return simulated(inTurn((*scene).withGDSStack, (*scene).withScratch, change))
}

// guestDrives holds the scenarios of one boot, which takes a minute.
var guestDrives struct {
	sync.Once
	captures map[string]facts.Snapshot
}

func bootForDrives(t *testing.T) {
	out, tools := t.TempDir(), t.TempDir()
	// The lab runs "check --format json ...", which this turns into a capture.
	script := "#!/bin/sh\nshift 3\nexec " + *recordWith + ` capture --no-aliases -o - "$@"`
	if err := os.WriteFile(tools+"/unstick", []byte(script), 0o644); err != nil {
		t.Fatal(err)
	}
	runIn(t, "../testdata/lab/qemu", "env", "LAB_LIMIT=900", "./run.sh", tools+"/unstick", out, "storage")
	guestDrives.captures = map[string]facts.Snapshot{}
	for _, scenario := range []string{"no-mode", "quota-spent", "protected"} {
		guestDrives.captures[scenario] = captured(t, out, scenario)
	}
}

// onGuestDrive gives a directory of the QEMU guest to a simulated node, since the guest has no GPU.
func onGuestDrive(scenario string) recipe {
	return func(t *testing.T, symptom string) facts.Snapshot {
		guestDrives.Do(func() { bootForDrives(t) })
		guest, booted := guestDrives.captures[scenario]
		if !booted {
			t.Fatal("the guest left no capture of", scenario)
		}
		// The names of these folders give the fault away.
		found := replaced(t, guest, "/run/plain", "/scratch", "/run/protected", "/scratch").Nodes[0].Storage.Latest().Directories[0]
		return simulatedGDS(inTurn(noTransfers, inScratch(func(d *directory) {
			// The guest's drives are tiny, and it judges most of them as root.
			found.Drives[0].BusID, found.Space = hgxDrive, d.Space
			if found.Permission.UID == 0 {
				found.Permission = d.Permission
			}
			*d = found
		})))(t, symptom)
	}
}

// railsCarry leaves each port a share of its traffic both ways, in packets of that size.
func railsCarry(share float64, packet uint64) func(*scene) {
	return func(s *scene) {
		before, now := s.Nodes[0].Counters.Previous(), s.Nodes[0].Counters.Latest()
		for i, old := range before.Ports {
			port := &now.Ports[i]
			sent, received := uint64(share*float64(port.Sent-old.Sent)), uint64(share*float64(port.Received-old.Received))
			port.Sent, port.SentPackets = old.Sent+sent, old.SentPackets+sent/packet
			port.Received, port.ReceivedPackets = old.Received+received, old.ReceivedPackets+received/packet
		}
	}
}

func gpuOverheats(s *scene) {
	oneGPU(oddGPU, func(g *facts.GPULoad) {
		g.Clock, g.Watts, g.Celsius, g.Reasons = 720, 340, 91, facts.ClockHardwareSlow|facts.ClockHardwareThermal
	}, gpuSpins)(s)
	railsCarry(0.36, 4096)(s)
}

func gpuOffTheBus(s *scene) {
	gpu := &s.Nodes[0].GPUs.Latest().List[oddGPU]
	gpu.Error = facts.NVMLGPULost
	everyGPU(gpuSpins)(s)
	each(s.Nodes[0].Load, func(load *facts.Load) { load.GPUs = slices.Delete(load.GPUs, oddGPU, oddGPU+1) })
	railsCarry(0, 4096)(s)
	kernel := s.Nodes[0].Kernel.Latest()
	kernel.Events = append(kernel.Events, facts.KernelEvent{
		GPUMessage: facts.GPUMessage{Kind: facts.Xid, Code: 79, Bus: gpu.Bus}, Last: s.Now.Add(-4 * time.Minute),
		Text: "NVRM: Xid (PCI:0000:61:00): 79, GPU has fallen off the bus.",
	})
}

// withoutThisMachine replaces what the labs' namespaces do not hide.
func withoutThisMachine(t *testing.T, snapshot facts.Snapshot) facts.Snapshot {
	t.Helper()
	repository, pathErr := filepath.Abs("..")
	cache, cacheErr := os.UserCacheDir()
	kernel, kernelErr := os.ReadFile("/proc/sys/kernel/osrelease")
	if err := cmp.Or(pathErr, cacheErr, kernelErr); err != nil {
		t.Fatal(err)
	}
	return replaced(t, snapshot,
		repository+"/testdata/lab/torch", "/workspace", cache+"/unstick-lab/torch", "/opt/conda", strings.TrimSpace(string(kernel)), plainKernel)
}

// replaced takes pairs of old and new text, as they are in the stored form.
func replaced(t *testing.T, snapshot facts.Snapshot, pairs ...string) (changed facts.Snapshot) {
	t.Helper()
	var stream strings.Builder
	encoder, err := facts.NewEncoder(&stream)
	if err == nil {
		err = encoder.Encode(snapshot)
	}
	if err != nil {
		t.Fatal(err)
	}
	for update, err := range facts.Decode(strings.NewReader(strings.NewReplacer(pairs...).Replace(stream.String()))) {
		if err != nil {
			t.Fatal(err)
		}
		changed = changed.Merge(update)
	}
	return changed
}
