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

// versionSeen is one version that was looked for. found is empty if it could not be read.
type versionSeen struct {
	key, name, found, host string
	want                   playbooks.Expected
}

func (c *Case) versionsSeen() (seen []versionSeen) {
	want, member := c.expectedHere()
	logged := c.loggedByHost(func(p *facts.LogProcess) bool { return p.Version.Known() })
	for _, p := range logged {
		if c.Job == nil || member {
			seen = append(seen, versionSeen{"nccl", "NCCL", p.Version.String(), string(p.Host), c.expectedOf(p.Host)})
		}
	}
	if !member {
		return seen
	}
	add := func(key, name, found string) {
		seen = append(seen, versionSeen{key, name, found, string(c.Subject.Host), want})
	}
	system := cmp.Or(c.System, &facts.System{})
	if len(logged) == 0 && c.Job != nil {
		add("nccl", "NCCL", versionText(c.version())) // the job may well load another than the installed one
	} else if len(logged) == 0 {
		add("nccl", "NCCL", versionText(system.NCCL))
	}
	add("driver", "GPU driver", cmp.Or(c.GPUs, &facts.GPUs{}).Module)
	add("cuda", "CUDA", system.CUDA)
	add("kernel", "Kernel", system.Kernel)
	add("ofed", "OFED", cmp.Or(c.RDMA, &facts.RDMA{}).OFED)
	for _, adapter := range c.adapters() {
		add("firmware", "Firmware", adapter.Firmware)
	}
	return seen
}

// expectVersions gives one note for all the versions that differ. Where a fault of versions has been found, it adds
// which side of that is the wrong one.
func (c *Case) expectVersions(t *tally) {
	note := verdict.Finding{Cause: playbooks.ExpectedVersion, Confidence: verdict.Confirmed}
	faults := map[string]*verdict.Finding{}
	var said []string
	for _, v := range c.versionsSeen() {
		stated := v.want.Versions[v.key]
		rules := filter(stated.Value, func(r playbooks.VersionRule) bool { return v.key != "firmware" || r.SameSeries(v.found) })
		switch {
		case len(rules) == 0:
			continue
		case v.found == "":
			t.unread = append(t.unread, "the "+v.key+" version")
			continue
		case slices.ContainsFunc(rules, func(r playbooks.VersionRule) bool { return r.Allows(v.found) }):
			if met := v.name + " " + v.found; !slices.Contains(t.met, met) {
				t.met = append(t.met, met)
			}
			continue
		}
		if _, looked := faults[v.key]; !looked {
			faults[v.key] = c.faultOfVersion(t.tree, v.key, rules[0])
		}
		finding := cmp.Or(faults[v.key], &note)
		finding.Hosts = append(finding.Hosts, v.host)
		if sentence := fmt.Sprintf("%s is %s, and should be %s.", v.name, v.found, rules[0].Text); !slices.Contains(said, sentence) {
			said, finding.Summary = append(said, sentence), strings.TrimSpace(finding.Summary+" "+sentence)
			finding.Evidence = append(finding.Evidence, reading(stated.Source, "%s: %s, against %s on %s", v.key, rules[0].Text, v.found, v.host))
		}
	}
	for _, finding := range []*verdict.Finding{faults["nccl"], faults["driver"], faults["cuda"], &note} {
		if finding != nil && len(finding.Hosts) > 0 {
			finding.Hosts = sortedSet(finding.Hosts)
			t.miss(*finding, finding != &note)
		}
	}
}

// faultOfVersion gives a copy, without its culprits, of the fault that a wrong version of this kind brings about.
func (c *Case) faultOfVersion(tree, key string, rule playbooks.VersionRule) *verdict.Finding {
	cause := map[string]string{"nccl": "launch.version-mismatch", "driver": "gpu.driver-mismatch", "cuda": "gpu.driver-mismatch"}[key]
	if cause == "" || tree != initHang && tree != playbooks.NodeCheck {
		return nil
	}
	for _, f := range slices.Concat(c.Run("agreement").Findings, c.Run("gpu-driver").Findings, c.Signed(false)) {
		if f.Cause == cause && isSure(f) {
			f.Hosts, f.Ranks, f.Evidence, f.BySite = nil, nil, slices.Clip(f.Evidence), true
			if key == "nccl" && !rule.AtLeast {
				f.Values = map[string]string{"version": rule.Text}
			}
			return &f
		}
	}
	return nil
}
