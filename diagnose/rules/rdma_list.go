package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

// namesUnmatched finds entries of NCCL_IB_HCA that stand for no port, beside others that do.
func (c *Case) namesUnmatched() []verdict.Finding {
	list, ports := c.adapterList(), portsOf(filter(c.RDMA.Adapters, adapterInReach))
	var names []string
	for _, entry := range list.Entries {
		if !slices.ContainsFunc(ports, func(p facts.Port) bool { return list.Covers(entry, p) }) {
			names = append(names, strconv.Quote(entry.Name))
		}
	}
	if len(names) == 0 || list.Exclude {
		return nil
	}
	return []verdict.Finding{c.listFinding(fmt.Sprintf("In NCCL_IB_HCA, %s %s no port that the job has.%s",
		strings.Join(names, ", "), verb(len(names), "matches", "match"), c.listHint()))}
}

func (c *Case) listLeavesNone() verdict.Finding {
	return c.listFinding("NCCL_IB_HCA=" + c.variable("NCCL_IB_HCA") + " leaves none of this node's ports." + c.listHint())
}

func (c *Case) listHint() string {
	list := c.adapterList()
	for _, entry := range list.Entries {
		if strings.ContainsAny(entry.Name, `"'* =^`) {
			return " Quotes, spaces and * count as part of a name, and so do = and ^ after the start."
		}
		for _, port := range portsOf(c.adapters()) {
			if port.Interface == entry.Name && port.Adapter != entry.Name {
				return fmt.Sprintf(" %s is an interface; its adapter is %s.", entry.Name, port.Adapter)
			}
		}
	}
	return ""
}

// unintendedPorts finds ports that a name took in as a prefix, and link layers that cannot talk to each other.
func (c *Case) unintendedPorts(chosen []facts.Port) []verdict.Finding {
	list := c.adapterList()
	// "mlx5" is meant as a prefix. "mlx5_1", which is an adapter's whole name, is not.
	strays := filter(chosen, func(port facts.Port) bool {
		return !list.Exclude && !list.Names(port) && len(list.Entries) > 0 && !slices.ContainsFunc(list.Entries, func(e nccl.AdapterEntry) bool {
			return list.Covers(e, port) && !slices.ContainsFunc(c.RDMA.Adapters, func(a facts.Adapter) bool { return a.Name == e.Name })
		})
	})
	infiniBand := filter(chosen, func(p facts.Port) bool { return p.LinkLayer == facts.InfiniBand })
	roce := filter(chosen, func(p facts.Port) bool { return p.LinkLayer == facts.Ethernet })
	mixed := len(infiniBand) > 0 && len(roce) > 0
	clashes, unreached := c.errorsLike(layersDiffer), c.errorsLike(peerUnreached)
	// Many nodes have a RoCE port for storage, which NCCL lists and never picks.
	if len(strays) == 0 && (!mixed || c.running() && len(clashes)+len(unreached) == 0) {
		return nil
	}
	var sentences []string
	if len(strays) > 0 {
		sentences = append(sentences, "NCCL_IB_HCA also takes "+namePorts(strays)+", because its names are prefixes.")
	}
	if mixed {
		sentences = append(sentences, fmt.Sprintf("NCCL mixes InfiniBand (%s) with RoCE (%s), and the two cannot connect.", namePorts(infiniBand), namePorts(roce)))
	}
	finding := c.listFinding(strings.Join(sentences, " "))
	onStray := filter(unreached, func(m facts.Match) bool {
		return slices.ContainsFunc(strays, func(p facts.Port) bool { return mentionsAdapter(m, p) })
	})
	switch {
	case mixed && len(clashes) > 0:
		finding = c.provenBy(finding, clashes, true)
	case len(onStray) > 0, mixed && len(strays) > 0 && c.stuckInTransports():
		finding = c.provenBy(finding, onStray, false)
	}
	return []verdict.Finding{finding}
}

// listFinding blames NCCL_IB_HCA, and offers a value for it.
func (c *Case) listFinding(summary string) verdict.Finding {
	active := filter(portsOf(filter(c.adapters(), adapterInReach)), portIsActive)
	evidence := append(c.settingEvidence("NCCL_IB_HCA"), reading(adaptersSource, "active: %s", cmp.Or(namePorts(active), "none")))
	meant := filter(active, c.adapterList().Names)
	if len(meant) == 0 {
		meant = active
	}
	_, file := c.setting("NCCL_IB_HCA")
	return c.oddity(rdmaWrongDevice, summary, evidence, map[string]string{"adapters": c.listOf(largestAlike(meant)), "setting_file": string(file)})
}

// listOf writes ports as NCCL_IB_HCA takes them, without the number of an adapter's only port.
func (c *Case) listOf(ports []facts.Port) string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.Adapter
		if len(c.adapterOf(port).Ports) > 1 {
			names[i] = port.String()
		}
	}
	return strings.Join(names, ",")
}
