package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const gdsOpenFlags = "gds.open-flags"

func openFlags(c *Case) Outcome { return c.onDirectory(c.judgeOpenFiles) }

func (c *Case) judgeOpenFiles(d *facts.Directory) Outcome {
	var findings []verdict.Finding
	for _, file := range d.Files {
		if finding := c.refusedFile(file); finding != nil {
			findings = append(findings, *finding)
		}
	}
	for _, attribute := range []string{"compressed", "encrypted"} {
		if slices.Contains(d.Attributes, attribute) {
			findings = append(findings, c.aboutDirectory(gdsOpenFlags, verdict.Likely,
				fmt.Sprintf("%s is %s, and cuFile cannot go direct to such files.", d.Reached, attribute),
				map[string]string{"attribute": attribute, "file": string(d.Reached)}, reading(string(d.Reached), "is %s", attribute)))
		}
	}
	direct := filter(d.Files, func(f facts.OpenFile) bool { return f.Direct })
	switch {
	case len(findings) > 0:
		return found(findings...)
	case c.Job == nil:
		return skipped("there is no live job")
	case d.FileState == facts.Denied:
		return unknown("Reading the job's open files needs root")
	case len(d.Files) == 0:
		return skipped("no checkpoint is open there now")
	case len(direct) == 0:
		return pass(count(len(d.Files), "file") + " open, none with O_DIRECT")
	}
	return pass(count(len(direct), "file")+" with O_DIRECT and no bad flag", gdsOpenFlags)
}

// refusedFile is never sure, since nothing shows which descriptors were handed to cuFile. O_DIRECT is the best sign.
func (c *Case) refusedFile(file facts.OpenFile) *verdict.Finding {
	source, values := fmt.Sprintf("/proc/%d/fdinfo/%d", file.PID, file.FD), map[string]string{}
	var what string
	switch {
	case len(file.Flags) > 0:
		what = "is open with " + strings.Join(file.Flags, " and ")
	case len(file.Attributes) > 0:
		source, what = "statx", "is "+strings.Join(file.Attributes, " and ")
		values["attribute"], values["file"] = file.Attributes[0], string(file.Path)
	default:
		return nil
	}
	finding := c.aboutDirectory(gdsOpenFlags, likelyIf(file.Direct), fmt.Sprintf("%s %s, which cuFile refuses for direct I/O.", file.Path, what),
		values, reading(source, "%s %s", file.Path, what))
	if file.Direct {
		finding.Ranks = numbersOf(filter(c.ranks, func(r rank) bool { return r.live != nil && r.live.PID == file.PID }))
	}
	return &finding
}
