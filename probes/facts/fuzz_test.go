package facts_test

import (
	"bytes"
	"slices"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/fuzztest"
)

func FuzzStream(f *testing.F) {
	for _, incident := range fuzztest.Seeds(f, "../../playbooks/incidents/firewall.jsonl") {
		for _, update := range slices.Collect(bytes.Lines(incident))[1:] {
			f.Add(append([]byte(`{"unstick_facts":1}`), update...))
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		merged := func(stream []byte) (again []byte, failure error) {
			var whole facts.Snapshot
			for update, err := range facts.Decode(bytes.NewReader(stream)) {
				whole, failure = whole.Merge(update), err
			}
			var out bytes.Buffer
			encoder, _ := facts.NewEncoder(&out)
			if encoder.Encode(whole) != nil {
				t.Skip("Go reads some times that it cannot write")
			}
			return out.Bytes(), failure
		}
		first, _ := merged(stream)
		if _, err := merged(first); err != nil {
			t.Errorf("%v in our own %s", err, first)
		}
	})
}

func FuzzSmallValues(f *testing.F) {
	for _, seed := range []string{"0-15,32-47", "2.21.5", "fe80::1%eth0", "::ffff:10.0.0.1", "00000000:3B:00.0", "16.0 GT/s PCIe", "16", "NaN GT/s", "Inf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cpus, version, address := facts.CPUSet(text).List(), facts.ParseVersion(text), facts.ParseAddress(text)
		if !slices.Equal(facts.CPUSetOf(cpus).List(), cpus) || facts.ParseVersion(version.String()) != version || facts.ParseAddress(address.String()) != address {
			t.Errorf("one of %v, %v and %v does not read back", cpus, version, address)
		}
		fuzztest.Storable(t, []any{address, facts.GPUBusID(text), facts.PCISpeed(text), facts.PCIWidth(text)})
	})
}
