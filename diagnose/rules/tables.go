package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// This file opens the rules' tables to "unstick explain", so that it cannot disagree with a diagnosis.

// XidMeaning gives a phrase for the Xids that a diagnosis has words for.
func XidMeaning(code int) string { return xidMeanings[code] }

// GPUClass names what a message of the GPU driver calls for.
func GPUClass(m facts.GPUMessage) string {
	return map[xidClass]string{
		xidHarmless: "harmless", xidApplication: "application", xidUnlisted: "unlisted", xidWatch: "watch",
		xidDrain: "drain", xidReset: "reset", xidReboot: "reboot",
	}[classOfGPUMessage(m)]
}

// DescribeGPUMessage says what happened and where.
func DescribeGPUMessage(m facts.GPUMessage) string { return describeGPUMessage(m) + "." }

// CufileResult is a result of cuFile's, or an errno that its calls leave.
type CufileResult struct {
	Number     int
	Name, Text string
	Errno      bool
	Confidence verdict.Confidence // of the first cause
	Causes     []string           // none when only the program can be at fault
}

func (r cufileResult) exported() CufileResult {
	result := CufileResult{Number: r.number, Name: r.name, Text: r.text, Errno: r.number < firstCufileCode, Confidence: r.confidence}
	result.Causes = causesOfResult(r.causes)
	if !result.Errno {
		result.Name = "CU_FILE_" + r.name
	}
	return result
}

// CufileResults lists them all.
func CufileResults() (all []CufileResult) {
	for _, r := range cufileResults {
		all = append(all, r.exported())
	}
	return all
}

// CufileResultOf gives the result that a line reports, if it is of a kind that does.
func CufileResultOf(m facts.Match) (CufileResult, bool) {
	if !isKind(m, codeKind) {
		return CufileResult{}, false
	}
	result, _ := resultIn(m.Values["said"])
	return result.exported(), result.number != 0
}

// MeaningOf fills a line's summary in.
func (c *Case) MeaningOf(m facts.Match) (string, map[string]string) {
	return c.meaning(m), c.valuesOf(m)
}

// SettingMistake says how NCCL fails to take a value as it was meant, and gives the right one if that can be told.
func SettingMistake(name, value string) (problem, correct string) {
	if m := checkSetting(name, value, facts.Version{}); m != nil {
		return m.problem, m.value
	}
	return "", ""
}

// SettingCost says how a value slows a job of which nothing else is known, or gives nothing.
func SettingCost(name, value string) (effect string, sure bool) {
	i := slices.IndexFunc(costly, func(s costlySetting) bool { return s.variable == name })
	if i < 0 {
		return "", false
	}
	return costly[i].judge(NewCase(&playbooks.Book{}, facts.Snapshot{}, false), value)
}
