package rules

import (
	"fmt"

	"unstick/diagnose/cost"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func insideNode(c *Case) Outcome {
	p2p, shared := c.remarks(facts.RemarkP2P, facts.RemarkRack), c.remarks(facts.RemarkShared)
	used := c.usedGPUs()
	linked := len(used) > 1 && c.linkedByNVLink(used[0], used[1])
	off := c.p2pSwitch()
	finding := verdict.Finding{Cause: gpuP2POff, Confidence: verdict.Likely, Values: map[string]string{}}
	switch {
	case c.Job != nil && len(used) == 1 && len(shared) == 0 && len(c.Job.Ranks) == 1:
		return skipped("the job has one GPU here")
	case off != "" && len(p2p) == 0 && (len(shared) > 0 || len(used) > 1 || c.GPUs == nil):
		finding.Summary = fmt.Sprintf("%s=%s sends all traffic between GPUs through host memory.", off, c.variable(off))
		finding.Evidence, finding.Values["variable"] = c.settingEvidence(off), off
		// Without NVLink there may be no P2P to lose, and the setting is a usual cure for a hang.
		finding.Confidence = sureIf(linked || len(shared) > 0 && c.GPUs == nil)
		if !linked && c.GPUs != nil {
			finding.Confidence = verdict.Possible
		}
	case len(shared) > 0 && len(p2p) == 0 && linked:
		finding.Confidence, finding.Summary = verdict.Confirmed, "The GPUs have NVLink, and NCCL goes through host memory instead."
		finding.Values["unexplained"] = "yes"
	case len(shared) > 0 && len(p2p) == 0:
		finding.Summary, finding.LastResort = "GPUs of one node talk through host memory, not directly. On cards without NVLink or P2P that is by design.", true
		finding.Values["unexplained"] = "yes"
		if c.GPUs != nil {
			finding.Confidence = verdict.Possible
		}
	case c.oneNode() && len(p2p) == 0 && len(c.remarks(facts.RemarkSend)) > 0:
		finding.Summary = "Ranks of one node talk over the network. NCCL takes them for different machines, or may use neither P2P nor shared memory."
		finding.Evidence, finding.Values["apart"] = evidenceFor(c.remarks(facts.RemarkSend), 1, c.quoteRemark), "yes"
	case len(shared) > 0:
		return pass("Near GPUs do; others use host memory").showing(c.quoteRemark(p2p[0]), c.quoteRemark(shared[0]))
	case len(p2p) > 0:
		return pass("Yes, its connections say P2P", gpuP2POff).showing(c.quoteRemark(p2p[0]))
	case linked:
		return pass("They have NVLink, and no setting is against it")
	case c.GPUs != nil && len(used) > 1:
		return pass("They have no NVLink, and use PCIe")
	default:
		return c.notLogged("how GPUs of one node connect")
	}
	finding.Evidence = append(finding.Evidence, evidenceFor(shared, 1, c.quoteRemark)...)
	if linked {
		gpu, _ := cost.FindGPU(c.gpuAt(used[0]).Name)
		finding.Cost = c.priceWithin(ceiling{gpu.PCIe, "through host memory"}, ceiling{gpu.NVLink, "over NVLink"})
	}
	return found(finding)
}

// p2pSwitch names the variable that turns P2P off, if one does. Up to 2.22 NCCL logs both as the second.
func (c *Case) p2pSwitch() string {
	switch {
	case c.variable("NCCL_P2P_DISABLE") == "1":
		return "NCCL_P2P_DISABLE"
	case c.variable("NCCL_P2P_LEVEL") == "LOC", c.variable("NCCL_P2P_LEVEL") == "0":
		return "NCCL_P2P_LEVEL"
	}
	return ""
}
