package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"unstick/diagnose/prose"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks/glossary"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/nccl"
)

func looksLikeVariable(text string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(strings.TrimPrefix(text, "export ")), "=")
	return !strings.Contains(strings.TrimSpace(name), " ") && (facts.MeantForNCCL(name) ||
		slices.ContainsFunc([]string{"TORCH_", "CUFILE_", "CUDA_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }))
}

func variableNamed(name string) (glossary.Variable, bool) {
	if name = strings.ToUpper(name); !looksLikeVariable(name) {
		return glossary.Variable{}, false
	}
	if load := glossary.NCCLVariables()[name]; load != nil {
		return load(), true
	}
	return find(glossary.OtherVariables(), func(v glossary.Variable) bool { return v.Name == name || slices.Contains(v.Aliases, name) })
}

// loneVariable takes a name, or a name and a value with only a space between them.
func (e *explainer) loneVariable(text string) (verdict.Entry, bool) {
	name, value, _ := strings.Cut(strings.TrimPrefix(text, "$"), " ")
	if v, is := variableNamed(name); is && !strings.ContainsAny(value, " =") {
		return e.variable(v, name, value), true
	}
	return verdict.Entry{}, false
}

// assignment matches NAME=value as a shell, a launcher, YAML or NCCL's own log has it.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([A-Za-z]+_\w+)(=| = |: | set by environment to )("[^"]*"|'[^']*'|\S*)`)
})

// assignmentsIn passes errors by, since many of them only advise a setting.
func (e *explainer) assignmentsIn(line string) (entries []verdict.Entry) {
	if !strings.Contains(line, "_") || logs.IsError([]byte(assignment().ReplaceAllString(line, ""))) || strings.Contains(strings.ToLower(line), "run with ") {
		return nil
	}
	for _, match := range assignment().FindAllStringSubmatch(line, -1) {
		name, value := match[1], match[3]
		if strings.Contains(match[2], "set by") {
			value = strings.TrimSuffix(value, ".")
		} else if len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
			value = value[1 : len(value)-1] // as a shell would
		}
		if v, is := variableNamed(name); is {
			entries = append(entries, e.variable(v, name, value))
		}
	}
	return entries
}

func (e *explainer) variable(v glossary.Variable, typed, value string) verdict.Entry {
	name := strings.ToUpper(typed)
	entry := verdict.Entry{Kind: "variable", ID: strings.TrimSuffix(name+"="+value, "="), Means: v.Means}
	entry.Title = entry.ID
	switch {
	case v.Means == "":
		entry.Means = "Internal or undocumented. It came after NCCL 2.30.7, and unstick knows only its name."
	case v.Undocumented:
		entry.Means += " It is internal or undocumented, so it may change."
	}
	if typed != name {
		detail(&entry, "Spelling", "Only the name in capitals is read.")
	}
	detail(&entry, "Default", v.Default)
	detail(&entry, "Takes", takes(v))
	detail(&entry, "Read by", cmp.Or(v.Reader, releases(name)))
	detail(&entry, "Also", strings.Join(slices.DeleteFunc(append([]string{v.Name}, v.Aliases...), func(other string) bool { return other == name }), ", "))

	look := *test("See what a rank really has.", fmt.Sprintf(`tr '\0' '\n' </proc/PID/environ | grep ^%s=`, name))
	if v.Reader == "" {
		look.Text += " NCCL also reads /etc/nccl.conf and ~/.nccl.conf."
	}
	entry.Advice = []verdict.Advice{look}
	causes := v.Causes
	if problem, correct := mistakeIn(v, name, value); problem != "" {
		entry.Role, entry.Because = verdict.Depends, "It is a cause if the job relies on the setting, since it is not taken as it was meant."
		causes = []string{"launch.invalid-setting"}
		detail(&entry, "Value", "Not valid. "+problem)
		if correct != "" {
			fix := verdict.Advice{Kind: verdict.Fix, Text: "Set it as it is read.", Command: prose.SetCommand("", []string{name + "=" + correct})}
			entry.Advice = []verdict.Advice{fix, look}
		}
	} else {
		weigh(&entry, v, name, value)
	}
	if entry.Role == verdict.IsHarmless {
		causes = nil
	}
	e.pointTo(&entry, causes, nil)
	return entry
}

func releases(name string) string {
	switch v, _ := nccl.Lookup(name); {
	case v.First.Since(2, 31):
		return "NCCL, in some release after 2.30.7"
	case v.First.Known() && v.Last.Known():
		return fmt.Sprintf("NCCL %s to %s. Later releases ignore it.", v.First, v.Last)
	case v.Last.Known():
		return fmt.Sprintf("NCCL up to %s. Later releases ignore it.", v.Last)
	case v.First.Known():
		return fmt.Sprintf("NCCL from %s", v.First)
	}
	return "NCCL, in every release"
}

// forms are the values that PyTorch parses for a switch and for a number.
var forms = map[string]struct{ words, pattern string }{
	"switch": {"1 or 0; also true or false, and yes or no", `(?i)^([01ytnf]|yes|true|no|false)$`},
	"number": {"an integer", `^-?\d+$`},
}

func takes(v glossary.Variable) string {
	if known, _ := nccl.Lookup(v.Name); v.Takes == "" && known.Integer {
		return "an integer"
	}
	return cmp.Or(forms[v.Takes].words, v.Takes, strings.Join(nccl.Choices[v.Name], ", "))
}

func mistakeIn(v glossary.Variable, name, value string) (problem, correct string) {
	if value == "" || isUnseen(value) {
		return "", ""
	}
	if v.Reader == "" {
		if problem, correct = rules.SettingMistake(name, value); problem != "" {
			return problem, correct
		}
	}
	if pattern := cmp.Or(v.Valid, forms[v.Takes].pattern); pattern != "" && !regexp.MustCompile(pattern).MatchString(asRead(name, value)) {
		return name + " takes " + takes(v) + ".", ""
	}
	return "", ""
}

// isUnseen is true of a value that was masked, or that a shell has yet to fill in.
func isUnseen(value string) bool {
	return strings.Contains(value, "***") || strings.Contains(value, "$")
}

// asRead writes an integer of NCCL's in one way.
func asRead(name, value string) string {
	if v, _ := nccl.Lookup(name); v.Integer {
		return fmt.Sprint(nccl.Integer(value, 0))
	}
	return value
}

func isRisky(v glossary.Variable, value string) bool {
	off := slices.Contains([]string{"0", "n", "no", "f", "false"}, strings.ToLower(value))
	switch v.Risky {
	case "":
		return false
	case "on", "off":
		return off == (v.Risky == "off")
	}
	return regexp.MustCompile(v.Risky).MatchString(value)
}

// weigh gives a variable its role, by a value that is valid or is not given.
func weigh(entry *verdict.Entry, v glossary.Variable, name, value string) {
	const untested = "unstick knows no trouble with it. It overrides a default, so leave it unset unless it has been measured to help."
	entry.Role, entry.Because = verdict.Depends, cmp.Or(v.Risk, untested)
	if value == "" || isUnseen(value) {
		if v.Harmless && v.Risk == "" && len(v.Causes) == 0 {
			entry.Role, entry.Because = verdict.IsHarmless, "It neither stops nor slows a job."
		} else if v.Harmless && v.Risk == "" {
			entry.Because = "It is for finding faults, and slows a job if it is left on."
		}
		return
	}
	validity := "Valid"
	if takes(v) == "" {
		validity = "Free text, which only the job's node can check"
	}
	read := asRead(name, value)
	switch effect, sure := rules.SettingCost(name, value); {
	case effect != "" && sure:
		entry.Role, entry.Because, validity = verdict.IsCause, "It slows a job: it "+effect+".", validity+", and risky"
	case effect != "":
		entry.Because, validity = "It can slow a job: it "+effect+".", validity+", and risky"
	case read == v.Default || strings.HasPrefix(v.Default, read+";"):
		entry.Role, entry.Because = verdict.IsHarmless, "That is the default."
	case isRisky(v, read):
		validity += ", and risky"
	case v.Harmless || v.Risky != "":
		entry.Role, entry.Because = verdict.IsHarmless, "This value is not among the risky ones."
		if v.Risk == "" {
			entry.Because = "With this value it neither stops nor slows a job."
		}
		detail(entry, "Risks", v.Risk)
	}
	detail(entry, "Value", validity+".")
}
