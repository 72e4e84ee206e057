package counters

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/rdma"
)

type capture struct {
	testing.TB
	host.Machine
}

func newCapture(t testing.TB) capture { return capture{t, host.At(t.TempDir())} }

// put takes NAME=TEXT for a file, and NAME=>TARGET for a link.
func (c capture) put(dir string, files ...string) {
	c.Helper()
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		path := c.Path(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, ">"); err == nil && isLink {
			err = os.Symlink(c.Path(target), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text+"\n"), 0o644)
		}
		if err != nil {
			c.Fatal(err)
		}
	}
}

func portDir(adapter string) string { return "sys/class/infiniband/" + adapter + "/ports/1" }

func (c capture) function(adapter, bus, layer string, files ...string) {
	c.put("sys/bus/pci/devices/"+bus, append(files, "driver=>mlx5_core")...)
	c.put(portDir(adapter), "../../device=>sys/bus/pci/devices/"+bus, "link_layer="+layer, "counters/link_downed=0")
}

func (c capture) read() facts.Counters {
	c.Helper()
	found, err := Read(c.Machine, nil)
	if err != nil {
		c.Fatal(err)
	}
	return found
}

func (c capture) adapters() (names []string) {
	for _, port := range c.read().Ports {
		names = append(names, port.Adapter)
	}
	return names
}

func TestUnitsAndNames(t *testing.T) {
	c := newCapture(t)
	c.put(portDir("bnxt_re0"), "counters/port_xmit_data=10", "hw_counters/tx_bytes=41")
	c.put(portDir("mlx5_0"), "counters/port_xmit_data=100", "counters/port_rcv_data=50", "counters/port_xmit_packets=7", "counters/link_downed=255",
		"counters/symbol_error=N/A (no PMA)", "hw_counters/lifespan=10", "hw_counters/packet_seq_err=3")
	c.put(portDir("mlx5_1"), "counters/port_xmit_data=N/A (no PMA)")
	c.put(portDir("rdmap0"), "hw_counters/tx_bytes=100", "hw_counters/rx_pkts=2", "hw_counters/retrans_pkts=1")
	want := []facts.PortCounters{
		{Adapter: "bnxt_re0", Number: 1, Traffic: facts.Traffic{Sent: 40}, Events: facts.Events{}},
		{Adapter: "mlx5_0", Number: 1, Traffic: facts.Traffic{Sent: 400, Received: 200, SentPackets: 7}, Events: facts.Events{"link_downed": 255, "packet_seq_err": 3}},
		{Adapter: "rdmap0", Number: 1, Traffic: facts.Traffic{Sent: 100, ReceivedPackets: 2}, Events: facts.Events{"retrans_pkts": 1}},
	}
	if got := c.read().Ports; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestManagementPortsAreLeftAlone(t *testing.T) {
	c := newCapture(t)
	for i := range 4 {
		c.function(fmt.Sprint("bridge", i), fmt.Sprint("0000:a3:00.", i), facts.InfiniBand)
		c.function(fmt.Sprint("quad", i), fmt.Sprint("0000:b1:00.", i), facts.Ethernet)
	}
	c.function("dual0", "0000:c1:00.0", facts.InfiniBand)
	c.function("vf0", "0000:c1:00.3", facts.InfiniBand, "physfn=>sys/bus/pci/devices/0000:c1:00.0")
	if got := fmt.Sprint(c.adapters()); got != "[dual0 quad0 quad1 quad2 quad3 vf0]" {
		t.Errorf("read %s", got)
	}
	found, _ := rdma.Read(c.Machine, nil)
	for _, adapter := range found.Adapters {
		if adapter.Management != strings.HasPrefix(adapter.Name, "bridge") {
			t.Errorf("without product data: %+v", adapter)
		}
	}
}

func TestAPortThatRefusesIsNotAskedAgain(t *testing.T) {
	c := newCapture(t)
	c.put(portDir("mlx5_0"), "counters/link_downed/unreadable=", "counters/symbol_error=1")
	c.put(portDir("mlx5_1"), "counters/link_downed/unreadable=", "counters/port_xmit_data=1")
	before := c.adapters()
	if err := os.RemoveAll(c.Path(portDir("mlx5_0"), "counters/link_downed")); err != nil {
		t.Fatal(err)
	}
	c.put(portDir("mlx5_0"), "counters/link_downed=0")
	if got := fmt.Sprint(before, c.adapters()); got != "[mlx5_1] [mlx5_1]" {
		t.Errorf("read %s", got)
	}
}

func crowded(t testing.TB) capture {
	if runtime.GOOS != "linux" {
		t.Skip("interfaces are read only on Linux")
	}
	c := newCapture(t)
	table := "dev=Inter-| Receive\n rail0: 0 0 5 0 0 0 0 0 0 0 6 0 0 0 0 0\n"
	for i := range 2000 {
		table += fmt.Sprintf("veth%d: %d 2 0 0 0 0 0 0 3 4 0 0 0 0 0 0\n", i, i)
	}
	c.put("proc/1/net", table)
	c.put("sys/class/net/rail0", "carrier_changes=9")
	c.function("mlx5_0", "0000:10:00.0", facts.Ethernet, "net/rail0/dev_port=0")
	for i := range 64 {
		c.function(fmt.Sprint("vf", i), fmt.Sprintf("0000:11:%02x.0", i), facts.Ethernet, "physfn=>sys/bus/pci/devices/0000:10:00.0")
	}
	return c
}

func TestACrowdedNode(t *testing.T) {
	found := crowded(t).read()
	want := []facts.LinkCounters{
		{Name: "rail0", Events: facts.Events{"rx_errors": 5, "tx_errors": 6, "carrier_changes": 9}},
		{Name: "veth1999", Traffic: facts.Traffic{Received: 1999, ReceivedPackets: 2, Sent: 3, SentPackets: 4}, Events: facts.Events{"rx_errors": 0, "tx_errors": 0}},
	}
	if len(found.Ports) != 1 || len(found.Links) != 64 || !reflect.DeepEqual(found.Links[:2], want) {
		t.Errorf("%d ports, and %+v", len(found.Ports), found.Links)
	}
}

func BenchmarkCrowdedNode(b *testing.B) {
	c := crowded(b)
	for b.Loop() {
		c.read()
	}
}
