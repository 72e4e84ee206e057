package rules

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const (
	rdmaWrongGID  = "rdma.wrong-gid"
	rdmaCrossRail = "rdma.cross-rail"

	// provenAge is how long a job must have lived for its addresses to have worked at some time.
	provenAge = time.Hour
)

// rail is a RoCE port, with the GID that NCCL takes on it.
type rail struct {
	facts.Port
	gid facts.GID
}

func rdmaAddressing(c *Case) Outcome {
	if outcome, over := c.beforePorts(); over {
		return outcome
	}
	chosen := c.chosenPorts()
	if len(chosen) == 0 || c.loggedNetwork() == "Socket" {
		return skipped("the job has no RDMA port")
	}
	var rails []rail
	for _, port := range chosen {
		if port.GIDSlots > 0 {
			rails = append(rails, rail{port, nccl.GID(port, c.gidSettings())})
		}
	}
	switch {
	case c.nodeAlone():
		return c.weighed(slices.Concat(c.unaddressedRails(rails), c.badPartitions(chosen)), c.addressesPass(chosen, rails))
	case !c.settingsKnown() && !c.HasInfoLines():
		return unknown("NCCL's settings are not all in sight")
	}
	findings := slices.Concat(c.emptyGIDs(rails, len(chosen)), c.unroutableGIDs(rails), c.badPartitions(chosen), c.separateRails(rails))
	return c.weighed(findings, c.addressesPass(chosen, rails))
}

func (c *Case) addressesPass(chosen []facts.Port, rails []rail) Outcome {
	switch {
	case len(rails) > 0:
		return pass(rails[0].Adapter + " takes " + describeGID(rails[0].gid))
	case len(chosen[0].Partitions) > 0:
		index := nccl.Integer(c.variable("NCCL_IB_PKEY"), 0)
		return pass(fmt.Sprintf("%s is in partition %#04x", chosen[0].Adapter, partitionAt(chosen[0], index)))
	}
	return unknown("The ports' addresses could not be read")
}

func (c *Case) gidSettings() nccl.GIDSettings {
	return nccl.GIDSettings{
		Version: c.version(), Index: c.variable("NCCL_IB_GID_INDEX"), Family: c.variable("NCCL_IB_ADDR_FAMILY"),
		Range: c.variable("NCCL_IB_ADDR_RANGE"), RoCE: c.variable("NCCL_IB_ROCE_VERSION_NUM"),
	}
}

// routable reports whether packets from a GID can cross a router, which RoCE v1 and link-local addresses cannot.
func routable(gid facts.GID) bool { return nccl.Global(gid) && gid.Version != 1 }

// bestGID gives the first routable entry, IPv4 before IPv6. It is empty if there is none.
func bestGID(port facts.Port) facts.GID {
	candidates := filter(port.GIDs, routable)
	if len(candidates) == 0 {
		return facts.GID{}
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(gid facts.GID) bool { return gid.Address.Is4() }))]
}

func describeGID(gid facts.GID) string {
	switch {
	case !gid.Address.IsValid():
		return fmt.Sprintf("GID %d, which is empty", gid.Index)
	case gid.Version == 0:
		return fmt.Sprintf("GID %d (%s)", gid.Index, gid.Address)
	}
	return fmt.Sprintf("GID %d (%s, RoCE v%d)", gid.Index, gid.Address, gid.Version)
}

// gidFinding says which GID the ports take and why, and offers the right one.
func (c *Case) gidFinding(rails []rail, trouble string) verdict.Finding {
	first, settings := rails[0], c.gidSettings()
	best := bestGID(first.Port)
	summary := fmt.Sprintf("%s takes %s%s.", first.Adapter, describeGID(first.gid), trouble)
	evidence := evidenceFor(rails, 3, func(r rail) verdict.Evidence { return reading(portSource(r.Port)+"/gids", "%s", describeGID(r.gid)) })
	switch {
	case settings.Forced():
		summary += " NCCL_IB_GID_INDEX forces that."
		evidence = append(evidence, c.settingEvidence("NCCL_IB_GID_INDEX")...)
	case settings.Version.Before(2, 21):
		summary += " That is NCCL's default before 2.21."
	}
	values := map[string]string{"device": first.Adapter}
	if !best.Address.IsValid() {
		values["unaddressed"] = "yes"
		values["other_ports"] = c.listOf(filter(c.chosenPorts(), func(p facts.Port) bool { return p.GIDSlots == 0 || bestGID(p).Address.IsValid() }))
		return c.oddity(rdmaWrongGID, summary+" The port has no IP address that the job can see.", evidence, values)
	}
	values["gid_index"] = strconv.Itoa(best.Index)
	if settings.Forced() && !settings.Version.Before(2, 21) {
		values["automatic"] = "yes"
	}
	return c.oddity(rdmaWrongGID, summary+" It also has "+describeGID(best)+".", evidence, values)
}

// errorsFrom gives the failures to reach a peer that may have come from one of the rails, with the GID that we expect.
func (c *Case) errorsFrom(rails []rail) []facts.Match {
	return filter(c.errorsHere(peerUnreached), func(m facts.Match) bool {
		local := gidIn(m, localGID)
		return !local.IsValid() || slices.ContainsFunc(rails, func(r rail) bool {
			return r.gid.Address == local || !r.gid.Address.IsValid() && local.IsUnspecified()
		})
	})
}

func (c *Case) emptyGIDs(rails []rail, ports int) []verdict.Finding {
	empty := filter(rails, func(r rail) bool { return !r.gid.Address.IsValid() })
	if len(empty) == 0 {
		return nil
	}
	finding := c.gidFinding(empty, "")
	// With an empty GID no packet is ever sent, so an error about lost ones is another port's.
	errors := filter(c.errorsFrom(empty), func(m facts.Match) bool { return slices.Contains(queueRefused, m.Signature) })
	if everyPort := len(empty) == ports; len(errors) > 0 || everyPort && c.stuckInTransports() {
		named := slices.ContainsFunc(errors, func(m facts.Match) bool { return gidIn(m, localGID).IsUnspecified() })
		finding = c.provenBy(finding, errors, len(errors) > 0 && (everyPort || named))
	}
	return []verdict.Finding{finding}
}

// unroutableGIDs are harmless while all nodes hang on one switch, so a job that runs on them gets no note.
func (c *Case) unroutableGIDs(rails []rail) []verdict.Finding {
	local := filter(rails, func(r rail) bool { return r.gid.Address.IsValid() && !routable(r.gid) })
	errors := c.errorsFrom(local)
	if len(local) == 0 || c.running() && len(errors) == 0 {
		return nil
	}
	finding := c.gidFinding(local, ", which no router passes")
	best := bestGID(local[0].Port)
	young := c.Job != nil && c.Now.Sub(c.Job.Ranks[0].Started) < provenAge
	if len(errors) > 0 && (young || !c.running()) || best.Routed && len(local) == len(rails) && c.stuckInTransports() {
		finding = c.provenBy(finding, errors, false)
	}
	return []verdict.Finding{finding}
}

// unaddressedRails finds a RoCE port without an IP address among fellows that have one.
func (c *Case) unaddressedRails(rails []rail) []verdict.Finding {
	addressed := func(port facts.Port) bool { return bestGID(port).Address.IsValid() }
	bare := filter(rails, func(r rail) bool {
		fellows := c.fellowsOf(r.Port)
		return !addressed(r.Port) && 2*len(filter(fellows, addressed)) > len(fellows)
	})
	if len(bare) == 0 {
		return nil
	}
	return []verdict.Finding{c.gidFinding(bare, ", unlike the others of its kind")}
}

const (
	fullMember    = 0x8000
	partitionMask = 0x7fff
)

func partitionAt(port facts.Port, index int) uint16 {
	if index < 0 || index >= len(port.Partitions) {
		return 0
	}
	return port.Partitions[index]
}

// badPartitions finds a key that is empty, or that of a limited member, which cannot talk to another such.
func (c *Case) badPartitions(ports []facts.Port) []verdict.Finding {
	index := nccl.Integer(c.variable("NCCL_IB_PKEY"), 0)
	usable := func(key uint16) bool { return key&fullMember != 0 && key&partitionMask != 0 }
	bad := filter(ports, func(p facts.Port) bool { return len(p.Partitions) > 0 && !usable(partitionAt(p, index)) })
	errors := c.errorsHere(peerUnreached)
	if len(bad) == 0 || c.running() && len(errors) == 0 {
		return nil
	}
	first := bad[0]
	key, values := partitionAt(first, index), map[string]string{"device": first.Adapter, "partition": "yes"}
	summary := fmt.Sprintf("Partition key %d of %s is empty.", index, first.Adapter)
	if key&partitionMask != 0 {
		summary = fmt.Sprintf("Partition key %d of %s is %#04x, a limited member's, and two of those cannot talk.", index, first.Adapter, key)
	}
	if better := slices.IndexFunc(first.Partitions, usable); better >= 0 {
		values["pkey_index"] = strconv.Itoa(better)
		summary += fmt.Sprintf(" Key %d is %#04x, a full member's.", better, first.Partitions[better])
	}
	evidence := evidenceFor(bad, 3, func(p facts.Port) verdict.Evidence {
		return reading(fmt.Sprintf("%s/pkeys/%d", portSource(p), index), "%#04x", partitionAt(p, index))
	})
	finding := c.oddity(rdmaWrongGID, summary, append(evidence, c.settingEvidence("NCCL_IB_PKEY")...), values)
	onBad := filter(errors, func(m facts.Match) bool {
		return len(bad) == len(ports) || slices.ContainsFunc(bad, func(p facts.Port) bool { return mentionsAdapter(m, p) })
	})
	if len(onBad) > 0 || len(bad) == len(ports) && c.stuckInTransports() {
		finding = c.provenBy(finding, onBad, false)
	}
	return []verdict.Finding{finding}
}

// separateRails finds RoCE ports on several subnets with no gateway, so that each reaches only its own rail.
func (c *Case) separateRails(rails []rail) []verdict.Finding {
	var subnets []netip.Prefix
	var evidence []verdict.Evidence
	for _, r := range rails {
		if subnet := c.subnetOf(r.gid.Address); routable(r.gid) && subnet.IsValid() && !r.gid.Routed && !slices.Contains(subnets, subnet) {
			subnets = append(subnets, subnet)
			evidence = append(evidence, reading("routes", "%s (%s) is in %s, and has no gateway", r.Adapter, r.gid.Interface, subnet))
		}
	}
	if len(subnets) < 2 || !c.RDMA.RoutesKnown {
		return nil
	}
	railOf := func(address facts.Address) int {
		return slices.IndexFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(address.Addr) })
	}
	mayCross := nccl.Integer(c.variable("NCCL_CROSS_NIC"), 2) != 0
	values := map[string]string{}
	if !mayCross {
		values["already_apart"] = "yes"
	}
	summary := fmt.Sprintf("The RoCE ports are in %d subnets with no route between them.", len(subnets))
	finding := c.oddity(rdmaCrossRail, summary, slices.Concat(evidence[:min(len(evidence), 4)], c.settingEvidence("NCCL_CROSS_NIC")), values)
	errors := c.errorsLike(peerUnreached)
	for _, m := range errors {
		local, remote := gidIn(m, localGID), gidIn(m, remoteGID)
		if from, to := railOf(local), railOf(remote); from >= 0 && to >= 0 && from != to {
			finding.Summary += fmt.Sprintf(" NCCL tried to reach %s from %s.", remote, local)
			finding.Hosts, values["peer_gid"], values["local_gid"] = nil, remote.String(), local.String()
			return []verdict.Finding{c.provenBy(finding, []facts.Match{m}, true)}
		}
	}
	// An error that names its GIDs has shown that it did not cross.
	unplaced := filter(errors, func(m facts.Match) bool { return !gidIn(m, remoteGID).IsValid() })
	if !mayCross || len(unplaced) == 0 && (len(errors) > 0 || c.running()) {
		return nil
	}
	finding.Hosts = nil // every node is wired alike
	finding.Summary += " NCCL may pair a port with another rail's, unless NCCL_CROSS_NIC is 0."
	if len(unplaced) > 0 && !c.running() {
		finding = c.provenBy(finding, unplaced, false)
	}
	return []verdict.Finding{finding}
}
