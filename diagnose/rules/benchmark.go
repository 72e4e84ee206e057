package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const wrongValues = "collective.wrong-values"

// benchmarkRun is a run of nccl-tests with its judgement.
type benchmarkRun struct {
	verdict.Benchmark
	facts    facts.Benchmark
	brief    string // for the step's line
	lines    []facts.Line
	suspects []string
	certain  bool // that its values are wrong
}

// Benchmarks gives the runs of nccl-tests in the logs, judged, and the worst first.
func (c *Case) Benchmarks() (judged []verdict.Benchmark) {
	runs, _ := c.benchmarkRuns()
	for _, run := range runs {
		judged = append(judged, run.Benchmark)
	}
	return judged
}

var worstFirst = []verdict.Judgement{verdict.WrongValues, verdict.Collapsed, verdict.Low, verdict.Normal, verdict.Unjudged}

func (c *Case) benchmarkRuns() (latest, repeated []benchmarkRun) {
	if c.Logs == nil || c.logsAreStale() {
		return nil, nil
	}
	for i, b := range c.Logs.Benchmarks {
		run := judgeBenchmark(b)
		c.judgeByFloor(&run)
		run.Source = c.quote(b.Start).Source
		if slices.ContainsFunc(c.Logs.Benchmarks[i+1:], func(later facts.Benchmark) bool { return repeats(later, b) }) {
			repeated = append(repeated, run)
		} else {
			latest = append(latest, run)
		}
	}
	slices.SortStableFunc(latest, func(a, b benchmarkRun) int {
		return slices.Index(worstFirst, a.Judgement) - slices.Index(worstFirst, b.Judgement)
	})
	return latest, repeated
}

// repeats is true of a later run of the same test, in the same file. A suite runs others, which all count.
func repeats(later, earlier facts.Benchmark) bool {
	return later.Start.File == earlier.Start.File && cmp.Or(earlier.Collective, later.Collective) == later.Collective &&
		later.Devices.Ranks == earlier.Devices.Ranks && later.ImpliedRanks == cmp.Or(earlier.ImpliedRanks, later.ImpliedRanks) &&
		slices.Equal(later.Devices.Hosts, earlier.Devices.Hosts) && largestSize(later) >= min(largestSize(earlier), fullSize)
}

func largestSize(b facts.Benchmark) int64 {
	if len(b.Rows) == 0 {
		return 0
	}
	return b.Rows[len(b.Rows)-1].Bytes
}

func benchmark(c *Case) Outcome {
	runs, repeated := c.benchmarkRuns()
	if len(runs) == 0 {
		return skipped("there is no nccl-tests output")
	}
	outcome := Outcome{Detail: runs[0].brief, Evidence: c.benchmarkEvidence(runs[0])}
	for _, run := range runs {
		switch run.Judgement {
		case verdict.WrongValues:
			outcome.Findings = append(outcome.Findings, c.wrongValuesIn(run))
		case verdict.Low, verdict.Collapsed:
			outcome.Symptom, outcome.Findings = slow, append(outcome.Findings, c.belowFloor(run)...)
			for _, finding := range vague(suspects(run.Title+": "+run.Summary, c.benchmarkEvidence(run), nil, run.suspects...)) {
				finding.Hosts = run.culprit()
				outcome.Findings = append(outcome.Findings, finding)
			}
		}
	}
	wrongBefore := slices.IndexFunc(repeated, func(run benchmarkRun) bool { return run.Judgement == verdict.WrongValues })
	switch {
	case runs[0].Judgement == verdict.WrongValues:
	case wrongBefore >= 0:
		note := c.wrongValuesIn(repeated[wrongBefore])
		note.Summary = "An earlier run: " + note.Summary
		outcome.Notes = append(outcome.Notes, note)
	case slices.ContainsFunc(runs, func(run benchmarkRun) bool { return run.facts.Checked }):
		outcome.RulesOut = []string{wrongValues}
	}
	switch runs[0].Judgement {
	case verdict.Normal:
		outcome.Status = verdict.Pass
	case verdict.Unjudged:
		outcome.Status = verdict.Unknown
	}
	return outcome
}

// culprit is the node, if the run had only one.
func (run benchmarkRun) culprit() []string {
	if run.Nodes != 1 || slices.Contains(run.Hosts, "localhost") {
		return nil
	}
	return run.Hosts
}

func (c *Case) wrongValuesIn(run benchmarkRun) verdict.Finding {
	finding := verdict.Finding{
		Cause: wrongValues, Confidence: sureIf(run.certain), Summary: run.Title + ": " + run.Summary,
		Hosts: run.culprit(), Evidence: c.benchmarkEvidence(run),
	}
	if run.Nodes > 1 {
		finding.Values = map[string]string{"several_nodes": "yes"}
	}
	return finding
}

func (c *Case) benchmarkEvidence(run benchmarkRun) []verdict.Evidence {
	evidence := evidenceFor(run.lines, len(run.lines), c.quote)
	if r := run.Reference; r != nil {
		evidence = append(evidence, reading(cmp.Or(r.Source, "unstick model"), "%s GB/s for %s (%s)", verdict.Bandwidth(r.Bus), r.For, r.Kind))
	}
	if run.Command != "" {
		evidence = append(evidence, reading("to settle it", "%s", run.Command))
	}
	return evidence
}

func judgeBenchmark(b facts.Benchmark) benchmarkRun {
	run := benchmarkRun{facts: b}
	d := b.Devices
	run.Collective, run.GPUs, run.Ranks, run.Points = b.Collective, d.Models, cmp.Or(d.Ranks, b.ImpliedRanks), []verdict.Point{}
	// In an excerpt, the first node's lines look like a run on one node. The columns give it away.
	if !d.Split && b.Collective != "alltoallv" && b.ImpliedRanks > d.Ranks {
		run.Ranks = b.ImpliedRanks
	}
	if d.Listed == run.Ranks {
		run.Nodes = d.Nodes
	}
	for _, host := range d.Hosts {
		run.Hosts = append(run.Hosts, string(host))
	}
	run.Title = cmp.Or(b.Collective, "nccl-tests")
	if run.Ranks > 0 {
		run.Title += " on " + hardwareWords(run.Nodes, run.Ranks, strings.Join(d.Models, " and "))
	}
	// Two sizes, so that one disturbed row does not decide.
	var largest, peak facts.BenchmarkRow
	for i, row := range b.Rows {
		run.Points = append(run.Points, verdict.Point{Bytes: row.Bytes, Bus: row.Bus})
		if row.Bus >= peak.Bus {
			peak = row
		}
		if i >= len(b.Rows)-2 && row.Bytes > largestSize(b)/3 && row.Bus >= largest.Bus {
			largest = row
		}
	}
	run.Largest = (verdict.Point{Bytes: largest.Bytes, Bus: largest.Bus})
	if largest.Bytes > 0 {
		run.lines = []facts.Line{largest.Line}
	}
	switch {
	case run.hasWrongValues():
	case run.Ranks != 1 && largestSize(b) >= leastSize && largest.Bus < peak.Bus/2:
		run.judgeSpeed() // for its reference
		run.collapsed(peak)
	default:
		run.judgeSpeed()
	}
	return run
}

// hasWrongValues lets the footer decide on differences, since only the program knows what it allows.
func (run *benchmarkRun) hasWrongValues() bool {
	check, footer := run.facts.Check, run.facts.Footer
	failed := footer != nil && footer.Failed > 0
	inRow := check != nil && (check.Counted || (footer == nil || failed) && check.Value > allowedError(check.Type, run.Ranks))
	if !failed && !inRow {
		return false
	}
	run.Judgement, run.certain, run.lines = verdict.WrongValues, failed || check.Counted, nil
	switch {
	case !inRow:
		run.brief = count(footer.Failed, "check") + " found wrong values"
	case check.Counted:
		run.brief = fmt.Sprintf("%s at %s", count(int(min(check.Value, 1e18)), "wrong value"), verdict.MessageSize(check.Bytes))
	default:
		run.brief = fmt.Sprintf("Values are off by up to %g at %s", check.Value, verdict.MessageSize(check.Bytes))
	}
	run.Summary = run.brief + ". Data is damaged in a GPU or on its way between them, and training would not notice."
	if inRow {
		run.lines = append(run.lines, check.Line)
	}
	if failed {
		run.lines = append(run.lines, footer.Line)
	}
	return true
}

// allowedError is what nccl-tests put down to rounding before 2.13: so much for each other rank.
func allowedError(element string, ranks int) float64 {
	const manyRanks = 64
	each := 1e-5
	if element == "half" || element == "bfloat16" {
		each = 1e-2
	}
	// The column has one digit, so it may be up to half as much again.
	return 1.5 * each * float64(max(cmp.Or(ranks, manyRanks)-1, 1))
}

func (run *benchmarkRun) collapsed(peak facts.BenchmarkRow) {
	from, to := verdict.Bandwidth(peak.Bus), verdict.Bandwidth(run.Largest.Bus)
	run.Judgement, run.Command, run.lines = verdict.Collapsed, "", append([]facts.Line{peak.Line}, run.lines...)
	run.brief = fmt.Sprintf("Falls from %s to %s GB/s at large sizes", from, to)
	run.Summary = fmt.Sprintf("%s GB/s at %s falls to %s at %s. On healthy hardware it rises with size, and levels off.",
		from, verdict.MessageSize(peak.Bytes), to, verdict.MessageSize(run.Largest.Bytes))
	run.suspects = []string{fabricCongested, linkLosses, pcieACS, gpuDirectOff}
	if run.Nodes == 1 {
		run.suspects = []string{gpuThrottled, pcieACS, hostNUMA}
	}
}

// hardwareWords takes 0 for a number of nodes that is not known.
func hardwareWords(nodes, ranks int, model string) string {
	gpus := func(n int) string {
		if model == "" {
			return count(n, "GPU")
		}
		return fmt.Sprintf("%d %s", n, strings.ReplaceAll(model, "NVIDIA ", ""))
	}
	switch {
	case nodes <= 1:
		return gpus(ranks)
	case ranks%nodes == 0:
		return fmt.Sprintf("%d nodes of %s", nodes, gpus(ranks/nodes))
	}
	return fmt.Sprintf("%s in %d nodes", gpus(ranks), nodes)
}
