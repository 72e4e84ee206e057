package logs

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"unstick/probes/facts"
)

const (
	tracebackHeader = "Traceback (most recent call last)"
	framePath       = `File "`
	frameLine       = `", line `
	cppError        = "  what():  "
	watchdogsError  = "terminated with exception: CUDA error"

	// tracebackPatience is how many lines may pass in which no open traceback goes on.
	tracebackPatience = 5000
	// A traceback is given up after so many of its writer's lines that are not its own. Without a header it may be a
	// stack that was printed on purpose, so an error further on is not its end.
	maxStrays, maxHeadlessStrays = 40, 2
	maxExceptions                = 512
	maxIgnored                   = 1 << 16
	// gistLength is how much of a message tells it from others.
	gistLength = 100
)

var (
	tracebackLiterals = []string{tracebackHeader, `.py", line `, cppError, watchdogsError}
	ignoredBefore     = []string{
		"Exception ignored ", "Exception in thread ", "--- Logging error ---", "Error in atexit", "Exception in callback ", "exception was never retrieved",
	}
	chainedBy = []string{"During handling of the above exception", "above exception was the direct cause"}

	// A traceback starts at the frame that caught it. Workers of these libraries catch an error only to report it and end.
	topFrames = []string{"<module>", "_run_module_as_main", "_bootstrap", "_wrap", "worker_busy_loop", "run_engine_core", "run_scheduler_process", "decorated_main"}
	// What these catch concerns no collective.
	backgroundCode = []string{
		"/wandb/", "/urllib3/", "/requests/", "/sentry_sdk/", "/httpx/", "/httpcore/", "/mlflow/", "/comet_ml/", "/neptune/", "/opentelemetry/", "/botocore/",
		"/threading.py", "/logging/", "/multiprocessing/util.py", "/multiprocessing/queues.py", "/resource_tracker.py", "/resource_sharer.py", "/weakref.py",
	}
	installedCode = []string{"-packages/", "/lib/python", "<frozen ", "<string>"}
	startUpCalls  = []string{
		"init_process_group", "_find_and_load", "import_module", "next_rendezvous", "_create_c10d_store", "init_distributed", "initialize_megatron", "init_device",
	}
	mildLevels  = []string{"WARN", "INFO", "DEBUG"}
	mildLetters = []string{"W0", "W1", "I0", "I1", "V0", "V1"}
)

// traceback is one that is being read, or the last that its writer finished, which a chain may yet extend.
type traceback struct {
	open    int // several, when processes write without a prefix
	strays  int
	column  int  // where the writer's prefix ends
	framed  bool // its outermost frame has been read
	told    bool // its fate is known from what came before the frames
	fate    facts.Fate
	startUp bool
	own     bool // frame is not an installed package's
	frame   keptLine
	lines   []facts.LinePlace // its headers and errors

	last, root keptLine
	raiser     facts.Raiser
	ended      bool
	// What the line before the next header has announced.
	chained, ignoreNext bool
}

type tracebackReader struct {
	exceptions []facts.Exception
	ignored    []facts.LinePlace
	listed     *int // the rank of the entry of torchrun's summary that is being read

	writers map[pyWriter]*traceback
	open    int
	until   int
	kinds   map[string]int // to an index of exceptions
	raisers map[raiserKey]int
	key     []byte
}

type raiserKey struct{ exception, rank, label, pid int }

func (r *tracebackReader) following(number int) bool { return r.open > 0 && number <= r.until }

func (r *tracebackReader) of(w pyWriter) *traceback {
	t := r.writers[w]
	if t == nil {
		if r.writers == nil {
			r.writers = map[pyWriter]*traceback{}
		}
		t = &traceback{}
		r.writers[w] = t
	}
	return t
}

// read reports whether the line is a frame or a header, and so says nothing else.
func (r *tracebackReader) read(line []byte, w pyWriter, at facts.LinePlace, woken bool) bool {
	if r.open > 0 && at.Number > r.until {
		r.flushAll()
	}
	t := r.writers[w]
	if t == nil && !woken {
		return false
	}
	if i := bytes.Index(line, []byte(framePath)); i >= 0 && bytes.Contains(line[i:], []byte(frameLine)) {
		r.readFrame(r.of(w), line, i, at)
		return true
	}
	switch {
	case !woken:
	case bytes.Contains(line, []byte(tracebackHeader)):
		r.begin(r.of(w), line, at)
		return true
	case holdsAny(line, chainedBy):
		r.of(w).chained = true
		return true
	case holdsAny(line, ignoredBefore):
		r.of(w).ignoreNext = true
		return true
	case bytes.Contains(line, []byte(cppError)), bytes.Contains(line, []byte(watchdogsError)):
		// Every rank that waited says the first as it aborts.
		if !bytes.Contains(line, []byte("Watchdog caught")) {
			raiser := facts.Raiser{LinePlace: at, Last: at.Number, Rank: pytorchRank(line), Label: w.label, PID: w.pid}
			r.keep(&traceback{fate: facts.Uncaught, last: keptLine{at.Number, line}, raiser: raiser})
		}
		return true
	}
	if t != nil && t.open > 0 {
		r.readOther(t, w, line, at)
	}
	return false
}

func (r *tracebackReader) begin(t *traceback, line []byte, at facts.LinePlace) {
	prefix, _, _ := bytes.Cut(line, []byte(tracebackHeader))
	// A data loader's worker is quoted after the error that it caused.
	original := bytes.HasSuffix(prefix, []byte("Original "))
	switch {
	case t.open > 0:
	case t.ended && (t.chained || original):
		if t.root.number == 0 && !original {
			t.root = keptLine{t.last.number, slices.Clone(t.last.text)}
		}
		t.own = false
	default:
		r.flush(t)
	}
	switch {
	case original && t.ended:
		prefix = bytes.TrimSuffix(prefix, []byte("Original "))
	case t.ignoreNext || t.chained && t.fate == facts.Ignored && t.told || isMild(unframed(prefix)):
		t.fate, t.told = facts.Ignored, true
	case bytes.HasSuffix(prefix, []byte("traceback : ")), bytes.HasSuffix(prefix, []byte("]: ")) && pytorchRank(prefix) != facts.Unknown:
		t.fate, t.told = facts.Uncaught, true
	case t.open == 0 || t.fate != facts.Uncaught:
		t.fate, t.told, t.framed = facts.Caught, false, false
	}
	t.chained, t.ignoreNext, t.strays, t.column = false, false, 0, len(prefix)
	t.open, r.open, r.until = t.open+1, r.open+1, at.Number+tracebackPatience
	t.note(at)
}

// isMild is true of a logger's prefix below the level of errors. PyTorch's is a letter and the date, as in "W0301 ".
func isMild(prefix []byte) bool {
	if i := bytes.LastIndex(prefix[:min(len(prefix), 32)], []byte("]:")); i >= 0 {
		prefix = prefix[i+2:]
	}
	prefix = bytes.TrimLeft(prefix, "0123456789: ")
	return holdsAny(prefix, mildLevels) || len(prefix) > 5 && prefix[5] == ' ' && holdsAny(prefix[:2], mildLetters)
}

// note keeps only so many, since a chain has no limit.
func (t *traceback) note(at facts.LinePlace) {
	if len(t.lines) < 2*maxStrays {
		t.lines = append(t.lines, at)
	}
}

func (r *tracebackReader) readFrame(t *traceback, line []byte, column int, at facts.LinePlace) {
	path, rest, _ := bytes.Cut(line[column:], []byte(frameLine))
	_, function, named := bytes.Cut(rest, []byte(", in "))
	if t.open == 0 {
		if !named {
			return // a dump of threads
		}
		r.flush(t)
		t.fate, t.open, r.open = facts.Headless, 1, r.open+1
	}
	function = bytes.TrimSpace(function)
	isOneOf := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return string(function) == name })
	}
	switch {
	case t.told:
	case !t.framed && holdsAny(path, backgroundCode):
		t.fate = facts.Ignored
	case t.fate == facts.Caught && isOneOf(topFrames) && (!t.framed || t.open > 1):
		t.fate = facts.Uncaught
	}
	t.framed, t.startUp = true, t.startUp || isOneOf(startUpCalls)
	if own := !holdsAny(path, installedCode); own || !t.own {
		t.own, t.frame = own, keptLine{at.Number, append(t.frame.text[:0], line...)}
	}
	t.column, t.strays, r.until = max(0, column-2), 0, at.Number+tracebackPatience
}

// readOther takes a line of source, the error that ends a traceback, or another writer's text.
func (r *tracebackReader) readOther(t *traceback, w pyWriter, line []byte, at facts.LinePlace) {
	if len(line) > t.column && bytes.HasPrefix(line[t.column:], []byte("   ")) || bytes.Contains(line, []byte("│")) {
		if w.label != facts.Unknown {
			r.until = at.Number + tracebackPatience
		}
		// The rich library draws frames in a box.
		if t.fate == facts.Caught && bytes.Contains(line, []byte(" in <module>")) {
			t.fate = facts.Uncaught
		}
		return
	}
	start, _ := errorIn(line, t.column)
	if start < 0 {
		if t.strays++; t.strays > maxStrays || t.fate == facts.Headless && t.strays > maxHeadlessStrays {
			r.flush(t)
		}
		return
	}
	t.last, t.column, t.ended = keptLine{at.Number, append(t.last.text[:0], line...)}, start, true
	t.raiser = facts.Raiser{LinePlace: at, Last: at.Number, Rank: pytorchRank(line[:start]), Label: w.label, PID: w.pid}
	if r.listed != nil && t.raiser.Rank == facts.Unknown {
		t.raiser.Rank = *r.listed
	}
	t.note(at)
	t.open, r.open, r.until = t.open-1, r.open-1, at.Number+tracebackPatience
	if t.open > 0 {
		r.keep(t)
		t.ended = false
	}
}

// pytorchRank reads the last "[rank3]:" that a space or a log's prefix follows. torchrun's own has the local rank.
func pytorchRank(prefix []byte) int {
	i := bytes.LastIndex(prefix, []byte("[rank"))
	if i < 0 {
		return facts.Unknown
	}
	rank, rest := leadingNumber(prefix[i+len("[rank"):])
	if string(rest) == "]: " || bytes.HasPrefix(rest, []byte("]:[E")) {
		return rank
	}
	return facts.Unknown
}

// flush keeps what the writer has finished, and makes room for its next traceback.
func (r *tracebackReader) flush(t *traceback) {
	if t.fate == facts.Ignored && len(r.ignored) < maxIgnored {
		r.ignored = append(r.ignored, t.lines...)
	}
	if t.ended {
		r.keep(t)
	}
	r.open -= t.open
	*t = traceback{ignoreNext: t.ignoreNext, lines: t.lines[:0], frame: keptLine{text: t.frame.text[:0]}, last: keptLine{text: t.last.text[:0]}}
}

func (r *tracebackReader) flushAll() {
	for _, t := range slices.SortedFunc(maps.Values(r.writers), func(a, b *traceback) int { return cmp.Compare(a.last.number, b.last.number) }) {
		r.flush(t)
	}
	clear(r.writers)
}

func (r *tracebackReader) endFile() {
	r.flushAll()
	clear(r.raisers)
	r.listed = nil
}

// keep quotes only the first of the ranks that say the same.
func (r *tracebackReader) keep(t *traceback) {
	if t.fate == facts.Ignored {
		return
	}
	class, message := splitError(t.last.text, t.column)
	_, frame, _ := bytes.Cut(t.frame.text, []byte(framePath))
	r.key = append(append(append(r.key[:0], t.fate...), class...), frame...)
	for _, b := range message[:min(len(message), gistLength)] {
		if !isDigit(b) {
			r.key = append(r.key, b)
		}
	}
	i, known := r.kinds[string(r.key)]
	if !known {
		// Those that a job catches must leave room for the one that ends it.
		if len(r.exceptions) >= maxExceptions || len(r.exceptions) >= maxExceptions/2 && t.fate != facts.Uncaught {
			return
		}
		if r.kinds == nil {
			r.kinds, r.raisers = map[string]int{}, map[raiserKey]int{}
		}
		i, r.kinds[string(r.key)], r.exceptions = len(r.exceptions), len(r.exceptions), append(r.exceptions, facts.Exception{})
	}
	e, who := &r.exceptions[i], raiserKey{i, t.raiser.Rank, t.raiser.Label, t.raiser.PID}
	if !known || t.raiser.Compare(e.Line.Place()) < 0 {
		*e = t.describe(e.Raisers)
	}
	if j, again := r.raisers[who]; again {
		e.Raisers[j].Last = t.raiser.Last
	} else if len(e.Raisers) < facts.MaxRanks {
		r.raisers[who], e.Raisers = len(e.Raisers), append(e.Raisers, t.raiser)
	}
}

func (t *traceback) describe(raisers []facts.Raiser) facts.Exception {
	quote := func(kept keptLine) facts.Line {
		return lineAt(facts.LinePlace{File: t.raiser.File, Number: kept.number}, kept.text)
	}
	asError := func(kept keptLine) facts.Error {
		class, message := splitError(kept.text, t.column)
		return facts.Error{Type: facts.Clean(string(class)), Message: facts.Clean(string(message)), Line: quote(kept)}
	}
	e := facts.Exception{Error: asError(t.last), Fate: t.fate, StartUp: t.startUp, Raisers: raisers}
	if t.root.number > 0 {
		e.Root = asError(t.root)
	}
	if t.frame.number > 0 {
		path, rest, _ := bytes.Cut(t.frame.text, []byte(frameLine))
		number, _ := leadingNumber(rest)
		e.Frame, e.Where = quote(t.frame), facts.Clean(fmt.Sprintf("%s:%d", path[bytes.LastIndexAny(path, `/\"`)+1:], number))
	}
	return e
}
