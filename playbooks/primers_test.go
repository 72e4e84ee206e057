package playbooks

import "testing"

func BenchmarkPrimers(b *testing.B) {
	for b.Loop() {
		if _, err := Primers(); err != nil {
			b.Fatal(err)
		}
	}
}
