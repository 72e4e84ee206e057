package kernel

import (
	"regexp"
	"strconv"
	"sync"
	"time"

	"unstick/probes/facts"
)

const maxOOMKills = 32

var oomKill = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Killed process (\d+) \(([^)]*)\)`) })

func (r *ring) addOOMKill(text string, at time.Time) {
	if match := oomKill().FindStringSubmatch(text); match != nil {
		pid, _ := strconv.Atoi(match[1])
		kill := facts.OOMKill{PID: pid, Name: facts.Clean(match[2]), At: at, Text: facts.Clean(text)}
		r.OOMKills = appendWithin(maxOOMKills, r.OOMKills, kill)
	}
}
