package diagnose

import (
	"strings"
	"testing"
	"time"

	"unstick/probes/cufile"
	"unstick/probes/facts"
)

// withGDSStack gives the job all that nvidia-fs needs, and has it write through the driver.
func (s *scene) withGDSStack() {
	node := &s.Nodes[0]
	node.GDS = facts.Fact[facts.GDS]{Status: facts.Status{State: facts.OK}}
	for i := range uint64(2) {
		version := facts.ParseVersion("2.26.6")
		node.GDS.Samples = append(node.GDS.Samples, facts.Sample[facts.GDS]{At: s.Now.Add(time.Duration(i)*time.Second - time.Second), Value: facts.GDS{
			Software: &facts.GDSSoftware{
				Torch:   &facts.Torch{Dir: "/venv/torch", Version: "2.11.0+cu130", CUDA: "13.0"},
				Library: facts.Library{Path: "/venv/nvidia/cu13/lib/libcufile.so.0", Loaded: true}, Version: facts.ParseVersion("1.17.0"),
			},
			Config: &facts.CuFileConfig{Path: cufile.DefaultPath, State: facts.OK},
			View:   &facts.GDSView{Contained: true, Udev: new(true), HostUdev: true, Nodes: new(16), HostNodes: 16, RDMACM: true},
			Host: &facts.GDSHost{
				OpenDriver: new(true), Registry: new(""), SymbolsRead: true, Symbols: []string{"nvme_v1_register_nvfs_dma_ops", "pci_p2pdma_add_resource"},
				NVFS: &facts.NVFS{Version: version, Devices: 16, Hooks: []string{"nvme"}, HeldByJob: true, Stats: &facts.NVFSStats{
					Version: version, Counting: true, Processes: 8, Writes: facts.NVFSCount{Begun: 100 + 100*i, Done: 100 + 100*i},
				}},
			},
		}})
	}
	eachGPU(func(g *facts.GPU) { g.Memory, g.BAR1 = 80<<30, &facts.BAR1{Total: 128 << 30, Used: 1 << 30} })(s)
}

func eachGPU(change func(*facts.GPU)) func(*scene) {
	return func(s *scene) {
		for i := range s.Nodes[0].GPUs.Latest().List {
			change(&s.Nodes[0].GPUs.Latest().List[i])
		}
	}
}

func inStack(change func(*facts.GDS)) func(*scene) {
	return func(s *scene) {
		for i := range s.Nodes[0].GDS.Samples {
			change(&s.Nodes[0].GDS.Samples[i].Value)
		}
	}
}

func latestStats(change func(*facts.NVFSStats)) func(*scene) {
	return func(s *scene) { change(s.Nodes[0].GDS.Latest().Host.NVFS.Stats) }
}

// cufileJSON takes variables as NAME=VALUE.
func cufileJSON(text string, variables ...string) func(*scene) {
	return inStack(func(g *facts.GDS) {
		config, env := cufile.ParseConfig(text, func(string, bool) bool { return false }), map[string]string{}
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		cufile.ApplyVariables(&config, env, g.Software.Version)
		config.Path, config.State, g.Config = cufile.DefaultPath, facts.OK, &config
	})
}

func torchOf(version, cuda string, cuFile *bool) func(*scene) {
	return inStack(func(g *facts.GDS) {
		g.Software = &facts.GDSSoftware{Torch: &facts.Torch{Dir: "/venv/torch", Version: version, CUDA: cuda, CuFile: cuFile}}
	})
}

func scratchOver(transport facts.Transport, fsType string) func(*scene) {
	return func(s *scene) {
		d := &s.Nodes[0].Storage.Latest().Directories[0]
		d.Transport, d.Mount.Type, d.Mount.Source, d.Drives = transport, fsType, "server:/scratch", nil
	}
}

func nvfsOf(version string) func(*scene) {
	return inStack(func(g *facts.GDS) {
		g.Host.NVFS.Version, g.Host.NVFS.Stats.Writes = facts.ParseVersion(version), facts.NVFSCount{}
	})
}

func ranksSave(s *scene) { s.Nodes[0].Jobs.Latest().Job().Ranks[0].Written += 2 << 30 }

const bothP2PDMAKeys = `{"properties": {"use_pci_p2pdma": true}, "block": {"nvme": {"use_pci_p2pdma": true}}}`

var (
	noNVFS    = inStack(func(g *facts.GDS) { g.Host.NVFS, g.View.Nodes, g.View.HostNodes = nil, new(0), 0 })
	noUdev    = inStack(func(g *facts.GDS) { g.View.Udev = new(false) })
	stockNVMe = inStack(func(g *facts.GDS) { g.Host.NVFS.Hooks, g.Host.Symbols = nil, facts.P2PDMASymbols })
	idleNVFS  = inStack(func(g *facts.GDS) {
		g.Host.NVFS.Hooks, g.Host.NVFS.HeldByJob, g.Host.NVFS.Stats = nil, false, &facts.NVFSStats{}
	})
	noTransfers = inStack(func(g *facts.GDS) { g.Host.NVFS.Stats.Writes = facts.NVFSCount{} })
	noPeerPool  = inStack(func(g *facts.GDS) { g.Host.P2PMemory = nil })
	p2pdmaNode  = inTurn(noNVFS, cufileJSON(bothP2PDMAKeys), func(s *scene) {
		s.Nodes[0].GPUs.Latest().Module = "580.65.06"
		inStack(func(g *facts.GDS) {
			g.Host.Registry = new("RmForceStaticBar1=0x1; RmForceDisableIomapWC=1;")
			eachGPU(func(gpu *facts.GPU) { g.Host.P2PMemory = append(g.Host.P2PMemory, gpu.Bus) })(s)
		})(s)
	})
)

func init() {
	const noPath = "likely gds.driver-not-loaded"
	gdsCases = append(gdsCases, []gdsCase{
		{"a whole stack", inTurn(), "inconclusive", ""},
		{"another user's job", inStack(func(g *facts.GDS) { *g = facts.GDS{Host: &facts.GDSHost{}} }), "not gds.driver-not-loaded", ""},
		{"nothing answers", inStack(func(g *facts.GDS) { *g = facts.GDS{} }), "inconclusive", ""},

		{"PyTorch 2.6", torchOf("2.6.0+cu124", "12.4", nil), "confirmed gds.torch-too-old", "older than 2.7"},
		{"PyTorch for the CPU", torchOf("2.13.0", "", nil), "confirmed gds.torch-too-old", "without CUDA"},
		{"PyTorch without cuFile", torchOf("2.7.0+cu118", "11.8", new(false)), "likely gds.torch-too-old", "without cuFile"},
		{"cuFile linked into PyTorch", torchOf("2.10.0a0+git1", "12.9", new(true)), "inconclusive", ""},
		{"an old PyTorch beside KvikIO", inStack(func(g *facts.GDS) { g.Software.Torch.Version, g.Software.Callers = "2.4.1", []string{"KvikIO"} }), "not gds.torch-too-old", ""},
		{"the C API", inStack(func(g *facts.GDS) { g.Software.Torch = nil }), "not gds.torch-too-old", ""},
		{"no library", inStack(func(g *facts.GDS) { g.Software = &facts.GDSSoftware{Callers: []string{"DALI"}} }), "likely gds.not-installed", "library path"},
		{"a capture without libraries", inStack(func(g *facts.GDS) { g.Software = &facts.GDSSoftware{Partial: true} }), "not gds.not-installed", ""},

		{"a trailing comma", cufileJSON("{\n\"logging\": {},\n}"), "confirmed gds.config-invalid", "comma|/etc/cufile.json:2"},
		{"a refused file hides P2PDMA's settings", inTurn(p2pdmaNode, cufileJSON("{,")), "confirmed gds.config-invalid", "refuses"},
		{"a file broken after the start", inTurn(cufileJSON("{,"), func(s *scene) { s.Nodes[0].GDS.Latest().Config.Modified = s.Now }), "likely gds.config-invalid", "changed since"},
		{"a bad key that this release does not read", inTurn(cufileJSON(`{"block": {"nvme": {"use_pci_p2pdma": 1}}}`), inStack(func(g *facts.GDS) { g.Software.Version = facts.ParseVersion("1.13.1") })), "not gds.config-invalid", ""},
		{"comments", cufileJSON("// ours\n{ /* none */ }"), "not gds.config-invalid", ""},
		{"block within properties", inTurn(p2pdmaNode, cufileJSON(`{"properties": {"use_pci_p2pdma": true, "block": {"nvme": {"use_pci_p2pdma": true}}}}`)), "likely gds.config-invalid", "reads block.nvme"},
		{"a misplaced key that nvidia-fs makes moot", cufileJSON(`{"use_pci_p2pdma": true}`), "note gds.config-invalid", ""},
		{"a denied mount", cufileJSON(`{"denylist": {"mounts": ["/scratch/"]}}`), "confirmed gds.config-invalid", "denylist.mounts"},
		{"a denied drive", cufileJSON(`{"denylist": {"devices": ["/dev/nvme0n1"]}}`), "confirmed gds.config-invalid", "denylist.devices"},
		{"a denied driver", cufileJSON(`{"denylist": {"drivers": ["nvme"]}}`), "confirmed gds.config-invalid", "denylist.drivers"},
		{"a denied file system", cufileJSON(`{"denylist": {"filesystems": ["xfs"]}}`), "confirmed gds.config-invalid", "denylist.filesystems"},
		{"others are denied", cufileJSON(`{"denylist": {"mounts": ["/", "/scratch2"], "devices": ["/dev/nvme0n10"], "drivers": ["nvme_rdma"], "filesystems": ["ext4"]}}`), "not gds.config-invalid", ""},

		{"WSL", inTurn(noNVFS, inStack(func(g *facts.GDS) { g.Host.Unfit = "WSL" })), "confirmed gds.platform-unsupported", "WSL"},
		{"a server", p2pdmaNode, "not gds.platform-unsupported", ""},
		{"a GeForce", inTurn(noNVFS, eachGPU(func(g *facts.GPU) { g.Name = "NVIDIA GeForce RTX 4090" })), "likely gds.gpu-unsupported", "consumer"},
		{"a Maxwell", eachGPU(func(g *facts.GPU) { g.Capability = facts.CUDAVersion{Major: 5, Minor: 2} }), "confirmed gds.gpu-unsupported", "5.2"},
		{"no BAR1", eachGPU(func(g *facts.GPU) { g.BAR1 = &facts.BAR1{} }), "likely gds.gpu-unsupported", "no BAR1"},
		{"an unlisted GPU", inTurn(p2pdmaNode, eachGPU(func(g *facts.GPU) { g.Name = "NVIDIA RTX A6000" })), "not gds.gpu-unsupported", ""},

		{"P2PDMA without nvidia-fs", p2pdmaNode, "inconclusive", ""},
		{"P2PDMA beside a stock NVMe driver", inTurn(p2pdmaNode, inStack(func(g *facts.GDS) { g.Host.NVFS = &facts.NVFS{Version: facts.ParseVersion("2.25.6"), HeldByJob: true} })), "inconclusive", ""},
		{"P2PDMA in 1.15 needs one key", inTurn(p2pdmaNode, cufileJSON("{}", "CUFILE_USE_PCIP2PDMA=true"), inStack(func(g *facts.GDS) { g.Software.Version = facts.ParseVersion("1.15.1") })), "inconclusive", ""},
		{"neither path", noNVFS, noPath, "copies through host memory|since it is off"},
		{"neither path, and no fallback", inTurn(noNVFS, cufileJSON(`{"properties": {"allow_compat_mode": false}}`)), "confirmed gds.driver-not-loaded", "cannot start"},
		{"the proprietary driver", inTurn(noNVFS, inStack(func(g *facts.GDS) { g.Host.OpenDriver = new(false) })), noPath, "open GPU driver"},
		{"P2PDMA lacks only its setting", inTurn(p2pdmaNode, cufileJSON("{}")), noPath, "properties.use_pci_p2pdma is not true"},
		{"P2PDMA lacks the second key", inTurn(p2pdmaNode, cufileJSON(`{"properties": {"use_pci_p2pdma": true}}`)), noPath, "block.nvme.use_pci_p2pdma is not true"},
		{"P2PDMA with multipath", inTurn(p2pdmaNode, inStack(func(g *facts.GDS) { g.Host.Multipath = true })), noPath, "multipath"},
		{"multipath on Grace", inTurn(p2pdmaNode, inStack(func(g *facts.GDS) { g.Host.Multipath, g.Host.ARM = true, true })), "inconclusive", ""},
		{"P2PDMA with an old library", inTurn(p2pdmaNode, inStack(func(g *facts.GDS) { g.Software.Version = facts.ParseVersion("1.11.1") })), noPath, "older than 1.13"},
		{"P2PDMA without the kernel", inTurn(p2pdmaNode, noPeerPool, inStack(func(g *facts.GDS) { g.Host.Symbols = nil })), noPath, "kernel was built without"},
		{"P2PDMA without a registry key", inTurn(p2pdmaNode, noPeerPool, inStack(func(g *facts.GDS) { g.Host.Registry = new("RMForceStaticBar1=1") })), noPath, "lacks RmForceDisableIomapWC=1."},
		{"P2PDMA on an A100", inTurn(p2pdmaNode, noPeerPool, eachGPU(func(g *facts.GPU) { g.Capability.Major = 8 })), noPath, "lacks ForceP2P=0"},
		{"P2PDMA with a small BAR1", inTurn(p2pdmaNode, noPeerPool, eachGPU(func(g *facts.GPU) { g.BAR1.Total = 256 << 20 })), noPath, "smaller than its memory"},
		{"P2PDMA without peer memory", inTurn(p2pdmaNode, noPeerPool), noPath, "no peer memory"},
		{"P2PDMA for Lustre", inTurn(p2pdmaNode, scratchOver(facts.Lustre, "lustre")), noPath, "cannot serve /scratch"},
		{"P2PDMA for RAID", inTurn(p2pdmaNode, func(s *scene) { s.Nodes[0].Storage.Latest().Directories[0].RAID = "raid0" }), noPath, "cannot serve /scratch"},
		{"nvidia-fs 2.25.6", nvfsOf("2.25.6"), "confirmed gds.version-mismatch", "-14"},
		{"nvidia-fs 2.7", nvfsOf("2.7.50"), "confirmed gds.version-mismatch", "older than 2.12"},
		{"nvidia-fs 2.25.7", nvfsOf("2.25.7"), "not gds.version-mismatch", ""},
		{"forced by a variable", cufileJSON("{}", "CUFILE_FORCE_COMPAT_MODE=TRUE"), "confirmed gds.compat-mode", "CUFILE_FORCE_COMPAT_MODE=TRUE"},
		{"the variable outranks the file", cufileJSON(`{"properties": {"force_compat_mode": true}}`, "CUFILE_FORCE_COMPAT_MODE=false"), "not gds.compat-mode", ""},

		{"no udev", noUdev, "confirmed gds.container", "even in compat mode"},
		{"no udev outranks no driver", inTurn(noUdev, noNVFS), "confirmed gds.container", "/run/udev"},
		{"no udev, for Lustre", inTurn(noUdev, scratchOver(facts.Lustre, "lustre"), inStack(func(g *facts.GDS) { g.Host.NVFS.Hooks = []string{"lnet"} })), "not gds.container", ""},
		{"no device nodes", inStack(func(g *facts.GDS) { g.View.Nodes = new(0) }), "confirmed gds.container", "0 of the 16"},
		{"closed device nodes", inStack(func(g *facts.GDS) { g.View.ClosedNodes = 16 }), "likely gds.container", "may not open"},
		{"Weka without rdma_cm", inTurn(scratchOver(facts.Weka, "wekafs"), inStack(func(g *facts.GDS) { g.View.RDMACM = false })), "likely gds.container", "rdma_cm"},

		{"the stock NVMe driver", stockNVMe, "confirmed gds.transport-missing", "no hooks|lacks nvme_v1"},
		{"the stock NVMe driver, idle", inTurn(stockNVMe, idleNVFS), "confirmed gds.transport-missing", "no hooks"},
		{"an idle nvidia-fs lists no hooks", idleNVFS, "not gds.transport-missing", ""},
		{"hooks that were not taken up", inStack(func(g *facts.GDS) { g.Host.NVFS.Hooks = nil }), "confirmed gds.transport-missing", "not taken up"},
		{"NFS without hooks", scratchOver(facts.NFSOverRDMA, "nfs"), "confirmed gds.transport-missing", "lacks rpcrdma"},
		{"Weka without addresses", scratchOver(facts.Weka, "wekafs"), "likely gds.transport-missing", "rdma_dev_addr_list"},
		{"Weka without direct writes", inTurn(scratchOver(facts.Weka, "wekafs"), cufileJSON(`{"properties": {"rdma_dev_addr_list": ["192.0.2.1"]}}`)), "likely gds.compat-mode", "rdma_write_support"},
		{"Weka, set up", inTurn(scratchOver(facts.Weka, "wekafs"), cufileJSON(`{"fs": {"weka": {"rdma_dev_addr_list": ["192.0.2.1"], "rdma_write_support": true}}}`)), "inconclusive", ""},

		{"a full BAR1", eachGPU(func(g *facts.GPU) { g.BAR1 = &facts.BAR1{Total: 256 << 20, Used: 250 << 20} }), "likely gds.buffer", "250 MiB used of 256 MiB"},
		{"a small BAR1 with room", eachGPU(func(g *facts.GPU) { g.BAR1 = &facts.BAR1{Total: 256 << 20, Used: 140 << 20} }), "not gds.buffer", ""},
		{"P2PDMA fills BAR1", inTurn(p2pdmaNode, eachGPU(func(g *facts.GPU) { g.BAR1.Used = g.BAR1.Total })), "not gds.buffer", ""},
		{"the pinned limit", inTurn(cufileJSON(`{"properties": {"max_device_pinned_mem_size_kb": 1048576}}`), latestStats(func(s *facts.NVFSStats) {
			s.GPUs, s.Pins.Failed = []facts.NVFSGPU{{Bus: oddBus, RegisteredMiB: 1000, CacheMiB: 16}}, 2
		})), "confirmed gds.buffer", "limit of 1 GiB"},
		{"pins that failed long ago", inStack(func(g *facts.GDS) { g.Host.NVFS.Stats.Pins.Failed = 3 }), "not gds.buffer", ""},
		{"rising errors", latestStats(func(s *facts.NVFSStats) { s.Writes.Failed, s.Faults = 4, map[string]uint64{"dma-map": 4} }), "confirmed gds.io-errors", "dma-map +4, writes +4"},
		{"old errors", inStack(func(g *facts.GDS) { g.Host.NVFS.Stats.Writes.Failed = 4 }), "not gds.io-errors", ""},
		{"another job's errors", inTurn(latestStats(func(s *facts.NVFSStats) { s.Reads.Failed = 4 }), inStack(func(g *facts.GDS) { g.Host.NVFS.HeldByJob = false })), "not gds.io-errors", ""},
		{"a silent fallback", inTurn(noTransfers, ranksSave), "likely gds.compat-mode", "ordinary I/O"},
		{"ordinary writes beside direct ones", ranksSave, "not gds.compat-mode", ""},
		{"between two checkpoints", noTransfers, "not gds.compat-mode", ""},
	}...)
}

func TestAdviceNamesTheNearestCondition(t *testing.T) {
	for want, change := range map[string]func(*scene){
		"nvme_core.multipath=N":    inTurn(p2pdmaNode, inStack(func(g *facts.GDS) { g.Host.Multipath = true })),
		"Load nvidia-fs":           inTurn(noNVFS, inStack(func(g *facts.GDS) { g.Host.NVFSInstalled = new(true) })),
		"Install nvidia-fs":        inTurn(noNVFS, inStack(func(g *facts.GDS) { g.Host.NVFSInstalled = new(false) })),
		"mlnx-nvme-dkms":           stockNVMe,
		"host's /run/udev, which":  noUdev,
		"Install and start udev":   inStack(func(g *facts.GDS) { g.View = &facts.GDSView{Udev: new(false)} }),
		"In line 1 of /etc/cufile": cufileJSON(`{"properties": {"allow_compat_mode": "false"}}`),
	} {
		s := gdsScene(t)
		change(s)
		if causes := s.walk(t).Causes; len(causes) == 0 || !strings.Contains(causes[0].Advice[0].Text, want) {
			t.Errorf("%q is not the first advice of %+v", want, causes)
		}
	}
}
