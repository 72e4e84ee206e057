package network

import (
	"maps"
	"os"
	"testing"

	"unstick/probes/host"
)

func TestListenersOfOneUser(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 00000000:733C 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 11
   1: 00000000:0016 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 12
   2: 0100007F:733C 0100007F:9000 01 00000000:00000000 00:00000000 00000000  1000        0 13
`
	m := host.At(t.TempDir())
	if err := os.MkdirAll(m.Proc(7, "net"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(m.Proc(7, "net/tcp"), []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := ListenersOf(m, 7, 1000); !maps.Equal(got, map[uint64]bool{11: true}) {
		t.Errorf("got %v", got)
	}
}
