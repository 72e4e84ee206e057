package nodetest

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"unstick/probes/facts"
)

// description is a node's file, read on top of parts.yaml.
type description struct {
	Parts    map[string]*part
	Counters map[string]counterSet // by driver

	Host            facts.Host
	Vendor, Product string
	CPU             struct {
		Vendor, Model string
		SoC           string // Grace's id
		Virtual       bool
		Link          pciLink // of its root ports
		NUMA          []facts.CPUSet
		PerSocket     int // NUMA nodes, if more than one
	}
	IOMMU string
	// ACS gives the control words. Ports without one lack the capability.
	ACS      struct{ Roots, Switches *uint16 }
	Modules  map[string]string // versions, by name
	Networks map[string]*segment
	Roots    []struct {
		Port  string // without one, the devices sit on the root bus
		NUMA  int
		Link  *pciLink // where it is less than the CPU's
		Below []slot
	}
	NFS netip.Addr
	Job struct {
		Nodes  int
		Env    map[string]string
		NVLink string  // "switch", "direct" or none
		Moves  float64 // GB/s from each GPU over NVLink
	}
}

// part is a model of device.
type part struct {
	Name                  string
	Vendor, Device, Class int
	Driver                string
	Link                  pciLink
	Adapter               struct{ Model, Board, Firmware string }
	GPU                   *struct {
		Capability           facts.CUDAVersion
		NVLinks, Watts       int
		Clock, ClockUnderCap int
	}
}

// slot places a part. Below a switch, the functions of one bus share a port.
type slot struct {
	Is, At          string
	Below           []slot
	RDMA, Interface string
	On              string       // the network that it is cabled to
	Address         netip.Prefix // of its interface
	Spare           bool         // a GPU that the job leaves idle
}

// segment is a network, and describes the ports that are cabled to it.
type segment struct {
	Layer     string
	Gigabits  int // 0 without a cable
	Lanes     string
	MTU       int
	Job, Data bool    // whether the job's sockets, and its collectives, use it
	NFS       bool    // whether the server is on it
	Moves     float64 // GB/s of collectives on each port, in each direction
	Events    map[string]counter
}

// counter is a total at the first reading, and its rise in a second.
type counter struct{ Total, Rise float64 }

// counterSet names a driver's counters by where they are read.
type counterSet struct{ Port, Hardware, RoCE, Ethtool []string }

// pciLink is written as "16 x8": GT/s and lanes.
type pciLink struct {
	speed float64
	width int
}

func (l *pciLink) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%g x%d", &l.speed, &l.width)
	return err
}

// startDir is taken before any test can change it.
var startDir, _ = os.Getwd()

func describe(t testing.TB, name string) *node {
	t.Helper()
	top := startDir
	for ; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, "go.mod")); err == nil {
			break
		}
	}
	var n node
	for _, file := range []string{"parts", name} {
		data, err := os.ReadFile(filepath.Join(top, "testdata/nodes", file+".yaml"))
		must(t, err)
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		must(t, decoder.Decode(&n.description))
	}
	must(t, n.assemble())
	return &n
}
