package checkpoint

import (
	"os"
	"testing"

	"unstick/probes/fuzztest"
)

func FuzzCheckpoint(f *testing.F) {
	for _, name := range []string{"default.pt", "joined.distcp", "legacy.pt"} {
		f.Add(fixture(name))
	}
	f.Add(must(os.ReadFile(reserve(f, 3, 64).Name())))
	file := temporary(f)
	f.Fuzz(func(t *testing.T, content []byte) {
		if is, _ := Recognise(content[:min(len(content), HeadSize)]); !is {
			return
		}
		fuzztest.Frugal(t)
		found, _ := readBytes(file, content)
		if found.Examined.Count > found.Tensors || found.Examined.Bytes < 0 || found.Holes.Bytes < 0 || found.ZeroAtEnd.Count > found.Zero.Count {
			t.Errorf("%+v", found)
		}
	})
}
