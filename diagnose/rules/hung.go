package rules

import (
	"time"

	"unstick/probes/facts"
)

// A healthy job's ranks also wait for each other, so rules need other grounds to call a wait a hang.

// longSilence outlasts a step of any job.
const longSilence = 2 * time.Minute

func (c *Case) watchdogFired() bool {
	return c.Logs != nil && !c.logsAreStale() && c.Logs.Watchdogs.Any()
}

// saidToHang reports whether the user or a finished log says so, which a second's worth of samples cannot.
func (c *Case) saidToHang() bool { return c.Stated || c.Job == nil && c.watchdogFired() }

// saidOrSeenToHang adds a live job that stands still. It is not true of one that was killed or has crashed, whose ranks
// stop wherever they are.
func (c *Case) saidOrSeenToHang() bool {
	const longestStep = time.Minute
	silence, _ := c.silence()
	return c.Stated || c.watchdogFired() || c.still() && silence > longestStep
}

// failureLogged is true of a hang, and of any error in mid-run.
func (c *Case) failureLogged() bool {
	return c.watchdogFired() || c.anyMatch(func(m facts.Match) bool { return c.signatures[m.Signature].Symptom == runHang })
}

func (c *Case) failureKnown() bool { return c.Stated || c.failureLogged() }

func (c *Case) longSilent() bool {
	silence, hasLog := c.silence()
	return hasLog && silence >= longSilence
}
