package rules

import (
	"cmp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Stack lists the node's software and hardware, as far as they could be read.
func (c *Case) Stack() []verdict.Component {
	system := cmp.Or(c.System, &facts.System{})
	var stack []verdict.Component
	add := func(name string, values ...string) {
		for _, value := range slices.DeleteFunc(values, func(v string) bool { return v == "" }) {
			stack = append(stack, verdict.Component{Name: name, Value: value})
		}
	}
	add("OS", system.OS)
	add("Kernel", system.Kernel)
	add("GPU", c.gpuStack()...)
	add("CUDA", system.CUDA)
	if version := cmp.Or(c.version(), system.NCCL); version.Known() {
		add("NCCL", version.String())
	}
	add("PyTorch", system.PyTorch)
	add("OFED", cmp.Or(c.RDMA, &facts.RDMA{}).OFED)
	add("RDMA", c.rdmaStack()...)
	return stack
}

// LacksGPUs reports whether the node is known to have none.
func (c *Case) LacksGPUs() bool {
	n, known := c.gpuCount()
	return known && n == 0
}

// UnexaminedGPUs says why NVML told nothing about the GPUs, and whether it was there to ask.
func (c *Case) UnexaminedGPUs() (why string, asked bool) {
	if c.GPUs == nil {
		return "", false
	}
	return c.whyNoNVML(), c.GPUs.NVML == facts.NVMLFailed || c.GPUs.NVML == facts.NVMLStarted
}

func stack(c *Case) Outcome {
	components := c.Stack()
	if c.System == nil {
		return c.without(facts.KindSystem, "the operating system")
	}
	var values []string
	var evidence []verdict.Evidence
	for _, component := range components {
		values = append(values, component.Value)
		evidence = append(evidence, verdict.Evidence{Source: component.Name, Text: component.Value})
	}
	return pass(cmp.Or(strings.Join(values, "; "), "Nothing names its software")).showing(evidence...)
}

// defaultInterface judges what NCCL would take for a job that sets nothing.
func defaultInterface(c *Case) Outcome {
	choice, predictable := c.predict()
	chosen := c.bootstrap
	switch {
	case c.Links == nil || !predictable:
		return skipped("the interfaces are not in sight")
	case chosen == nil:
		finding := c.nothingMatches(choice)
		finding.Confidence = verdict.Likely
		return found(finding)
	}
	isolation := c.isolation(chosen.name, chosen.address, chosen.link)
	candidate := c.candidate(chosen.name)
	if isolation == "" || candidate == "" {
		return pass(chosen.String() + ", from " + string(chosen.because))
	}
	_, file := c.setting("NCCL_SOCKET_IFNAME")
	return Outcome{Notes: []verdict.Finding{{
		Cause: wrongInterface, Confidence: verdict.Possible, Hosts: c.here(), Evidence: []verdict.Evidence{chosen.evidence},
		Summary: "NCCL would take " + chosen.String() + ", " + isolation + ". A job that spans nodes must name another.",
		Values:  map[string]string{"candidate": candidate, "setting_file": string(file)},
	}}}
}
