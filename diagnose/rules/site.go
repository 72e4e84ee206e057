package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// tally gathers how a node or a log compares with the site's files.
type tally struct {
	Outcome
	tree        string
	met, unread []string
}

// miss is a finding if it explains the tree's symptom, and otherwise a note.
func (t *tally) miss(finding verdict.Finding, explains bool) {
	if explains {
		t.Findings = append(t.Findings, finding)
	} else {
		t.Notes = append(t.Notes, finding)
	}
}

// AsExpected holds the node and the logs against the site's files. What a miss means depends on the tree.
func (c *Case) AsExpected(tree string) Outcome {
	t := &tally{tree: tree}
	c.expectInterface(t)
	if want, member := c.expectedHere(); member {
		c.expectGPUs(t, want.GPUs)
		c.expectPorts(t, want)
	}
	c.expectVersions(t)
	switch met, unread := strings.Join(t.met, ", "), strings.Join(t.unread, ", "); {
	case len(t.Findings)+len(t.Notes) > 0:
		return t.Outcome
	case unread != "" && met != "":
		return unknown("Could not read: " + unread + ". As stated: " + met)
	case unread != "":
		return unknown("Could not read: " + unread)
	case met != "":
		return pass("Yes: " + met)
	}
	return skipped("the site's files state nothing that applies here")
}

// realName undoes an alias, so that host patterns fit with aliases on. It is empty for a name that only the owner of a bundle has.
func (c *Case) realName(host string) string {
	if !c.snapshot.Aliased {
		return host
	}
	if c.realHosts == nil && c.site.RealHosts != nil {
		c.realHosts = c.site.RealHosts()
	}
	return c.realHosts[string(facts.Host(host).Short())]
}

func (c *Case) isLive() bool { return c.Job != nil || c.NodeCheck() }

// expectedHere also says whether this node is one of those that the site means. An entry for all nodes is not about a
// machine that has no GPU, or far fewer than stated: that is a login node or a laptop.
func (c *Case) expectedHere() (want playbooks.Expected, member bool) {
	model := ""
	if i := slices.IndexFunc(c.gpus(), func(g facts.GPU) bool { return g.Name != "" }); i >= 0 {
		model = c.gpus()[i].Name
	}
	want = c.site.Expects(c.realName(string(c.Subject.Host)), model)
	n, _ := c.gpuCount()
	return want, c.isLive() && (want.ByHost || want.ByModel || n > 0 && 2*n >= cmp.Or(want.GPUs.Value, 4))
}

// expectedOf is for a host of the logs, which do not name its GPUs.
func (c *Case) expectedOf(host facts.Host) playbooks.Expected {
	if c.Job != nil && host == c.Subject.Host.Short() {
		want, _ := c.expectedHere()
		return want
	}
	return c.site.Expects(c.realName(string(host)), "")
}

// loggedByHost gives the first process of each host that has what is wanted.
func (c *Case) loggedByHost(has func(*facts.LogProcess) bool) (first []*facts.LogProcess) {
	seen := map[facts.Host]bool{}
	for i := range c.processes {
		if p := &c.processes[i]; !seen[p.Host] && has(p) {
			seen[p.Host], first = true, append(first, p)
		}
	}
	return first
}

// troubled is true of a job that is said or seen to have a problem.
func (c *Case) troubled() bool {
	return c.Stated || c.anyMatch(c.isError) || c.StillStarting() && (c.Job == nil || c.still())
}

func (c *Case) expectGPUs(t *tally, want playbooks.Stated[int]) {
	if want.Source == "" {
		return
	}
	// Only the bus counts, since containers and Slurm hide GPUs from NVML.
	all := cmp.Or(c.GPUs, &facts.GPUs{}).List
	n := len(filter(all, func(g facts.GPU) bool { return g.Model != 0 }))
	switch {
	case n == 0 && (c.GPUs == nil || len(all) > 0 || c.PCIe == nil || len(c.PCIe.Devices) == 0):
		t.unread = append(t.unread, "the GPUs")
	case n >= want.Value:
		t.met = append(t.met, count(n, "GPU"))
	default:
		needed := c.anyRank(func(r rank) bool { return r.live != nil && r.live.LocalWorld > n }) || c.anyMatch(func(m facts.Match) bool {
			cause := c.signatures[m.Signature].Cause
			return cause == "launch.too-many-ranks" || cause == "launch.duplicate-gpu"
		})
		failsCheck := c.NodeCheck() && (t.tree == playbooks.NodeCheck || t.tree == slow)
		explainsHang := needed && c.troubled() && (t.tree == initHang || t.tree == runHang)
		t.miss(verdict.Finding{
			Cause: playbooks.ExpectedGPUs, Confidence: verdict.Confirmed, Hosts: c.here(),
			Summary:  fmt.Sprintf("The node has %s, and should have %d.", count(n, "GPU"), want.Value),
			Evidence: []verdict.Evidence{reading("/sys/bus/pci/devices", "%s", count(n, "NVIDIA GPU")), reading(want.Source, "gpus: %d", want.Value)},
		}, failsCheck || explainsHang)
	}
}
