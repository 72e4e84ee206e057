package rules

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const storageHung = "storage.hung"

func whichDirectory(c *Case) Outcome {
	d := c.directory()
	if d == nil {
		return c.noDirectory().branch("unknown")
	}
	if finding := c.silentMount(d); finding != nil {
		return found(*finding)
	}
	where := fmt.Sprintf("%s on %s", d.Mount.Type, d.Mount.Point)
	if d.Path == d.Mount.Point {
		where = d.Mount.Type
	}
	outcome := pass(fmt.Sprintf("%s is %s", d.Path, where))
	switch {
	case d.Invalid:
		return unknown(fmt.Sprintf("%s: %s", d.Path, d.Problem)).branch("unknown")
	case d.Reach == facts.Absent:
		outcome.Detail = fmt.Sprintf("%s does not exist yet; it would be %s", d.Path, where)
	case d.Reach == facts.Denied:
		outcome.Detail += ", by the mount table alone"
	case !d.Named:
		outcome.Detail += "; the job has files open there"
	}
	return outcome.showing(mountEvidence(d))
}

func (c *Case) noDirectory() Outcome {
	switch {
	case c.Storage == nil:
		return c.without(facts.KindStorage, "the directory")
	case c.Job != nil && !c.Job.Denied:
		return unknown("No checkpoint is open; use --storage DIR")
	}
	return unknown("Name it with --storage DIR")
}

// onDirectory runs a rule that has nothing to say without one.
func (c *Case) onDirectory(rule func(*facts.Directory) Outcome) Outcome {
	d := c.directory()
	switch {
	case c.Storage == nil:
		return c.without(facts.KindStorage, "the directory")
	case d == nil || d.Invalid:
		return skipped("no directory is known")
	}
	return rule(d)
}

func mountEvidence(d *facts.Directory) verdict.Evidence {
	return reading("the mount table", "%s on %s type %s (%s)", d.Mount.Source, d.Mount.Point, d.Mount.Type, strings.Join(distinctInOrder(d.Mount.Options), ","))
}

// aboutDirectory makes a finding. One about a directory that does not exist may rest on a slip in its name.
func (c *Case) aboutDirectory(cause string, confidence verdict.Confidence, summary string, values map[string]string, evidence ...verdict.Evidence) verdict.Finding {
	d := c.directory()
	finding := verdict.Finding{
		Cause: cause, Confidence: confidence, Summary: summary, Hosts: c.here(), Evidence: evidence,
		Values: map[string]string{"mount": string(d.Mount.Point)},
	}
	maps.Copy(finding.Values, values)
	if d.Reach == facts.Absent {
		finding.Summary += " The directory does not exist yet, so check its name."
	}
	if confidence == verdict.Possible {
		finding.Hosts = nil
	}
	return finding
}

// silentMount is only likely without a reason in sight, since a busy server can be as slow.
func (c *Case) silentMount(d *facts.Directory) *verdict.Finding {
	if d.Reach != facts.TimedOut && (d.Reach != facts.Failed || d.Invalid) {
		return nil
	}
	if finding := c.stoppedDevice(d); finding != nil {
		return finding
	}
	summary, seen := "does not answer", "no answer in time"
	if d.Reach == facts.Failed {
		summary, seen = "answers only with an error: "+d.Problem, d.Problem
	}
	values := map[string]string{"silent_mount": string(d.Mount.Point), "viewer": "self"}
	if c.Job != nil {
		values["viewer"] = strconv.Itoa(c.Job.PID)
	}
	return new(c.aboutDirectory(storageHung, sureIf(d.Reach == facts.Failed), fmt.Sprintf("The %s mount at %s %s.", d.Mount.Type, d.Mount.Point, summary),
		values, reading(string(cmp.Or(d.Reached, d.Path)), "%s", seen), mountEvidence(d)))
}
