package rdma

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// machine makes a capture. A text that starts with "-> " makes a link.
func machine(t testing.TB, trees ...map[string]string) host.Machine {
	t.Helper()
	root := t.TempDir()
	for _, tree := range trees {
		for name, text := range tree {
			path := filepath.Join(root, name)
			err := os.MkdirAll(filepath.Dir(path), 0o755)
			if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
				err = os.Symlink(target, path)
			} else if err == nil {
				err = os.WriteFile(path, []byte(text+"\n"), 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return host.At(root)
}

func below(dir string, files map[string]string) map[string]string {
	tree := map[string]string{}
	for name, text := range files {
		tree[filepath.Join(dir, name)] = text
	}
	return tree
}

func infiniBand(name string) map[string]string {
	return below("sys/class/infiniband/"+name+"/ports/1", map[string]string{
		"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": "InfiniBand", "lid": "0x2a", "sm_lid": "0x1",
		"pkeys/0": "0x7fff", "pkeys/1": "0x0000", "pkeys/2": "0x8003", "pkeys/3": "0x0000",
	})
}

// softRoCE has no PCI function, and the largest table of GIDs.
func softRoCE(name string) map[string]string {
	files := map[string]string{"state": "4: ACTIVE", "link_layer": "Ethernet", "../../parent": "e0"}
	for i := range maxGIDs {
		files[fmt.Sprint("gids/", i)] = "0000:0000:0000:0000:0000:0000:0000:0000"
	}
	files["gids/900"], files["gid_attrs/types/900"], files["gid_attrs/ndevs/900"] = "0000:0000:0000:0000:0000:ffff:c000:0201", "RoCE v2", "e0"
	return below("sys/class/infiniband/"+name+"/ports/1", files)
}

func read(t *testing.T, m host.Machine, job *facts.Job) facts.RDMA {
	t.Helper()
	found, err := Read(m, job)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestANodeWithoutAdapters(t *testing.T) {
	if found := read(t, machine(t), nil); len(found.Adapters) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestAdaptersAndPorts(t *testing.T) {
	found := read(t, machine(t, infiniBand("mlx5_10"), infiniBand("mlx5_2"), softRoCE("rxe0"), map[string]string{
		"sys/class/infiniband/mlx5_2/device": "-> ../../../devices/0000:3b:00.0", "sys/class/infiniband/mlx5_2/hca_type": "MT4129",
		"sys/class/infiniband/mlx5_2/fw_ver": "28.39.1002\x1b", "sys/module/mlx5_core/version": "24.10-1.1.4", "sys/module/mlx_compat/refcnt": "9",
	}, below("sys/devices/0000:3b:00.0", map[string]string{
		"vendor": "0x15b3", "device": "0x1021", "driver": "-> ../drivers/mlx5_core", "net/ib0/dev_port": "0",
	})), nil)
	want := facts.Adapter{
		Name: "mlx5_2", Driver: "mlx5_core", Model: "MT4129", PCIID: "15b3:1021", Firmware: "28.39.1002\ufffd", BusID: "0000:3b:00.0",
		Ports: []facts.Port{{
			Adapter: "mlx5_2", Number: 1, State: facts.PortActive, Physical: facts.LinkUp, LinkLayer: facts.InfiniBand, Interface: "ib0",
			LID: 42, ManagerLID: 1, Partitions: []uint16{0x7fff, 0, 0x8003},
		}},
	}
	if len(found.Adapters) != 3 || !reflect.DeepEqual(found.Adapters[0], want) || found.OFED != "24.10-1.1.4" {
		t.Fatalf("%+v", found)
	}
	soft := found.Adapters[2].Ports[0]
	gids := []facts.GID{{Index: 900, Address: facts.ParseAddress("192.0.2.1"), Version: 2, Interface: "e0"}}
	if !reflect.DeepEqual(soft.GIDs, gids) || soft.GIDSlots != maxGIDs || soft.Interface != "e0" || found.RoutesKnown {
		t.Errorf("%#v", soft)
	}
}

func TestNVSwitchManagementPorts(t *testing.T) {
	trees := []map[string]string{{"sys/bus/pci/devices/0000:a3:00.0/vpd": "\x82PN\x00VASMDL=SW_MNG"}}
	for i, bus := range []string{"0000:a3:00.0", "0000:a3:00.3", "0000:b1:00.0"} {
		trees = append(trees, map[string]string{
			fmt.Sprintf("sys/class/infiniband/mlx5_%d/device", i): "-> ../../../bus/pci/devices/" + bus,
			"sys/bus/pci/devices/" + bus + "/driver":              "-> mlx5_core",
		})
	}
	if a := read(t, machine(t, trees...), nil).Adapters; !a[0].Management || !a[1].Management || a[2].Management {
		t.Errorf("%+v", a)
	}
}

func TestTheJobsView(t *testing.T) {
	trees := []map[string]string{below("container", map[string]string{
		"dev/null": "", "dev/infiniband/uverbs0": "", "dev/infiniband/uverbs1": "", "opt/ofi/libnccl-net-ofi.so": "",
		"etc/ld.so.cache": "glibc\x00libfabric.so.1\x00/opt/efa/libfabric.so.1\x00",
	}), below("proc/7", map[string]string{
		"root": "-> ../../container", "fd/9": "-> /dev/infiniband/uverbs0",
		"maps": "7f00-7f10 r-xp 0 08:01 5   /usr/lib/libibverbs.so.1.14 (deleted)\n7f10-7f20 r-xp 0 08:01 6   /usr/lib/libmlx5.so.1.24",
	})}
	for i := range 4 {
		name := fmt.Sprint("mlx5_", i)
		trees = append(trees, infiniBand(name), map[string]string{fmt.Sprintf("sys/class/infiniband_verbs/uverbs%d/ibdev", i): name})
		if i < 3 {
			trees = append(trees, below("container", infiniBand(name)))
		}
	}
	m := machine(t, trees...)
	job := &facts.Job{PID: 7, Ranks: []facts.Process{{PID: 7, Env: map[string]string{"LD_LIBRARY_PATH": ":/opt/ofi"}}}}
	access := func() (all []facts.DeviceAccess) {
		for _, adapter := range read(t, m, job).Adapters {
			all = append(all, adapter.Access)
		}
		return all
	}
	if got := fmt.Sprint(access()); got != "[open present no-file hidden]" {
		t.Error(got)
	}
	if job.UID = uint32(os.Getuid()) + 1; access()[1] != facts.DeviceForbidden {
		t.Errorf("a stranger gets %v", access())
	}
	want := facts.RDMALibraries{
		Verbs: facts.Library{Path: "/usr/lib/libibverbs.so.1.14", Loaded: true}, Provider: facts.Library{Path: "/usr/lib/libmlx5.so.1.24", Loaded: true},
		Plugin: facts.Library{Path: "/opt/ofi/libnccl-net-ofi.so"}, Libfabric: facts.Library{Path: "/opt/efa/libfabric.so.1"},
	}
	if got := read(t, m, job).Libraries; *got != want {
		t.Errorf("%+v", got)
	}
}

func TestMemlock(t *testing.T) {
	process := func(pid, limit, capabilities, uids string) map[string]string {
		return below("proc/"+pid, map[string]string{
			"limits": "Limit  Soft Limit  Hard Limit  Units\nMax locked memory  " + limit + "  unlimited  bytes",
			"status": "Name:\trank\nVmPin:\t  12 kB\nCapEff:\t" + capabilities, "uid_map": uids,
		})
	}
	m := machine(t, process("1", "unlimited", "0", "0 0 4294967295"), process("2", "4096", "0000000000004000", "0 0 4294967295"),
		process("3", "65536", "000001ffffffffff", "0 1000 1"))
	for _, test := range []struct {
		ranks []facts.Process
		want  facts.Memlock
	}{
		{[]facts.Process{{PID: 1}}, facts.Memlock{PID: 1, Unlimited: true, Pinned: 12 << 10}},
		{[]facts.Process{{PID: 2}, {PID: 99}}, facts.Memlock{PID: 2, Limit: 4096, Pinned: 12 << 10, Exempt: true}},
		// The capability does not count in a user namespace, and the tightest rank stands for the job.
		{[]facts.Process{{PID: 1}, {PID: 3}, {PID: 2}}, facts.Memlock{PID: 3, Limit: 65536, Pinned: 12 << 10}},
	} {
		if got := readMemlock(m, &facts.Job{Ranks: test.ranks}); *got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}

func BenchmarkEightFullGIDTables(b *testing.B) {
	var trees []map[string]string
	for i := range 8 {
		trees = append(trees, softRoCE(fmt.Sprint("rxe", i)))
	}
	m := machine(b, trees...)
	for b.Loop() {
		if _, err := Read(m, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheDeviceThatManagesPlanesIsNoAdapter(t *testing.T) {
	files := below(classDir, map[string]string{
		"mlx5_0/device/infiniband_verbs/uverbs0/ibdev": "mlx5_0", "smi0/device/infiniband_verbs/uverbs0/ibdev": "mlx5_0",
	})
	// mlx5_1 is as it would be without the module ib_uverbs.
	found, err := Read(machine(t, infiniBand("mlx5_0"), infiniBand("smi0"), infiniBand("mlx5_1"), files), nil)
	if a := found.Adapters; err != nil || len(a) != 2 || a[0].Name != "mlx5_0" || a[1].Name != "mlx5_1" {
		t.Errorf("%v: %+v", err, a)
	}
}

func TestARepresentorIsNotThePortsInterface(t *testing.T) {
	for ofGID, want := range map[string]string{"rail0": "rail0", "bond0": "eth7"} {
		m := machine(t, below(classDir+"/mlx5_0", map[string]string{
			"device/net/eth7/dev_port": "0", "device/net/rail0/dev_port": "0", "ports/1/gid_attrs/ndevs/0": ofGID,
		}))
		if got := interfaceOf(m.Path(classDir, "mlx5_0"), 1); got != want {
			t.Errorf("with GIDs of %s: got %s, want %s", ofGID, got, want)
		}
	}
}
