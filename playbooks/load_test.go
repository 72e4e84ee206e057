package playbooks

import "testing"

// Every run loads the playbooks before its first frame.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := Load(); err != nil {
			b.Fatal(err)
		}
	}
}
