package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nccl"
)

const invalidSetting = "launch.invalid-setting"

// mistake is a setting that NCCL does not take as it was meant.
type mistake struct {
	variable, value string // as they should be; the value is empty if that cannot be told
	problem         string
	fatal           bool
}

// decidesReach matches the variables that decide whether ranks can reach each other. A slip in any other is a note.
var decidesReach = regexp.MustCompile(`^NCCL_(SOCKET_(IFNAME|FAMILY)|IB_(HCA|DISABLE|GID_INDEX)|NET$|COMM_ID|(P2P|SHM)_DISABLE|CUMEM)`)

func settingsValid(c *Case) Outcome {
	settings, sources := c.allSettings()
	outcome := pass(count(len(settings), "NCCL variable") + " set, all as NCCL reads them")
	switch {
	case len(settings) == 0 && c.settingsKnown():
		outcome = pass("No NCCL variable is set")
	case len(settings) == 0:
		outcome = skipped("no settings are in sight")
	}
	report := func(m mistake, evidence verdict.Evidence) {
		finding := verdict.Finding{
			Cause: invalidSetting, Confidence: verdict.Possible, Summary: m.problem, Evidence: []verdict.Evidence{evidence},
			Values: map[string]string{"variable": m.variable, "correct": m.value},
		}
		if m.fatal && !c.running() && c.anyRank(func(r rank) bool { return r.phase > facts.PhaseLinked }) {
			finding.Confidence = verdict.Likely
		}
		outcome.Status, outcome.Detail = "", ""
		if (m.fatal || decidesReach.MatchString(m.variable)) && !c.running() {
			outcome.Findings = append(outcome.Findings, finding)
		} else {
			outcome.Notes = append(outcome.Notes, finding)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if m := checkSetting(name, settings[name], c.version()); m != nil {
			// Beside the right name, a misspelt one does no harm.
			if _, alsoSet := settings[m.variable]; m.variable == name || !alsoSet {
				report(*m, reading(sources[name], "%s=%s", name, settings[name]))
			}
		}
	}
	if c.Settings != nil {
		for _, file := range c.Settings.Files {
			for _, line := range file.Ignored {
				name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
				report(mistake{
					variable: strings.TrimSpace(name), value: strings.Trim(value, ` "'`),
					problem: fmt.Sprintf("NCCL ignores a line of %s. It takes only NAME=value, without export or spaces.", file.Path),
				}, reading(string(file.Path), "%s", line))
			}
		}
	}
	return outcome
}

// allSettings gives the variables that are meant for NCCL, and where each comes from.
func (c *Case) allSettings() (values, sources map[string]string) {
	values, sources = map[string]string{}, map[string]string{}
	add := func(source string, from map[string]string) {
		for name, value := range from {
			if _, seen := values[name]; !seen && facts.MeantForNCCL(name) {
				values[name], sources[name] = value, source
			}
		}
	}
	if c.Job != nil {
		for _, p := range c.Job.Ranks {
			add(fmt.Sprintf("/proc/%d/environ", p.PID), p.Env)
		}
	}
	if c.Settings != nil {
		for _, file := range c.Settings.Files {
			add(string(file.Path), file.Values)
		}
	}
	if logged := c.firstLogged(); logged != nil {
		// NCCL logs some variables under the name of another, with a value of its own making.
		for name, value := range logged.Settings {
			if _, known := nccl.Lookup(name); known {
				add(string(c.Logs.Files[logged.PhaseLine.File].Name), map[string]string{name: value})
			}
		}
	}
	return values, sources
}

var (
	leadingInteger = regexp.MustCompile(`^\s*[-+]?(0[xX][0-9a-fA-F]+|\d+)`)
	switchWords    = map[string]string{"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}
)

func checkSetting(name, value string, version facts.Version) *mistake {
	variable, known := nccl.Lookup(name)
	bare := strings.Trim(value, `"' `)
	word, nearest := nccl.UnknownWord(name, value)
	number := leadingInteger.FindString(value)
	switch {
	case !known:
		if meant := nccl.Suggest(name); meant != "" {
			return &mistake{meant, value, fmt.Sprintf("NCCL ignores %s. Did you mean %s?", name, meant), false}
		}
	case value == "":
	case variable.First.Known() && version.Before(variable.First.Major, variable.First.Minor):
		return &mistake{variable: name, problem: fmt.Sprintf("NCCL %s ignores %s, which came with %s.", version, name, variable.First)}
	case variable.Last.Known() && version.Since(variable.Last.Major, variable.Last.Minor+1):
		return &mistake{variable: name, problem: fmt.Sprintf("NCCL %s ignores %s, which was dropped after %s.", version, name, variable.Last)}
	case bare != value && !variable.Integer:
		return &mistake{name, bare, fmt.Sprintf("The quotes or spaces around %s's value count as part of it.", name), false}
	case variable.Integer && number != strings.TrimRight(value, " ") && switchWords[strings.ToLower(value)] != "0":
		correct := switchWords[strings.ToLower(bare)]
		if leadingInteger.FindString(bare) == bare {
			correct = bare
		}
		return &mistake{name, correct, fmt.Sprintf("NCCL reads %s=%s as %s.", name, value, cmp.Or(strings.TrimSpace(number), "0")), false}
	case word != "":
		fatal := (name == "NCCL_ALGO" || name == "NCCL_PROTO") && version.Since(2, 24)
		return &mistake{name, strings.Replace(value, word, nearest, 1), fmt.Sprintf("NCCL does not know %s in %s. Did you mean %s?", word, name, nearest), fatal}
	}
	return nil
}
