// Package kernel reads what the OOM killer and the GPU, network and nvidia-fs drivers have written to the kernel's log.
package kernel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
)

// maxEvents is room for 32 different messages from each of 16 GPUs.
const maxEvents = 512

type form struct {
	kind    facts.GPUMessageKind
	pattern *regexp.Regexp
}

// forms has the groups of the signatures in playbooks/messages/kernel.yaml, which read the same lines in a saved log.
var forms = sync.OnceValue(func() []form {
	const bus = `(?P<gpu>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})`
	const severity = `\b(?P<severity>(?i:(?:non-?)?fatal))\b`
	return []form{
		{facts.Xid, regexp.MustCompile(`NVRM: Xid \((?:PCI:)?` + bus + `[^)]*\): (?P<code>\d{1,5}),(?:.*? to 0x(?P<action>\d) |.*?` + severity + `)?`)},
		{facts.SXid, regexp.MustCompile(`SXid \(PCI:` + bus + `[^)]*\): (?P<code>\d{1,5}),(?: (?P<severity>(?i:(?:non-?)?fatal|correctable))\b)?`)},
		{facts.OffTheBus, regexp.MustCompile(`NVRM: (?:.*?` + bus + `)?.*fallen off the bus`)},
		{facts.InitFailed, regexp.MustCompile(`NVRM: (?:GPU ` + bus + `\S* )?RmInitAdapter failed`)},
	}
})

// ring gathers the records of /dev/kmsg.
type ring struct{ facts.Kernel }

// add takes "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;TEXT".
func (r *ring) add(record string) {
	header, text, _ := strings.Cut(strings.TrimSuffix(record, "\n"), ";")
	fields := strings.Split(header, ",")
	if len(fields) < 3 {
		return
	}
	priority, badPriority := strconv.Atoi(fields[0])
	micros, badTime := strconv.ParseUint(fields[2], 10, 52)
	if badPriority != nil || badTime != nil {
		return
	}
	r.Records++
	// What a process writes there never has the kernel's facility, which is 0.
	if priority>>3 != 0 {
		return
	}
	at := r.Booted.Add(time.Duration(micros) * time.Microsecond)
	switch {
	case facts.FromNVFS(text):
		r.addNVFS(text, at)
	case strings.Contains(text, "Killed process "):
		r.addOOMKill(text, at)
	case strings.Contains(text, "NVRM: "), strings.Contains(text, "SXid"):
		r.addGPUMessage(text, at)
	default:
		r.addLinkChange(text, at)
	}
}

func (r *ring) addGPUMessage(text string, at time.Time) {
	if strings.HasPrefix(text, "NVRM: loading NVIDIA") {
		// A GPU that is off the bus says so just before this line, and stays so.
		r.Events = slices.DeleteFunc(r.Events, func(e facts.KernelEvent) bool { return e.Kind != facts.OffTheBus })
		return
	}
	text = strings.ReplaceAll(text, `\x0a`, " ")
	if message, ok := parse(text); ok {
		r.keep(facts.KernelEvent{GPUMessage: message, Text: facts.Clean(text), Last: at, Count: 1})
	}
}

func parse(text string) (facts.GPUMessage, bool) {
	for _, form := range forms() {
		if match := form.pattern.FindStringSubmatch(text); match != nil {
			groups := map[string]string{}
			for i, name := range form.pattern.SubexpNames() {
				groups[name] = match[i]
			}
			return facts.NewGPUMessage(form.kind, groups), true
		}
	}
	return facts.GPUMessage{}, false
}

// keep folds repeats, so that a flood of one message pushes out no other.
func (r *ring) keep(event facts.KernelEvent) {
	if i := slices.IndexFunc(r.Events, func(e facts.KernelEvent) bool { return e.GPUMessage == event.GPUMessage }); i >= 0 {
		event.Count += r.Events[i].Count
		r.Events = slices.Delete(r.Events, i, i+1)
	}
	r.Events = appendWithin(maxEvents, r.Events, event)
}

// appendWithin drops the oldest items to keep the list within its limit.
func appendWithin[T any](limit int, list []T, item T) []T {
	return append(list[max(0, len(list)+1-limit):], item)
}
