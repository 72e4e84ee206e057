package topology

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/topoxml"
)

// wired writes XML from words: "(" and ")" enclose a switch, "|" starts a NUMA node, g is a GPU and n a NIC of 200 Gb/s.
// "(B" and "(b" are the outer and inner level of one Broadcom chip. Every link is Gen4 x16.
func wired(t *testing.T, layout string) Report {
	t.Helper()
	xml := `<system><cpu numaid="0">`
	for i, word := range strings.Fields(layout) {
		pci := fmt.Sprintf(`<pci busid="0:%x:0.0" link_speed="16 GT/s" link_width="16"`, i)
		xml += map[string]string{
			"(": pci + ">", ")": "</pci>", "|": `</cpu><cpu numaid="1">`, "g": pci + ` class="0x030200"/>`,
			"(B": pci + ` vendor="0x1000" device="0xc030" subsystem_device="0x0072">`,
			"(b": pci + ` vendor="0x1000" device="0xc030" subsystem_device="0x1003">`,
			"n":  fmt.Sprintf(`%s><nic><net name="n%d" speed="200000" port="1"/></nic></pci>`, pci, i),
		}[word]
	}
	node, _, err := topoxml.Read(strings.NewReader(xml + "</cpu></system>"))
	if err != nil {
		t.Fatal(err)
	}
	return Survey(facts.Snapshot{Nodes: []facts.Node{node}})
}

func TestDistance(t *testing.T) {
	for layout, want := range map[string]Distance{
		"( g n )": PIX, "( ( g ) n )": PXB, "(B (b g ) (b n ) )": PIX, "(B (B g ) (B n ) )": PXB, "( g ) ( n )": PHB, "g n": PHB, "g | n": SYS,
	} {
		if r := wired(t, layout); Between(r.GPUs[0], r.NICs[0]).Distance != want {
			t.Errorf("%s: got %s, want %s", layout, Between(r.GPUs[0], r.NICs[0]).Distance, want)
		}
	}
}

func TestMarksAndCeilings(t *testing.T) {
	for _, test := range []struct {
		layout, marks string
		ceiling       float64
	}{
		{"( g g n n )", "", 50},
		{"( ( g ) ( n g ) ( n ) )", "", 50},
		{"( ( n ) ( n ( g ) ) ( ( g ) ) )", "", 50},
		{"( g n ) ( g n ) ( n n n )", "", 50}, // the last three are for storage
		{"( g g g g ) | ( g g g g n n )", "", 50},
		{"( g g g g ) n", "", 25},
		{"( g g ) n n", CauseOversubscribed, 31.5},
		{"g g ( n n )", CauseOversubscribed, 31.5},
		{"( g g ) ( n n )", CauseOversubscribed + " " + CauseOversubscribed, 31.5},
		{"( g n ) ( g n ) ( g n ) ( g ) | n", CauseDistance, 75},
		{"( g n ) ( g n ) ( g n ) ( g )", "", 75},
		{"( g n ) ( g ) | ( g n ) ( g ) n n", "", 81.5},
	} {
		r := wired(t, test.layout)
		var marks []string
		for _, mark := range r.Marks {
			marks = append(marks, mark.Cause)
		}
		if ceiling := r.Ceiling(r.Rate, Between) / 1e9; strings.Join(marks, " ") != test.marks || math.Abs(ceiling-test.ceiling) > 0.1 {
			t.Errorf("%s: got %q and %.1f GB/s", test.layout, marks, ceiling)
		}
	}
}

func TestRatesOfTheGenerations(t *testing.T) {
	for mode, want := range map[Mode]float64{{2.5, 16}: 4, {8, 16}: 15.75, {32, 16}: 63.02, {64, 16}: 121, {32, 0}: 0} {
		if math.Abs(mode.Rate()/1e9-want) > 0.01 {
			t.Errorf("%s: got %g", mode, mode.Rate())
		}
	}
}

func TestParentsThatLoopStillGiveATree(t *testing.T) {
	tree := New(facts.Node{PCIe: facts.Read("", time.Time{}, facts.PCIe{Devices: []facts.PCIDevice{
		{BusID: "a", Role: facts.PCIBridge, Parent: "b"}, {BusID: "b", Role: facts.PCIBridge, Parent: "a"},
		{BusID: "g", Role: facts.PCIGPU, Parent: "a"}, {BusID: "n", Role: facts.PCINIC, Parent: "b"},
	}}, nil)}, nil)
	if len(tree.Top) != 2 || Between(tree.Devices[0], tree.Devices[1]).Distance != PHB {
		t.Errorf("got %+v", tree.Top)
	}
}

func TestLineRate(t *testing.T) {
	for text, want := range map[string]float64{"400 Gb/sec (4X NDR)": 50e9, "2.5 Gb/sec (1X SDR)": 312.5e6, "": 0, "NaN Gb/sec": 0, "Inf": 0, "-1 Gb/sec": 0} {
		if got := LineRate(facts.Port{Rate: text}); got != want {
			t.Errorf("%q gave %g", text, got)
		}
	}
}
