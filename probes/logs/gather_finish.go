package logs

import (
	"slices"
	"strings"

	"unstick/probes/facts"
)

// abandon records why the scan stopped at a file.
func (g *gatherer) abandon(file facts.LogFile, state facts.State, problem string) {
	last := len(g.logs.Files) - 1
	if last < 0 || g.logs.Files[last].State != facts.NotCollected {
		g.logs.Files, last = append(g.logs.Files, file), last+1
	}
	g.logs.Files[last].State, g.logs.Files[last].Problem = state, problem
}

// finish keeps the latest run of each file.
func (g *gatherer) finish() facts.Logs {
	// A file that is named after a signed URL is not read again: its path cannot be kept.
	for i, file := range g.logs.Files {
		if masked := facts.Clean(string(file.Via)); strings.Contains(masked, "***") {
			g.logs.Files[i].Via = facts.Path(masked)
		}
	}
	starts, superseded := latestRunStarts(g.trackers)
	renumbered := g.keepProcesses(starts, superseded)
	g.logs.Remarks = g.remarks.finish(renumbered, starts)
	g.logs.Communicators = g.calls.communicators(g.trackers, renumbered)
	g.gds.finish(&g.logs, starts) // which tells markEarlier about the last file's writers
	g.markEarlier(starts, renumbered)
	g.watchdogs.finish(&g.logs, starts)
	for _, reader := range g.others {
		reader.finish(&g.logs, starts)
	}
	return g.logs
}

// keepProcesses gives each tracker's index among the processes, or facts.Unknown if it is of an earlier run.
func (g *gatherer) keepProcesses(starts map[int]int, superseded map[*tracker]bool) (renumbered []int) {
	type identity struct {
		host    facts.Host
		pid     int
		address facts.Address
		comm    string
	}
	renumbered = make([]int, len(g.trackers))
	g.logs.Processes = slices.Grow(g.logs.Processes, len(g.trackers))
	copies := make(map[identity]int, len(g.trackers)) // the same output may be in two files, as after tee
	for i, t := range g.trackers {
		if superseded[t] || t.lastLine < starts[t.file] {
			renumbered[i] = facts.Unknown
			continue
		}
		process := g.settle(t)
		if t.Bootstrap != nil {
			id := identity{t.Host, t.PID, t.Bootstrap.Address, t.firstComm}
			if original, copied := copies[id]; copied {
				renumbered[i] = original
				if process.Phase > g.logs.Processes[original].Phase {
					g.logs.Processes[original] = process
				}
				continue
			}
			copies[id] = len(g.logs.Processes)
		}
		renumbered[i], g.logs.Processes = len(g.logs.Processes), append(g.logs.Processes, process)
	}
	return renumbered
}

// settle allows for torn lines: a communicator that any member finished is finished.
func (g *gatherer) settle(t *tracker) facts.LogProcess {
	process := t.LogProcess
	process.Open = slices.DeleteFunc(slices.Clone(t.Open), func(m facts.Membership) bool { return g.finished[m.ID] })
	if len(process.Open) == 0 && len(t.Open) > 0 {
		process.Phase, process.Completed = facts.PhaseComplete, process.Completed+1
	}
	if !process.Version.Known() {
		process.Version = g.version
	}
	process.PhaseLine = facts.Line{File: t.file, Number: t.phaseLine.number, Text: facts.Clean(string(t.phaseLine.text))}
	return process
}

// markEarlier marks the matches of earlier runs, and points the others at their processes.
func (g *gatherer) markEarlier(starts map[int]int, renumbered []int) {
	firstAttempts := map[int]int{}
	for file, restarts := range g.restarts {
		firstAttempts[file] = firstFailedAttempt(g.trackersOf(file), starts[file], restarts)
	}
	for i := range g.logs.Matches {
		match := &g.logs.Matches[i]
		match.Earlier = match.Last < starts[match.Line.File]
		if match.Process != facts.Unknown {
			match.Process = renumbered[match.Process]
			match.Earlier = match.Process == facts.Unknown
		}
		if first, restarted := firstAttempts[match.Line.File]; restarted && first < starts[match.Line.File] && match.Last >= first {
			match.Earlier = false
		}
	}
	for key, variants := range g.variants {
		if key.writer != nil && key.writer.earlier {
			for _, v := range variants {
				g.logs.Matches[v.match].Earlier = true
			}
		}
	}
}

// trackersOf relies on files being read one after another.
func (g *gatherer) trackersOf(file int) []*tracker {
	byFile := func(t *tracker, file int) int { return t.file - file }
	from, _ := slices.BinarySearchFunc(g.trackers, file, byFile)
	to, _ := slices.BinarySearchFunc(g.trackers, file+1, byFile)
	return g.trackers[from:to]
}
