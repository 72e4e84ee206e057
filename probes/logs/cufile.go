package logs

import (
	"bytes"
	"slices"
	"time"

	"unstick/probes/facts"
)

const (
	// runGap is longer than the ranks of one job take to reach cuFile one after another, and shorter than a person
	// takes to change something and start again.
	runGap = 30 * time.Second
	// maxCufileWriters is more processes than fit in the 32 MB at which cuFile starts its log anew.
	maxCufileWriters = 1 << 19
)

// cufilePrefix is the start of a line of cufile.log: "02-01-2027 06:05:12:580 [pid=9391 tid=9391] NOTICE  ".
type cufilePrefix struct {
	before []byte // ends with the time
	after  []byte // from the level on
	pid    int
	chatty bool // INFO, DEBUG or TRACE
}

func parseCufilePrefix(line []byte) (prefix cufilePrefix, ok bool) {
	before, rest, found := bytes.Cut(line, []byte("[pid="))
	if !found {
		return prefix, false
	}
	pid, rest := leadingNumber(rest)
	thread, level, closed := bytes.Cut(rest, []byte("] "))
	if pid <= 0 || !closed || !bytes.HasPrefix(thread, []byte(" tid=")) {
		return prefix, false
	}
	return cufilePrefix{before, level, pid, len(level) > 0 && bytes.IndexByte([]byte("IDT"), level[0]) >= 0}, true
}

// stamp gives the time to the second, or nothing if it was cut away.
func (p cufilePrefix) stamp() []byte {
	return p.before[max(0, bytes.LastIndexByte(p.before, ':')-len(cufileTime)):max(0, bytes.LastIndexByte(p.before, ':'))]
}

const cufileTime = "02-01-2006 15:04:05"

// cufileWriter is a process in cufile.log, or in a kernel's log one attempt to load nvidia-fs.
type cufileWriter struct {
	pid                 int // 0 for the module
	firstLine, lastLine int
	began, ended        time.Time
	earlier             bool
}

// cufileRuns tells the runs of a file apart. They append to it, and the ranks of one run interleave.
type cufileRuns struct {
	writers   []*cufileWriter // of the current file, without the module
	byPID     map[int]*cufileWriter
	module    *cufileWriter
	lines     int // of the library, which a carriage return ends too
	lastStamp []byte
	lastTime  time.Time
}

// writerOf is given each line once, in order. It is nil for a line that is neither the library's nor the module's.
func (r *cufileRuns) writerOf(line []byte) *cufileWriter {
	prefix, ok := parseCufilePrefix(line)
	if !ok {
		return r.moduleOf(line)
	}
	if stamp := prefix.stamp(); !bytes.Equal(stamp, r.lastStamp) {
		r.lastStamp = append(r.lastStamp[:0], stamp...)
		r.lastTime, _ = time.Parse(cufileTime, string(stamp))
	}
	r.lines++
	w := r.byPID[prefix.pid]
	// A container that is started again has the same PIDs.
	if w == nil || apart(w.ended, r.lastTime) && opensDriver(line) {
		if len(r.writers) == maxCufileWriters {
			return nil
		}
		if r.byPID == nil {
			r.byPID = map[int]*cufileWriter{}
		}
		w = &cufileWriter{pid: prefix.pid, firstLine: r.lines, began: r.lastTime}
		r.byPID[w.pid], r.writers = w, append(r.writers, w)
	}
	w.lastLine, w.ended = r.lines, r.lastTime
	return w
}

// moduleOf makes a thing of the past of what nvidia-fs said before it last loaded.
func (r *cufileRuns) moduleOf(line []byte) *cufileWriter {
	if !facts.FromNVFS(string(line)) {
		return nil
	}
	if r.module != nil && bytes.Contains(line, []byte(facts.NVFSLoaded)) {
		r.module.earlier, r.module = true, nil
	}
	if r.module == nil {
		r.module = &cufileWriter{}
	}
	return r.module
}

// opensDriver knows the lines with which a process can begin.
func opensDriver(line []byte) bool {
	return slices.ContainsFunc([]string{"compatible mode", "P2PDMA mode", "Lib being used for", "nvidia-fs/devcount", "nvidia_peermem"},
		func(text string) bool { return bytes.Contains(line, []byte(text)) })
}

func apart(before, after time.Time) bool {
	return !before.IsZero() && !after.IsZero() && after.Sub(before) > runGap
}

// endFile marks the processes that had fallen silent well before the latest run began, and counts both kinds.
func (r *cufileRuns) endFile() (latest, earlier int) {
	slices.SortFunc(r.writers, func(a, b *cufileWriter) int { return b.lastLine - a.lastLine })
	var first *cufileWriter
	for _, w := range r.writers {
		switch {
		case earlier > 0 || first != nil && w.lastLine < first.firstLine && apart(w.ended, first.began):
			w.earlier, earlier = true, earlier+1
			continue
		case first == nil || w.firstLine < first.firstLine:
			first = w
		}
		latest++
	}
	*r = cufileRuns{}
	return latest, earlier
}
