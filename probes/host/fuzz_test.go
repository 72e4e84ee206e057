package host_test

import (
	"strings"
	"testing"

	"unstick/probes/fuzztest"
	"unstick/probes/host"
)

func FuzzMounts(f *testing.F) {
	f.Add("36 35 98:0 /a\\040b /mnt rw,noatime master:1 - ext4 /dev/root rw,data=journal\n", "/a b")
	m := host.At(f.TempDir())
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace // as the kernel does
	f.Add("", "/a\u00a0b\r")
	f.Fuzz(func(t *testing.T, others, point string) {
		fuzztest.Put(t, m.Root, others+"\n9 1 0:5 / /"+escape(point)+" ro - tmpfs none size=4k\n", "proc/7/mountinfo")
		mounts, err := m.Mounts(7)
		if err != nil || len(mounts) == 0 {
			t.Fatal("the last line is lost:", err)
		}
		if last := mounts[len(mounts)-1]; last.Point != "/"+point || last.Own != "ro" || last.Option("size") != "4k" {
			t.Errorf("%q was read as %+v", point, last)
		}
	})
}
