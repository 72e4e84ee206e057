package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// tcpInterface looks for a data interface that is far slower than another that the node has.
func tcpInterface(c *Case) Outcome {
	used := c.dataLinks()
	switch {
	case !c.overTCP():
		return skipped("no data is known to go over TCP")
	case c.Links == nil || c.Job == nil:
		return c.interfacesOfLog()
	case len(used) == 0:
		return unknown("The job's connections to other nodes are not in sight")
	}
	slowest := slices.MinFunc(used, func(a, b *facts.Link) int { return a.Speed - b.Speed })
	if slowest.Speed == 0 {
		return unknown(slowest.Name + " does not report a speed")
	}
	fastest := c.fasterThan(slowest)
	if fastest == nil && hasNoLine(slowest) {
		return unknown(slowest.Name + " is virtual, and the link behind it is not in sight")
	}
	if fastest == nil {
		return pass(nameLinks(used)+" "+verb(len(used), "runs", "run")+" at "+speed(slowest.Speed), slowInterface)
	}
	finding := c.oddity(slowInterface, fmt.Sprintf("Data goes over %s, at %s, although %s has %s.", slowest.Name, speed(slowest.Speed),
		fastest.Name, speed(fastest.Speed)),
		append(c.tcpEvidence(), reading("/sys/class/net", "%s: %s; %s: %s", slowest.Name, speed(slowest.Speed), fastest.Name, speed(fastest.Speed))),
		map[string]string{"candidate": fastest.Name})
	// Whether the other nodes are on the faster network shows only if the job talks over that too.
	finding.Confidence = sureIf(slices.Contains(used, fastest))
	finding.Cost = c.price(c.tcpCeiling(), ceiling{linkRate(fastest), "on " + fastest.Name})
	return found(finding)
}

// interfacesOfLog knows no speeds. A list that mixes IP over InfiniBand with other interfaces still goes at the others' pace.
func (c *Case) interfacesOfLog() Outcome {
	lists := c.remarks(facts.RemarkInterfaces)
	for _, list := range lists {
		names := strings.Fields(list.Detail)
		if fast := filter(names, func(name string) bool { return strings.HasPrefix(name, "ib") }); len(fast) > 0 && len(fast) < len(names) {
			return found(verdict.Finding{
				Cause: slowInterface, Confidence: verdict.Possible, Evidence: []verdict.Evidence{c.quoteRemark(list)}, Values: map[string]string{"candidate": fast[0]},
				Summary: "NCCL spreads TCP over " + verdict.FoldHosts(names) + ", and the slowest sets the pace.",
			})
		}
	}
	if len(lists) == 0 {
		return c.notLogged("its interfaces")
	}
	return unknown("The log does not give the speed of " + verdict.FoldHosts(strings.Fields(cmp.Or(lists[0].Detail, "its interface")))).showing(c.quoteRemark(lists[0]))
}
