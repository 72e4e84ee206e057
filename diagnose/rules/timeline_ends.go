package rules

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/logs"
	"unstick/probes/logtime"
)

var alarmWords = map[facts.AlarmKind]string{
	facts.AlarmTimeout:  "Timed out",
	facts.AlarmGloo:     "Timed out in Gloo",
	facts.AlarmSignal:   "Heard of another rank's timeout",
	facts.AlarmStuck:    "The watchdog itself is stuck",
	facts.AlarmPeerLeft: "A peer closed its Gloo connection",
}

// sightAlarms adds each watchdog's timeout, and the start of the wait that it measured.
func (c *Case) sightAlarms(t *timeline) {
	for _, a := range c.Logs.Watchdogs.Alarms {
		s, stamp := sighting{kind: alarmWords[a.Kind], line: a.Line, rank: a.Rank, waits: true}, logtime.Parse(a.Line.Text)
		if a.Kind != facts.AlarmTimeout {
			t.addAt(s, stamp)
			continue
		}
		s.detail = a.Op
		t.addAt(s, stamp)
		s.kind, s.before = "Began to wait", ranFor(a.Line.Text)
		if s.before > 0 && stamp.Clock != logtime.None {
			t.addAt(s, stamp)
		}
	}
}

func ranFor(line string) time.Duration {
	_, rest, _ := strings.Cut(line, " ran for ")
	digits, _, whole := strings.Cut(rest, " milli")
	if milliseconds, err := strconv.ParseUint(digits, 10, 32); whole && err == nil {
		return time.Duration(milliseconds) * time.Millisecond
	}
	return 0
}

// sightExits adds the ends that launchers and schedulers report. The kernel's log goes back to other jobs, so its
// lines need the cause's word.
func (c *Case) sightExits(t *timeline) {
	for _, e := range c.Logs.Deaths.Exits {
		byKernel := e.Kind == facts.KernelOOM || e.Kind == facts.Segfaulted
		if t.quoted[place{e.Line.File, e.Line.Number}] || !byKernel && !c.isOver(e.Line.Place()) {
			t.add(sighting{
				kind: string(e.Kind), detail: strconv.Itoa(e.Signal) + e.Reason, line: e.Line, rank: e.Rank, host: e.Host,
				what: func() string { return exitWords(e) },
			})
		}
	}
}

func exitWords(e facts.Exit) string {
	switch {
	case e.Kind == facts.Segfaulted:
		return fmt.Sprintf("Process %d (%s) crashed.", e.PID, e.Name)
	case e.Kind == facts.KernelOOM:
		return fmt.Sprintf("The kernel killed process %d (%s) for lack of memory.", e.PID, e.Name)
	case e.Kind == facts.JobOOM:
		return "The job ran out of host memory."
	case e.Kind == facts.Signalled:
		return "The launcher was sent " + logs.SignalName(e.Signal) + "."
	case e.Kind == facts.NodeFailed:
		return "The scheduler lost the node."
	case e.Kind == facts.Descheduled && e.Reason != "":
		return "The scheduler ended the job: " + strings.ToLower(e.Reason) + "."
	case e.Kind == facts.Descheduled:
		return "The scheduler ended the job."
	case e.Signal > 0:
		return "Ended by " + logs.SignalName(e.Signal) + "."
	}
	return "Exited with an error."
}

// sightExceptions adds those that the job did not survive, unless a signature has said more of the same line.
func (c *Case) sightExceptions(t *timeline) {
	for _, e := range c.unsurvived() {
		// torchrun's own exception only carries its report of the exits.
		if t.seen[place{e.Line.File, e.Line.Number}] || className(e.Error) == "ChildFailedError" && len(c.Logs.Deaths.Exits) > 0 {
			continue
		}
		what := func() string {
			words := "Raised " + className(e.Error)
			if e.Type == "" {
				words = "Aborted on a C++ exception"
			}
			if e.Where != "" {
				words += " at " + e.Where
			}
			return words + "."
		}
		for _, one := range e.Raisers {
			t.add(sighting{kind: "exception", detail: cmp.Or(e.Type, "C++") + e.Where, line: e.Line, rank: one.Rank, what: what})
		}
	}
}

// startsWithALine is false of the causes whose evidence is only where ranks wait.
func startsWithALine(cause verdict.Cause) bool {
	return cause.ID != "" && cause.ID != missingRanks && !strings.HasPrefix(cause.ID, "collective.")
}
