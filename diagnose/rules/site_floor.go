package rules

import (
	"cmp"
	"fmt"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// floorOf gives the lowest floor of the run's hosts, if each has one and the run is an all-reduce on whole nodes.
func (c *Case) floorOf(run *benchmarkRun) (floor playbooks.Stated[float64]) {
	const usualGPUs = 8
	if run.Collective != "all_reduce" || run.Nodes == 0 || len(run.GPUs) != 1 || run.facts.Devices.Split {
		return floor
	}
	for _, host := range run.Hosts {
		want := c.site.Expects(c.realName(host), run.GPUs[0])
		own := want.AcrossNodes
		if run.Nodes == 1 {
			own = want.OneNode
		}
		if own.Source == "" || run.Ranks != run.Nodes*cmp.Or(want.GPUs.Value, usualGPUs) {
			return playbooks.Stated[float64]{}
		}
		if floor.Source == "" || own.Value < floor.Value {
			floor = own
		}
	}
	return floor
}

// judgeByFloor puts the site's floor in the place of published results. A short sweep can pass it, and cannot fail it.
func (c *Case) judgeByFloor(run *benchmarkRun) {
	if c.site == nil || run.Judgement == verdict.WrongValues || run.Judgement == verdict.Collapsed {
		return
	}
	floor := c.floorOf(run)
	reached := run.Largest.Bus >= floor.Value
	if floor.Source == "" || !reached && largestSize(run.facts) < fullSize {
		return
	}
	how := "reaches"
	run.Judgement, run.Command = verdict.Normal, ""
	if !reached {
		run.Judgement, how = verdict.Low, "is below"
	}
	run.Reference = &verdict.Reference{Bus: floor.Value, Kind: verdict.SiteFloor, For: hardwareWords(run.Nodes, run.Ranks, run.GPUs[0]), Source: floor.Source}
	run.brief = fmt.Sprintf("%s GB/s %s the site's floor", verdict.Bandwidth(run.Largest.Bus), how)
	run.Summary = fmt.Sprintf("%s %s the site's floor of %g.", run.measured(), how, floor.Value)
}

// belowFloor gives way to any fault that says why.
func (c *Case) belowFloor(run benchmarkRun) []verdict.Finding {
	if run.Reference == nil || run.Reference.Kind != verdict.SiteFloor {
		return nil
	}
	return []verdict.Finding{{
		Cause: playbooks.ExpectedBandwidth, Confidence: verdict.Likely, LastResort: true,
		Summary: run.Title + ": " + run.Summary, Hosts: run.culprit(), Evidence: c.benchmarkEvidence(run),
	}}
}
