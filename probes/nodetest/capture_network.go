package nodetest

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"unstick/probes/facts"
)

// tableSlots is the length of the GID and partition tables. Real ones only have more empty slots.
const tableSlots = 8

func (c capture) rdmaClass() {
	for i, d := range c.adapters() {
		c.put(c.member(d, "infiniband_verbs", fmt.Sprint("uverbs", i)), files{"ibdev": d.RDMA})
		dir := c.member(d, "infiniband", d.RDMA)
		if a := d.part.Adapter; !d.efa() {
			c.put(dir, files{"hca_type": a.Model, "board_id": a.Board, "fw_ver": a.Firmware})
		}
		dir += "/ports/1"
		c.put(dir, portState(d, i))
		c.put(dir, portTables(d, i))
		c.put(dir, c.portCounterFiles(d))
	}
}

func portState(d *device, index int) files {
	state := files{
		"link_layer": d.network.Layer, "state": "4: ACTIVE", "phys_state": "5: LinkUp", "lid": "0x0", "sm_lid": "0x0",
		"rate": fmt.Sprintf("%d Gb/sec (%s)", d.network.Gigabits, d.network.Lanes),
	}
	switch infiniBand := d.network.Layer == facts.InfiniBand; {
	case infiniBand && d.cabled():
		state["lid"], state["sm_lid"] = fmt.Sprintf("%#x", 0x20+index), "0x1"
	case infiniBand:
		state["state"], state["phys_state"], state["rate"], state["lid"] = "1: DOWN", "2: Polling", "10 Gb/sec (4X SDR)", "0xffff"
	case !d.cabled():
		state["state"], state["phys_state"], state["rate"] = "1: DOWN", "3: Disabled", "40 Gb/sec (4X QDR)"
	}
	return state
}

// portTables gives RoCE two GIDs, one of each version, for its link-local address and two for its IPv4 address.
func portTables(d *device, index int) files {
	local := netip.MustParseAddr(fmt.Sprintf("fe80::200:5eff:fe00:53%02x", index))
	tables := files{}
	for i := range tableSlots {
		tables[fmt.Sprint("gids/", i)], tables[fmt.Sprint("pkeys/", i)] = netip.IPv6Unspecified().StringExpanded(), "0x0000"
	}
	tables["gids/0"], tables["pkeys/0"] = local.StringExpanded(), "0xffff"
	if d.network.Layer != facts.Ethernet || !d.Address.IsValid() {
		return tables
	}
	mapped := netip.AddrFrom16(d.Address.Addr().As16())
	for i, address := range []netip.Addr{local, local, mapped, mapped} {
		tables[fmt.Sprint("gids/", i)] = address.StringExpanded()
		tables[fmt.Sprint("gid_attrs/types/", i)] = []string{"IB/RoCE v1", "RoCE v2"}[i%2]
		tables[fmt.Sprint("gid_attrs/ndevs/", i)] = d.Interface
	}
	return tables
}

func (c capture) portCounterFiles(d *device) files {
	port, texts := c.portCounters(d, 0), files{}
	set := func(dir string, names []string, values facts.Events) {
		for _, name := range names {
			texts[dir+name] = fmt.Sprint(values[name])
		}
	}
	set("counters/", c.Counters[d.part.Driver].Port, port.Events)
	set("hw_counters/", c.hardwareCounters(d), port.Events)
	if d.efa() {
		texts["hw_counters/tx_bytes"], texts["hw_counters/tx_pkts"] = fmt.Sprint(port.Sent), fmt.Sprint(port.SentPackets)
		texts["hw_counters/rx_bytes"], texts["hw_counters/rx_pkts"] = fmt.Sprint(port.Received), fmt.Sprint(port.ReceivedPackets)
	} else {
		const word = 4 // bytes, in which InfiniBand counts data
		texts["counters/port_xmit_data"], texts["counters/port_xmit_packets"] = fmt.Sprint(port.Sent/word), fmt.Sprint(port.SentPackets)
		texts["counters/port_rcv_data"], texts["counters/port_rcv_packets"] = fmt.Sprint(port.Received/word), fmt.Sprint(port.ReceivedPackets)
	}
	return texts
}

// netClass writes the interfaces to sysfs, and to the tables of process 1, whose namespace stands for the node's.
func (c capture) netClass() {
	hardware := map[string]*device{}
	for _, d := range c.interfaces() {
		hardware[d.Interface] = d
	}
	totals := "Inter-|   Receive |  Transmit\n face |bytes packets errs drop fifo frame compressed multicast|bytes packets errs drop fifo colls carrier compressed"
	routes, trie := "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT", "Local:"
	for _, link := range c.links().List {
		var counted facts.LinkCounters
		dir := "sys/devices/virtual/net/" + link.Name
		if d := hardware[link.Name]; d != nil {
			dir, counted = c.member(d, "net", link.Name), c.linkCounters(d, 0)
		} else {
			c.symlink("sys/class/net/"+link.Name, dir)
		}
		c.put(dir, linkFiles(link, counted))
		totals += fmt.Sprintf("\n%6s: %d %d %d %d 0 0 0 0 %d %d %d 0 0 0 0 0", link.Name,
			counted.Received, counted.ReceivedPackets, counted.Events["rx_errors"], counted.Events["rx_dropped"],
			counted.Sent, counted.SentPackets, counted.Events["tx_errors"])
		for _, a := range link.Addresses {
			trie += fmt.Sprintf("\n  |-- %s\n     /32 host LOCAL", a.Address)
			if !a.Address.IsLoopback() {
				routes += fmt.Sprintf("\n%s\t%08X\t00000000\t0001\t0\t0\t0\t%08X\t0\t0\t0",
					link.Name, binary.NativeEndian.Uint32(a.Subnet().Addr().AsSlice()), binary.NativeEndian.Uint32(net.CIDRMask(a.Bits, 32)))
			}
		}
	}
	c.put("proc/1/net", files{"dev": totals, "route": routes, "fib_trie": trie})
	c.symlink("proc/1/root/sys", "sys")
}

func linkFiles(link facts.Link, counted facts.LinkCounters) files {
	texts := files{
		"ifindex": strconv.Itoa(link.Index), "mtu": strconv.Itoa(link.MTU), "dev_port": "0", "flags": "0x1002", "operstate": "down", "speed": "-1",
		"carrier_changes":     fmt.Sprint(counted.Events["carrier_changes"]),
		"statistics/tx_bytes": fmt.Sprint(counted.Sent), "statistics/tx_packets": fmt.Sprint(counted.SentPackets),
		"statistics/rx_bytes": fmt.Sprint(counted.Received), "statistics/rx_packets": fmt.Sprint(counted.ReceivedPackets),
	}
	if link.MAC != "" {
		texts["address"] = string(link.MAC)
	}
	if link.Up {
		texts["flags"] = "0x1003"
	}
	if link.Running {
		texts["operstate"] = "up"
	}
	if link.Speed > 0 {
		texts["speed"] = strconv.Itoa(link.Speed)
	}
	if link.Kind == "bridge" {
		texts["bridge/stp_state"] = "0"
	}
	return texts
}
