// Package counters reads the running totals of RDMA ports and network interfaces.
package counters

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/probes/facts"
	"unstick/probes/host"
	"unstick/probes/network"
	"unstick/probes/rdma"
)

// Read takes one reading. job is nil when the node runs none.
func Read(m host.Machine, job *facts.Job) (facts.Counters, error) {
	ports, err := rdma.Countable(m, job)
	if err != nil {
		return facts.Counters{}, err
	}
	// Each file of a port asks the adapter's firmware, so ports are read side by side.
	var reading sync.WaitGroup
	found := facts.Counters{Ports: make([]facts.PortCounters, len(ports))}
	rails := map[string]bool{}
	for i, port := range ports {
		rails[port.Interface] = true
		reading.Go(func() { found.Ports[i] = readPort(port) })
	}
	found.Links = network.ReadCounters(m, job, rails)
	reading.Wait()
	found.Ports = slices.DeleteFunc(found.Ports, func(p facts.PortCounters) bool { return p.Adapter == "" })
	return found, nil
}

// refusing holds the files whose read has failed. The driver may log each failure, and a watch would repeat it
// every second, so they are left alone for as long as this worker lives.
var refusing sync.Map

// wordSize is the unit of InfiniBand's data counters, at any link width.
const wordSize = 4

// readPort stops at the first error, and gives the zero value if nothing came before it.
func readPort(port rdma.PortFolder) (read facts.PortCounters) {
	totals := map[string]*uint64{
		"port_xmit_data": &read.Sent, "port_rcv_data": &read.Received, "port_xmit_packets": &read.SentPackets, "port_rcv_packets": &read.ReceivedPackets,
		// EFA and soft-RoCE have only their own.
		"tx_bytes": &read.Sent, "rx_bytes": &read.Received, "tx_pkts": &read.SentPackets, "rx_pkts": &read.ReceivedPackets,
		"sent_pkts": &read.SentPackets, "rcvd_pkts": &read.ReceivedPackets,
	}
	isTotal, isEvent := func(name string) bool { return totals[name] != nil }, func(name string) bool { return facts.MeaningOf(name) != "" }
	standard, own := filepath.Join(port.Path, "counters"), filepath.Join(port.Path, "hw_counters")
	// Those of the physical link come last, since a virtual function may refuse just them.
	for _, path := range slices.Concat(filesIn(standard, isTotal), filesIn(own, isTotal), filesIn(own, isEvent), filesIn(standard, isEvent)) {
		if _, refused := refusing.Load(path); refused {
			break
		}
		data, err := host.Head(path, 32)
		if err != nil {
			refusing.Store(path, true)
			break
		}
		value, err := strconv.ParseUint(strings.TrimSpace(string(data)), 10, 64)
		if err != nil {
			continue // such as "N/A (no PMA)"
		}
		if read.Events == nil {
			read.Adapter, read.Number, read.Events = port.Adapter, port.Number, facts.Events{}
		}
		switch name := filepath.Base(path); {
		case isEvent(name):
			read.Events[name] = value
		case strings.HasSuffix(name, "_data"):
			*totals[name] = value * wordSize
		case *totals[name] == 0:
			*totals[name] = value
		}
	}
	return read
}

func filesIn(dir string, wanted func(name string) bool) (paths []string) {
	names, _ := host.Names(dir)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if wanted(name) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
