package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const hostDiffers = "host.differs"

// oddNode makes a cause of each difference between nodes that explains the symptom, and one note of the rest.
func oddNode(f *Fleet) Outcome {
	all, compared := f.compared()
	switch {
	case len(f.Nodes) < 2:
		return skipped("it needs two nodes that answer")
	case f.Separate != nil:
		return skipped("separate jobs need not be alike")
	case compared == 0:
		return skipped("no two nodes have the same hardware")
	case len(all) == 0:
		return pass("None in what could be read of " + verdict.Count(compared, "node"))
	}
	var outcome Outcome
	var rest []difference
	for _, d := range all {
		if finding := d.explains(f.Symptom); finding != nil {
			outcome.Findings = withOddFinding(outcome.Findings, *finding)
		} else {
			rest = append(rest, d)
		}
	}
	if len(rest) > 0 {
		outcome.Notes = []verdict.Finding{noteDifferences(rest)}
	}
	if len(outcome.Findings) == 0 {
		outcome.Status, outcome.Detail, outcome.Evidence = verdict.Pass, strings.TrimSuffix(outcome.Notes[0].Summary, "."), outcome.Notes[0].Evidence
	}
	return outcome
}

// withOddFinding lets one finding name all the nodes that have its cause as surely.
func withOddFinding(findings []verdict.Finding, next verdict.Finding) []verdict.Finding {
	i := slices.IndexFunc(findings, func(f verdict.Finding) bool { return f.Cause == next.Cause && f.Confidence == next.Confidence })
	if i < 0 {
		i, findings = len(findings), append(findings, next)
	} else {
		findings[i].Hosts, findings[i].Evidence = sortedSet(append(findings[i].Hosts, next.Hosts...)), append(findings[i].Evidence, next.Evidence...)
	}
	if len(findings[i].Hosts) > 1 {
		findings[i].Ranks = nil // they are only the first node's
	}
	return findings
}

// sentence gives "GPU driver: 535.104 on gpu17, and 550.54 on 31 others."
func (d difference) sentence() string {
	odd := verdict.FoldHosts(d.odd.hosts())
	if d.split() {
		return fmt.Sprintf("%s is split evenly: %s on %s, and %s on %s.", d.trait, d.odd.value, odd, d.usual.value, verdict.FoldHosts(d.usual.hosts()))
	}
	return fmt.Sprintf("%s: %s on %s, and %s on %s.", d.trait, d.odd.value, odd, d.usual.value, verdict.Count(len(d.usual.nodes), "other node"))
}

func (d difference) evidence() verdict.Evidence {
	return verdict.Evidence{Source: "comparing " + d.source, Text: d.sentence()}
}

// noteDifferences tells of a split once, and blames neither side of it.
func noteDifferences(all []difference) verdict.Finding {
	note := verdict.Finding{Cause: hostDiffers, Confidence: verdict.Confirmed}
	var traits []string
	told := map[[2]*Case][]string{}
	for _, d := range all {
		if !slices.Contains(traits, d.trait) {
			traits = append(traits, d.trait)
		}
		if !d.split() {
			note.Hosts = append(note.Hosts, d.odd.hosts()...)
		}
		if len(note.Evidence) < verdict.MaxEvidence && !slices.Contains(told[[2]*Case{d.usual.nodes[0], d.odd.nodes[0]}], d.trait) {
			sides := [2]*Case{d.odd.nodes[0], d.usual.nodes[0]}
			note.Evidence, told[sides] = append(note.Evidence, d.evidence()), append(told[sides], d.trait)
		}
	}
	const named = 4
	note.Hosts, note.Summary = sortedSet(note.Hosts), all[0].sentence()
	switch others := traits[1:]; {
	case len(others) > named:
		note.Summary += fmt.Sprintf(" Nodes also differ in: %s, and %d more.", strings.Join(others[:named], ", "), len(others)-named)
	case len(others) > 0:
		note.Summary += " Nodes also differ in: " + strings.Join(others, ", ") + "."
	}
	return note
}

// explains gives the cause that a difference is for a symptom, or nil. It looks closer at the first node of each side.
func (d difference) explains(symptom string) *verdict.Finding {
	var finding *verdict.Finding
	switch c, sibling := d.odd.nodes[0], d.usual.nodes[0]; symptom {
	case slow:
		finding = d.slows(c, sibling)
	case initHang, runHang:
		finding = d.hangs(c, sibling, symptom)
	}
	if finding != nil {
		finding.Hosts, finding.Evidence = sortedSet(d.odd.hosts()), append(slices.Clip(finding.Evidence), d.evidence())
		finding.Summary = strings.TrimSpace(d.sentence() + " " + finding.Summary)
	}
	return finding
}

func (d difference) slows(c, sibling *Case) *verdict.Finding {
	switch {
	case d.area == "settings":
		return d.costlySetting(c)
	case !d.worse():
		return nil
	}
	// Of two that differ, the better one may be the exception.
	sure := sureIf(!d.split())
	switch d.trait {
	case traitRails, traitTCPLinks:
		return cmp.Or(d.lostPort(c, sibling, sure), d.slowerPort(c, sibling, sure))
	case traitNICLink:
		bus, _, _ := c.tightestNIC(c.dataPorts())
		rails := float64(len(c.dataPorts()))
		return &verdict.Finding{
			Cause: topology.CauseDegraded, Confidence: sure, Summary: "The link of " + bus + " carries less than its port.", Values: map[string]string{"device": bus},
			Cost: c.price(ceiling{d.odd.worth * rails, "at the pace of that link"}, ceiling{d.usual.worth * rails, "on the other nodes"}),
		}
	case traitGPUWidth:
		bus, _ := c.narrowestGPU(c.gpusInUse())
		return c.oddGPU(bus, topology.CauseDegraded, "Every copy to or from GPU %s crosses that link.")
	case traitGPUSpeed:
		bus, _ := c.slowestGPULink(c.gpusInUse())
		return c.oddGPU(bus, topology.CauseDegraded, "Every copy to or from GPU %s crosses that link.")
	case traitNVLinks:
		if bus, _ := leastLinked(c.gpusInUse()); len(c.gpusInUse()) > 1 {
			return c.oddGPU(bus, gpuNVLinkDown, "GPU %s has that much less bandwidth to its peers.")
		}
	case traitPower:
		if g := c.weakestGPU(c.gpusInUse()); atPowerCap(g) && c.underLoad(g.Bus) != nil && d.odd.worth <= nearLimit*d.usual.worth {
			finding := c.oddGPU(g.Bus, gpuThrottled, "GPU %s runs at that limit, and the other nodes must wait for it.")
			finding.Values["limited"], finding.Values["watts"] = "yes", strconv.Itoa(int(d.usual.worth))
			return finding
		}
	case traitClock:
		return c.slowGPU(c.slowestBusyGPU(c.gpusInUse()))
	}
	return nil
}

// oddGPU is only likely, since how much a job loses by one GPU's shortfall depends on the job.
func (c *Case) oddGPU(bus, cause, format string) *verdict.Finding {
	finding := c.onGPU(bus, cause, verdict.Likely, fmt.Sprintf(format, bus))
	finding.Values["device"] = bus
	return &finding
}

func (c *Case) slowGPU(g facts.GPULoad) *verdict.Finding {
	finding, advice := c.oddGPU(g.Bus, gpuThrottled, "The other nodes must wait for GPU %s."), "locked"
	switch {
	case g.Reasons&thermalSlowdown != 0:
		advice = "hot"
	case g.Reasons&hardwareSlowdown != 0:
		advice = "brake"
	case atPowerCap(g):
		advice = "weak"
	}
	finding.Evidence, finding.Values[advice] = []verdict.Evidence{describeClock(g)}, "yes"
	return finding
}

// costlySetting is the node's own finding, which the comparison narrows to the nodes that have that value.
func (d difference) costlySetting(c *Case) *verdict.Finding {
	variable := strings.TrimSuffix(d.trait, " in nccl.conf")
	if !slices.ContainsFunc(costly, func(s costlySetting) bool { return s.variable == variable }) || c.variable(variable) != d.odd.value {
		return nil
	}
	for _, finding := range c.Run("costly-settings").Findings {
		if finding.Values["variable"] == variable && finding.Confidence != verdict.Possible {
			return &finding
		}
	}
	return nil
}

// lostPort is for a port that is down or gone. One that a setting leaves out is neither.
func (d difference) lostPort(c, sibling *Case, confidence verdict.Confidence) *verdict.Finding {
	have, usual := c.dataPorts(), sibling.dataPorts()
	if d.trait != traitRails || len(have) >= len(usual) || c.activePorts() >= sibling.activePorts() {
		return nil
	}
	finding := &verdict.Finding{Confidence: confidence, Cost: c.priceRails(usual[0], len(have), len(usual))}
	if c.physicalAdapters() < sibling.physicalAdapters() {
		finding.Cause, finding.Summary, finding.Values = rdmaNoDevice, "An adapter is missing.", map[string]string{"lost_adapter": "yes"}
		return finding
	}
	down := filter(portsOf(c.adapters()), func(p facts.Port) bool {
		return p.State != facts.PortActive && slices.ContainsFunc(usual, func(theirs facts.Port) bool { return theirs.String() == p.String() })
	})
	if len(down) == 0 {
		return nil
	}
	finding.Cause, finding.Values = rdmaPortDown, map[string]string{"device": down[0].Adapter}
	finding.Summary = fmt.Sprintf("%s %s not active.", namePorts(down), verb(len(down), "is", "are"))
	return finding
}

func (d difference) slowerPort(c, sibling *Case, confidence verdict.Confidence) *verdict.Finding {
	slowest := func(c *Case) (u uplink, n int) {
		ports, links := c.dataPorts(), c.dataLinks()
		used := filter(c.uplinks(), func(u uplink) bool {
			if u.port != nil {
				return u.rate > 0 && slices.ContainsFunc(ports, func(p facts.Port) bool { return p.String() == u.port.String() })
			}
			return u.hasLineRate() && slices.Contains(links, u.link)
		})
		if len(used) > 0 {
			u = slices.MinFunc(used, func(a, b uplink) int { return cmp.Compare(a.rate, b.rate) })
		}
		return u, len(used)
	}
	own, rails := slowest(c)
	theirs, _ := slowest(sibling)
	// A node that has chosen another interface has a setting to change, and no cable.
	if own.rate == 0 || own.rate >= theirs.rate || own.port == nil && own.name != theirs.name {
		return nil
	}
	findings := c.complaintsFinding(linkDegraded, []complaint{{
		uplink: own, confidence: confidence, sampledAt: "at " + inUTC(c.Now), says: "The slowest is " + own.name + ".",
		readings: []string{fmt.Sprintf("rate %s; the other nodes at %s", own.speed(), theirs.speed())},
		lookAt:   "the port's speed and width, the cable's seating, the optics of each lane",
		cost:     c.price(ceiling{own.rate * float64(rails), "at the pace of " + own.name}, ceiling{theirs.rate * float64(rails), "on the other nodes"}),
	}})
	if len(findings) == 0 {
		return nil
	}
	return &findings[0]
}

// hangs leaves interfaces, subnets, MTUs, transports and NCCL's releases to the rules that follow the job's connections.
func (d difference) hangs(c, sibling *Case, symptom string) *verdict.Finding {
	switch {
	case d.trait == traitGPUs && d.worse() && sibling.Job != nil && (c.Job == nil || len(c.Job.Ranks) < len(sibling.Job.Ranks)):
		return &verdict.Finding{Cause: gpuFault, Confidence: verdict.Likely, Summary: "It has lost a GPU, and runs fewer ranks.", Values: map[string]string{"reboot": "yes"}}
	case d.trait == traitRails && d.worse() && c.Job != nil:
		// NCCL can often start without a port that was already down.
		if finding := d.lostPort(c, sibling, verdict.Possible); finding != nil {
			finding.Cost = nil
			return finding
		}
	case d.trait == traitGID && c.Job != nil && (d.worse() || !d.split() && d.odd.worth == d.usual.worth):
		return &verdict.Finding{
			Cause: rdmaWrongGID, Confidence: likelyIf(symptom == initHang && c.reachedTransports()),
			Summary: "Ports whose GIDs are of different kinds cannot reach each other.",
		}
	}
	return nil
}
