package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// The ids of signatures in playbooks/messages/cufile*.yaml that these rules know, or their starts.
const (
	cufileKind   = "cufile-"
	nvfsKind     = "nvfs-"
	nvfsLoadKind = "nvfs-load-"
	codeKind     = "cufile-code"
	noModuleLine = "cufile-no-module"
	noDriverLine = "cufile-no-driver"
	compatLine   = "cufile-compat"
	forcedLine   = "cufile-forced"
	fellBackLine = "cufile-fell-back"
	p2pdmaLine   = "cufile-p2pdma"
)

func (c *Case) showsGDS(m facts.Match) bool {
	symptom := c.signatures[m.Signature].Symptom
	return symptom == gdsInit || symptom == gdsCheckpoint
}

var fallsBack = regexp.MustCompile(`(?i)\bfall(?:ing|s)? ?back (?:to|on)\b`)

// isSideChannel is true of cufile.log and of the module's lines, which are full of errors that a job survives, and of
// a failed call that the program says it does without.
func isSideChannel(m facts.Match) bool {
	return m.PID != 0 || isKind(m, nvfsKind) || isKind(m, codeKind) && fallsBack.MatchString(m.Values["said"])
}

// sideChannelsWait reports whether the input is about more than GDS. Then they count only in the trees of GDS, so
// that a fallback to ordinary I/O does not draw the walk away from a hang.
func (c *Case) sideChannelsWait() bool {
	return c.Logs != nil && !c.Logs.Supplied || len(c.processes) > 0 || c.anyMatch(func(m facts.Match) bool {
		troubles := c.provesCause(m) || c.signatures[m.Signature].Symptom != ""
		return isKind(m, string(facts.Xid), string(facts.SXid), "gpu-") || !c.showsGDS(m) && !isSideChannel(m) && troubles
	})
}

// foreground gives the lines that count in every tree.
func (c *Case) foreground() []facts.Match {
	return c.memo.foreground.get(func() []facts.Match {
		if !c.anyMatch(isSideChannel) || !c.sideChannelsWait() {
			return c.matches
		}
		return filter(c.matches, func(m facts.Match) bool { return !isSideChannel(m) })
	})
}

// background gives the others. A job that has logged nothing yet is not blamed for the last run in its cufile.log.
func (c *Case) background() []facts.Match {
	if c.Logs == nil || !c.sideChannelsWait() {
		return nil
	}
	lines := c.Logs.Matches
	if c.site != nil {
		lines, _ = c.sortBySite(lines)
	}
	return filter(lines, func(m facts.Match) bool { return isSideChannel(m) && !m.Earlier && !c.predatesJob(m.Line) })
}

func (c *Case) predatesJob(line facts.Line) bool {
	return c.Job != nil && !c.Logs.Supplied && c.Logs.Files[line.File].Modified.Before(c.jobStarted().Add(-clockSkew))
}

// gdsReports judges what needs more than one line. A line that names a cause outranks an error code, a code outranks
// a report on the node, and all of them outrank the mere fact of a fallback.
func gdsReports(c *Case) Outcome {
	background := c.background()
	lines := filter(slices.Concat(c.foreground(), background), func(m facts.Match) bool { return isKind(m, cufileKind, nvfsKind) })
	outcome := found(slices.Concat(c.signed(background, false), c.suspectsOf(background, true), c.liveNVFS(), c.moduleAbsent(lines))...)
	failures := filter(lines, c.isError)
	named := func() bool {
		return slices.ContainsFunc(lines, c.provesCause) || slices.ContainsFunc(outcome.Findings, isSure)
	}
	if !named() {
		outcome.Findings = append(outcome.Findings, c.errorCodes(lines)...)
	}
	findings, notes := c.nodeReports(c.Stated || len(failures) > 0)
	outcome.Notes = notes
	if !named() {
		outcome.Findings = append(outcome.Findings, findings...)
	}
	// A fallback is no explanation of a call that failed.
	if !named() && !slices.ContainsFunc(failures, func(m facts.Match) bool { return isKind(m, codeKind) }) {
		outcome.Findings = append(outcome.Findings, c.fallback(lines)...)
	}
	switch {
	case len(failures) > 0:
		// The first error is the one that the others follow from, unless a later one says more.
		first := slices.MinFunc(failures, func(a, b facts.Match) int { return c.vagueness(a) - c.vagueness(b) })
		outcome.Symptom = c.signatures[first.Signature].Symptom
		if !slices.ContainsFunc(outcome.Findings, isSure) && (c.provesCause(first) || len(outcome.Findings) == 0) {
			outcome.Status, outcome.Detail, outcome.Evidence = verdict.Suspect, c.meaning(first), evidenceFor(failures, 4, c.quoteMatch)
		}
	case len(outcome.Findings)+len(outcome.Notes) > 0:
	case c.Logs == nil:
		return c.without(facts.KindLogs, "the logs")
	case len(lines) == 0 && !c.Logs.GDS.Any():
		return skipped("the logs hold nothing from cuFile")
	default:
		return pass(c.describeReports(lines))
	}
	return outcome
}

func linesOf(lines []facts.Match, signature string) []facts.Match {
	return filter(lines, func(m facts.Match) bool { return m.Signature == signature })
}

// moduleAbsent tells a missing module from a container without its device nodes: /proc shows there too.
func (c *Case) moduleAbsent(lines []facts.Match) []verdict.Finding {
	absent, fatal := linesOf(lines, noModuleLine), linesOf(lines, noDriverLine)
	if len(absent) == 0 || len(fatal) == 0 {
		return nil
	}
	return []verdict.Finding{{
		Cause: gdsDriverNotLoaded, Confidence: verdict.Confirmed, Summary: "nvidia-fs is not loaded, and cuFile is not allowed to fall back to ordinary I/O.",
		Evidence: []verdict.Evidence{c.quoteMatch(fatal[0]), c.quoteMatch(absent[0])},
	}}
}

// fallback reports that I/O goes through host memory, and to someone who asks, why.
func (c *Case) fallback(lines []facts.Match) []verdict.Finding {
	forced, absent := linesOf(lines, forcedLine), linesOf(lines, noModuleLine)
	slowed := slices.Concat(forced, linesOf(lines, compatLine), linesOf(lines, fellBackLine))
	if len(slowed) == 0 {
		return nil
	}
	finding := verdict.Finding{
		Cause: gdsCompatMode, Confidence: sureIf(len(forced) > 0), Summary: c.meaning(slowed[0]), Evidence: evidenceFor(slowed, 2, c.quoteMatch),
	}
	switch {
	case len(forced) > 0:
		finding.Values = map[string]string{"remedy": unforceCompat}
	case c.Stated && len(absent) > 0 && slowed[0].Signature == compatLine:
		finding.Cause, finding.Summary = gdsDriverNotLoaded, "nvidia-fs is not loaded and P2PDMA is not in use, so cuFile copies through host memory."
		finding.Evidence, finding.Values = append(evidenceFor(absent, 1, c.quoteMatch), finding.Evidence...), map[string]string{"falls_back": "yes"}
	}
	return []verdict.Finding{finding}
}

const unforceCompat = "Unset CUFILE_FORCE_COMPAT_MODE, and set properties.force_compat_mode to false in cufile.json"

// describeReports says what was read, when none of it shows a fault.
func (c *Case) describeReports(lines []facts.Match) string {
	reports, parts := c.Logs.GDS, []string(nil)
	if reports.Processes > 0 {
		part := "no error from " + count(reports.Processes, "process")
		if reports.Earlier > 0 {
			part += " of the latest run"
		}
		if len(linesOf(lines, p2pdmaLine)) > 0 {
			part += ", on P2PDMA"
		}
		parts = append(parts, part)
	}
	if len(reports.Checks) > 0 {
		if direct := directRows(reports.Checks[0]); direct != "" {
			parts = append(parts, fmt.Sprintf("the node has a direct path for %s, which says nothing of a directory", direct))
		}
	}
	if len(reports.Stats) > 0 {
		parts = append(parts, "nvidia-fs has counted no errors")
	}
	text := cmp.Or(strings.Join(parts, "; "), "no error")
	if strings.HasPrefix(text, "nvidia-fs") {
		return text
	}
	return prose.Capitalised(text)
}
