package drill

import (
	"fmt"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/topology"
	"unstick/probes/facts"
)

var hardwareTools = []tool{
	{facts.KindGPUs, "nvidia-smi", "", (*node).gpus},
	{facts.KindGPUs, "nvidia-smi -q -d ECC,ROW_REMAPPER", "gpu-health", (*node).gpuHealth},
	{facts.KindGPUs, "nvidia-smi nvlink --status", "gpu-fabric nvlinks inside-node", (*node).nvlinks},
	{facts.KindLoad, "nvidia-smi dmon", "processes throttling straggler storage", (*node).load},
	{facts.KindLoad, "nvidia-smi nvlink -e", "nvlinks", (*node).nvlinkErrors},
	{facts.KindKernel, "dmesg, on GPUs, links and memory", "", (*node).dmesg},
	{facts.KindPCIe, "nvidia-smi topo -m, nearest devices", "nic-distance gds-topology", (*node).distances},
	{facts.KindPCIe, "lspci -vv, ACSCtl of the bridges", "pcie pcie-redirect", (*node).acs},
	{facts.KindPCIe, "lspci -vv", "pcie pcie-redirect pcie-links cpu-placement gds-platform gds-topology", (*node).pcie},
}

func shortBus(id string) string { return text(strings.TrimPrefix(id, "0000:")) }

func (n *node) gpus(t *table) {
	gpus := value(n.GPUs)
	t.head = "BUS\tNAME\tDRIVER\tMIG\tBAR1 USED\tPIDS"
	for _, g := range gpus.List {
		bar := value(g.BAR1)
		t.row("%s\t%s\t%s\t%s\t%s\t%s", shortBus(g.Bus), prose.Either(g.Silent, "(rev ff)", text(g.Name)), text(g.Driver), prose.Either(g.MIG, "on", "off"),
			prose.Either(g.BAR1 == nil, "-", size(bar.Used)+" of "+size(bar.Total)), list(g.Processes))
		if g.Error != 0 {
			t.row("%s\tNVML error %d", shortBus(g.Bus), g.Error)
		}
	}
	t.row("GPUs: %d, kernel module %s, NVML library %s", len(gpus.List), text(gpus.Module), text(gpus.Library))
	if gpus.Job.RuntimeFile != "" {
		t.row("CUDA: the driver's %s, the job's %s", gpus.CUDA, gpus.Job.Runtime)
	}
	if gpus.Stuck != nil {
		t.row("%s did not return in %s", gpus.Stuck.Name, gpus.Stuck.Waited)
	}
}

func (n *node) gpuHealth(t *table) {
	t.head = "BUS\tUNCORRECTABLE\tREMAP PENDING\tREMAP FAILURE"
	for _, g := range value(n.GPUs).List {
		t.row("%s\t%d\t%s\t%s", shortBus(g.Bus), g.Uncorrected, yesNo(g.RemapPending), yesNo(g.RemapFailed))
	}
}

var fabricStates = map[facts.FabricState]string{facts.FabricNotStarted: "Not Started", facts.FabricInProgress: "In Progress", facts.FabricCompleted: "Completed"}

func (n *node) nvlinks(t *table) {
	gpus := value(n.GPUs)
	t.head = "BUS\tACTIVE LINKS\tINACTIVE\tFABRIC\tPEERS WITHOUT P2P"
	for _, g := range gpus.List {
		fabric := fabricStates[g.Fabric.State]
		t.row("%s\t%d\t%s\t%s\t%d", shortBus(g.Bus), g.NVLinks.Up, list(g.NVLinks.Down), text(fabric), len(g.NoP2P))
	}
	t.row("NVSwitches: %d, Fabric Manager runs: %s", gpus.Switches, maybe(gpus.FabricManager))
}

var clockReasons = []struct {
	bit  facts.ClockReasons
	name string
}{
	{facts.ClockIdle, "Idle"}, {facts.ClockSetByUser, "App Clocks"}, {facts.ClockPowerCap, "SW Power Cap"}, {facts.ClockHardwareSlow, "HW Slowdown"},
	{facts.ClockSoftwareThermal, "SW Thermal"}, {facts.ClockHardwareThermal, "HW Thermal"}, {facts.ClockPowerBrake, "HW Power Brake"},
}

func (n *node) load(t *table) {
	t.head = "BUS\tSM%\tMEM%\tWATTS\tTEMP\tMHz\tCLOCK EVENTS"
	for _, g := range value(n.all.Load.Latest()).GPUs {
		var reasons []string
		for _, reason := range clockReasons {
			if g.Reasons&reason.bit != 0 {
				reasons = append(reasons, reason.name)
			}
		}
		t.row("%s\t%s\t%s\t%s/%s\t%s\t%s/%s\t%s", shortBus(g.Bus), number(g.Busy), number(g.MemoryBusy), number(g.Watts), number(g.LimitWatts),
			number(g.Celsius), number(g.Clock), number(g.MaxClock), text(strings.Join(reasons, ", ")))
	}
}

func (n *node) nvlinkErrors(t *table) {
	t.head = "BUS\tERRORS (RISE)\tRECOVERIES"
	first, _, _ := n.all.Load.Span()
	for _, g := range value(n.all.Load.Latest()).GPUs {
		old := earlier(value(first).GPUs, g, func(o facts.GPULoad) bool { return o.Bus == g.Bus })
		t.row("%s\t%d (+%d)\t%d", shortBus(g.Bus), g.NVLinkErrors, facts.Growth(old.NVLinkErrors, g.NVLinkErrors), g.NVLinkRecoveries)
	}
}

func (n *node) dmesg(t *table) {
	kernel := value(n.Kernel)
	for _, event := range kernel.Events {
		t.row("[%s ago] %s", n.ago(event.Last), event.Text)
	}
	for _, link := range kernel.Links {
		for _, down := range link.Downs {
			t.row("[%s ago] %s", n.ago(down), link.Text)
		}
	}
	for _, kill := range kernel.OOMKills {
		t.row("[%s ago] %s", n.ago(kill.At), kill.Text)
	}
}

func (n *node) acs(t *table) {
	var order []string
	bridges := map[string][]string{}
	for _, d := range value(n.PCIe).Devices {
		if d.ACS == nil {
			continue
		}
		var flags []string
		for bit, name := range []string{"SrcValid", "TransBlk", "ReqRedir", "CmpltRedir", "UpstreamFwd"} {
			flags = append(flags, name+prose.Either(d.ACS.Control&(1<<bit) != 0, "+", "-"))
		}
		control := fmt.Sprintf("%s: %s", d.Role, strings.Join(flags, " "))
		if bridges[control] == nil {
			order = append(order, control)
		}
		bridges[control] = append(bridges[control], shortBus(d.BusID))
	}
	for _, control := range order {
		t.row("%s\n  %s", control, list(bridges[control]))
	}
}

func (n *node) pcie(t *table) {
	t.head = "BUS\tDEVICE\tLINK NOW\tCAPABLE\tNUMA\tIOMMU"
	link := func(speed float64, width int) string {
		return prose.Either(width > 0, fmt.Sprintf("%gGT/s x%d", speed, width), "-")
	}
	for _, d := range value(n.PCIe).Devices {
		if d.Role != facts.PCIBridge {
			t.row("%s\t%s %s\t%s\t%s\t%s\t%s", shortBus(d.BusID), d.Role, strings.Join(d.Names[:min(1, len(d.Names))], ""),
				link(d.Link.Speed, d.Link.Width), link(d.Link.MaxSpeed, d.Link.MaxWidth), number(d.NUMA), text(d.IOMMU))
		}
	}
}

func (n *node) distances(t *table) {
	if n.PCIe == nil {
		return
	}
	t.head = "GPU\tNIC\tPATH\tDRIVE\tPATH"
	byRole := map[facts.PCIRole][]*topology.Device{}
	for _, device := range topology.New(n.all, n.Links).Devices {
		if device.Role != facts.PCINIC || device.RDMA {
			byRole[device.Role] = append(byRole[device.Role], device)
		}
	}
	nearest := func(gpu *topology.Device, among []*topology.Device) string {
		if devices, distance := topology.Nearest(gpu, among); len(devices) > 0 {
			return fmt.Sprintf("%s\t%s", topology.Names(devices), distance)
		}
		return "-\t-"
	}
	for _, gpu := range byRole[facts.PCIGPU] {
		t.row("%s\t%s\t%s", gpu.Name, nearest(gpu, byRole[facts.PCINIC]), nearest(gpu, byRole[facts.PCINVMe]))
	}
}
