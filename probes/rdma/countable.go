package rdma

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// manyAdapters is more than any node has without SR-IOV.
const manyAdapters = 40

// PortFolder says where a port's files are.
type PortFolder struct {
	Adapter   string
	Number    int
	Interface string
	Path      string
}

// Countable lists the ports whose counters are safe to read. It asks no firmware.
func Countable(m host.Machine, job *facts.Job) ([]PortFolder, error) {
	view := m.SeenBy(job.View())
	names, err := adapterNames(m, view)
	var open []string
	if len(names) > manyAdapters {
		for file := range openDevices(m, job) {
			open = append(open, text(view.Path(verbsDir, filepath.Base(string(file)), "ibdev")))
		}
	}
	var ports []PortFolder
	for _, name := range names {
		dir := view.Path(classDir, name)
		if !exists(dir) {
			dir = m.Path(classDir, name)
		}
		spareFunction := len(names) > manyAdapters && exists(dir, "device/physfn") && !slices.Contains(open, name)
		if spareFunction || shapedLikeManagement(m, dir) {
			continue
		}
		for _, n := range portNumbers(dir) {
			ports = append(ports, PortFolder{facts.Printable(name), n, interfaceOf(dir, n), filepath.Join(dir, "ports", strconv.Itoa(n))})
		}
	}
	return ports, err
}

// shapedLikeManagement tells the adapter that leads to the NVSwitches without its product data, which needs root.
// It has four physical InfiniBand functions in one slot, and a card for the fabric has at most two.
func shapedLikeManagement(m host.Machine, dir string) bool {
	slot, _, isPCI := strings.Cut(linkName(dir, "device"), ".")
	fourth := m.Path("sys/bus/pci/devices", slot+".3")
	return isPCI && linkName(fourth, "driver") == "mlx5_core" && !exists(fourth, "physfn") && !exists(dir, "device/physfn") &&
		text(dir, "ports/1/link_layer") == facts.InfiniBand
}
