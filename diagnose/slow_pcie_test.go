package diagnose

import (
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Devices of the node hgx-h100-ib.
const (
	hgxGPU0, hgxNIC0, hgxSwitch0 = "0000:1b:00.0", "0000:18:00.0", "0000:16:00.0"
	hgxGPU1, hgxNIC1             = "0000:43:00.0", "0000:40:00.0"
	hgxStorageNIC, hgxDrive      = "0000:29:00.0", "0000:2a:00.0"
)

func (s *scene) pci() *facts.PCIe { return s.Nodes[0].PCIe.Latest() }

func (s *scene) everyPCI(role facts.PCIRole, change func(*facts.PCIDevice)) {
	for i := range s.pci().Devices {
		if device := &s.pci().Devices[i]; device.Role == role {
			change(device)
		}
	}
}

// trains sets a link's speed and width, as sysfs and NVML both see it.
func (s *scene) trains(busID string, speed float64, width int) {
	link := &s.pci().At(busID).Link
	link.Speed, link.Width = speed, width
	s.loadOfBus(busID, func(gpu *facts.GPULoad) { gpu.Link.Speed, gpu.Link.Width = speed, width })
}

func (s *scene) loadOfBus(busID string, change func(*facts.GPULoad)) {
	each(s.Nodes[0].Load, func(load *facts.Load) {
		if i := slices.IndexFunc(load.GPUs, func(gpu facts.GPULoad) bool { return gpu.Bus == busID }); i >= 0 {
			change(&load.GPUs[i])
		}
	})
}

// moveBeside puts a card into a slot like that of another.
func (s *scene) moveBeside(busID, neighbour string) {
	card, port := s.pci().At(busID), s.pci().At(s.pci().At(busID).Parent)
	card.NUMA, port.Parent = s.pci().At(neighbour).NUMA, s.pci().At(s.pci().At(neighbour).Parent).Parent
}

func (s *scene) takesOnly(adapters ...string) {
	s.set("NCCL_IB_HCA", "="+strings.Join(adapters, ","))
	s.everyAdapter(func(a *facts.Adapter) {
		if a.Access = facts.DevicePresent; slices.Contains(adapters, a.Name) {
			a.Access = facts.DeviceOpen
		}
	})
}

// firstGPUOnly leaves the job one rank on this node.
func (s *scene) firstGPUOnly() { s.job(func(job *facts.Job) { job.Ranks = job.Ranks[:1] }) }

// nicsShareASwitch moves every NIC of the compute network away from the GPUs.
func (s *scene) nicsShareASwitch() {
	s.everyAdapter(func(a *facts.Adapter) {
		if a.Access == facts.DeviceOpen {
			s.moveBeside(a.BusID, hgxStorageNIC)
		}
	})
}

func (s *scene) flatVM() {
	s.pci().Platform = facts.PlatformVM
	s.pci().Devices = slices.DeleteFunc(s.pci().Devices, func(d facts.PCIDevice) bool { return d.Role == facts.PCIBridge })
	s.withoutLogs()
}

func (s *scene) acsOn() {
	s.everyPCI(facts.PCIBridge, func(d *facts.PCIDevice) { d.ACS = &facts.ACS{Control: 0x1d} })
}

func (s *scene) translates() {
	s.everyPCI(facts.PCIGPU, func(d *facts.PCIDevice) { d.IOMMU = "DMA-FQ" })
}

func (s *scene) notRoot() {
	s.everyPCI(facts.PCIBridge, func(d *facts.PCIDevice) { d.Config, d.ACS = facts.Denied, nil })
}

func init() {
	const hgx = "hgx-h100-ib"
	slowCases = append(slowCases, []slowCase{
		{"a NIC trained at half its width", hgx, func(s *scene) { s.trains(hgxNIC0, 32, 8) }, "confirmed pcie.link-degraded at hgx-01",
			"mlx5_0 (0000:18:00.0) runs at Gen5 x8|can do Gen5 x16|At most 252 GB/s|at most 400"},
		{"a busy GPU at Gen3", hgx, func(s *scene) { s.trains(hgxGPU1, 8, 16) }, "confirmed pcie.link-degraded at hgx-01, rank 1",
			"GPU1 (0000:43:00.0) runs at Gen3 x16 under load|At most 126 GB/s"},
		{"an uplink that only copies cross", hgx, func(s *scene) { s.trains(hgxSwitch0, 32, 4) }, "likely pcie.link-degraded",
			"uplink of switch 0000:16:00.0, above mlx5_0 and GPU0"},
		{"a narrow GPU between PCIe peers", "workstation", func(s *scene) { s.trains("0000:41:00.0", 16, 4) }, "confirmed pcie.link-degraded",
			"At most 7.88 GB/s|at most 31.5"},
		{"a narrow NIC on Grace", "grace", func(s *scene) { s.trains("0010:01:00.0", 32, 4) }, "confirmed pcie.link-degraded", "mlx5_1"},
		{"an idle GPU at Gen1", hgx, func(s *scene) {
			s.trains(hgxGPU1, 2.5, 8)
			s.loadOfBus(hgxGPU1, func(gpu *facts.GPULoad) { gpu.Busy = 0 })
			s.Nodes[0].Load.Samples = s.Nodes[0].Load.Samples[:1]
		}, "not pcie.link-degraded", ""},
		{"a GPU that woke after sysfs was read", hgx, func(s *scene) { s.pci().At(hgxGPU1).Link.Speed = 2.5 }, "not pcie.link-degraded", ""},
		{"a Gen5 card in a Gen4 slot", hgx, func(s *scene) {
			s.trains(hgxNIC0, 16, 16)
			s.pci().At(s.pci().At(hgxNIC0).Parent).Link.MaxSpeed = 16
		}, "not pcie.link-degraded", ""},
		{"narrow devices that the job does not use", hgx, func(s *scene) { s.trains(hgxStorageNIC, 8, 1); s.trains(hgxDrive, 8, 1) }, "not pcie.link-degraded", ""},
		{"a narrow link that still carries its port", "grace", func(s *scene) { s.trains("0010:01:00.0", 32, 8) }, "not pcie.link-degraded", ""},
		{"slots that are all wired with eight lanes", "workstation", func(s *scene) { s.trains("0000:01:00.0", 16, 8); s.trains("0000:41:00.0", 16, 8) },
			"possible pcie.link-degraded", ""},
		{"the invented links of a VM", "aws-p5", func(s *scene) {
			s.everyPCI(facts.PCIGPU, func(d *facts.PCIDevice) { s.trains(d.BusID, 2.5, 1) })
		}, "not pcie.link-degraded", ""},
		{"the small link of a Grace GPU", "grace", func(s *scene) { s.trains("0009:01:00.0", 2.5, 1) }, "not pcie.link-degraded", ""},

		{"all NICs behind one uplink", hgx, func(s *scene) { s.nicsShareASwitch() }, "likely pcie.oversubscribed at hgx-01",
			"uplink of switch 0000:27:00.0|At most 63 GB/s through the uplink"},
		{"narrow uplinks that no collective crosses", hgx, func(s *scene) {
			s.pci().At(hgxSwitch0).Link = facts.PCILink{Speed: 5, Width: 16, MaxSpeed: 5, MaxWidth: 16}
		}, "not pcie.oversubscribed", ""},
		{"two GPUs and two NICs on each uplink", "dgx-a100", func(*scene) {}, "not pcie.oversubscribed", ""},

		{"the job's one GPU is given a far NIC", hgx, func(s *scene) { s.firstGPUOnly(); s.takesOnly("mlx5_9"); s.withoutLogs() },
			"likely pcie.gpu-nic-distance at hgx-01, rank 0", "GPU0 (0000:1b:00.0) reaches mlx5_9 across NUMA nodes|mlx5_0 is nearer (PXB)|NCCL_IB_HCA"},
		{"a Grace GPU is given another chip's NIC", "grace", func(s *scene) { s.firstGPUOnly(); s.takesOnly("mlx5_2"); s.withoutLogs() },
			"likely pcie.gpu-nic-distance", "mlx5_0 is nearer (PHB)"},
		{"a NIC in the wrong slot", hgx, func(s *scene) { s.moveBeside(hgxNIC1, hgxStorageNIC) }, "likely pcie.gpu-nic-distance at hgx-01, rank 1",
			"GPU1 (0000:43:00.0) has no NIC near it|At most 350 GB/s"},
		{"a VM without its topology file", hgx, func(s *scene) { s.flatVM() }, "possible pcie.gpu-nic-distance", ""},
		{"a VM with it", hgx, func(s *scene) { s.flatVM(); s.set("NCCL_TOPO_FILE", "/opt/topo.xml") }, "not pcie.gpu-nic-distance", ""},

		{"ACS above the GPUDirect NICs", "dgx-a100", func(s *scene) { s.acsOn() }, "likely pcie.acs at dgx-01", "At most 63 GB/s by way of the CPU, against at most 200"},
		{"ACS in a VM", "aws-p5", func(s *scene) { s.acsOn(); s.translates() }, "not pcie.acs", ""},
		{"an IOMMU, with ACS out of sight", hgx, func(s *scene) { s.translates(); s.notRoot() }, "likely pcie.iommu", "can slow traffic between GPU 0000:1b:00.0"},
		{"an IOMMU that peer traffic never reaches", hgx, func(s *scene) { s.translates() }, "possible pcie.iommu", ""},
	}...)
}

func TestPCIeAdviceFitsWhatWasFound(t *testing.T) {
	for want, change := range map[string]func(*scene){
		"NCCL_IB_HCA='=mlx5_0'": func(s *scene) { s.firstGPUOnly(); s.takesOnly("mlx5_9"); s.withoutLogs() },
		"Give the job mlx5_0": func(s *scene) {
			s.firstGPUOnly()
			s.takesOnly("mlx5_9")
			s.withoutLogs()
			s.Nodes[0].RDMA.Latest().Adapters[0].Access = facts.DeviceNoFile
		},
		"NCCL_TOPO_FILE=":          (*scene).flatVM,
		"setpci":                   (*scene).acsOn,
		"iommu=pt":                 func(s *scene) { s.translates(); s.notRoot() },
		"Drain the node and power": func(s *scene) { s.trains(hgxNIC0, 8, 16) },
	} {
		s := slowScene(t, "hgx-h100-ib")
		change(s)
		if result := s.walk(t); len(result.Causes) == 0 || !strings.Contains(result.Causes[0].Advice[0].Text+result.Causes[0].Advice[0].Command, want) {
			t.Errorf("%q is not the first advice of %+v", want, result.Causes)
		}
	}
}

func TestGPUsThatReachANICOverNVLinkAreNotFar(t *testing.T) {
	s := slowScene(t, "hgx-h100-ib")
	s.takesOnly("mlx5_0", "mlx5_6")
	steps := s.walk(t).Steps
	step := steps[slices.IndexFunc(steps, func(step verdict.Step) bool { return step.ID == "4.1" })]
	if step.Status != verdict.Pass || step.Detail != "2 near; 6 reach one over NVLink" {
		t.Errorf("got %+v", step)
	}
}
