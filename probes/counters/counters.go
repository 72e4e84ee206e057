// Package counters reads the running totals of RDMA ports and network interfaces.
package counters

import (
	"errors"
	"io/fs"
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

// refusing holds the folders in which a read has failed. The driver may log each failure, and a watch would repeat it
// every second, so they are left alone for as long as this worker lives.
var refusing sync.Map

// wordSize is the unit of InfiniBand's data counters, at any link width.
const wordSize = 4

// readPort gives the zero value for a port that has no counters, or refuses them.
func readPort(port rdma.PortFolder) facts.PortCounters {
	if _, refused := refusing.Load(port.Path); refused {
		return facts.PortCounters{}
	}
	read := facts.PortCounters{Adapter: port.Adapter, Number: port.Number, Events: facts.Events{}}
	totals := map[string]*uint64{
		"port_xmit_data": &read.Sent, "port_rcv_data": &read.Received, "port_xmit_packets": &read.SentPackets, "port_rcv_packets": &read.ReceivedPackets,
		// EFA and soft-RoCE have only their own.
		"tx_bytes": &read.Sent, "rx_bytes": &read.Received, "tx_pkts": &read.SentPackets, "rx_pkts": &read.ReceivedPackets,
		"sent_pkts": &read.SentPackets, "rcvd_pkts": &read.ReceivedPackets,
	}
	answered := false
	for _, folder := range []string{"counters", "hw_counters"} {
		names, _ := host.Names(filepath.Join(port.Path, folder))
		slices.Sort(names)
		for _, name := range names {
			total := totals[name]
			if total == nil && facts.MeaningOf(name) == "" || total != nil && *total > 0 {
				continue
			}
			data, err := host.Head(filepath.Join(port.Path, folder, name), 32)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				refusing.Store(port.Path, true)
				return facts.PortCounters{}
			}
			value, err := strconv.ParseUint(strings.TrimSpace(string(data)), 10, 64)
			switch {
			case err != nil: // such as "N/A (no PMA)"
				continue
			case total == nil:
				read.Events[name] = value
			case strings.HasSuffix(name, "_data"):
				*total = value * wordSize
			default:
				*total = value
			}
			answered = true
		}
	}
	if !answered {
		return facts.PortCounters{}
	}
	return read
}
