package gpu

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	sampleMaps = `7f00-7f01 r-xp 00000000 08:01 11 /usr/local/cuda/compat/libcuda.so.580.65.06 (deleted)
7f01-7f02 r-xp 00000000 08:01 12 /opt/my env/nvidia/cu13/lib/libcudart.so.13
7f02-7f03 r-xp 00000000 08:01 13 /opt/my env/vision.libs/libcudart-41118559.so.12.4.127
7f03-7f04 r-xp 00000000 08:01 14 /usr/lib/libcudadebugger.so.575.57.08
7f04-7f05 rw-p 00000000 00:00 0 [heap]
`
	sampleInformation = "Model: \t\t NVIDIA L4\nGPU UUID: \t GPU-????????-????\nBus Location: \t 0000:3b:00.0\nDevice Minor: \t 2\n"
	sampleBanner      = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.120  Release Build\nGCC version:  gcc version 12.2.0"
)

func TestACapture(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{
		"proc/driver/nvidia/version": sampleBanner, "proc/driver/nvidia/gpus/0000:3b:00.0/information": sampleInformation,
		"proc/7/maps": sampleMaps, "proc/7/root/dev/nvidia-caps-imex-channels/channel0": "",
		"sys/bus/pci/devices/0000:3b:00.4/physfn": "", "sys/bus/pci/devices/0000:5e:00.0/config": strings.Repeat("\xff", 64),
	}
	for bus, ids := range map[string]string{
		"3b:00.0": "0x10de 0x030200 0x27b8", "5e:00.0": "0x10de 0x030000 0x2684", "c1:00.0": "0x10de 0x068000 0x22a3",
		"3b:00.1": "0x10de 0x040300 0x22ba", "3b:00.4": "0x10de 0x030200 0x27b8", // sound, and a virtual function
		"00:08.0": "0x10de 0x068000 0x0373", "02:00.0": "0x1a03 0x030000 0x2000", // a chipset's bridge, and the console
	} {
		for i, name := range []string{"vendor", "class", "device"} {
			files["sys/bus/pci/devices/0000:"+bus+"/"+name] = strings.Fields(ids)[i]
		}
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	want := facts.GPUs{
		Switches: 1, Module: "550.120",
		List: []facts.GPU{
			{Bus: "0000:3b:00.0", Model: 0x27b8, Minor: 2, Name: "NVIDIA L4"},
			{Bus: "0000:5e:00.0", Model: 0x2684, Minor: facts.Unknown, Silent: true},
		},
		Job: facts.JobCUDA{
			Runtime: facts.CUDAVersion{Major: 12, Minor: 4}, RuntimeFile: "/opt/my env/vision.libs/libcudart-41118559.so.12.4.127",
			Driver: "580.65.06", DriverFile: "/usr/local/cuda/compat/libcuda.so.580.65.06", IMEXChannels: new(1),
		},
	}
	if got, err := Read(host.At(root), &facts.Job{Ranks: []facts.Process{{PID: 7}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestTheDriverListsTheGPUsThatSysfsHides(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(root+"/proc/driver/nvidia/gpus/0035:04:00.0", 0o755); err != nil {
		t.Fatal(err)
	}
	if got, _ := Read(host.At(root), nil); len(got.List) != 1 || got.List[0].Bus != "0035:04:00.0" {
		t.Errorf("%+v", got)
	}
}

func FuzzParsers(f *testing.F) {
	for _, text := range []string{sampleMaps, sampleInformation, sampleBanner, "00000008:3B:00.0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cuda, g, bus := mappedCUDA(strings.NewReader(text)), withInformation(facts.GPU{}, text), facts.GPUBusID(text)
		kept := strings.Join([]string{cuda.Driver, string(cuda.DriverFile), string(cuda.RuntimeFile), g.Name, g.UUID, moduleVersion(text)}, "")
		if kept != facts.Printable(kept) || g.Minor < 0 || cuda.Runtime.Major < 0 || facts.GPUBusID(bus) != bus {
			t.Errorf("%+v, %+v, %q", cuda, g, bus)
		}
	})
}

func TestBAR1IsTheLargestRegion(t *testing.T) {
	const registers, unused = "0xa0000000 0xa0ffffff 0x40200\n", "0x0 0x0 0x0\n"
	for resource, want := range map[string]uint64{
		registers + "0x6000000000 0x600fffffff 0x14220c\n" + unused:                                  256 << 20,
		registers + unused + "0x2000000000 0x3fffffffff 0x14220c\n":                                  128 << 30,
		registers + strings.Repeat(unused, 4) + "0x3000 0x307f 0x40101\n0x1000000 0x107ffff 0x46200": 0,
	} {
		if got := windowIn(resource); got == nil || got.Total != want {
			t.Errorf("%q: got %+v", resource, got)
		}
	}
	if got := windowIn(""); got != nil {
		t.Errorf("an unread file gave %+v", got)
	}
}
