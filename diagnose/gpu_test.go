package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// gpuNode is a scene on a healthy HGX board. The recorded ranks 0 and 1 hold its first two GPUs.
type gpuNode struct {
	*scene
	*facts.GPUs
	kernel *facts.Kernel
}

func onHGX(s *scene) gpuNode {
	board := facts.GPUs{Switches: 4, Module: "575.57.08", Library: "575.57.08", CUDA: facts.CUDAVersion{Major: 12, Minor: 9}, NVML: facts.NVMLStarted, FabricManager: new(true)}
	for i := range 8 {
		board.List = append(board.List, facts.GPU{
			Bus: fmt.Sprintf("0000:%d0:00.0", i+1), Model: 0x2330, Driver: "nvidia", Minor: i, Name: "NVIDIA H100 80GB HBM3", UUID: fmt.Sprint("GPU-", i, "abc"),
			Seen: true, Capability: facts.CUDAVersion{Major: 9}, Recovery: new(facts.RecoveryNone),
			Fabric: facts.Fabric{State: facts.FabricCompleted}, NVLinks: facts.NVLinks{Up: 18, ToSwitch: true},
		})
	}
	node := &s.Nodes[0]
	node.GPUs, node.Kernel = facts.Read("NVML", s.Now, board, nil), facts.Read("the kernel log", s.Now, facts.Kernel{Records: 900}, nil)
	return gpuNode{s, node.GPUs.Latest(), node.Kernel.Latest()}
}

func (n gpuNode) all(change func(*facts.GPU)) {
	for i := range n.List {
		change(&n.List[i])
	}
}

// says adds a message about a GPU, so long after the job began.
func (n gpuNode) says(gpu int, message facts.GPUMessage, after time.Duration) {
	message.Bus = n.List[gpu].Bus
	n.kernel.Events = append(n.kernel.Events, facts.KernelEvent{GPUMessage: message, Text: "NVRM: ...", Last: n.latestJob().Ranks[0].Started.Add(after)})
}

// xid is says, on a driver too old to name a recovery action.
func (n gpuNode) xid(gpu, code int, after time.Duration) {
	n.List[gpu].Recovery = nil
	n.says(gpu, facts.GPUMessage{Kind: facts.Xid, Code: code}, after)
}

// pastBootstrap leaves the ranks waiting after they have all joined.
func (n gpuNode) pastBootstrap() {
	each(n.Logs, func(logs *facts.Logs) {
		for i := range logs.Processes {
			logs.Processes[i].Phase, logs.Processes[i].Completed = facts.PhaseTopology, 0
		}
	})
}

func (n gpuNode) idle() {
	each(n.Nodes[0].Jobs, func(jobs *facts.Jobs) { jobs.List, jobs.Chosen = nil, 0 })
	n.Logs = facts.Fact[facts.Logs]{}
}

func (n gpuNode) needsCUDA(major, minor int) {
	n.Job.Runtime, n.Job.RuntimeFile = facts.CUDAVersion{Major: major, Minor: minor}, "/opt/lib/libcudart.so"
}

func (n gpuNode) inRack(channels int) {
	n.Switches, n.FabricManager, n.Job.IMEXChannels = 0, nil, &channels
	n.all(func(g *facts.GPU) { g.Name, g.Fabric.Clustered = "NVIDIA GB200", true })
}

func (n gpuNode) holdsAll() {
	n.ranks(func(p *facts.Process) { p.GPUs = []int{0, 1, 2, 3, 4, 5, 6, 7} })
}

func init() {
	const during, before = time.Second, -48 * time.Hour
	linkDown := facts.NVLinks{Up: 17, Down: []int{5}, ToSwitch: true}
	add := func(name, want string, change func(gpuNode)) {
		liveCases = append(liveCases, liveCase{name, "healthy", func(s *scene) { change(onHGX(s)) }, want})
	}
	add("a healthy board", "clear", func(gpuNode) {})
	add("a healthy board without a job", "clear", gpuNode.idle)
	add("a build without NVML", "clear", func(n gpuNode) {
		n.NVML = facts.NVMLLeftOut
		n.all(func(g *facts.GPU) { *g = facts.GPU{Bus: g.Bus, Model: g.Model, Driver: g.Driver, Minor: g.Minor} })
	})
	add("a kernel log that needs root", "clear", func(n gpuNode) {
		n.Nodes[0].Kernel = facts.Fact[facts.Kernel]{Status: facts.Status{State: facts.Denied}}
	})

	add("a rank's GPU is lost", "confirmed gpu.fault at node-a, rank 1", func(n gpuNode) { n.List[1].Error = facts.NVMLGPULost })
	add("another job's GPU is lost", "not gpu.fault", func(n gpuNode) { n.List[6].Error = facts.NVMLGPULost })
	add("a lost GPU that CUDA only opened", "not gpu.fault", func(n gpuNode) { n.holdsAll(); n.List[6].Error = facts.NVMLGPULost })
	add("a lost GPU that the variables name", "confirmed gpu.fault at node-a, rank 1", func(n gpuNode) {
		n.holdsAll()
		n.set("CUDA_VISIBLE_DEVICES", "5,GPU-6a")
		n.List[6].Error = facts.NVMLGPULost
	})
	add("a rank's context is on another GPU than its number", "not gpu.fault", func(n gpuNode) {
		n.holdsAll()
		n.List[4].Processes, n.List[1].Recovery = []int{n.latestJob().Ranks[1].PID}, new(facts.RecoveryReset)
	})
	add("a rank's GPU needs a reset", "confirmed gpu.fault", func(n gpuNode) { n.List[0].Recovery = new(facts.RecoveryReset) })
	add("a remapping waits under a running job", "note gpu.fault", func(n gpuNode) { n.List[0].RemapPending = true })
	add("a reset that can wait for the job", "clear", func(n gpuNode) { n.List[0].Recovery = new(facts.RecoveryDrainAndReset) })
	add("a stuck call under a running job", "clear", func(n gpuNode) { n.Stuck = &facts.StuckCall{Name: "nvmlInit", Waited: 2 * time.Second} })
	add("a stuck call and a blocked rank", "likely gpu.fault", func(n gpuNode) {
		n.pastBootstrap()
		n.ranks(func(p *facts.Process) { p.State = "D" })
		n.Stuck = &facts.StuckCall{Name: "nvmlDeviceGetName", GPU: n.List[1].Bus, Waited: 2 * time.Second}
	})
	add("a driver that is only slow", "note gpu.fault", func(n gpuNode) {
		n.idle()
		n.Stuck = &facts.StuckCall{Name: "nvmlDeviceGetName", Waited: time.Millisecond}
	})
	add("a silent GPU on an idle node", "likely gpu.fault", func(n gpuNode) { n.idle(); n.List[2].Seen, n.List[2].Silent = false, true })
	add("seven GPUs on a board of eight", "likely gpu.fault", func(n gpuNode) { n.idle(); n.List = n.List[:7] })
	add("a guest with half a board", "not gpu.fault", func(n gpuNode) { n.idle(); n.List = n.List[:4] })
	add("a GPU that is passed to a guest", "not gpu.fault", func(n gpuNode) { n.idle(); n.List[2].Seen, n.List[2].Driver = false, "vfio-pci" })

	add("Xid 119 under the job", "confirmed gpu.fault at node-a, rank 1", func(n gpuNode) { n.xid(1, 119, during) })
	add("Xid 119 on another job's GPU", "not gpu.fault", func(n gpuNode) { n.xid(5, 119, during) })
	add("Xid 119 before a job that runs", "clear", func(n gpuNode) { n.xid(1, 119, before) })
	add("Xid 119 and a reset since", "not gpu.fault", func(n gpuNode) { n.says(1, facts.GPUMessage{Kind: facts.Xid, Code: 119}, before); n.idle() })
	add("Xid 48, and a call for recovery that was taken back", "not gpu.fault", func(n gpuNode) { n.xid(1, 48, before); n.xid(1, 154, before); n.idle() })
	add("Xid 79 long ago, on an idle node", "likely gpu.fault", func(n gpuNode) { n.xid(1, 79, before); n.List[1].Seen = false; n.idle() })
	add("the program's own Xid", "not gpu.fault", func(n gpuNode) { n.pastBootstrap(); n.xid(1, 31, during) })
	add("an unlisted Xid", "clear", func(n gpuNode) { n.xid(1, 250, during) })
	add("a fatal SXid", "likely gpu.fault", func(n gpuNode) {
		n.List[1].NVLinks = linkDown
		n.says(7, facts.GPUMessage{Kind: facts.SXid, Code: 20034, Severity: "Fatal"}, during)
	})
	add("a corrected SXid", "not gpu.fault", func(n gpuNode) {
		n.says(7, facts.GPUMessage{Kind: facts.SXid, Code: 12028, Severity: "Non-fatal"}, during)
	})
	add("the details of a corrected SXid", "not gpu.fault", func(n gpuNode) {
		n.idle()
		n.List[1].NVLinks = facts.NVLinks{Down: []int{0}, ToSwitch: true}
		n.List[1].MIG = true
		for _, severity := range []string{"Non-fatal", ""} {
			n.kernel.Events = append(n.kernel.Events, facts.KernelEvent{GPUMessage: facts.GPUMessage{Kind: facts.SXid, Code: 10001, Severity: severity}, Last: n.Now})
		}
	})
	allAskForAReboot := func(n gpuNode) { n.all(func(g *facts.GPU) { g.Recovery = new(facts.RecoveryReboot) }) }
	add("one GPU is lost, and all ask for a reboot", "confirmed gpu.fault at node-a, rank 1", func(n gpuNode) {
		allAskForAReboot(n)
		n.List[1].Error = facts.NVMLGPULost
	})
	add("Xid 79, and Xid 154 on every GPU", "confirmed gpu.fault at node-a, rank 1", func(n gpuNode) {
		allAskForAReboot(n)
		n.says(1, facts.GPUMessage{Kind: facts.Xid, Code: 79}, during)
		for gpu := range n.List {
			n.says(gpu, facts.GPUMessage{Kind: facts.Xid, Code: 154, Action: facts.RecoveryReboot}, during)
		}
	})
	add("all ask for a reboot", "confirmed gpu.fault at node-a", allAskForAReboot)

	add("an upgrade without a reboot", "confirmed gpu.driver-mismatch", func(n gpuNode) { n.idle(); n.Start = facts.NVMLVersionMismatch })
	add("an upgrade under a running job", "clear", func(n gpuNode) { n.Start = facts.NVMLVersionMismatch })
	add("no driver", "likely gpu.driver-mismatch", func(n gpuNode) {
		n.idle()
		*n.GPUs = facts.GPUs{NVML: facts.NVMLNoDriver, List: []facts.GPU{{Bus: "0000:10:00.0", Model: 0x2330, Driver: "nouveau"}}}
	})
	add("CUDA 13 on a driver for 12", "likely gpu.driver-mismatch", func(n gpuNode) { n.beforeNCCL(); n.needsCUDA(13, 0) })
	add("a later minor release", "not gpu.driver-mismatch", func(n gpuNode) { n.beforeNCCL(); n.CUDA.Minor = 2; n.needsCUDA(12, 8) })
	add("CUDA 13 with the compatibility package", "not gpu.driver-mismatch", func(n gpuNode) {
		n.beforeNCCL()
		n.needsCUDA(13, 0)
		n.Job.Driver, n.Job.DriverFile = "580.65.06", "/usr/local/cuda/compat/libcuda.so.580.65.06"
	})
	add("an image's old libcuda", "likely gpu.driver-mismatch", func(n gpuNode) {
		n.beforeNCCL()
		n.Job.Driver, n.Job.DriverFile = "535.54.03", "/usr/local/cuda/compat/libcuda.so.535.54.03"
	})
	add("a newer runtime beside the one that works", "not gpu.driver-mismatch", func(n gpuNode) { n.pastBootstrap(); n.needsCUDA(13, 0) })

	add("CUDA 12 on Kepler", "likely gpu.arch-unsupported", func(n gpuNode) {
		n.beforeNCCL()
		n.needsCUDA(12, facts.Unknown)
		n.all(func(g *facts.GPU) { g.Capability = facts.CUDAVersion{Major: 3, Minor: 7} })
	})
	add("some CUDA 12 on Blackwell", "not gpu.arch-unsupported", func(n gpuNode) {
		n.beforeNCCL()
		n.needsCUDA(12, facts.Unknown)
		n.all(func(g *facts.GPU) { g.Capability = facts.CUDAVersion{Major: 10} })
	})

	add("ranks on MIG instances", "likely gpu.mig", func(n gpuNode) { n.pastBootstrap(); n.List[0].MIG = true })
	add("MIG on another job's GPU", "not gpu.mig", func(n gpuNode) { n.pastBootstrap(); n.List[7].MIG = true })

	add("the fabric is not trained", "likely gpu.fabric-manager", func(n gpuNode) {
		n.beforeNCCL()
		n.all(func(g *facts.GPU) { g.Fabric.State = facts.FabricInProgress })
	})
	registers := func(transient bool) func(gpuNode) {
		return func(n gpuNode) {
			n.idle()
			n.all(func(g *facts.GPU) { g.Fabric.State, g.Transient = facts.FabricInProgress, transient })
		}
	}
	add("an idle board never registers", "likely gpu.fabric-manager", registers(false))
	add("our own look has started the GPUs", "note gpu.fabric-manager", registers(true))
	add("Fabric Manager refuses a GPU", "confirmed gpu.fabric-manager", func(n gpuNode) { n.idle(); n.List[1].Fabric.Error = facts.NVMLUnknownError })
	add("the driver never asked it", "likely gpu.fabric-manager", func(n gpuNode) { n.idle(); n.List[1].Fabric.Error = facts.NVMLNotSupported })
	add("A100s without Fabric Manager", "likely gpu.fabric-manager", func(n gpuNode) {
		n.idle()
		n.FabricManager = new(false)
		n.all(func(g *facts.GPU) { g.Fabric = facts.Fabric{} })
	})
	add("a pod that cannot see Fabric Manager", "not gpu.fabric-manager", func(n gpuNode) {
		n.idle()
		n.FabricManager = nil
		n.all(func(g *facts.GPU) { g.Fabric = facts.Fabric{} })
	})
	add("Fabric Manager died under a running job", "clear", func(n gpuNode) { n.FabricManager = new(false) })

	add("a link is down", "likely gpu.nvlink-down at node-a, rank 1", func(n gpuNode) { n.pastBootstrap(); n.List[1].NVLinks = linkDown })
	add("a link is down under a running job", "clear", func(n gpuNode) { n.List[1].NVLinks = linkDown })
	add("a model with fewer links", "not gpu.nvlink-down", func(n gpuNode) { n.idle(); n.all(func(g *facts.GPU) { g.NVLinks = linkDown }) })
	add("a card without a bridge", "not gpu.nvlink-down", func(n gpuNode) {
		n.idle()
		n.all(func(g *facts.GPU) { g.NVLinks = facts.NVLinks{Up: 12} })
		n.List[7].NVLinks = facts.NVLinks{Down: []int{0, 1}}
	})

	add("NVLink peers without access", "likely gpu.p2p-off", func(n gpuNode) { n.pastBootstrap(); n.List[0].NoP2P = []string{n.List[1].Bus} })
	add("no access between two bridged pairs", "not gpu.p2p-off", func(n gpuNode) {
		n.pastBootstrap()
		n.all(func(g *facts.GPU) { g.NVLinks = facts.NVLinks{Up: 12} })
		n.List[0].NoP2P = []string{n.List[1].Bus}
	})

	add("a rack without a channel", "likely gpu.imex", func(n gpuNode) { n.pastBootstrap(); n.inRack(0) })
	add("a rack with a channel", "not gpu.imex", func(n gpuNode) { n.pastBootstrap(); n.inRack(1) })
	add("a job that keeps NVLink within the node", "not gpu.imex", func(n gpuNode) { n.pastBootstrap(); n.inRack(0); n.set("NCCL_MNNVL_ENABLE", "0") })
}

func TestAdviceNamesTheGPUAndWarnsBeforeAReset(t *testing.T) {
	n := onHGX(recorded(t, "healthy"))
	n.xid(1, 48, time.Second)
	if next := n.walk(t).Next; next.Command != "sudo nvidia-smi --gpu-reset -i 0000:20:00.0" || !strings.HasPrefix(next.Text, "Drain the node") {
		t.Errorf("%+v", next)
	}
}

func TestAnXidAccusesNobodyBeforeTheGPUsAreRead(t *testing.T) {
	n := onHGX(recorded(t, "healthy"))
	n.xid(1, 79, -time.Hour)
	n.idle()
	n.Nodes[0].GPUs = facts.Fact[facts.GPUs]{Status: facts.Status{State: facts.Pending}}
	if result := n.walk(t); slices.ContainsFunc(result.Causes, func(c verdict.Cause) bool { return c.ID == "gpu.fault" }) {
		t.Error(outline(result))
	}
}

func TestAFloodOfApplicationErrorsHidesNoFault(t *testing.T) {
	var log strings.Builder
	for gpu := range 16 {
		for _, code := range []int{13, 31, 43, 45} {
			fmt.Fprintf(&log, "NVRM: Xid (PCI:0000:%02x:00): %d, pid=7, name=python\n", gpu, code)
		}
	}
	log.WriteString("NVRM: Xid (PCI:0000:0f:00): 79, pid=7, name=python\n")
	if result := walkLog(t, []byte(log.String())); !meets(result, "confirmed gpu.fault") {
		t.Error(outline(result))
	}
}
