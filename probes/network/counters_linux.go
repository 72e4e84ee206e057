package network

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/safchain/ethtool"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// maxCounted bounds the work on a node with thousands of interfaces. The rails come first, and then the busiest.
const maxCounted = 64

// ReadCounters gives the totals of the job's interfaces. rails names those that belong to RDMA ports.
func ReadCounters(m host.Machine, job *facts.Job, rails map[string]bool) []facts.LinkCounters {
	pid := m.Viewpoint(job.View())
	links := countersFromProc(m, cmp.Or(pid, os.Getpid()))
	weight := func(link facts.LinkCounters) uint64 {
		if rails[link.Name] {
			return ^uint64(0)
		}
		return link.Sent + link.Received
	}
	slices.SortStableFunc(links, func(a, b facts.LinkCounters) int { return cmp.Compare(weight(b), weight(a)) })
	links = links[:min(len(links), maxCounted)]
	// Asking a driver would wake a port that has never been used.
	used := slices.DeleteFunc(slices.Clone(links), func(link facts.LinkCounters) bool { return weight(link) == 0 })
	if denied := m.InNetworkOf(job.View(), func() { addFromDrivers(used) }); denied != nil {
		for _, link := range used {
			if changes, err := strconv.ParseUint(host.Text(m.SeenBy(pid).Path("sys/class/net", link.Name, "carrier_changes")), 10, 64); err == nil {
				link.Events["carrier_changes"] = changes
			}
		}
	}
	return links
}

func countersFromProc(m host.Machine, pid int) (links []facts.LinkCounters) {
	table, _ := rows(m, pid, "dev", 17)
	for _, row := range table {
		column := func(i int) uint64 {
			n, _ := strconv.ParseUint(row[i], 10, 64)
			return n
		}
		if name, isLink := strings.CutSuffix(row[0], ":"); isLink && name != "lo" {
			links = append(links, facts.LinkCounters{
				Name:    facts.Printable(name),
				Traffic: facts.Traffic{Received: column(1), ReceivedPackets: column(2), Sent: column(9), SentPackets: column(10)},
				Events:  facts.Events{"rx_errors": column(3), "tx_errors": column(11)},
			})
		}
	}
	return links
}

// addFromDrivers goes one link at a time, because the kernel holds one lock for all of them.
func addFromDrivers(links []facts.LinkCounters) {
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return
	}
	defer tool.Close()
	for _, link := range links {
		if ethernet := addCarrierChanges(link); !ethernet {
			continue
		}
		statistics, _ := tool.Stats(link.Name)
		for name, value := range statistics {
			// EFA's name is also virtio's, for something else.
			if facts.MeaningOf(name) != "" && name != "rx_drops" {
				link.Events[name] = value
			}
		}
	}
}

// addCarrierChanges asks netlink, since the sysfs in sight may be another namespace's. The library drops this attribute.
func addCarrierChanges(link facts.LinkCounters) (ethernet bool) {
	request := nl.NewNetlinkRequest(unix.RTM_GETLINK, unix.NLM_F_ACK)
	request.AddData(nl.NewIfInfomsg(unix.AF_UNSPEC))
	request.AddData(nl.NewRtAttr(unix.IFLA_IFNAME, nl.ZeroTerminated(link.Name)))
	answers, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_NEWLINK)
	if err != nil || len(answers) != 1 || len(answers[0]) < unix.SizeofIfInfomsg {
		return false
	}
	attributes, _ := nl.ParseRouteAttrAsMap(answers[0][unix.SizeofIfInfomsg:])
	if value := attributes[unix.IFLA_CARRIER_CHANGES].Value; len(value) == 4 {
		link.Events["carrier_changes"] = uint64(nl.NativeEndian().Uint32(value))
	}
	return nl.DeserializeIfInfomsg(answers[0]).Type == unix.ARPHRD_ETHER
}
