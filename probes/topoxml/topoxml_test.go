package topoxml

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"unstick/probes/facts"
)

const dump = `<!-- A note -- as vendors write them. -->
<system version="1">
  <cpu host_hash="0x1" numaid="1" affinity="f,00000105">
    <pci busid="0000:10:00.0" link_speed="16 GT/s" link_width="16">
      <pci busid="0000:1A:00.0" class="0x030200" link_speed="32.0 GT/s PCIe" link_width="0">
        <gpu dev="3" sm="100"><nvlink target="0000:05:00.0" count="18" tclass="0x068000"/></gpu>
      </pci>
      <pci busid="0000:1b:00.0"><nic><net name="mlx5_0" speed="400000" port="1"/></nic></pci>
    </pci>
    <pci busid="0000:20:00.0"/>
    <nic><net name="eth0" speed="10000" port="0"/></nic>
  </cpu>
  <cpu host_hash="0x2" numaid="1"><pci busid="0000:10:00.0"/></cpu>
</system>
`

func TestADumpBecomesFacts(t *testing.T) {
	node, others, err := Read(strings.NewReader(dump))
	if err != nil || others != 1 {
		t.Fatal(others, err)
	}
	const cpus, above = "0,2,8,32-35", "0000:10:00.0"
	want := []facts.PCIDevice{
		{BusID: above, Role: facts.PCIBridge, NUMA: 1, CPUs: cpus, Link: facts.PCILink{MaxSpeed: 16, MaxWidth: 16}},
		{BusID: "0000:1a:00.0", Role: facts.PCIGPU, Class: 0x030200, Parent: above, NUMA: 1, CPUs: cpus, Link: facts.PCILink{MaxSpeed: 32}},
		{BusID: "0000:1b:00.0", Role: facts.PCINIC, Parent: above, NUMA: 1, CPUs: cpus, Names: []string{"mlx5_0"}},
		{BusID: "0000:20:00.0", NUMA: 1, CPUs: cpus},
		{BusID: "eth0", Role: facts.PCINIC, NUMA: 1, CPUs: cpus, Names: []string{"eth0"}},
	}
	if got := node.PCIe.Latest().Devices; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if gpu := node.GPUs.Latest().List[0]; gpu.Minor != 3 || gpu.Capability.Major != 10 || gpu.NVLinks.Up != 18 || !gpu.NVLinks.ToSwitch {
		t.Errorf("got %+v", gpu)
	}
	if adapters := node.RDMA.Latest().Adapters; len(adapters) != 1 || adapters[0].Ports[0].Rate != "400 Gb/sec" {
		t.Errorf("got %+v", adapters)
	}
	if speed := node.Networks[0].Links.Latest().Named("eth0").Speed; speed != 0 {
		t.Errorf("NCCL's guess of %d was taken for a speed", speed)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, _, _ := Read(strings.NewReader(dump))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dump)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(dump, "\n", "\r\n"), "BOM": "\ufeff" + dump, "UTF-16": wide,
		"declared": `<?xml version="1.0" encoding="ISO-8859-1"?>` + dump, "one line": strings.ReplaceAll(dump, "\n", ""),
	} {
		if got, _, err := Read(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) || !Is([]byte(text)) {
			t.Errorf("%s: %v, recognised: %v", name, err, Is([]byte(text)))
		}
	}
	pasted := "$ cat topo.xml\n" + strings.ReplaceAll(dump, "\n", "\n0: \x1b[0m") + "$ "
	if got, _, err := Read(strings.NewReader(pasted)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("pasted: %v", err)
	}
}

func TestOtherFilesAreNotTakenForOne(t *testing.T) {
	for _, head := range []string{"", `<graphs version="1">`, "<system><disk/></system>", "NCCL INFO Loading\n" + dump} {
		if Is([]byte(head)) {
			t.Errorf("%q", head)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	within := func(text string) string { return "<system><cpu>" + text + "</cpu></system>" }
	var deep string
	for _, bus := range "0123456789abcdef" {
		deep = `<pci busid="0:` + string(bus) + `:0.0"><pci busid="1:` + string(bus) + `:0.0">` + deep + "</pci></pci>"
	}
	for want, text := range map[string]string{
		"empty": " \n", "not NCCL's": "a log", "graphs": `<graphs version="1"/>`, "line 6": strings.Split(dump, "<nvlink")[0],
		"no device": within(""), "lacks a busid": within("<pci/>"), "twice": within(`<pci busid="0:1:0.0"/><pci busid="0000:01:00.0"/>`),
		"nested": within(deep), "over 4 MiB": dump + strings.Repeat(" ", maxSize),
	} {
		if _, _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestEndlessInterfacesAreCutShort(t *testing.T) {
	text := `<system><cpu host_hash="1"><pci busid="0000:01:00.0"><nic>`
	for i := range 2 * maxDevices {
		text += fmt.Sprintf(`<net dev="%d"/>`, i)
	}
	node, others, err := Read(strings.NewReader(text + `</nic></pci></cpu><cpu host_hash="2"/><cpu host_hash="2"/></system>`))
	if err != nil || others != 1 || len(node.PCIe.Latest().Devices[0].Names) != maxDevices {
		t.Errorf("%d other nodes, and %v", others, err)
	}
}
