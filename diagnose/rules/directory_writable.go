package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	storageFull       = "storage.full"
	storagePermission = "storage.permission"

	// A file system refuses writes a little before it counts no room at all.
	noRoom, noInodes = 4e6, 4
	// Below a hundredth of the whole, littleRoom holds hardly any checkpoint, and someRoom not a large one.
	littleRoom, someRoom = 1e9, 100e9
)

func writable(c *Case) Outcome { return c.onDirectory(c.judgeWrites) }

func (c *Case) judgeWrites(d *facts.Directory) Outcome {
	if d.Reach == facts.TimedOut || d.Reach == facts.Failed {
		return skipped("the mount does not answer")
	}
	if stopped := c.stoppedDevice(d); stopped != nil && stopped.Confidence != verdict.Possible {
		return skipped("its device holds every write") // a suspended one is frozen too, but has its own cure
	}
	findings := slices.Concat(c.frozenMount(d), c.refusedWrites(d), c.fullDisk(d), c.spentQuotas(d))
	if len(d.Files) > 0 && !slices.ContainsFunc(d.Files, func(f facts.OpenFile) bool { return f.Writes }) {
		if !d.Named {
			return skipped("the job only reads there")
		}
		for i := range findings {
			if finding := &findings[i]; finding.Cause == storagePermission {
				finding.Confidence, finding.Hosts, finding.Summary = verdict.Possible, nil, finding.Summary+" So far the job only reads there."
			}
		}
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case d.Reach == facts.Denied:
		return unknown("Looking into it needs root or the job's user")
	case d.Space == nil || d.Permission == nil:
		return unknown("A capture shows no space or permissions")
	}
	outcome := pass(size(float64(d.Space.Available)) + " free")
	if d.Space.Size == 0 {
		outcome.Detail = "It gives no size"
	}
	if d.Permission.Sure {
		outcome.Detail, outcome.RulesOut = outcome.Detail+"; "+nameWriter(d.Permission)+" may write", append(outcome.RulesOut, storagePermission)
	} else {
		outcome.Detail += "; its mode lets " + nameWriter(d.Permission) + " write"
	}
	if d.QuotaState == facts.OK && d.Space.Size > 0 {
		outcome.RulesOut = append(outcome.RulesOut, storageFull)
	} else if d.Device != "" || d.Transport != "" {
		outcome.Detail += "; quota not seen"
	}
	if d.Freeze.Known && c.stoppedDevice(d) == nil {
		outcome.RulesOut = append(outcome.RulesOut, storageHung)
	} else if d.Device != "" && !d.Freeze.Known {
		outcome.Evidence = []verdict.Evidence{reading("/proc/*/wchan", "no process in sight waits for a thaw; a freeze that nobody waits for does not show")}
	}
	return outcome
}

func nameWriter(p *facts.Permission) string {
	if p.UID == 0 {
		return "root"
	}
	return "user " + cmp.Or(string(p.User), strconv.Itoa(int(p.UID)))
}

func (c *Case) frozenMount(d *facts.Directory) []verdict.Finding {
	waiters := d.Freeze.Waiters
	evidence := evidenceFor(waiters, 4, func(w facts.FreezeWaiter) verdict.Evidence {
		return reading(fmt.Sprintf("/proc/%d/wchan", w.PID), "%s waits in %s", w.Name, w.Waits)
	})
	confidence, summary := verdict.Confirmed, "%s is frozen: it can be read, and every write waits."
	switch {
	case d.Freeze.Frozen:
		evidence = append(evidence, reading("the superblock of "+d.Device, "its journal is closed although it is mounted read-write"))
	case slices.ContainsFunc(waiters, func(w facts.FreezeWaiter) bool { return w.Writes }):
	case slices.ContainsFunc(waiters, func(w facts.FreezeWaiter) bool { return w.Near }):
		confidence, summary = verdict.Likely, "%s seems to be frozen: a process that works there waits for a thaw."
	case len(waiters) > 0:
		confidence, summary = verdict.Possible, "A process waits for a frozen file system, which may be %s."
	case d.QuotaState == facts.TimedOut:
		confidence, summary = verdict.Possible, "%s did not answer about quotas, as happens while it is frozen."
		evidence = append(evidence, reading("quotactl", "no answer in time"))
	default:
		return nil
	}
	return []verdict.Finding{c.aboutDirectory(storageHung, confidence, fmt.Sprintf(summary, d.Mount.Point),
		map[string]string{"frozen": string(cmp.Or(d.Mount.OnHost, d.Mount.Point))}, evidence...)}
}

func (c *Case) refusedWrites(d *facts.Directory) []verdict.Finding {
	refuse := func(confidence verdict.Confidence, summary string, values map[string]string, evidence verdict.Evidence) []verdict.Finding {
		return []verdict.Finding{c.aboutDirectory(storagePermission, confidence, summary, values, evidence)}
	}
	switch p := d.Permission; {
	case d.Mount.Has("emergency_ro"), d.Mount.Has("ro") && d.Mount.Options[0] == "rw" && d.Device != "":
		return refuse(verdict.Confirmed, fmt.Sprintf("%s was mounted read-write and is now read-only, as happens after I/O errors.", d.Mount.Point),
			map[string]string{"after_errors": "yes"}, mountEvidence(d))
	case d.Mount.Has("ro"):
		return refuse(verdict.Confirmed, fmt.Sprintf("%s is mounted read-only.", d.Mount.Point), map[string]string{"read_only": "yes"}, mountEvidence(d))
	case slices.Contains(d.Attributes, "immutable"):
		return refuse(verdict.Confirmed, fmt.Sprintf("%s is immutable, so not even root may write to it.", d.Reached),
			map[string]string{"immutable": string(d.Reached)}, reading(string(d.Reached), "has the immutable attribute"))
	case p != nil && p.Refused:
		confidence, act := sureIf(p.Sure), "write to"
		if p.Doubtful {
			confidence = verdict.Possible
		}
		if d.Reach == facts.Denied {
			act = "enter"
		}
		return refuse(confidence, fmt.Sprintf("%s may not %s %s.", prose.Capitalised(nameWriter(p)), act, d.Reached),
			map[string]string{"user": nameWriter(p), "closed": string(d.Reached)},
			reading(string(d.Reached), "%s, owner %d, group %d; the writer is uid %d", p.Mode, p.Owner, p.Group, p.UID))
	}
	return nil
}

// shortage says how surely what is left stops a checkpoint. It is empty when there is room, or no limit.
func shortage(left, whole uint64) verdict.Confidence {
	switch {
	case whole == 0:
	case left < noRoom && left < whole/20:
		return verdict.Confirmed
	case left < littleRoom && left < whole/100:
		return verdict.Likely
	case left < someRoom && left < whole/100:
		return verdict.Possible
	}
	return ""
}

func (c *Case) fullDisk(d *facts.Directory) []verdict.Finding {
	space := d.Space
	if space == nil || d.Mount.Has("ro") {
		return nil
	}
	evidence := reading("statfs of "+string(d.Reached), "%s of %s free, and %d of %d inodes", size(float64(space.Available)),
		size(float64(space.Size)), space.FreeInodes, space.Inodes)
	confidence := shortage(space.Available, space.Size)
	summary := fmt.Sprintf("%s has %s left of %s.", d.Mount.Point, size(float64(space.Available)), size(float64(space.Size)))
	switch {
	// XFS makes inodes out of free space, so it has none when that is gone.
	case space.Inodes > 0 && space.FreeInodes < noInodes && confidence != verdict.Confirmed:
		return []verdict.Finding{c.aboutDirectory(storageFull, sureIf(space.FreeInodes == 0),
			fmt.Sprintf("%s has used up its %d inodes, so no file can be made although %s is free.",
				d.Mount.Point, space.Inodes, size(float64(space.Available))), map[string]string{"inodes": "yes"}, evidence)}
	case confidence == "":
		return nil
	case d.Permission != nil && d.Permission.UID == 0 && space.Reserved > littleRoom:
		confidence, summary = verdict.Possible, summary+fmt.Sprintf(" Only root may use %s more.", size(float64(space.Reserved)))
	}
	return []verdict.Finding{c.aboutDirectory(storageFull, confidence, summary, map[string]string{"bytes": "yes"}, evidence)}
}

func (c *Case) spentQuotas(d *facts.Directory) (findings []verdict.Finding) {
	for _, quota := range d.Quotas {
		owner, flag := "user", "-u"
		if quota.Group {
			owner, flag = "group", "-g"
		}
		confidence := shortage(quota.MaxBytes-min(quota.Bytes, quota.MaxBytes), quota.MaxBytes)
		used := fmt.Sprintf("%s of %s", size(float64(quota.Bytes)), size(float64(quota.MaxBytes)))
		if quota.MaxInodes > 0 && quota.Inodes >= quota.MaxInodes {
			confidence, used = verdict.Confirmed, fmt.Sprintf("%d of %d files", quota.Inodes, quota.MaxInodes)
		}
		if confidence != "" {
			findings = append(findings, c.aboutDirectory(storageFull, confidence,
				fmt.Sprintf("The quota of %s %d on %s is used up: %s.", owner, quota.ID, d.Mount.Point, used),
				map[string]string{"quota": strconv.Itoa(int(quota.ID)), "quota_flag": flag}, reading("quotactl", "%s %d has %s", owner, quota.ID, used)))
		}
	}
	return findings
}
