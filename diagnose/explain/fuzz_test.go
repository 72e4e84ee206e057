package explain

import (
	"testing"

	"unstick/probes/fuzztest"
)

func FuzzExplain(f *testing.F) {
	for _, text := range []string{
		"Xid 79", "0x1f", "errno -110", "NCCL_IB_HCA=^mlx5_0:1", "net.firewall", "exit 137", "ncclRemoteError",
		"a:1:2 [0] net_ib.cc:9 NCCL WARN NET/IB: Got completion from peer 10.0.0.2<4> with status=12 opcode=0 len=0 vendor err 129 (Recv)",
		"Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nRuntimeError: CUDA error: out of memory",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shared.book = book(t)
		answer, err := shared.text(text)
		if err == nil && answer.Explained != (len(answer.Entries) > 0) {
			t.Errorf("%+v", answer)
		}
		fuzztest.Storable(t, answer)
	})
}
