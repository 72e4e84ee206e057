package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"unstick/probes/facts"
)

// leadingNumber reads 1501 from "1501)", and 0 from what has none.
func leadingNumber(text string) int {
	text = strings.TrimLeft(text, "[")
	number, _ := strconv.Atoi(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))])
	return number
}

// slurmTime is zero for "Unknown", "None" and "N/A".
func slurmTime(text string) time.Time {
	if seconds, err := strconv.ParseInt(text, 10, 36); err == nil && seconds > 0 {
		return time.Unix(seconds, 0).UTC()
	}
	at, _ := time.ParseInLocation("2006-01-02T15:04:05", text, time.Local) // a site's wrapper may drop our format
	return at.UTC()
}

var slurmSpan = regexp.MustCompile(`^(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)$`)

// slurmLimit is zero for "UNLIMITED" and "Partition_Limit".
func slurmLimit(text string) (limit time.Duration) {
	if parts := slurmSpan.FindStringSubmatch(text); parts != nil {
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			limit += time.Duration(leadingNumber(parts[i+1])) * unit
		}
	}
	return limit
}

// slurmHosts is empty for "(null)" and "None assigned".
func slurmHosts(list string) []facts.Host {
	if strings.HasPrefix(list, "None") && !strings.ContainsAny(list, "0123456789") {
		return nil
	}
	names, _ := expandHosts(nil, list)
	hosts := make([]facts.Host, len(names))
	for i, name := range names {
		hosts[i] = facts.Host(name)
	}
	return hosts
}

// slurmRun reads a state such as "CANCELLED by 1501", and an exit code such as "0:15".
func slurmRun(state, exit, start, end string) facts.SlurmRun {
	word, _, _ := strings.Cut(state, " ")
	if word == "STAGE_OUT" { // it hides how the job ended in the same way, while a burst buffer is emptied
		word = string(facts.SlurmCompleting)
	}
	code, signal, _ := strings.Cut(exit, ":")
	run := facts.SlurmRun{State: facts.SlurmState(facts.Clean(word)), ExitCode: leadingNumber(code), Signal: leadingNumber(signal)}
	// Until they have passed, these times are forecasts.
	if !run.State.Waits() {
		run.Started = slurmTime(start)
	}
	if run.State.Over() {
		run.Ended = slurmTime(end)
	}
	return run
}

// sortedSet gives each item once, in order.
func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
