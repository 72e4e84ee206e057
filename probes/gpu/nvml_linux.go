//go:build linux && cgo

package gpu

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/dl"
	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	libraryName = "libnvidia-ml.so.1"
	// maxGPUs bounds a count that a sick driver gives.
	maxGPUs = 64
)

// versions lists the symbols that go-nvml chooses among. It calls the newest that the library has, and the first
// if there is none.
var versions = map[string][]string{
	"nvmlInit":                             {"_v2"},
	"nvmlDeviceGetCount":                   {"_v2"},
	"nvmlDeviceGetHandleByIndex":           {"_v2"},
	"nvmlDeviceGetPciInfo":                 {"_v2", "_v3"},
	"nvmlDeviceGetNvLinkRemotePciInfo":     {"_v2"},
	"nvmlDeviceGetComputeRunningProcesses": {"_v2", "_v3"},
}

// session is NVML, loaded. It is never shut down: that can block, and the worker is about to end.
type session struct {
	*reader
	library *dl.DynamicLibrary
}

// device is a GPU that NVML has opened.
type device struct {
	*session
	handle nvml.Device
	index  int // in the list of GPUs found
}

// call looks the function up first, because calling one that the library lacks ends the process. For the same reason
// a Return is never printed: that calls nvmlErrorString.
func (s *session) call(function, gpu string, call func() nvml.Return) nvml.Return {
	has := func(suffix string) bool { return s.library.Lookup(function+suffix) == nil }
	if !has("") && !slices.ContainsFunc(versions[function], has) {
		if !slices.Contains(s.found.Lacks, function) {
			s.found.Lacks = append(s.found.Lacks, function)
		}
		return nvml.ERROR_FUNCTION_NOT_FOUND
	}
	return await(s.reader, function, gpu, call)
}

// ask is call, for a function that gives one value.
func ask[T any](s *session, function, gpu string, get func() (T, nvml.Return)) (value T, status nvml.Return) {
	status = s.call(function, gpu, func() (status nvml.Return) {
		value, status = get()
		return status
	})
	return value, status
}

// query asks about one GPU. It gives the zero value on any error, and asks nothing more of a GPU that has failed.
func query[T any](d device, function string, get func() (T, nvml.Return)) (value T, ok bool) {
	if d.gpu().Error != 0 {
		return value, false
	}
	got, status := ask(d.session, function, d.gpu().Bus, get)
	if status == nvml.SUCCESS {
		return got, true
	}
	if blamesGPU(status) {
		d.gpu().Error, d.gpu().FailedCall = facts.NVMLError(status), function
	}
	return value, false
}

func blamesGPU(status nvml.Return) bool {
	return slices.Contains([]facts.NVMLError{facts.NVMLGPULost, facts.NVMLResetRequired, facts.NVMLNoPower, facts.NVMLInterrupts}, facts.NVMLError(status))
}

func (d device) gpu() *facts.GPU { return &d.found.List[d.index] }

// readNVML loads the library that this process's own loader finds. The job's copy is the job's code, and is never run.
func (r *reader) readNVML() {
	s := &session{r, dl.New(libraryName, dl.RTLD_LAZY|dl.RTLD_GLOBAL)}
	if await(r, "loading "+libraryName, "", s.library.Open) != nil {
		r.found.NVML = facts.NVMLNoLibrary
		return
	}
	r.found.NVML, r.found.Library = facts.NVMLFailed, loadedRelease()
	status, count := s.call("nvmlInit", "", nvml.Init), 0
	if status == nvml.SUCCESS {
		s.readVersions()
		count, status = ask(s, "nvmlDeviceGetCount", "", nvml.DeviceGetCount)
	}
	if status != nvml.SUCCESS {
		r.found.Start = facts.NVMLError(status)
		return
	}
	r.found.NVML = facts.NVMLStarted
	devices := s.openAll(min(count, maxGPUs))
	// Each pass covers every GPU, so that a call that sticks costs only what matters less.
	for _, pass := range []func(device){device.readUse, device.readHealth, device.readFabric, device.readNVLinks} {
		for _, d := range devices {
			pass(d)
		}
	}
	readP2P(devices)
	r.opened = devices
}

// loadedRelease takes the library's version from the name of its file, since one that does not fit will not say.
func loadedRelease() string {
	maps, err := os.Open("/proc/self/maps")
	if err != nil {
		return ""
	}
	defer maps.Close()
	for file := range host.MappedFiles(maps) {
		file = strings.TrimSuffix(file, host.Deleted)
		if release, ok := strings.CutPrefix(path.Base(file), "libnvidia-ml.so."); ok && isRelease(release) {
			return release
		}
	}
	return ""
}

func (s *session) readVersions() {
	if driver, status := ask(s, "nvmlSystemGetDriverVersion", "", nvml.SystemGetDriverVersion); status == nvml.SUCCESS {
		s.found.Module = cmp.Or(s.found.Module, facts.Clean(driver))
	}
	if cuda, status := ask(s, "nvmlSystemGetCudaDriverVersion", "", nvml.SystemGetCudaDriverVersion); status == nvml.SUCCESS {
		s.found.CUDA = facts.CUDAVersion{Major: cuda / 1000, Minor: cuda % 1000 / 10}
	}
}

// openAll joins NVML's GPUs to those on the bus.
func (s *session) openAll(count int) (devices []device) {
	var broken []facts.GPU
	for i := range count {
		name, function := strconv.Itoa(i), "nvmlDeviceGetHandleByIndex"
		handle, status := ask(s, function, name, func() (nvml.Device, nvml.Return) { return nvml.DeviceGetHandleByIndex(i) })
		var pci nvml.PciInfo
		if status == nvml.SUCCESS {
			function = "nvmlDeviceGetPciInfo"
			pci, status = ask(s, function, name, handle.GetPciInfo)
		}
		if blamesGPU(status) || status == nvml.ERROR_UNKNOWN {
			broken = append(broken, facts.GPU{Minor: facts.Unknown, Error: facts.NVMLError(status), FailedCall: function})
		}
		if bus := busID(pci); status == nvml.SUCCESS && bus != "" {
			d := device{s, handle, slices.IndexFunc(s.found.List, func(g facts.GPU) bool { return g.Bus == bus })}
			if d.index < 0 {
				d.index, s.found.List = len(s.found.List), append(s.found.List, facts.GPU{Bus: bus, Minor: facts.Unknown})
			}
			d.readIdentity()
			devices = append(devices, d)
		}
	}
	s.place(broken)
	return devices
}

// place finds the GPUs that NVML could not open by elimination. That fails when others are hidden too.
func (s *session) place(broken []facts.GPU) {
	var unseen []*facts.GPU
	for i := range s.found.List {
		if g := &s.found.List[i]; !g.Seen && g.Error == 0 && g.Driver == nvidiaDriver {
			unseen = append(unseen, g)
		}
	}
	if len(unseen) != len(broken) {
		s.found.List = append(s.found.List, broken...)
		return
	}
	for i, g := range unseen {
		g.Error, g.FailedCall = broken[i].Error, broken[i].FailedCall
	}
}

func busID(pci nvml.PciInfo) string {
	var id []byte
	for _, char := range pci.BusId {
		id = append(id, byte(char))
	}
	return facts.GPUBusID(unix.ByteSliceToString(id))
}
