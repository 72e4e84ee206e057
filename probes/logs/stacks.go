package logs

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

const (
	mainThread = `: "MainThread"`
	// PyTorch's C++ traces have these words too, but not after a thread's address.
	faulthandlerHeading = " (most recent call first):"

	maxStackFrames = 128
	// maxStackGap is how many lines may pass without a frame before the reader sleeps again.
	maxStackGap = 4096
	maxDumped   = 1 << 16
)

func stackLiterals() []string { return []string{mainThread, faulthandlerHeading} }

type stackForm int

const (
	spyText stackForm = iota
	spyJSON
	faulthandler
)

// stackReader follows main threads through the output of py-spy and faulthandler. Only frames are taken, so the
// values of variables are not. pdsh and srun interleave their writers' lines, so each prefix is followed apart.
type stackReader struct {
	found      []facts.DumpedProcess
	stacks     stackSet
	open       map[string]*openStack
	lastFrame  int          // its line
	withLocals map[int]bool // files
}

type openStack struct {
	facts.DumpedProcess
	form      stackForm
	frames    []facts.Frame
	next      facts.Frame // JSON gives it a field at a time
	outermost string
}

func (r *stackReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.closeAll()
	}
	for line := range c.linesFor(sideStacks, linesBefore, func(int) bool { return len(r.open) > 0 }) {
		if line.number-r.lastFrame > maxStackGap {
			r.closeAll()
		}
		r.line(line.text(), file, line.number)
	}
}

func (r *stackReader) line(line []byte, file, number int) {
	writer, host, text := splitWriter(line)
	if len(text) == 0 {
		return
	}
	if s := r.open[string(writer)]; s != nil {
		frames := len(s.frames)
		more := s.follow(text)
		if len(s.frames) > frames {
			r.lastFrame = number
		}
		if string(text) == "Locals:" || string(text) == "Arguments:" || bytes.HasPrefix(text, []byte(`"repr":`)) {
			r.withLocals[file] = true
		}
		if more {
			return
		}
		r.close(string(writer))
	}
	if s := beginStack(text); s != nil && len(r.found)+len(r.open) < maxDumped {
		if r.open == nil {
			r.open, r.withLocals = map[string]*openStack{}, map[int]bool{}
		}
		s.Line = facts.Line{File: file, Number: number, Text: facts.Clean(string(line))}
		s.Host, s.Label = facts.Host(host), labelOf(line)
		r.open[string(writer)], r.lastFrame = s, number
	}
}

// beginStack gives nil unless the text may begin a main thread.
func beginStack(text []byte) *openStack {
	thread, isThread := bytes.CutPrefix(text, []byte("Thread "))
	switch {
	case bytes.HasPrefix(text, []byte(`"thread_name"`+mainThread)):
		return &openStack{form: spyJSON}
	case isThread && bytes.HasSuffix(text, []byte(mainThread)):
		// A main thread's id is the process's. Old releases print an address instead, which reads as 0.
		pid, _ := leadingNumber(thread)
		return &openStack{form: spyText, DumpedProcess: facts.DumpedProcess{PID: max(0, pid)}}
	case bytes.HasSuffix(text, []byte(faulthandlerHeading)) && (isThread || bytes.HasPrefix(text, []byte("Current thread 0x"))):
		return &openStack{form: faulthandler}
	}
	return nil
}

// follow reports whether the line belongs to the stack.
func (s *openStack) follow(line []byte) bool {
	switch s.form {
	case spyJSON:
		return s.followJSON(string(line))
	case faulthandler: // File "train.py", line 12 in main
		rest, isFrame := strings.CutPrefix(string(line), `File "`)
		file, rest, _ := strings.Cut(rest, `", line `)
		number, function, _ := strings.Cut(rest, " in ")
		return isFrame && s.add(function, file, number)
	}
	if bytes.HasPrefix(line, []byte("Thread ")) || bytes.HasPrefix(line, []byte("Process ")) {
		return false
	}
	// main (train.py:12). A variable has a colon after its name.
	function, rest, _ := bytes.Cut(line, []byte(" ("))
	if colon := bytes.LastIndexByte(rest, ':'); colon >= 0 && bytes.HasSuffix(rest, []byte(")")) && !bytes.ContainsAny(function, ": ") {
		s.add(string(function), string(rest[:colon]), string(rest[colon+1:len(rest)-1]))
	}
	return true
}

func (s *openStack) followJSON(line string) bool {
	key, value, _ := strings.Cut(strings.TrimSuffix(line, ","), ": ")
	switch key {
	case `"pid"`, `"thread_name"`, `"process_info"`:
		return false
	case `"os_thread_id"`:
		s.PID, _ = strconv.Atoi(value)
	case `"name"`:
		s.next = facts.Frame{Function: strings.Trim(value, `"`)}
	case `"filename"`, `"short_filename"`:
		if value != "null" {
			s.next.File = facts.Path(strings.Trim(value, `"`))
		}
	case `"line"`:
		s.add(s.next.Function, string(s.next.File), value)
	}
	return true
}

// add leaves out native frames, which differ from one look to the next even in a rank that waits.
func (s *openStack) add(function, file, number string) bool {
	line, err := strconv.Atoi(number)
	if err == nil && (strings.HasSuffix(file, ".py") || strings.HasPrefix(file, "<")) {
		s.outermost = function
		if len(s.frames) < maxStackFrames {
			s.frames = append(s.frames, facts.Frame{Function: function, File: facts.Path(file), Line: line})
		}
	}
	return err == nil
}

func (r *stackReader) close(writer string) {
	s := r.open[writer]
	delete(r.open, writer)
	// faulthandler does not say which thread is the main one, but all others begin in threading's _bootstrap.
	if len(s.frames) > 0 && (s.form != faulthandler || s.outermost == "<module>" || s.outermost == "_run_module_as_main") {
		s.Stack = r.stacks.add(s.frames)
		r.found = append(r.found, s.DumpedProcess)
	}
}

func (r *stackReader) closeAll() {
	if len(r.open) > 0 {
		for _, writer := range slices.Sorted(maps.Keys(r.open)) {
			r.close(writer)
		}
	}
}

func (r *stackReader) finish(into *facts.Logs, starts map[int]int) {
	r.closeAll()
	r.found = slices.DeleteFunc(r.found, func(p facts.DumpedProcess) bool { return p.Line.Number < starts[p.Line.File] })
	into.Stacks = facts.Stacks{Processes: r.found, Distinct: r.stacks.list}
	if len(r.withLocals) == 0 {
		return
	}
	// A variable may hold anything: a key, a prompt, a customer's data, or the text of an error that never happened.
	for file := range r.withLocals {
		into.Files[file].Variables = true
	}
	into.Excerpts = slices.DeleteFunc(into.Excerpts, func(e facts.Excerpt) bool { return r.withLocals[e.File] })
	into.Matches = slices.DeleteFunc(into.Matches, func(m facts.Match) bool {
		const variableIndent = "            "
		return r.withLocals[m.Line.File] && strings.Contains(m.Line.Text, variableIndent)
	})
}
