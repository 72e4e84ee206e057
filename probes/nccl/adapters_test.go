package nccl

import (
	"fmt"
	"testing"

	"unstick/probes/facts"
)

func activePort(adapter string, number int) facts.Port {
	return facts.Port{Adapter: adapter, Number: number, State: facts.PortActive, LinkLayer: facts.InfiniBand}
}

func TestChoiceOfPorts(t *testing.T) {
	ports := []facts.Port{
		activePort("mlx4_0", 1), activePort("mlx4_0", 2), activePort("mlx5_1", 1), activePort("mlx5_10", 1),
		{Adapter: "mlx5_2", Number: 1, State: facts.PortInit, LinkLayer: facts.InfiniBand},
		{Adapter: "rdmap16s27", Number: 1, State: facts.PortActive, LinkLayer: "Unknown"},
	}
	for list, want := range map[string]string{
		"":                "[mlx4_0:1 mlx4_0:2 mlx5_1:1 mlx5_10:1]",
		"mlx5_1":          "[mlx5_1:1 mlx5_10:1]",
		"mlx5_1:1":        "[mlx5_1:1 mlx5_10:1]",
		"=mlx5_1":         "[mlx5_1:1]",
		"=mlx5":           "[]",
		"^mlx5_1":         "[mlx4_0:1 mlx4_0:2]",
		"^=mlx5_1,mlx4_0": "[mlx5_10:1]",
		"=^mlx5_1":        "[]",
		"^":               "[]",
		"mlx4:2:0:1":      "[mlx4_0:2]",
		"mlx4::0":         "[mlx4_0:1 mlx4_0:2]",
		"mlx4:x":          "[]",
		`mlx4:2"`:         "[mlx4_0:2]",
		"mlx4_0:1, mlx5":  "[mlx4_0:1]",
		"mlx5_2":          "[]",
	} {
		if got := fmt.Sprint(ParseAdapterList(list, facts.Version{}).Choose(ports)); got != want {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
}

func TestTheNumberOfPortsIsLimited(t *testing.T) {
	var ports []facts.Port
	for i := range 40 {
		ports = append(ports, activePort(fmt.Sprint("mlx5_", i), 1))
	}
	for version, want := range map[string]int{"2.17.9": 16, "2.18.3": 16, "2.18.5": 32, "2.19.1": 32, "": 32} {
		if got := len(ParseAdapterList("", facts.ParseVersion(version)).Choose(ports)); got != want {
			t.Errorf("%s: %d", version, got)
		}
	}
}

func TestInteger(t *testing.T) {
	for text, want := range map[string]int{"3": 3, "3#RoCE": 3, "-1": -1, "0x1b": 27, "010": 8, "1_0": 1, "0b1": 0, "true": 7, `"3"`: 7, "": 7} {
		if got := Integer(text, 7); got != want {
			t.Errorf("%q: %d", text, got)
		}
	}
}

func TestChoiceOfGID(t *testing.T) {
	// Each address has a RoCE v1 entry and then a v2 one. An empty text leaves both slots empty.
	table := func(addresses ...string) (port facts.Port) {
		for i, text := range addresses {
			if address := facts.ParseAddress(text); address.IsValid() {
				port.GIDs = append(port.GIDs, facts.GID{Index: 2 * i, Address: address, Version: 1}, facts.GID{Index: 2*i + 1, Address: address, Version: 2})
			}
		}
		return port
	}
	usual := table("fe80::1", "10.1.0.1", "fd00::1", "10.2.0.1")
	for name, test := range map[string]struct {
		port     facts.Port
		settings GIDSettings
		want     int
	}{
		"the first IPv4 v2 entry":      {usual, GIDSettings{}, 3},
		"before 2.21":                  {usual, GIDSettings{Version: facts.ParseVersion("2.20.5")}, 0},
		"forced, though empty":         {usual, GIDSettings{Index: "9"}, 9},
		"a negative index":             {usual, GIDSettings{Index: "-1"}, 3},
		"IPv6":                         {usual, GIDSettings{Family: "AF_INET6"}, 5},
		"a range":                      {usual, GIDSettings{Range: "10.2.0.0/16"}, 7},
		"a range of the other family":  {usual, GIDSettings{Range: "fd00::/8"}, 3},
		"a range that holds nothing":   {usual, GIDSettings{Range: "10.9.0.0/16"}, 0},
		"RoCE v1":                      {usual, GIDSettings{RoCE: "1"}, 2},
		"a pod's entries, after holes": {table("", "", "fe80::2", "10.1.0.2"), GIDSettings{}, 7},
		"only IPv6, not asked for":     {table("fe80::1", "fd00::1"), GIDSettings{}, 0},
	} {
		if got := GID(test.port, test.settings).Index; got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func FuzzAdapterList(f *testing.F) {
	f.Add("^=mlx5_0:1:2,,:3")
	f.Fuzz(func(t *testing.T, text string) {
		list, port := ParseAdapterList(text, facts.Version{}), activePort("mlx5_0", Integer(text, 1))
		if list.Names(port) && !list.Allows(port) {
			t.Errorf("%q names a port that it does not allow", text)
		}
	})
}
