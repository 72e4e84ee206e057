package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// bypass gives a note and never a finding: that a path is in use is no sign that it is broken.
func bypass(c *Case) Outcome {
	var outcome Outcome
	var names []string
	for _, path := range []struct {
		name, key string
		evidence  []verdict.Evidence
	}{{"a custom all-reduce", "custom_all_reduce", c.customAllReduce()}, {"NVSHMEM", "nvshmem", c.nvshmem()}} {
		if len(path.evidence) > 0 {
			names = append(names, path.name)
			outcome.Notes = append(outcome.Notes, verdict.Finding{
				Cause: "collective.bypass", Confidence: verdict.Possible, Evidence: path.evidence, Values: map[string]string{path.key: "yes"},
				Summary: fmt.Sprintf("The job is set up to use %s, whose traffic NCCL never sees. A healthy NCCL does not clear it.", path.name),
			})
		}
	}
	switch {
	case len(names) > 0:
		outcome.Status, outcome.Detail = verdict.Unknown, "NCCL does not clear "+strings.Join(names, " or ")
		return outcome
	case c.Job != nil && c.Job.Denied:
		return unknown("Another user's libraries cannot be seen")
	case c.Job == nil && !c.HasInfoLines():
		return skipped("the input does not show how the job started")
	}
	return pass("No sign of a path round NCCL")
}

func (c *Case) firstLineOf(signature string) []verdict.Evidence {
	return evidenceFor(linesOf(c.matches, signature), 1, c.quoteMatch)
}

func (c *Case) mappedLibrary(part string) []verdict.Evidence {
	for _, p := range cmp.Or(c.Job, &facts.Job{}).Ranks {
		if i := slices.IndexFunc(p.Bypasses, func(library facts.Path) bool { return strings.Contains(string(library), part) }); i >= 0 {
			return []verdict.Evidence{reading(fmt.Sprintf("/proc/%d/maps", p.PID), "%s", p.Bypasses[i])}
		}
	}
	return nil
}

// customAllReduce is on by default, for several GPUs of one node.
func (c *Case) customAllReduce() []verdict.Evidence {
	if len(c.firstLineOf("custom-all-reduce-off")) > 0 {
		return nil
	}
	evidence := c.firstLineOf("custom-all-reduce-on")
	if c.Job != nil && len(c.Job.Ranks) > 1 {
		evidence = append(evidence, c.mappedLibrary("/vllm/")...)
	}
	return evidence
}

func (c *Case) nvshmem() []verdict.Evidence {
	evidence := append(c.firstLineOf("nvshmem-on"), c.mappedLibrary("/nvshmem_")...)
	// Images set NVSHMEM_VERSION and NVSHMEM_HOME for every job. These are set by someone who uses it.
	for _, name := range []string{"NVSHMEM_IB_ENABLE_IBGDA", "NVSHMEM_HCA_LIST", "NVSHMEM_SYMMETRIC_SIZE", "NVSHMEM_REMOTE_TRANSPORT"} {
		if value, _ := c.configured(name); value != "" && value != "0" {
			evidence = append(evidence, reading("the job's environment", "%s=%s", name, value))
		}
	}
	return evidence
}
