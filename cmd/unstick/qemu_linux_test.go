package main

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// guest is the folder in which each scenario of testdata/lab/qemu/guest.sh left its output.
type guest string

func bootGuest(t *testing.T, areas ...string) guest {
	t.Helper()
	needLab(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the guest runs the host's programs on an x86-64 kernel")
	}
	g := guest(t.TempDir())
	runScript(t, nil, "../../testdata/lab/qemu/run.sh", append([]string{binary, string(g)}, areas...)...)
	return g
}

func TestGuestDrives(t *testing.T) {
	const drives, health = "Do its drives suit?", "Are its drives well?"
	checkDirectorySteps(t, string(bootGuest(t, "storage")), []directoryStep{
		{"plain", mountTitle, "", "data=ordered shows"},
		{"plain", drives, "", "local NVMe, no metadata"},
		{"plain", health, "", "at most 50 °C"},
		{"plain", writesTitle, "", "root may write"},
		{"quota-left", writesTitle, "", "user 65534 may write"},
		{"quota-spent", writesTitle, "confirmed storage.full", "quota of user 65534|of 1.05 MB"},
		{"hot", health, "likely storage.slow", "50 °C|45 °C|nvme smart-log /dev/nvme"},
		{"protected", drives, "confirmed gds.block-integrity", "T10-DIF-TYPE1-CRC|ERASES ALL DATA"},
		{"metadata", drives, "confirmed gds.block-integrity", "metadata beside each block"},
		{"multipath", drives, "", "local NVMe"},
		{"multipath", health, "", "Live"},
		{"raid0", drives, "", "RAID 0 of 2, local NVMe"},
		{"raid1", drives, "confirmed gds.device-unsupported", "md1, a raid1 array"},
		{"lvm", drives, "confirmed gds.device-unsupported", "LVM device dm-0"},
		{"suspended", health, "confirmed storage.hung", "dmsetup resume /dev/dm-0"},
		{"tcp", drives, "confirmed gds.device-unsupported", "NVMe over TCP"},
		{"tcp", health, "", "Live"},
		{"tcp-down", health, "confirmed storage.hung", "lost its connection|connecting"},
	})
}

func TestGuest(t *testing.T) {
	g := bootGuest(t)
	t.Run("PCI tree", g.pciTree)
	t.Run("ACS and the IOMMU", g.pciSettings)
	t.Run("no ACS advice", g.noACSAdvice)
	t.Run("soft-RoCE", g.softRoCE)
	t.Run("counters", g.counters)
	t.Run("kernel log", g.kernelLog)
}

func (g guest) snapshot(t *testing.T, scenario string) (snapshot facts.Snapshot) {
	t.Helper()
	for update, err := range facts.Decode(strings.NewReader(nodeFile(t, string(g), scenario))) {
		if err != nil {
			t.Fatal(err)
		}
		snapshot = snapshot.Merge(update)
	}
	return snapshot
}

func (g guest) pci(t *testing.T, scenario string) *facts.PCIe {
	t.Helper()
	fact := g.snapshot(t, scenario).Nodes[0].PCIe
	if fact.Latest() == nil {
		t.Fatalf("%s: %+v", scenario, fact.Status)
	}
	return fact.Latest()
}

// The bus ids that the machine in run.sh gets.
const (
	nearPort, firstDrive, secondDrive = "0000:00:02.0", "0000:03:00.0", "0000:04:00.0"
	farPort, farDrive                 = "0000:80:00.0", "0000:81:00.0"
)

func (g guest) pciTree(t *testing.T) {
	tree := g.pci(t, "acs-on")
	var path []string
	for _, bridge := range tree.Above(tree.At(secondDrive)) {
		path = append(path, bridge.BusID)
	}
	if !slices.Equal(path, []string{"0000:02:01.0", "0000:01:00.0", nearPort}) || len(tree.Devices) != 8 {
		t.Errorf("the path is %q in %+v", path, tree.Devices)
	}
	if far := tree.At(farDrive); far.Role != facts.PCINVMe || far.NUMA != 1 || far.RootBus != "0000:80" || far.Config != facts.NotCollected {
		t.Errorf("%+v", far)
	}
}

func (g guest) pciSettings(t *testing.T) {
	for _, want := range []struct {
		scenario, port string
		config         facts.State
		redirects      bool
		group          string
	}{
		{"acs-on", nearPort, facts.OK, true, "DMA-FQ"},
		{"acs-as-user", nearPort, facts.Denied, false, "DMA-FQ"},
		{"acs-in-container", nearPort, facts.Denied, false, "DMA-FQ"},
		{"acs-off", nearPort, facts.OK, false, "identity"},
		{"acs-off", farPort, facts.OK, true, "identity"},
		{"asleep", farPort, facts.NotCollected, false, "identity"},
	} {
		tree := g.pci(t, want.scenario)
		port, drive := tree.At(want.port), tree.At(farDrive)
		if port.Config != want.config || port.ACS.Redirects() != want.redirects || drive.IOMMU != want.group {
			t.Errorf("want %+v, got %+v with %+v, and %+v", want, port, port.ACS, drive)
		}
	}
}

// noACSAdvice lets the guest's drives stand for GPUs. The same facts from bare metal do get advice.
func (g guest) noACSAdvice(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	snapshot := g.snapshot(t, "acs-on")
	node, gpus := &snapshot.Nodes[0], facts.GPUs{NVML: facts.NVMLStarted}
	tree := node.PCIe.Latest()
	for minor, busID := range []string{firstDrive, secondDrive} {
		tree.At(busID).Role = facts.PCIGPU
		// QEMU's switch has no ACS of its own.
		tree.At(tree.At(busID).Parent).ACS = tree.At(nearPort).ACS
		gpus.List = append(gpus.List, facts.GPU{Bus: busID, Minor: minor, Driver: "nvidia", Seen: true})
	}
	node.GPUs, node.Jobs = facts.Read("NVML", snapshot.Now, gpus, nil), facts.Read("/proc", snapshot.Now, facts.Jobs{}, nil)
	if got := causesIn(diagnose.Walk(book, snapshot, ""), "pcie."); tree.Platform != facts.PlatformVM || got != "" {
		t.Errorf("the platform is %q, with %q", tree.Platform, got)
	}
	tree.Platform = facts.PlatformX86
	if got := causesIn(diagnose.Walk(book, snapshot, ""), "pcie."); got != "note pcie.acs, note pcie.iommu" {
		t.Errorf("on bare metal: %q", got)
	}
}

func (g guest) softRoCE(t *testing.T) {
	for _, want := range []struct{ scenario, cause, names string }{
		{"healthy-node", "", ""},
		{"healthy", "", ""},
		{"right-gid", "", ""},
		{"empty-gid", "rdma.wrong-gid", "GID 3"},
		{"link-local-gid", "rdma.wrong-gid", "fe80:"},
		{"memlock", "rdma.memlock", "64 KiB"},
		{"no-carrier", "rdma.port-down", "rxe0"},
		{"disabled", "rdma.port-down", "ip link set e0 up"},
	} {
		var result verdict.Result
		if err := json.Unmarshal([]byte(nodeFile(t, string(g), want.scenario)), &result); err != nil {
			t.Fatalf("%s: %v", want.scenario, err)
		}
		switch {
		case want.cause == "":
			if result.Verdict == verdict.Fault || len(result.Notes) > 0 {
				t.Errorf("%s: got %q", want.scenario, causesIn(result, ""))
			}
		case result.Verdict != verdict.Fault || result.Causes[0].ID != want.cause:
			t.Errorf("%s: got %q, want %s", want.scenario, causesIn(result, ""), want.cause)
		case !strings.Contains(result.Summary+result.Next.Command, want.names):
			t.Errorf("%s: %q is not in %q or %q", want.scenario, want.names, result.Summary, result.Next.Command)
		}
	}
}

func (g guest) counters(t *testing.T) {
	read := func(scenario string) (downs, changes uint64) {
		found := g.snapshot(t, scenario).Nodes[0].Counters.Latest()
		if found == nil || len(found.Ports) != 2 {
			t.Fatalf("%s: %+v", scenario, found)
		}
		for _, link := range found.Links {
			if link.Name == "e0" {
				changes = link.Events["carrier_changes"]
			}
		}
		return found.Ports[0].Events["link_downed"], changes
	}
	downsBefore, changesBefore := read("counters-before")
	if downs, changes := read("counters-after"); downs <= downsBefore || changes != changesBefore+1 {
		t.Errorf("link_downed went from %d to %d, and carrier_changes from %d to %d", downsBefore, downs, changesBefore, changes)
	}
}

func (g guest) kernelLog(t *testing.T) {
	read := func(scenario string) facts.Fact[facts.Kernel] { return g.snapshot(t, scenario).Nodes[0].Kernel }
	if log := read("xid-from-a-process").Latest(); log == nil || log.Records == 0 || len(log.Events) > 0 {
		t.Errorf("a line that a process wrote: %+v", log)
	}
	fact := read("xid")
	log := fact.Latest()
	if log == nil || len(log.Events) != 1 {
		t.Fatalf("the kernel's own line: %+v", fact)
	}
	if event := log.Events[0]; event.Code != 79 || event.Bus != firstDrive || fact.Samples[0].At.Sub(event.Last).Abs() > time.Minute {
		t.Errorf("%+v, read at %v", event, fact.Samples[0].At)
	}
	if len(log.Links) != 1 || log.Links[0].Device != "e0" || !log.Links[0].Back || log.Links[0].Downs[0].Before(log.Booted) {
		t.Errorf("a link that went down and up: %+v", log.Links)
	}
	if status := read("xid-as-user").Status; status.State != facts.Denied {
		t.Errorf("as another user: %+v", status)
	}
}

// causesIn lists the causes and notes of one area.
func causesIn(result verdict.Result, area string) string {
	var found []string
	for i, cause := range slices.Concat(result.Causes, result.Notes) {
		if i >= len(result.Causes) {
			cause.Confidence = "note"
		}
		if strings.HasPrefix(cause.ID, area) {
			found = append(found, string(cause.Confidence)+" "+cause.ID)
		}
	}
	return strings.Join(found, ", ")
}
