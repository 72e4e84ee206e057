package rules

import (
	"cmp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// setting gives a variable as NCCL gets it, and the file that it came from, if any.
// What NCCL logged outranks the environment, which misses whatever the program set itself.
func (c *Case) setting(name string) (value string, file facts.Path) {
	value, file = c.configured(name)
	if process := c.firstLogged(); process != nil {
		if logged, ok := process.Settings[name]; ok && logged != value {
			return logged, ""
		}
	}
	if line := c.settingLine(name); line != nil && value == "" && c.Job == nil {
		return strings.TrimPrefix(line.Detail, name+"="), ""
	}
	return value, file
}

// settingLine finds where the log sets a variable: in NCCL's words, or else in a command that was pasted with it.
func (c *Case) settingLine(name string) *facts.Remark {
	if i := slices.IndexFunc(c.settingLines, func(r facts.Remark) bool { return strings.HasPrefix(r.Detail, name+"=") }); i >= 0 {
		return &c.settingLines[i]
	}
	return nil
}

// variable is setting, for when only the value matters.
func (c *Case) variable(name string) string {
	value, _ := c.setting(name)
	return value
}

// firstLogged stands for the job in the logs: a rank of this node if there is a live job, or else any.
func (c *Case) firstLogged() *facts.LogProcess {
	if c.Job == nil {
		if len(c.processes) == 0 {
			return nil
		}
		return &c.processes[max(0, slices.IndexFunc(c.processes, func(p facts.LogProcess) bool { return p.Bootstrap != nil }))]
	}
	for i := range c.Job.Ranks {
		if logged := c.loggedAs(&c.Job.Ranks[i]); logged != nil {
			return logged
		}
	}
	return nil
}

func (c *Case) configured(name string) (string, facts.Path) {
	for _, p := range cmp.Or(c.Job, &facts.Job{}).Ranks {
		if value, ok := p.Env[name]; ok {
			return value, ""
		}
	}
	if c.Settings != nil {
		for _, file := range c.Settings.Files {
			if value, ok := file.Values[name]; ok {
				return value, file.Path
			}
		}
	}
	return "", ""
}

// settingsKnown reports whether an unset variable can be trusted to be unset.
func (c *Case) settingsKnown() bool {
	return c.Settings != nil && len(c.Settings.Unreadable) == 0 &&
		(c.NodeCheck() || c.Job != nil && slices.ContainsFunc(c.Job.Ranks, func(p facts.Process) bool { return p.Env != nil }))
}

func (c *Case) version() facts.Version {
	for _, process := range c.processes {
		if process.Version.Known() {
			return process.Version
		}
	}
	if c.Settings != nil {
		return c.Settings.Version
	}
	return facts.Version{}
}

func (c *Case) settingEvidence(name string) []verdict.Evidence {
	value, file := c.setting(name)
	if value == "" {
		return nil
	}
	if line := c.settingLine(name); line != nil && c.Job == nil && line.Detail == name+"="+value {
		return []verdict.Evidence{c.quoteRemark(*line)}
	}
	return []verdict.Evidence{reading(cmp.Or(string(file), "the job's environment"), "%s=%s", name, value)}
}
