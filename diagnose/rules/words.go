package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// quote gives a line of a log as evidence.
func (c *Case) quote(line facts.Line) verdict.Evidence {
	return verdict.Evidence{
		Source: fmt.Sprintf("%s:%d", c.Logs.Files[line.File].Name, line.Number),
		Text:   line.Text, File: line.File, Line: line.Number,
	}
}

func reading(source, format string, args ...any) verdict.Evidence {
	return verdict.Evidence{Source: source, Text: fmt.Sprintf(format, args...)}
}

// evidenceFor describes the first few items.
func evidenceFor[T any](items []T, limit int, describe func(T) verdict.Evidence) []verdict.Evidence {
	var evidence []verdict.Evidence
	for _, item := range items[:min(len(items), limit)] {
		evidence = append(evidence, describe(item))
	}
	return evidence
}

// here names this node as the culprit.
func (c *Case) here() []string { return []string{string(c.Subject.Host)} }

// count differs from verdict.Count in that it does not group digits, as it often stands beside a rank's number.
func count(n int, noun string) string { return strconv.Itoa(n) + " " + verdict.Plural(n, noun) }

// verb picks the form that agrees with n.
func verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func size(bytes float64) string {
	const roundsUp = 999.5 // to four digits
	units := []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}
	for bytes >= roundsUp && len(units) > 1 {
		bytes, units = bytes/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}

func speed(megabits int) string {
	if megabits < 1000 {
		return fmt.Sprintf("%d Mb/s", megabits)
	}
	return fmt.Sprintf("%g Gb/s", float64(megabits)/1000)
}

// nameRanks falls back on a count when any of them has no number.
func nameRanks(ranks []rank) string {
	numbers := numbersOf(ranks)
	if len(numbers) < len(ranks) {
		return count(len(ranks), "process")
	}
	return verdict.NameRanks(numbers)
}

func numbersOf(ranks []rank) []int {
	numbers := make([]int, 0, len(ranks))
	for _, r := range ranks {
		if r.number != facts.Unknown {
			numbers = append(numbers, r.number)
		}
	}
	return sortedSet(numbers)
}

func hostsOf(ranks []rank) []string {
	var hosts []string
	for _, r := range ranks {
		if len(hosts) == 0 || hosts[len(hosts)-1] != string(r.host) {
			hosts = append(hosts, string(r.host))
		}
	}
	return sortedSet(hosts)
}

// accordingTo makes a sentence into a source's statement.
func accordingTo(source, sentence string) string {
	return "According to " + source + ", " + strings.ToLower(sentence[:1]) + sentence[1:]
}

func hasAnyOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
