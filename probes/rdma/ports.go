package rdma

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

const (
	maxGIDs       = 1024 // soft-RoCE's table, the largest
	maxPartitions = 128
)

func portNumbers(adapterDir string) (numbers []int) {
	names, _ := host.Names(filepath.Join(adapterDir, "ports"))
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

func readPorts(adapterDir, adapter string) []facts.Port {
	var ports []facts.Port
	for _, n := range portNumbers(adapterDir) {
		dir := filepath.Join(adapterDir, "ports", strconv.Itoa(n))
		port := facts.Port{
			Adapter: adapter, Number: n, State: stateName(dir, "state"), Physical: stateName(dir, "phys_state"),
			LinkLayer: text(dir, "link_layer"), Rate: text(dir, "rate"), Interface: interfaceOf(adapterDir, n),
		}
		switch port.LinkLayer {
		case facts.InfiniBand:
			port.LID, port.ManagerLID, port.GUID = number(dir, "lid"), number(dir, "sm_lid"), guidOf(dir)
			if port.State == facts.PortActive {
				port.Partitions = readPartitions(dir)
			}
		case facts.Ethernet:
			if port.State == facts.PortActive {
				port.GIDs, port.GIDSlots = readGIDs(dir)
			}
		}
		ports = append(ports, port)
	}
	return ports
}

// guidOf takes the lower half of an InfiniBand port's first GID, and writes it as ibstat does.
func guidOf(dir string) facts.HardwareAddress {
	gid := facts.ParseAddress(text(dir, "gids/0")).As16()
	if guid := binary.BigEndian.Uint64(gid[8:]); guid != 0 {
		return facts.HardwareAddress(fmt.Sprintf("0x%016x", guid))
	}
	return ""
}

// stateName takes the word from "4: ACTIVE".
func stateName(parts ...string) string {
	_, name, _ := strings.Cut(text(parts...), ": ")
	return name
}

// interfaceOf names a port's network interface. A software device has no PCI function, and names its parent instead.
func interfaceOf(adapterDir string, port int) string {
	names, _ := host.Names(filepath.Join(adapterDir, "device/net"))
	slices.Sort(names)
	// In switchdev mode the function also has an interface for each of its virtual ones, all with the same dev_port.
	if len(names) > 1 {
		if own := text(adapterDir, "ports", strconv.Itoa(port), "gid_attrs/ndevs/0"); slices.Contains(names, own) {
			return own
		}
	}
	for _, name := range names {
		if number(adapterDir, "device/net", name, "dev_port") == port-1 {
			return facts.Printable(name)
		}
	}
	return text(adapterDir, "parent")
}

func readPartitions(dir string) []uint16 {
	var keys []uint16
	inUse := 1
	for i := range maxPartitions {
		key, err := strconv.ParseUint(text(dir, "pkeys", strconv.Itoa(i)), 0, 16)
		if err != nil {
			break
		}
		keys = append(keys, uint16(key))
		if key != 0 {
			inUse = len(keys)
		}
	}
	return keys[:min(inUse, len(keys))]
}

// readGIDs reads every slot, because a container's entries may come after any number of empty ones.
func readGIDs(dir string) (gids []facts.GID, slots int) {
	for ; slots < maxGIDs; slots++ {
		index := strconv.Itoa(slots)
		data, err := os.ReadFile(filepath.Join(dir, "gids", index))
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, 0
		}
		address := facts.ParseAddress(strings.TrimSpace(string(data)))
		if !address.IsValid() || address.IsUnspecified() || address.String() == "fe80::" {
			continue
		}
		gid := facts.GID{Index: slots, Address: address, Interface: text(dir, "gid_attrs/ndevs", index)}
		switch text(dir, "gid_attrs/types", index) {
		case "IB/RoCE v1", "RoCE v1":
			gid.Version = 1
		case "RoCE v2":
			gid.Version = 2
		}
		gids = append(gids, gid)
	}
	return gids, slots
}

// markRouted reports whether the routes could be read.
func markRouted(m host.Machine, job *facts.Job, adapters []facts.Adapter) bool {
	var gids []*facts.GID
	for _, adapter := range adapters {
		for _, port := range adapter.Ports {
			for i := range port.GIDs {
				gids = append(gids, &port.GIDs[i])
			}
		}
	}
	if len(gids) == 0 {
		return false
	}
	routed, err := host.Within(sideLimit/2, func() (map[string]bool, error) { return interfacesWithGateways(m, job) })
	for _, gid := range gids {
		gid.Routed = routed[gid.Interface]
	}
	return err == nil
}
