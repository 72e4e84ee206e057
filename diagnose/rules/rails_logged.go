package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

// railsInLogs compares the ports that NCCL listed on each host.
func (c *Case) railsInLogs() Outcome {
	lists := c.remarks(facts.RemarkPorts)
	switch {
	case c.overTCP():
		return skipped("data goes over TCP")
	case len(lists) == 0 && c.RDMA != nil:
		return skipped("the job uses no RDMA port")
	case len(lists) == 0:
		return c.notLogged("its RDMA ports")
	}
	if finding := cmp.Or(c.hostsLackingRails(lists), c.prefixedRails(lists)); finding != nil {
		return found(*finding)
	}
	return pass("NCCL took " + verdict.FoldHosts(strings.Fields(lists[0].Detail))).showing(c.quote(lists[0].Line))
}

// hostsLackingRails needs most hosts to agree on more ports, or else one of two to have a part of the other's.
func (c *Case) hostsLackingRails(lists []facts.Remark) *verdict.Finding {
	ofHost, lineOf := map[string][]string{}, map[string]facts.Line{}
	for _, list := range lists {
		for _, host := range c.hostsIn(list) {
			ofHost[host], lineOf[host] = sortedSet(append(ofHost[host], strings.Fields(list.Detail)...)), list.Line
		}
	}
	hosts := slices.Sorted(maps.Keys(ofHost))
	if len(hosts) < 2 {
		return nil
	}
	slices.SortStableFunc(hosts, func(a, b string) int { return len(ofHost[a]) - len(ofHost[b]) })
	usual := hosts[len(hosts)/2]
	lacking := filter(hosts, func(host string) bool {
		return len(ofHost[host]) < len(ofHost[usual]) && !slices.ContainsFunc(ofHost[host], func(port string) bool { return !slices.Contains(ofHost[usual], port) })
	})
	if len(lacking) == 0 {
		return nil
	}
	missing := filter(ofHost[usual], func(port string) bool { return !slices.Contains(ofHost[lacking[0]], port) })
	device, _, _ := strings.Cut(missing[0], ":")
	return &verdict.Finding{
		Cause: rdmaPortDown, Confidence: verdict.Likely, Hosts: sortedSet(lacking), Values: map[string]string{"device": device},
		Summary: fmt.Sprintf("%s has %s, and %s has %d. It lacks %s, which NCCL leaves out without a word when it is down.",
			lacking[0], count(len(ofHost[lacking[0]]), "RDMA port"), usual, len(ofHost[usual]), verdict.FoldHosts(missing)),
		Evidence: []verdict.Evidence{c.quote(lineOf[lacking[0]]), c.quote(lineOf[usual])},
	}
}

// prefixedRails finds a list that mixes link layers. That is only a fault if a name in it has let in a longer one.
func (c *Case) prefixedRails(lists []facts.Remark) *verdict.Finding {
	for _, list := range lists {
		if _, named, _ := strings.Cut(list.Line.Text, "Using"); !strings.Contains(named, "/IB") || !strings.Contains(named, "/RoCE") {
			continue
		}
		ports := strings.Fields(list.Detail)
		finding := &verdict.Finding{
			Cause: rdmaWrongDevice, Confidence: verdict.Possible, Evidence: []verdict.Evidence{c.quote(list.Line)},
			Summary: "NCCL took both InfiniBand and RoCE ports. The RoCE ones are often a slower network, for storage.",
		}
		named := c.adapterList()
		for _, port := range ports {
			for _, entry := range named.Entries {
				if !named.Exact && !named.Exclude && slices.Contains(ports, entry.Name) && port != entry.Name && strings.HasPrefix(port, entry.Name) &&
					!slices.ContainsFunc(named.Entries, func(e nccl.AdapterEntry) bool { return e.Name == port }) {
					finding.Summary = fmt.Sprintf("NCCL_IB_HCA names %s, and so also takes %s, because its names are prefixes. They mix InfiniBand and RoCE.", entry.Name, port)
					finding.Confidence, finding.Values = verdict.Likely, map[string]string{"device": port}
				}
			}
		}
		return finding
	}
	return nil
}
