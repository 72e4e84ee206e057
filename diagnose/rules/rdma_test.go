package rules

import (
	"slices"
	"testing"

	"unstick/playbooks"
	"unstick/probes/facts"
)

func TestTheRDMARulesNameSignaturesThatExist(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	known := NewCase(book, facts.Snapshot{}, false).signatures
	for _, id := range slices.Concat(networkRefused, networksDiffer, layersDiffer, pinRefused, gpuPinRefused, peerUnreached) {
		if _, ok := known[id]; !ok {
			t.Errorf("no signature is called %s", id)
		}
	}
}

func TestUsedAdaptersAndTheStack(t *testing.T) {
	adapter := func(name, bus, state string) facts.Adapter {
		return facts.Adapter{
			Name: name, Driver: "mlx5_core", Model: "MT4129", Firmware: "28.39.1002", BusID: bus,
			Ports: []facts.Port{{Number: 1, State: state, LinkLayer: facts.InfiniBand}},
		}
	}
	c := &Case{RDMA: &facts.RDMA{Adapters: []facts.Adapter{
		adapter("mlx5_0", "0000:3b:00.0", facts.PortActive), adapter("mlx5_1", "0000:5e:00.0", facts.PortDown),
		{Name: "rdmap16s27", Driver: "efa", PCIID: "1d0f:efa1", Firmware: "0.0.0.0", BusID: "0000:10:1b.0"},
		{Name: "rxe0", Ports: []facts.Port{{Number: 1, State: facts.PortActive, LinkLayer: facts.Ethernet}}},
	}}}
	if got := c.usedAdapters(); !slices.Equal(got, []string{"0000:10:1b.0", "0000:3b:00.0"}) {
		t.Error(got)
	}
	if got := c.rdmaStack(); !slices.Equal(got, []string{"2 x mlx5 MT4129, firmware 28.39.1002", "1 x efa 1d0f:efa1", "1 x rxe"}) {
		t.Error(got)
	}
}
