package network

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// This file reads /proc/PID/net, which shows another network namespace to a user who may not enter it.

// rows splits a table of /proc/PID/net into fields, and drops the rows that have fewer than width.
func rows(m host.Machine, pid int, name string, width int) ([][]string, error) {
	table, err := os.ReadFile(m.Proc(pid, "net", name))
	var found [][]string
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) >= width {
			found = append(found, fields)
		}
	}
	return found, err
}

func hexNumber(text string) int {
	n, _ := strconv.ParseUint(text, 16, 32)
	return int(n)
}

// hexAddress reads an address that the kernel printed as 32-bit words in host order.
func hexAddress(text string) facts.Address {
	raw, _ := hex.DecodeString(text)
	for word := range slices.Chunk(raw[:len(raw)/4*4], 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	return facts.AddressOf(raw)
}

func hexEndpoint(text string) facts.Endpoint {
	address, _, _ := strings.Cut(text, ":")
	return facts.Endpoint{Address: hexAddress(address), Port: hexPort(text)}
}

func hexPort(endpoint string) uint16 {
	_, port, _ := strings.Cut(endpoint, ":")
	return uint16(hexNumber(port))
}

// tcpFromProc reads a line at a time: the table of a busy node has tens of megabytes.
func tcpFromProc(m host.Machine, pid int, visit func(tcpEntry)) error {
	for _, name := range []string{"tcp", "tcp6"} {
		file, err := os.Open(m.Proc(pid, "net", name))
		if err != nil && name == "tcp" {
			return err
		} else if err != nil {
			break // a kernel without IPv6
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			row := strings.Fields(lines.Text())
			if len(row) < 10 {
				continue
			}
			if state, telling := socketStates[uint8(hexNumber(row[3]))]; telling {
				uid, _ := strconv.ParseUint(row[7], 10, 32)
				inode, _ := strconv.ParseUint(row[9], 10, 64)
				visit(tcpEntry{inode, uint32(uid), hexPort(row[1]), hexPort(row[2]), func() facts.Socket { return socketOfRow(state, row) }})
			}
		}
		if err := lines.Err(); err != nil {
			return err
		}
	}
	return nil
}

func socketOfRow(state facts.SocketState, row []string) facts.Socket {
	sent, received, _ := strings.Cut(row[4], ":")
	socket := facts.Socket{State: state, Local: hexEndpoint(row[1]), Remote: hexEndpoint(row[2]), RecvQueue: hexNumber(received), Resends: hexNumber(row[6])}
	if state == facts.Established {
		socket.SendQueue = hexNumber(sent)
	}
	return socket
}

// reversePathDrops reads a table in which each row of names is followed by its row of numbers.
func reversePathDrops(m host.Machine, pid int) int {
	table, _ := rows(m, pid, "netstat", 2)
	for pair := range slices.Chunk(table, 2) {
		if i := slices.Index(pair[0], "IPReversePathFilter"); i >= 0 && i < len(pair[len(pair)-1]) {
			drops, _ := strconv.Atoi(pair[len(pair)-1][i])
			return drops
		}
	}
	return 0
}

// procRoute is a row of the main IPv4 table.
type procRoute struct {
	link    string
	subnet  netip.Prefix
	gateway facts.Address
	metric  int
}

// procRoutes lists the most specific route first.
func procRoutes(m host.Machine, pid int) []procRoute {
	table, _ := rows(m, pid, "route", 8)
	var routes []procRoute
	for _, row := range table {
		destination := hexAddress(row[1])
		if !destination.IsValid() {
			continue
		}
		route := procRoute{link: facts.Printable(row[0]), subnet: netip.PrefixFrom(destination.Addr, bits.OnesCount(uint(hexNumber(row[7]))))}
		route.metric, _ = strconv.Atoi(row[6])
		if hexNumber(row[3])&unix.RTF_GATEWAY != 0 {
			route.gateway = hexAddress(row[2])
		}
		routes = append(routes, route)
	}
	slices.SortStableFunc(routes, func(a, b procRoute) int {
		return cmp.Or(b.subnet.Bits()-a.subnet.Bits(), a.metric-b.metric)
	})
	return routes
}

// localAddresses reads the routing trie, in which each leaf is followed by its routes.
func localAddresses(m host.Machine, pid int) []facts.Address {
	table, _ := rows(m, pid, "fib_trie", 2)
	var found []facts.Address
	var leaf facts.Address
	seen := map[facts.Address]bool{}
	for _, row := range table {
		if row[0] == "|--" {
			leaf = facts.ParseAddress(row[1])
		} else if slices.Equal(row, []string{"/32", "host", "LOCAL"}) && !seen[leaf] {
			seen[leaf], found = true, append(found, leaf)
		}
	}
	return found
}

func routesFromProc(m host.Machine, pid int, peers []facts.Address) []facts.Route {
	table, local := procRoutes(m, pid), localAddresses(m, pid)
	arp, _ := rows(m, pid, "arp", 6)
	var routes []facts.Route
	for _, peer := range peers {
		route := facts.Route{Peer: peer, Local: peer.IsLoopback() || slices.Contains(local, peer)}
		i := slices.IndexFunc(table, func(r procRoute) bool { return r.subnet.Contains(peer.Addr) })
		switch {
		case route.Local:
			route.Link = "lo"
		case i >= 0:
			route.Link, route.Gateway = table[i].link, table[i].gateway
		default:
			continue // another table, or IPv6, may have the route
		}
		for _, row := range arp {
			if row[5] == route.Link && facts.ParseAddress(row[0]) == route.NextHop() {
				route.Neighbour = facts.NeighbourAnswers
				if row[2] == "0x0" {
					route.Neighbour = facts.NeighbourSilent
				}
			}
		}
		routes = append(routes, route)
	}
	return routes
}

// linksFromProc takes flags from the job's sysfs. Where that is closed too, every interface is taken to be running.
func linksFromProc(m host.Machine, pid int) (facts.Links, error) {
	table, err := rows(m, pid, "dev", 17)
	addresses := addressesFromProc(m, pid)
	links := facts.Links{FromProc: true}
	for _, row := range table {
		name, isLink := strings.CutSuffix(row[0], ":")
		if !isLink {
			continue
		}
		link := facts.Link{Name: facts.Printable(name), Up: true, Running: true, Addresses: addresses[facts.Printable(name)]}
		if dir := m.Proc(pid, "root/sys/class/net", name); host.Number(dir+"/ifindex") > 0 {
			link.Index, link.MTU = host.Number(dir+"/ifindex"), host.Number(dir+"/mtu")
			link.Up = host.Number(dir+"/flags")&unix.IFF_UP != 0
			link.Running = slices.Contains([]string{"up", "unknown"}, host.Text(dir+"/operstate"))
			link.Master = host.Number(dir + "/master/ifindex")
			if _, err := os.Stat(dir + "/bridge"); err == nil {
				link.Kind = "bridge"
			}
		}
		links.List = append(links.List, link)
	}
	return links, err
}

func addressesFromProc(m host.Machine, pid int) map[string][]facts.LinkAddress {
	byLink, routes := map[string][]facts.LinkAddress{}, procRoutes(m, pid)
	for _, address := range localAddresses(m, pid) {
		link, length := linkOfAddress(routes, address)
		byLink[link] = append(byLink[link], facts.LinkAddress{Address: address, Bits: length})
	}
	v6, _ := rows(m, pid, "if_inet6", 6)
	for _, entry := range v6 {
		raw, _ := hex.DecodeString(entry[0])
		link := facts.Printable(entry[5])
		byLink[link] = append(byLink[link], facts.LinkAddress{Address: facts.AddressOf(raw), Bits: hexNumber(entry[2])})
	}
	return byLink
}

// linkOfAddress goes by the address's connected route. A pod's /32 has none, and is on the link of the default route.
func linkOfAddress(routes []procRoute, address facts.Address) (link string, length int) {
	if address.IsLoopback() {
		return "lo", 8
	}
	for _, route := range routes {
		if route.subnet.Contains(address.Addr) {
			if route.gateway.IsValid() || route.subnet.Bits() == 0 {
				return route.link, 32
			}
			return route.link, route.subnet.Bits()
		}
	}
	return "", 0
}
