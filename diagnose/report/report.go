// Package report writes a Result, an Explanation or the cost model as text, JSON or Markdown, and holds the wording that
// the screens share with those.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"unstick/diagnose/verdict"
)

// Formats maps each name that --format takes to its writer.
var Formats = map[string]func(io.Writer, verdict.Result) error{"text": Text, "json": JSON, "markdown": Markdown}

// RequestTitle heads a cause's Request.
const RequestTitle = "To send to the network team"

// Indent gives the spaces that begin a line of a Request.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " "))] }

// JSON writes the Result's contract form.
func JSON(w io.Writer, result verdict.Result) error { return writeJSON(w, result) }

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Headline gives the verdict in capitals, with the confidence of a fault.
func Headline(result verdict.Result) string {
	headline := strings.ToUpper(string(result.Verdict))
	if result.Verdict == verdict.Fault {
		headline += fmt.Sprintf(" (%s)", result.Causes[0].Confidence)
	}
	return headline
}

// Leading returns the cause that the Result's title speaks of, or nil when none is better than possible.
func Leading(result verdict.Result) *verdict.Cause {
	if len(result.Causes) == 0 || result.Causes[0].Confidence == verdict.Possible {
		return nil
	}
	return &result.Causes[0]
}

// Others returns the causes after the leading one.
func Others(result verdict.Result) []verdict.Cause {
	if Leading(result) != nil {
		return result.Causes[1:]
	}
	return result.Causes
}

// plotHeight suits a printed page.
const plotHeight = 12

// Plotted gives the benchmarks that are worth a plot each: the worst few.
func Plotted(result verdict.Result) []verdict.Benchmark {
	return result.Benchmarks[:min(len(result.Benchmarks), 3)]
}

// Chain writes the links that were checked in a row. It is empty unless there are several.
func Chain(links []verdict.Link) string {
	var names []string
	for _, link := range links {
		switch link.Status {
		case verdict.Pass:
			names = append(names, link.Name)
		case verdict.Fail:
			names = append(names, "["+link.Name+":BROKEN]")
		case verdict.Suspect, verdict.Unknown, verdict.Pending:
			names = append(names, link.Name+"?")
		}
	}
	if len(names) < 2 {
		return ""
	}
	return strings.Join(names, " > ")
}

// Outcome says what a step found and ruled out.
func Outcome(step verdict.Step) string {
	var parts []string
	if len(step.Found) > 0 {
		parts = append(parts, "points to "+strings.Join(step.Found, ", "))
	}
	if len(step.RuledOut) > 0 {
		parts = append(parts, "rules out "+strings.Join(step.RuledOut, ", "))
	}
	return strings.Join(parts, "; ")
}

// Path groups the steps so that each run of those skipped for one reason is a single entry.
func Path(steps []verdict.Step) [][]verdict.Step {
	var groups [][]verdict.Step
	for i, step := range steps {
		if i > 0 && step.Status == verdict.Skipped && steps[i-1].Detail == step.Detail {
			groups[len(groups)-1] = append(groups[len(groups)-1], step)
		} else {
			groups = append(groups, []verdict.Step{step})
		}
	}
	return groups
}

// Numbers gives "4.3" or "4.3-4.6".
func Numbers(group []verdict.Step) string {
	if len(group) == 1 {
		return group[0].ID
	}
	return group[0].ID + "-" + group[len(group)-1].ID
}
