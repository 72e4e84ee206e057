package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gpuDirectOff = "rdma.gpudirect-off"
	throughHost  = " Every byte is copied through host memory."
)

func gpuDirect(c *Case) Outcome {
	if c.overTCP() || c.needsNoNetwork() {
		return skipped("no data goes over RDMA")
	}
	// Before Ampere, NCCL sends through host memory on purpose. Receives are direct wherever they can be.
	overRDMA := func(r facts.Remark) bool { return !isTCP(r) }
	receives, sends := filter(c.remarks(facts.RemarkReceive), overRDMA), filter(c.remarks(facts.RemarkSend), overRDMA)
	direct, copied := filter(slices.Concat(receives, sends), isDirect), filter(receives, isCopied)
	switch {
	case len(copied) > 0:
		return found(c.copiedThroughHost(copied, filter(receives, isDirect)))
	case len(direct) > 0:
		return pass("Yes, its connections say GDRDMA", gpuDirectOff).showing(c.quoteRemark(direct[0]))
	}
	if finding := c.whyNoGPUDirect(); finding != nil {
		return found(*finding)
	}
	switch {
	case len(c.remarks(facts.RemarkRingCopied)) > 0:
		return found(c.copiedThroughHost(c.remarks(facts.RemarkRingCopied), nil))
	case len(sends) > 0:
		return found(suspects("Sends go through host memory. Before Ampere that is normal.", evidenceFor(sends, 1, c.quoteRemark), nil, gpuDirectOff)...)
	case len(c.dataPorts()) > 0 && c.RDMA.PeerMemory:
		return pass("nvidia_peermem is loaded")
	case len(c.dataPorts()) > 0 && len(c.gpus()) > 0:
		return pass("The driver allows it; only a log would prove it")
	case c.RDMA != nil:
		return skipped("no data goes over RDMA")
	}
	return c.notLogged("how it connects")
}

func (c *Case) copiedThroughHost(copied, direct []facts.Remark) verdict.Finding {
	finding := verdict.Finding{
		Cause: gpuDirectOff, Confidence: verdict.Likely, Summary: "No connection uses GPUDirect RDMA." + throughHost,
	}
	having := c.hostsIn(direct...)
	lacking := filter(c.hostsIn(copied...), func(host string) bool { return !slices.Contains(having, host) })
	switch reason := c.whyNoGPUDirect(); {
	case len(direct) > 0 && len(lacking) > 0:
		finding.Confidence, finding.Hosts = verdict.Confirmed, lacking
		finding.Summary = fmt.Sprintf("%s %s no GPUDirect RDMA, although other nodes do. They all wait for its copies through host memory.",
			verdict.FoldHosts(lacking), verb(len(lacking), "uses", "use"))
		finding.Evidence = evidenceFor(direct, 1, c.quoteRemark)
	case len(direct) > 0:
		finding.Cause, finding.Evidence = topology.CauseDistance, evidenceFor(direct, 1, c.quoteRemark)
		finding.Summary = "Some connections use GPUDirect RDMA and some do not, so some GPUs are far from the adapter that they use."
		// A small group may borrow far adapters for more channels. A process with no direct connection has no near one.
		served := map[int]bool{}
		for _, remark := range direct {
			for _, process := range remark.Processes {
				served[process] = true
			}
		}
		if !slices.ContainsFunc(copied[0].Processes, func(process int) bool { return !served[process] }) {
			finding.Confidence = verdict.Possible
		}
	case reason != nil:
		finding = *reason
		finding.Confidence = verdict.Confirmed
	case slices.ContainsFunc(c.remarks(facts.RemarkAdapterReach), isDirect):
		finding.Cause, finding.Evidence = topology.CauseDistance, evidenceFor(filter(c.remarks(facts.RemarkAdapterReach), isDirect), 1, c.quoteRemark)
		finding.Summary = "The adapters can reach GPU memory, and NCCL does not let them. It declines when GPU and adapter share no PCIe switch."
	case slices.ContainsFunc(c.remarks(facts.RemarkPorts), func(r facts.Remark) bool { return strings.HasPrefix(r.Detail, "hfi1") }):
		finding.Confidence, finding.Summary = verdict.Possible, "Omni-Path has no GPUDirect RDMA through verbs."+throughHost
	}
	finding.Evidence = append(evidenceFor(copied, 1, c.quoteRemark), finding.Evidence...)
	return finding
}

// whyNoGPUDirect finds a reason in the settings, the log or the node. Without NCCL's word on what it uses, that is likely.
func (c *Case) whyNoGPUDirect() *verdict.Finding {
	finding := &verdict.Finding{Cause: gpuDirectOff, Confidence: verdict.Likely, Values: map[string]string{}}
	adapters, pairs := c.remarks(facts.RemarkAdapterReach), c.remarks(facts.RemarkPairReach)
	// NCCL reports every pair that is far apart, so a GPU is cut off only if it has no near one.
	cutOff := filter(pairs, func(far facts.Remark) bool {
		return !slices.ContainsFunc(pairs, func(near facts.Remark) bool { return near.Direct && near.Detail == far.Detail })
	})
	farRings := filter(c.remarks(facts.RemarkRingPath), func(r facts.Remark) bool { return r.Detail == "PHB" || r.Detail == "SYS" })
	ports := c.dataPorts()
	switch {
	case c.reachSetBy("NCCL_NET_GDR_LEVEL", defaultReach) == topology.None && (len(ports) > 0 || c.RDMA == nil):
		finding.Summary = "NCCL_NET_GDR_LEVEL=" + c.variable("NCCL_NET_GDR_LEVEL") + " turns GPUDirect RDMA off." + throughHost
		finding.Evidence, finding.Values["variable"] = c.settingEvidence("NCCL_NET_GDR_LEVEL"), "NCCL_NET_GDR_LEVEL"
	case len(adapters) > 0 && !slices.ContainsFunc(adapters, isDirect):
		finding.Summary = "The adapters cannot reach GPU memory: neither nvidia_peermem nor DMA-BUF works." + throughHost
		finding.Evidence, finding.Values["no_peermem"] = evidenceFor(adapters, 1, c.quoteRemark), "yes"
	case len(cutOff) > 0 && len(cutOff) == len(pairs), len(adapters) > 0 && len(farRings) > 0:
		finding.Cause, finding.Summary = topology.CauseDistance, "GPU and adapter share no PCIe switch, so NCCL declines GPUDirect RDMA."+throughHost
		finding.Evidence = evidenceFor(slices.Concat(cutOff, farRings), 2, c.quoteRemark)
	case len(ports) > 0 && !c.adapterOf(ports[0]).EFA() && c.RDMA.Libraries != nil && !c.adaptersReachGPUs() && c.hasDataCentreGPUs():
		finding.Summary, finding.Hosts = "nvidia_peermem is not loaded, and DMA-BUF cannot stand in for it."+throughHost, c.here()
		finding.Evidence, finding.Values["no_peermem"] = []verdict.Evidence{reading("/sys/module", "no nvidia_peermem")}, "yes"
		if !c.RDMA.DMABuf {
			finding.Evidence = append(finding.Evidence, reading("/proc/driver/nvidia/version", "not the open kernel module, which DMA-BUF needs"))
		}
		finding.Evidence = append(finding.Evidence, c.settingEvidence("NCCL_DMABUF_ENABLE")...)
	default:
		return nil
	}
	return finding
}

func (c *Case) adaptersReachGPUs() bool {
	return c.RDMA != nil && (c.RDMA.PeerMemory || c.RDMA.DMABuf && c.variable("NCCL_DMABUF_ENABLE") != "0")
}

// hasDataCentreGPUs is false of consumer cards, which have no GPUDirect RDMA.
func (c *Case) hasDataCentreGPUs() bool {
	return slices.ContainsFunc(c.gpusInUse(), func(g facts.GPU) bool { return !isGeForce(g.Name) })
}
