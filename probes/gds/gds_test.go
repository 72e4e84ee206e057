package gds

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// machineWith writes files below a new root. A text that starts with "-> " makes a link.
func machineWith(t *testing.T, files map[string]string) host.Machine {
	t.Helper()
	m := host.At(t.TempDir())
	for name, text := range files {
		err := os.MkdirAll(filepath.Dir(m.Path(name)), 0o755)
		if target, link := strings.CutPrefix(text, "-> "); err == nil && link {
			err = os.Symlink(target, m.Path(name))
		} else if err == nil {
			err = os.WriteFile(m.Path(name), []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return m
}

const packages = "/opt/venv/lib/python3.12/site-packages"

func TestAJobInAContainer(t *testing.T) {
	m := machineWith(t, map[string]string{
		"proc/7/root": "-> ../../box", "proc/7/cwd": "-> ../../box/work", "proc/7/fd/9": "-> /dev/nvidia-fs3",
		"proc/7/maps": "1-2 r-xp 0 fe:00 5 " + packages + "/torch/lib/libtorch_cuda.so\n3-4 r-xp 0 fe:00 6 " + packages + "/nvidia/cu13/lib/libcufile.so.0\n" +
			"5-6 r-xp 0 fe:00 7 " + packages + "/nvidia/cu13/lib/libcufile_rdma.so.1\n",
		"box" + packages + "/torch/version.py":                               "__version__ = '2.11.0+cu130'\ncuda: Optional[str] = '13.0'\n",
		"box" + packages + "/nvidia_cufile-1.15.1.6.dist-info/METADATA":      "",
		"box" + packages + "/nvidia_cufile_cu12-1.13.1.3.dist-info/METADATA": "",
		"box/work/my.json": `{"properties": {"use_pci_p2pdma": true}}`, "box/run/lock": "", "box/dev/nvidiactl": "",
		"etc/cufile.json": "{,", "run/udev/data/b259:0": "", "dev/nvidia-fs0": "", "dev/nvidia-fs1": "",

		"proc/driver/nvidia/version":     "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04",
		"proc/driver/nvidia/params":      "RegistryDwords: \"RMForceStaticBar1=1;\"\nRegistryDwordsPerDevice: \"\"\n",
		"proc/driver/nvidia-fs/version":  "version: 2.25",
		"proc/driver/nvidia-fs/devcount": "2", "proc/driver/nvidia-fs/modules": "nvme: 1.0\nwekafsio: 1\n", "sys/module/nvidia_fs/version": "2.25.6",
		"proc/kallsyms": "0 T pci_p2pdma_add_resource\n0 r __ksymtab_nvme_v1_register_nvfs_dma_ops\t[nvme]\n0 T nvme_v1_register_nvfs_dma_ops\t[nvme]\n" +
			"0 T nvme_v1_unregister_nvfs_dma_ops\t[nvme]\n",
		"sys/module/nvme_core/parameters/multipath":         "Y\n",
		"sys/bus/pci/devices/0000:1b:00.0/p2pmem/available": "85899345920\n", "sys/bus/pci/devices/0000:2b:00.0/p2pmem/available": "0\n",
	})
	job := &facts.Job{PID: 7, Container: "abc", Ranks: []facts.Process{{PID: 7, Env: map[string]string{"CUFILE_ENV_PATH_JSON": "my.json"}}}}
	got, _ := Read(m, job)
	want := facts.GDS{
		Software: &facts.GDSSoftware{
			Torch:   &facts.Torch{Dir: packages + "/torch", Version: "2.11.0+cu130", CUDA: "13.0"},
			Library: facts.Library{Path: packages + "/nvidia/cu13/lib/libcufile.so.0", Loaded: true}, Version: facts.ParseVersion("1.15.1"), Partial: true,
		},
		View: &facts.GDSView{Contained: true, Udev: new(false), HostUdev: true, Nodes: new(0), HostNodes: 2},
		Host: &facts.GDSHost{
			OpenDriver: new(true), Registry: new("RMForceStaticBar1=1;"), Multipath: true, P2PMemory: []string{"0000:1b:00.0"},
			Symbols: []string{"pci_p2pdma_add_resource", "nvme_v1_register_nvfs_dma_ops"}, SymbolsRead: true,
			NVFS: &facts.NVFS{Version: facts.ParseVersion("2.25.6"), Devices: 2, Hooks: []string{"nvme"}, HeldByJob: true},
		},
	}
	for _, pair := range [][2]any{{got.Software, want.Software}, {got.View, want.View}, {got.Host, want.Host}} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
	if c := got.Config; c.Fault != nil || !c.Chosen || !c.Switches[facts.CuFileP2PDMA].On {
		t.Errorf("the job's own file was not read: %+v", c)
	}
	job.Denied = true
	if got, _ = Read(m, job); got.Software != nil || got.Config != nil || got.View != nil || got.Host == nil {
		t.Errorf("the host's view was taken for another user's: %+v", got)
	}
}

func TestANodeWithoutAJob(t *testing.T) {
	const dir = "/usr/local/cuda-12.8/targets/x86_64-linux/lib"
	files := map[string]string{
		dir + "/libcufile.so.0": "-> libcufile.so.1.13.1", dir + "/libcufile.so.1.13.1": "",
		"usr/lib/python3/dist-packages/kvikio/__init__.py": "", "proc/kallsyms": "0 T pci_p2pdma_add_resource\n",
		"proc/sys/kernel/osrelease": "5.15.1-microsoft-standard-WSL2", "lib/modules/5.15.1-microsoft-standard-WSL2/modules.dep": "updates/dkms/nvidia-fs.ko.zst:\n",
	}
	got, _ := Read(machineWith(t, files), nil)
	if s := got.Software; s.Library.Path != "" || s.Stray != dir+"/libcufile.so.0" || !reflect.DeepEqual(s.Callers, []string{"KvikIO"}) {
		t.Errorf("got %+v", s)
	}
	if h := got.Host; h.Unfit != "WSL" || h.NVFS != nil || !*h.NVFSInstalled || h.SymbolsRead {
		t.Errorf("got %+v", h)
	}
	if got.View.Udev != nil || got.View.Nodes != nil || got.Config.State != facts.Absent {
		t.Errorf("what the capture leaves out was judged: %+v, %+v", got.View, got.Config)
	}
	files["etc/ld.so.cache"] = "glibc\x00libcufile.so.0\x00" + dir + "/libcufile.so.0\x00"
	if got, _ = Read(machineWith(t, files), nil); got.Software.Version.String() != "1.13.1" {
		t.Errorf("got %+v", got.Software)
	}
}

func TestAConfigThatIsNoFile(t *testing.T) {
	m := machineWith(t, map[string]string{"etc/cufile.json/x": ""})
	if got, _ := Read(m, nil); got.Config.Fault == nil {
		t.Errorf("a directory: got %+v", got.Config)
	}
	m = machineWith(t, map[string]string{"etc/x": ""})
	if err := syscall.Mkfifo(m.Path("etc/cufile.json"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := Read(m, nil); got.Config.State != facts.Failed {
		t.Errorf("a pipe: got %+v", got.Config)
	}
}

func BenchmarkRead(b *testing.B) {
	for b.Loop() {
		_, _ = Read(host.Machine{}, nil)
	}
}

func BenchmarkSymbols(b *testing.B) {
	for b.Loop() {
		readSymbols("/proc/kallsyms")
	}
}
