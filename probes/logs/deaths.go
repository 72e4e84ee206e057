package logs

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

func deathLiterals() []string {
	literals := slices.Concat(tracebackLiterals, ignoredBefore, chainedBy, summaryLiterals, stoppedBy)
	for _, form := range exitForms {
		literals = append(literals, form.literals...)
	}
	return literals
}

// deathReader reads the lines that wake it, and every line while a traceback is open.
type deathReader struct {
	tracebacks tracebackReader
	exits      exitReader
	buses      map[string]uint64 // by "HOST:PID"
}

func (r *deathReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.tracebacks.endFile()
		r.exits.endFile()
	}
	r.readBuses(c)
	for line := range c.linesFor(sideDeaths, linesBefore, r.tracebacks.following) {
		text, place := line.text(), facts.LinePlace{File: file, Number: line.number}
		if len(text) > 0 && !r.tracebacks.read(text, pyWriterOf(text).behind(line.before), place, line.woken) && line.woken {
			r.exits.read(text, place, func() []byte { return c.upTo(line.start) })
			r.tracebacks.listed = r.exits.entries[labelOf(text)].rank
		}
	}
}

// readBuses takes each process's first bus id from NCCL's lines.
func (r *deathReader) readBuses(c *chunk) {
	for i := range c.events {
		e := &c.events[i]
		if marker(e.id) != markComplete || e.process == nil {
			continue
		}
		if _, known := r.buses[string(e.process)]; known {
			continue
		}
		_, rest, _ := bytes.Cut(e.text, []byte("busId "))
		digits, _, _ := bytes.Cut(rest, []byte(" "))
		if bus, err := strconv.ParseUint(string(digits), 16, 64); err == nil {
			if r.buses == nil {
				r.buses = map[string]uint64{}
			}
			r.buses[string(e.process)] = bus
		}
	}
}

func (r *deathReader) finish(into *facts.Logs, starts map[int]int) {
	r.tracebacks.endFile()
	// Automatic restarts are one run, and the matches show how far back it reaches.
	floors, namesGPU := map[int]int{}, false
	for i := range into.Matches {
		m := &into.Matches[i]
		if floor, ok := floors[m.Line.File]; !m.Earlier && m.Last < starts[m.Line.File] && (!ok || m.Line.Number < floor) {
			floors[m.Line.File] = m.Line.Number
		}
		namesGPU = namesGPU || strings.Contains(m.Values["gpu"], ":")
	}
	earlier := func(file, line int) bool {
		floor, restarted := floors[file]
		return restarted && line < floor || !restarted && line < starts[file]
	}
	deaths := &into.Deaths
	for _, e := range r.tracebacks.exceptions {
		e.Raisers = slices.DeleteFunc(e.Raisers, func(one facts.Raiser) bool { return earlier(one.File, one.Last) })
		if len(e.Raisers) > 0 {
			slices.SortFunc(e.Raisers, func(a, b facts.Raiser) int { return a.Compare(b.LinePlace) })
			deaths.Exceptions = append(deaths.Exceptions, e)
		}
	}
	slices.SortFunc(deaths.Exceptions, func(a, b facts.Exception) int { return a.Raisers[0].Compare(b.Raisers[0].LinePlace) })
	deaths.Exits = slices.DeleteFunc(r.exits.exits, func(e facts.Exit) bool { return earlier(e.Line.File, e.Line.Number) })
	deaths.Ignored = slices.SortedFunc(slices.Values(r.tracebacks.ignored), facts.LinePlace.Compare)
	deaths.Stopped = slices.Compact(slices.Sorted(slices.Values(r.exits.stopped)))
	if !namesGPU {
		return
	}
	for _, p := range into.Processes {
		// NCCL writes the address as one number, with a digit for the function and two each for the device and the bus.
		if id, ok := r.buses[fmt.Sprintf("%s:%d", p.Host, p.PID)]; ok {
			bus := fmt.Sprintf("%04x:%02x:%02x.%x", id>>20, id>>12&0xff, id>>4&0xff, id&0xf)
			deaths.GPUs = append(deaths.GPUs, facts.ProcessGPU{Host: p.Host, PID: p.PID, Bus: bus})
		}
	}
}
