package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// jobStarted gives the start of the job's life, or with no job, of the time that counts as recent.
func (c *Case) jobStarted() time.Time {
	if c.Job == nil {
		return c.Now.Add(-recentWithoutJob)
	}
	return slices.MinFunc(c.Job.Ranks, func(a, b facts.Process) int { return a.Started.Compare(b.Started) }).Started
}

// liveNVFS reads the kernel's log with the signatures of a saved one. A line does not say whose transfer it was, so
// it confirms nothing. A failure to load lasts, and is only possible: P2PDMA needs no module.
func (c *Case) liveNVFS() (findings []verdict.Finding) {
	if c.Kernel == nil || len(c.Kernel.NVFS) == 0 {
		return nil
	}
	ids := filter(slices.Sorted(maps.Keys(c.signatures)), func(id string) bool { return strings.HasPrefix(id, nvfsKind) })
	for _, line := range c.Kernel.NVFS {
		for _, id := range ids {
			signature, toLoad := c.signatures[id], strings.HasPrefix(id, nvfsLoadKind)
			if signature.Cause == "" || !toLoad && line.Last.Before(c.jobStarted()) {
				continue
			}
			values, matches := groupsIn(line.Text, signature)
			if !matches {
				continue
			}
			finding := verdict.Finding{
				Cause: signature.Cause, Confidence: verdict.Possible, Summary: playbooks.FillFirst(signature.Summaries, values, nil), Values: values,
				Evidence: []verdict.Evidence{reading("the kernel log", "%s ago: %s", span(c.Now.Sub(line.Last)), line.Text)},
			}
			if !toLoad && c.Job != nil && signature.Confidence != string(verdict.Possible) {
				finding.Confidence, finding.Hosts = verdict.Likely, c.here()
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func groupsIn(text string, signature playbooks.Signature) (values map[string]string, matches bool) {
	if !slices.ContainsFunc(signature.Literals, func(literal string) bool { return strings.Contains(text, literal) }) {
		return nil, false
	}
	pattern := regexp.MustCompile(signature.Pattern)
	groups, values := pattern.FindStringSubmatch(text), map[string]string{}
	for i, group := range groups {
		if name := pattern.SubexpNames()[i]; name != "" {
			values[name] = group
		}
	}
	return values, groups != nil
}
