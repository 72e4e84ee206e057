package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// tcpInLogs cannot see the nodes' adapters, so the fall back itself is never more than likely.
func (c *Case) tcpInLogs() []verdict.Finding {
	evidence := c.tcpEvidence()
	reasons := c.tcpReasons()
	for i := range reasons {
		reasons[i].Summary += " Data goes over TCP instead."
		reasons[i].Evidence = append(reasons[i].Evidence, evidence...)
	}
	fallback := verdict.Finding{
		Cause: socketFallback, Evidence: evidence,
		Summary: "Data goes over TCP, which is many times slower than RDMA.",
	}
	// On so slow a link, the link says more.
	fallback.Confidence = likelyIf(!c.anyMatch(func(m facts.Match) bool { return c.signatures[m.Signature].Cause == slowInterface }))
	none := c.remarks(facts.RemarkNoPorts)
	switch lines := c.tcpLines(); {
	case lines[0].Kind == facts.RemarkProvider:
		fallback.Summary = "libfabric found no fabric and took its " + lines[0].Detail + " provider, so data goes over TCP."
		fallback.Values = map[string]string{"libfabric": "yes", "no_adapter": "yes"}
	case len(reasons) > 0:
	case c.hasInterface("hsn"):
		reasons = append(reasons, verdict.Finding{
			Cause: rdmaPlugin, Confidence: verdict.Likely, Evidence: append(evidenceFor(c.remarks(facts.RemarkInterfaces), 1, c.quoteRemark), evidence...),
			Summary: "These are Slingshot's interfaces. Without the OFI plugin, NCCL can only send TCP over them.",
		})
	case len(none) > 0:
		fallback.Summary = "NCCL found no RDMA port that it could use, so data goes over TCP."
		fallback.Evidence = append(evidenceFor(none, 1, c.quoteRemark), evidence...)
		causes := []string{rdmaNoDevice, rdmaPortDown}
		if c.variable("NCCL_IB_HCA") != "" {
			causes = []string{rdmaWrongDevice, rdmaNoDevice, rdmaPortDown}
		}
		guesses := suspects("NCCL says the same of an adapter that is missing, down or not named.",
			slices.Concat(fallback.Evidence[:1], c.settingEvidence("NCCL_IB_HCA")), nil, causes...)
		if !c.hasInterface("ib") {
			return append([]verdict.Finding{fallback}, guesses...)
		}
		guesses[0].Confidence, guesses[0].Summary = verdict.Likely, "The node has InfiniBand, and NCCL found no port of it. Data goes over TCP instead."
		return slices.Insert(guesses, 1, fallback)
	}
	return append(reasons, fallback)
}

// hasInterface goes by the names in NCCL's list, which show what hardware is there.
func (c *Case) hasInterface(prefix string) bool {
	return slices.ContainsFunc(c.remarks(facts.RemarkInterfaces), func(r facts.Remark) bool { return strings.Contains(" "+r.Detail, " "+prefix) })
}

// tcpReasons finds what the log gives as the reason for having no RDMA.
func (c *Case) tcpReasons() (reasons []verdict.Finding) {
	onTCP := len(c.tcpLines()) > 0
	hasFabric := c.hasInterface("ib")
	if off := c.rdmaSwitch(); off != "" {
		reasons = append(reasons, verdict.Finding{
			Cause: rdmaDisabled, Confidence: sureIf(onTCP && (hasFabric || c.severalNodes())), Values: map[string]string{"variable": off},
			Summary: fmt.Sprintf("%s=%s keeps NCCL off RDMA.", off, c.variable(off)), Evidence: c.settingEvidence(off), LastResort: !onTCP,
		})
	}
	// Images that ship the OFI plugin print its failure on every machine without EFA, so those lines come last.
	for _, ids := range [][]string{{"plugin-not-loaded"}, {"verbs-missing", "verbs-driver-missing", "verbs-device-closed"}, {"ofi-no-provider", "ofi-not-started"}} {
		lines := filter(c.matches, func(m facts.Match) bool { return slices.Contains(ids, m.Signature) })
		if len(lines) == 0 || len(reasons) > 0 || !onTCP && ids[0] == "ofi-no-provider" {
			continue
		}
		reasons = append(reasons, verdict.Finding{
			Cause: c.signatures[lines[0].Signature].Cause, Summary: c.meaning(lines[0]), Values: c.valuesOf(lines[0]), Evidence: evidenceFor(lines, 1, c.quoteMatch),
			Confidence: sureIf(onTCP && (hasFabric || slices.Contains([]string{"plugin-not-loaded", "verbs-driver-missing", "verbs-device-closed"}, lines[0].Signature))),
		})
	}
	return reasons
}
