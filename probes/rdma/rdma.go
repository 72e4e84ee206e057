// Package rdma reads RDMA adapters from sysfs, and what the job has of them. It opens no device and reads no counter.
package rdma

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	classDir = "sys/class/infiniband"
	// sideLimit bounds a read that the rest can do without, so that a hung mount does not cost us the ports.
	sideLimit = time.Second
)

// Read takes the job's view. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.RDMA, error) {
	var found facts.RDMA
	view := m.SeenBy(job.View())
	names, err := adapterNames(m, view)
	if err != nil {
		return found, err
	}
	// Each read of a port asks the adapter's firmware, so adapters are read side by side.
	var reading sync.WaitGroup
	found.Adapters = make([]facts.Adapter, len(names))
	for i, name := range names {
		reading.Go(func() { found.Adapters[i] = readAdapter(m, view, name) })
	}
	if job != nil && !job.Denied {
		found.Libraries, _ = host.Within(sideLimit, func() (*facts.RDMALibraries, error) { return readLibraries(m, job) })
	}
	reading.Wait()
	if len(names) == 0 {
		return found, nil
	}
	markAccess(m, job, found.Adapters)
	markManagement(m, found.Adapters)
	found.RoutesKnown = markRouted(m, job, found.Adapters)
	found.Memlock, found.OFED = readMemlock(m, job), ofedVersion(m)
	found.PeerMemory = slices.ContainsFunc(peerMemoryFiles, func(file string) bool { return exists(m.Path(file)) })
	found.DMABuf = strings.Contains(text(m.Path("proc/driver/nvidia/version")), "Open Kernel Module")
	if slices.ContainsFunc(found.Adapters, facts.Adapter.EFA) {
		found.Instance = text(m.Path("sys/class/dmi/id/product_name"))
	}
	return found, nil
}

// peerMemoryFiles are those that NCCL itself looks for.
var peerMemoryFiles = []string{
	"sys/module/nvidia_peermem/version", "sys/kernel/mm/memory_peers/nv_mem/version", "sys/kernel/mm/memory_peers/nv_mem_nc/version",
}

// adapterNames joins both views: a container may lack the node's adapters, or hold some that were moved into it.
func adapterNames(views ...host.Machine) ([]string, error) {
	var names []string
	for i, view := range views {
		more, err := host.Names(view.Path(classDir))
		if i == 0 && err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(more, func(name string) bool { return managesPlanes(view.Path(classDir, name)) })...)
	}
	slices.SortFunc(names, func(a, b string) int {
		const digits = "0123456789"
		return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), cmp.Compare(a, b))
	})
	return slices.Compact(names), nil
}

// managesPlanes is true of the second device that a multi-plane adapter, such as ConnectX-8, may show for the subnet
// manager. It has a port for each plane, and carries no data: its function's only device file is the adapter's own.
func managesPlanes(dir string) bool {
	files, _ := host.Names(filepath.Join(dir, "device/infiniband_verbs"))
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool {
		owner := text(dir, "device/infiniband_verbs", file, "ibdev")
		return owner == "" || owner == facts.Printable(filepath.Base(dir))
	})
}

func readAdapter(m, view host.Machine, name string) facts.Adapter {
	adapter := facts.Adapter{Name: facts.Printable(name)}
	dir := view.Path(classDir, name)
	if !exists(dir) {
		dir, adapter.Access = m.Path(classDir, name), facts.DeviceHidden
	}
	adapter.Model, adapter.Board, adapter.Firmware = text(dir, "hca_type"), text(dir, "board_id"), text(dir, "fw_ver")
	adapter.Driver, adapter.Virtual = linkName(dir, "device/driver"), exists(dir, "device/physfn")
	if vendor := number(dir, "device/vendor"); vendor != 0 {
		adapter.PCIID = fmt.Sprintf("%04x:%04x", vendor, number(dir, "device/device"))
	}
	if parent := linkName(dir, "device"); strings.Count(parent, ":") == 2 {
		adapter.BusID = parent
	}
	adapter.Ports = readPorts(dir, adapter.Name)
	return adapter
}

// markManagement finds the four functions through which an HGX B200 board manages its NVSwitches.
// Product data is slow to read, so no other slot is asked for it.
func markManagement(m host.Machine, adapters []facts.Adapter) {
	for _, last := range adapters {
		slot, isFourth := strings.CutSuffix(last.BusID, ".3")
		if !isFourth || last.Virtual || last.Driver != "mlx5_core" {
			continue
		}
		data, _ := host.Within(sideLimit/2, func() ([]byte, error) { return host.Head(m.Path("sys/bus/pci/devices", slot+".0", "vpd"), 1024) })
		// A guest may be given four real adapters in one slot, but not such slow ones.
		otherRate := func(p facts.Port) bool { return p.State == facts.PortActive && !strings.HasPrefix(p.Rate, "100 ") }
		guessed := len(data) == 0 && shapedLikeManagement(m, m.Path(classDir, last.Name)) && !slices.ContainsFunc(last.Ports, otherRate)
		if !guessed && !strings.Contains(string(data), "SMDL=SW_MNG") {
			continue
		}
		for i := range adapters {
			if strings.HasPrefix(adapters[i].BusID, slot+".") {
				adapters[i].Management = true
			}
		}
	}
}

// ofedVersion takes the version that NVIDIA's drivers give their module. Only they bring mlx_compat.
func ofedVersion(m host.Machine) string {
	if !exists(m.Path("sys/module/mlx_compat")) {
		return ""
	}
	return text(m.Path("sys/module/mlx5_core/version"))
}

// text reads a one-value file, and gives "" if it cannot.
func text(parts ...string) string {
	data, _ := host.Head(filepath.Join(parts...), 256)
	return facts.Printable(strings.TrimSpace(string(data)))
}

func number(parts ...string) int { return host.Number(filepath.Join(parts...)) }

// exists does not follow a last link: inside a container, an absolute one would lead into our own files.
func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

func linkName(parts ...string) string { return facts.Printable(host.LinkName(filepath.Join(parts...))) }
