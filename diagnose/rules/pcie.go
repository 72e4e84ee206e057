package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	pcieACS   = "pcie.acs"
	pcieIOMMU = "pcie.iommu"
	p2pBroken = "pcie.p2p-broken"

	// connectingTime is longer than a healthy job stays silent while it connects its transports.
	connectingTime = time.Minute
)

// peerPaths finds where ACS and the IOMMU are in the way, and leaves it to the caller to say how much that matters.
func (c *Case) peerPaths() (Outcome, []peerPair) {
	switch {
	case c.PCIe == nil:
		return c.without(facts.KindPCIe, "PCI devices"), nil
	case c.GPUs == nil:
		return c.without(facts.KindGPUs, "the GPUs' links"), nil
	}
	pairs := c.certainPairs()
	return c.judgePeerPaths(pairs), pairs
}

func peerTraffic(c *Case) Outcome {
	outcome, _ := c.peerPaths()
	if c.PCIe == nil || c.GPUs == nil {
		return outcome
	}
	if len(outcome.Findings) > 0 {
		outcome = c.weighPeerFindings(outcome.Findings)
	}
	if betweenGPUs := filter(c.peerPairs(), peerPair.betweenGPUs); len(betweenGPUs) > 0 && len(outcome.Findings) == 0 {
		return c.orPeerHang(outcome, betweenGPUs[0])
	}
	return outcome
}

func (c *Case) judgePeerPaths(pairs []peerPair) Outcome {
	switch platform := c.PCIe.Platform; {
	case platform == facts.PlatformVM:
		return pass("A virtual machine needs ACS and the IOMMU as its host set them", pcieACS, pcieIOMMU)
	case platform == facts.PlatformGrace:
		return pass("Grace has its own settings for ACS and the IOMMU", pcieACS, pcieIOMMU)
	case len(pairs) == 0:
		return c.withoutPeerPairs()
	case platform == facts.PlatformUnknown:
		return unknown("Not judged: this may be a virtual machine, which needs ACS")
	}
	findings := slices.Concat(redirectedPeers(pairs), translatedPeers(pairs))
	switch unread := unreadBridges(pairs); {
	case len(findings) > 0:
		return found(findings...)
	case c.ACSHidden():
		return Outcome{Status: verdict.Unknown, Detail: "Reading ACS needs root. The IOMMU does not translate", RulesOut: []string{pcieIOMMU}}
	case len(unread) > 0:
		return Outcome{Status: verdict.Unknown, Detail: "ACS could not be read on " + nameDevices(unread), RulesOut: []string{pcieIOMMU}}
	}
	return pass("No ACS or IOMMU in the way of "+count(len(pairs), "pair")+" of devices", pcieACS, pcieIOMMU)
}

// withoutPeerPairs rules PCIe out only within one node. Whether a NIC reaches GPU memory is no more than predicted.
func (c *Case) withoutPeerPairs() Outcome {
	known := len(c.peerGPUs())
	switch {
	case c.oneNode() && c.variable("NCCL_P2P_DISABLE") == "1":
		return pass("NCCL_P2P_DISABLE=1 turns peer traffic off", pcieACS, pcieIOMMU, p2pBroken)
	case c.oneNode() && known > 1 && known == len(c.usedGPUs()) && len(c.peerPairs()) == 0:
		return pass("No peer traffic crosses PCIe", pcieACS, pcieIOMMU)
	}
	return skipped("no peer traffic is known to cross PCIe")
}

// ACSHidden reports whether root would see ACS settings that matter and were not seen.
func (c *Case) ACSHidden() bool {
	return c.PCIe != nil && c.GPUs != nil && c.PCIe.Platform == facts.PlatformX86 &&
		slices.ContainsFunc(unreadBridges(c.certainPairs()), func(d *facts.PCIDevice) bool { return d.Config == facts.Denied })
}

func unreadBridges(pairs []peerPair) []*facts.PCIDevice {
	_, unread := pairsWith(pairs, peerPair.switchPorts, func(d *facts.PCIDevice) bool { return d.Config != facts.OK })
	return unread
}

func redirectedPeers(pairs []peerPair) []verdict.Finding {
	affected, bridges := pairsWith(pairs, peerPair.switchPorts, func(d *facts.PCIDevice) bool { return d.ACS.Redirects() })
	if len(affected) == 0 {
		return nil
	}
	values := peerValues(affected)
	values["bridges"] = strings.Join(busIDsOf(bridges), " ")
	return []verdict.Finding{{
		Cause: pcieACS, Values: values,
		Summary: fmt.Sprintf("ACS is on at %s, so traffic between %s is sent through the CPU.", nameDevices(bridges), affected[0]),
		Evidence: evidenceFor(bridges, verdict.MaxEvidence-1, func(d *facts.PCIDevice) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+d.BusID+"/config", "ACS control is %04x, which redirects", d.ACS.Control)
		}),
	}}
}

func translatedPeers(pairs []peerPair) []verdict.Finding {
	affected, devices := pairsWith(pairs, peerPair.ends, (*facts.PCIDevice).Translated)
	if len(affected) == 0 {
		return nil
	}
	return []verdict.Finding{{
		Cause: pcieIOMMU, Values: peerValues(affected),
		Summary: translationSummary(pairs, "break"),
		Evidence: evidenceFor(devices, 3, func(d *facts.PCIDevice) verdict.Evidence {
			return reading("/sys/bus/pci/devices/"+d.BusID+"/iommu_group/type", "%s", d.IOMMU)
		}),
	}}
}

func translationSummary(pairs []peerPair, harm string) string {
	affected, devices := pairsWith(pairs, peerPair.ends, (*facts.PCIDevice).Translated)
	return fmt.Sprintf("The IOMMU translates for %s, which can %s traffic between %s.", nameDevices(devices), harm, affected[0])
}

func peerValues(pairs []peerPair) map[string]string {
	values := map[string]string{}
	if len(filter(pairs, peerPair.betweenGPUs)) < len(pairs) {
		values["gpudirect"], values["own_test"] = "yes", "yes"
	}
	if _, translated := pairsWith(pairs, peerPair.ends, (*facts.PCIDevice).Translated); len(translated) > 0 {
		values["translated"] = translated[0].BusID
	}
	return values
}

func nameDevices(devices []*facts.PCIDevice) string { return nameFew(busIDsOf(devices)) }

// weighPeerFindings is wary, since many nodes work with both settings on and are only slower for it.
func (c *Case) weighPeerFindings(findings []verdict.Finding) Outcome {
	if c.Job != nil && !c.pastBootstrap() {
		return pass("Peer traffic has not begun. " + findings[0].Summary).showing(findings[0].Evidence...)
	}
	stuck := c.Job != nil && c.stuckAtPeerTraffic()
	blamed := stuck && (c.Stated || c.stillFor() >= connectingTime)
	for i := range findings {
		f := &findings[i]
		f.Confidence, f.Vague = verdict.Possible, !stuck
		if blamed {
			f.Confidence, f.Hosts, f.LastResort = verdict.Likely, c.here(), true
			f.Summary += " The job is stuck where that traffic begins."
			f.Evidence = append(f.Evidence, c.phaseEvidence(c.leastAdvanced()))
		}
	}
	return found(findings...)
}

// orPeerHang suspects the GPUs' own traffic when a job that needs no network is stuck.
func (c *Case) orPeerHang(outcome Outcome, pair peerPair) Outcome {
	if c.Job == nil || !c.oneNode() || c.world() == 1 || !c.stuckAtPeerTraffic() {
		return outcome
	}
	finding := verdict.Finding{
		Cause: p2pBroken, Confidence: verdict.Possible, Evidence: []verdict.Evidence{c.phaseEvidence(c.leastAdvanced())},
		Summary: "Stuck where traffic between GPUs begins. " + pair.String() + " are peers over PCIe, which NCCL does not test.",
		Values:  map[string]string{"gpus": pair.String()},
	}
	return Outcome{Findings: []verdict.Finding{finding}, RulesOut: outcome.RulesOut}
}

func (c *Case) leastAdvanced() rank {
	return slices.MinFunc(c.ranks, func(a, b rank) int { return int(a.phase - b.phase) })
}

func (c *Case) pastBootstrap() bool {
	return len(c.ranks) > 0 && c.leastAdvanced().phase >= facts.PhaseTopology
}

// stuckAtPeerTraffic needs the user's word for a job that has started: NCCL logs nothing when the first collective hangs.
func (c *Case) stuckAtPeerTraffic() bool {
	ended := c.anyRank(func(r rank) bool { return r.logged != nil && r.logged.Ended })
	return c.pastBootstrap() && (c.Stated || !c.running()) && !ended && c.work() == nil && c.logsGrewBy() == 0
}

// stillFor is the longest that a live job can have stood still.
func (c *Case) stillFor() time.Duration {
	still := c.Now.Sub(c.Job.Ranks[0].Started)
	if silence, hasLog := c.silence(); hasLog {
		return min(still, silence)
	}
	return still
}
