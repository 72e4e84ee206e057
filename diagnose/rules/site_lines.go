package rules

import (
	"slices"
	"strings"

	"unstick/playbooks"
	"unstick/probes/facts"
)

// withSiteLines applies what the site says of single lines, so that those which it has dealt with show no symptom.
func (c *Case) withSiteLines(matches []facts.Match) (left []facts.Match) {
	left, c.acceptedLines = c.sortBySite(matches)
	return left
}

// sortBySite drops the lines that the site calls harmless, and sets apart those that it accepts.
func (c *Case) sortBySite(matches []facts.Match) (left, accepted []facts.Match) {
	harmless, repeats := map[[2]int]bool{}, map[[3]int]int{}
	writer := func(m facts.Match) [3]int { return [3]int{m.Line.File, m.Process, m.Label} }
	for _, m := range matches {
		if playbooks.IsSiteID(m.Signature) && c.isHarmless(m) {
			harmless[[2]int{m.Line.File, m.Line.Number}] = true
			repeats[writer(m)] += m.Count
		}
	}
	for _, m := range matches {
		// A match stands for its repeats too, which may not all be harmless. A bundle made without the site has only the text.
		scanned := harmless[[2]int{m.Line.File, m.Line.Number}]
		if !c.isHarmless(m) && (scanned && repeats[writer(m)] >= m.Count || !scanned && c.site.CallsHarmless(m.Line.Text)) {
			continue
		}
		if by := c.acceptsLine(m); by != nil && !by.Expired(c.Now) {
			accepted = append(accepted, m)
		} else {
			left = append(left, m)
		}
	}
	return left, accepted
}

// withoutSite lets a bundle be judged without the site signatures that it was made with. A warning of NCCL's that only
// they knew is again one that nobody knows.
func (c *Case) withoutSite(matches []facts.Match) []facts.Match {
	lacks := func(m facts.Match) bool { return playbooks.IsSiteID(m.Signature) && c.signatures[m.Signature].ID == "" }
	if !slices.ContainsFunc(matches, lacks) {
		return matches
	}
	matches = slices.Clone(matches)
	known := map[facts.Line]bool{}
	for _, m := range matches {
		known[m.Line] = known[m.Line] || !lacks(m)
	}
	for i, m := range matches {
		if !lacks(m) {
			continue
		}
		c.LacksSignatures = append(c.LacksSignatures, m.Signature)
		if !known[m.Line] && strings.Contains(m.Line.Text, "NCCL WARN") {
			matches[i].Signature = ""
		}
	}
	c.LacksSignatures = sortedSet(c.LacksSignatures)
	return matches
}
