package drill

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"unstick/diagnose/cost"
	"unstick/diagnose/prose"
	"unstick/probes/facts"
)

const none = "(none)"

// table lines up rows whose cells are apart by tabs.
type table struct {
	head string
	rows []string
}

func (t *table) row(format string, args ...any) {
	t.rows = append(t.rows, fmt.Sprintf(format, args...))
}

func (t *table) lines() (lines []string) {
	if len(t.rows) == 0 {
		return []string{none}
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(w, strings.TrimPrefix(t.head+"\n", "\n"), strings.Join(t.rows, "\n"))
	_ = w.Flush() // into memory
	for line := range strings.SplitSeq(text.String(), "\n") {
		lines = append(lines, facts.Printable(strings.TrimRight(line, " ")))
	}
	return lines
}

// value gives the zero value of what was not read.
func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

func yesNo(holds bool) string { return prose.Either(holds, "yes", "no") }

func maybe(holds *bool) string { return prose.Either(holds == nil, "-", yesNo(value(holds))) }

func number(n int) string { return prose.Either(n == facts.Unknown, "-", strconv.Itoa(n)) }

func text[T ~string](s T) string { return cmp.Or(string(s), "-") }

func list[T any](items []T) string {
	bracketed := fmt.Sprint(items)
	return text(bracketed[1 : len(bracketed)-1])
}

func size[T int64 | uint64](bytes T) string { return cost.FormatSize(float64(bytes)) }

func version(v facts.Version) string { return prose.Either(v.Known(), v.String(), "-") }

func address(a facts.Address) string { return prose.Either(a.IsValid(), a.String(), "-") }

func (n *node) ago(at time.Time) string {
	return prose.Either(at.IsZero(), "-", max(0, n.Now.Sub(at)).Round(time.Second).String())
}

// rate is a counter's growth in a second.
func rate(before, after uint64, elapsed time.Duration) string {
	if elapsed <= 0 {
		return "-"
	}
	return size(uint64(float64(facts.Growth(before, after))/elapsed.Seconds())) + "/s"
}

// earlier finds an item in the first of two samples. Without one it stands for itself, as if nothing had moved.
func earlier[T any](items []T, now T, same func(T) bool) T {
	if i := slices.IndexFunc(items, same); i >= 0 {
		return items[i]
	}
	return now
}
