package pcie

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// configSpace lists error reporting, ACS and ATS, in that order.
func configSpace(acsControl uint32) []byte {
	space := make([]byte, extendedEnd)
	for at, word := range map[int]uint32{
		0x100: 0x148<<20 | 0x0001,
		0x148: 0x200<<20 | capabilityACS, 0x14c: acsControl<<16 | 0x5f,
		0x200: capabilityATS, 0x204: atsEnable << 16,
	} {
		binary.LittleEndian.PutUint32(space[at:], word)
	}
	return space
}

type capture struct {
	*testing.T
	host.Machine
}

func newCapture(t *testing.T) capture { return capture{t, host.At(t.TempDir())} }

// put writes NAME=TEXT files.
func (c capture) put(dir string, files ...string) {
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		path := c.Path(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			c.Fatal(err)
		}
	}
}

func (c capture) device(place string, files ...string) {
	c.put("sys/devices/"+place, files...)
	link := c.Path(devicesDir, filepath.Base(place))
	if err := errors.Join(os.MkdirAll(c.Path(devicesDir), 0o755), os.Symlink("../../../devices/"+place, link)); err != nil {
		c.Fatal(err)
	}
}

func (c capture) read() *facts.PCIe {
	tree, err := Read(c.Machine, nil)
	if err != nil {
		c.Fatal(err)
	}
	return &tree
}

const (
	bridge   = "class=0x060400"
	rootPort = "pci0000:3a/0000:3a:00.0"
)

func TestTheTreeKeepsWhatAJobUsesAndTheBridgesAbove(t *testing.T) {
	c, config := newCapture(t), "config="+string(configSpace(0x1d))
	c.device(rootPort, bridge, config)
	c.device(rootPort+"/0000:3b:00.0", "class=0x030200", "vendor=0x10de", "device=0x2330", "numa_node=1", "iommu_group/type=DMA-FQ\n", config)
	c.device(rootPort+"/0000:3b:00.1", "class=0x040300", "vendor=0x10de")
	c.device("pci0000:00/0000:00:1c.0", bridge, config)
	c.device("pci0000:00/0000:00:1c.0/0000:02:00.0", "class=0x030000", "vendor=0x1a03")
	c.device("pci0000:00/0000:00:05.0", "class=0x020700", "numa_node=-1", config)
	c.device("pci0000:00/0000:00:0e.0/pci10000:00/10000:00:02.0", "class=0x010802")
	acs, ats := &facts.ACS{Supported: 0x5f, Control: 0x1d}, &facts.ATS{Enabled: true}
	want := []facts.PCIDevice{
		{BusID: "0000:00:05.0", Role: facts.PCINIC, Class: 0x020700, RootBus: "0000:00", NUMA: -1, Config: facts.OK, ACS: acs, ATS: ats},
		{BusID: "0000:3a:00.0", Role: facts.PCIBridge, Class: 0x060400, RootBus: "0000:3a", NUMA: -1, Config: facts.OK, ACS: acs, ATS: ats},
		{BusID: "0000:3b:00.0", Role: facts.PCIGPU, Class: 0x030200, Vendor: 0x10de, Device: 0x2330, Parent: "0000:3a:00.0", RootBus: "0000:3a", NUMA: 1, IOMMU: "DMA-FQ"},
		{BusID: "10000:00:02.0", Role: facts.PCINVMe, Class: 0x010802, RootBus: "10000:00", NUMA: -1},
	}
	if got := c.read().Devices; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLinksProcessorsAndNames(t *testing.T) {
	c := newCapture(t)
	c.device("pci0000:00/0000:00:05.0", "class=0x020700", "local_cpulist=0-15,32-47\n", "net/ib0/mtu=", "infiniband/mlx5_0/fw_ver=",
		"current_link_speed=16.0 GT/s PCIe\n", "current_link_width=8\n", "max_link_speed=32 GT/s\n", "max_link_width=16\n")
	c.device("pci0000:00/0000:00:06.0", "class=0x020000", "local_cpulist=\x1b[2J", "virtio1/net/eth0/mtu=",
		"current_link_speed=Unknown", "current_link_width=0", "max_link_speed=Unknown speed", "max_link_width=255")
	c.put("sys/devices", "pci0000:00/0000:00:05.0/numa_node=2", "system/cpu/cpu0/topology/physical_package_id=1")
	if got := c.read().Sockets; !reflect.DeepEqual(got, map[int]int{2: 1}) {
		t.Errorf("the sockets are %v", got)
	}
	devices := c.read().Devices
	if d := devices[0]; d.Link != (facts.PCILink{Speed: 16, Width: 8, MaxSpeed: 32, MaxWidth: 16}) || d.CPUs != "0-15,32-47" ||
		!reflect.DeepEqual(d.Names, []string{"mlx5_0", "ib0"}) {
		t.Errorf("got %+v", d)
	}
	if d := devices[1]; d.Link != (facts.PCILink{}) || d.CPUs != "" || !reflect.DeepEqual(d.Names, []string{"eth0"}) {
		t.Errorf("got %+v", d)
	}
}

func TestAGPUWithoutAVendorFileIsKnownByItsDriver(t *testing.T) {
	c := newCapture(t)
	c.device("pci0004:00/0004:05:00.0", "class=0x030000")
	c.device("pci0004:00/0004:06:00.0", "class=0x030000")
	c.put("proc/driver/nvidia/gpus/0004:05:00.0", "numa_status=")
	if got := c.read().Devices; len(got) != 1 || got[0].BusID != "0004:05:00.0" || got[0].Role != facts.PCIGPU {
		t.Errorf("got %+v", got)
	}
}

func TestASleepingDeviceIsLeftAlone(t *testing.T) {
	const nic = rootPort + "/0000:3b:00.0"
	for _, test := range []struct {
		place, file string
		want        facts.State
	}{
		{nic, "power/runtime_status=active", facts.OK},
		{nic, "power/runtime_status=suspended", facts.NotCollected},
		{nic, "power_state=D3cold", facts.NotCollected},
		{rootPort, "power/runtime_status=suspending", facts.NotCollected},
	} {
		c := newCapture(t)
		c.device(rootPort, bridge)
		c.device(nic, "class=0x020000", "config="+string(configSpace(0)), "current_link_width=8")
		c.put("sys/devices/"+test.place, test.file)
		if got := c.read().At("0000:3b:00.0"); got.Config != test.want || (got.Link.Width == 8) != (test.want == facts.OK) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestAnUnreadConfigIsNotOneWithoutACS(t *testing.T) {
	loop := configSpace(0x1d)
	binary.LittleEndian.PutUint32(loop[0x200:], 0x100<<20)
	for name, test := range map[string]struct {
		space []byte
		want  facts.State
	}{
		"no capabilities":       {make([]byte, extendedEnd), facts.OK},
		"conventional PCI":      {make([]byte, extendedStart), facts.OK},
		"captured without root": {make([]byte, 64), facts.Absent},
		"off the bus":           {bytes.Repeat([]byte{0xff}, extendedEnd), facts.Failed},
		"a loop":                {loop, facts.Failed},
	} {
		c := newCapture(t)
		c.put("", "config="+string(test.space))
		if acs, _, got := readConfig(c.Path("config")); got != test.want || acs != nil {
			t.Errorf("%s: got %q and %+v", name, got, acs)
		}
	}
}

func TestPlatform(t *testing.T) {
	const x86, arm = "proc/cpuinfo=vendor_id\t: GenuineIntel\nflags\t\t: fpu lm", "proc/cpuinfo=Features\t: fp asimd"
	for _, test := range []struct {
		want  facts.Platform
		files []string
	}{
		{facts.PlatformX86, []string{x86, "sys/class/dmi/id/sys_vendor=Supermicro"}},
		{facts.PlatformVM, []string{x86 + " hypervisor"}},
		{facts.PlatformVM, []string{x86, "sys/class/dmi/id/sys_vendor=QEMU"}},
		{facts.PlatformGrace, []string{arm, "sys/bus/soc/devices/soc0/soc_id=jep106:036b:0241"}},
		{facts.PlatformUnknown, []string{arm}},
		{facts.PlatformUnknown, nil},
	} {
		c := newCapture(t)
		c.put("", test.files...)
		if got := c.read().Platform; got != test.want {
			t.Errorf("%q: got %q", test.files, got)
		}
	}
}

func TestEmulatedBridgesGiveADisguisedVMAway(t *testing.T) {
	c := newCapture(t)
	c.put("", "proc/cpuinfo=flags : lm")
	c.device(rootPort, bridge, "vendor=0x1b36")
	c.device(rootPort+"/0000:3b:00.0", "class=0x030200")
	if got := c.read().Platform; got != facts.PlatformVM {
		t.Errorf("got %q", got)
	}
}

type checkedReader struct {
	io.ReaderAt
	t     *testing.T
	reads int
}

func (r *checkedReader) ReadAt(p []byte, at int64) (int, error) {
	if r.reads++; at < extendedStart || at+int64(len(p)) > extendedEnd || at%4 != 0 || r.reads > extendedEnd/2 {
		r.t.Fatalf("read %d takes %d bytes at %#x", r.reads, len(p), at)
	}
	return r.ReaderAt.ReadAt(p, at)
}

func FuzzFindCapabilities(f *testing.F) {
	f.Add(configSpace(0x1d)[extendedStart:0x208], true)
	f.Add([]byte{capabilityACS, 0, 1, 0x10}, true)
	f.Add([]byte{1, 0, 0xc1, 0xff}, false)
	f.Fuzz(func(t *testing.T, extended []byte, whole bool) {
		space := append(make([]byte, extendedStart), extended...)
		if whole {
			space = append(space, make([]byte, extendedEnd)...)
		}
		acs, ats, err := findCapabilities(&checkedReader{ReaderAt: bytes.NewReader(space), t: t})
		if err != nil && (acs != nil || ats != nil) || whole && errors.Is(err, io.EOF) {
			t.Errorf("got %+v and %+v with %v", acs, ats, err)
		}
	})
}

func TestAVirtualFunctionHasItsCardsLink(t *testing.T) {
	for power, want := range map[string]int{"active": 8, "suspended": 0} {
		c := newCapture(t)
		c.device("pci0000:00/0000:00:05.2", "class=0x020000", "current_link_speed=Unknown", "current_link_width=0",
			"physfn/current_link_speed=32.0 GT/s PCIe", "physfn/current_link_width=8", "physfn/power/runtime_status="+power)
		if got := c.read().Devices[0].Link; got.Width != want {
			t.Errorf("with the card %s: %+v", power, got)
		}
	}
}
