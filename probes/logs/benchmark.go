package logs

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// Some of nccl-tests' lines, such as the second half of a torn row, hold no literal to search for. So a literal only
// wakes this reader, which then looks at every line until it has recognised none for a while.

const (
	// benchmarkPatience is in lines. NCCL connects inside the first row, and at scale logs this many while it does.
	benchmarkPatience = 100_000
	// maxBenchmarks is a run for each node of a large cluster. The latest are kept.
	maxBenchmarks = 1024
	maxKeptHosts  = 256
	maxNodes      = 1 << 16
	maxModels     = 4
	// rowsPerDoubling thins a sweep that grows by a fixed step, which may have thousands of rows.
	rowsPerDoubling = 4
)

func benchmarkLiterals() []string {
	literals := []string{
		"Collective test starting", "warmup iters: ", "# Using devices", "out-of-place", " (elements)",
		"Out of bounds values", `"minimum_bytes"`, `"nthreads":`,
	}
	for device := range 8 {
		literals = append(literals, fmt.Sprintf(" device %2d [", device), fmt.Sprintf(" device %d [", device))
	}
	for name := range elementBytes {
		// As printed, and as a web page leaves it, with single spaces.
		literals = append(literals, fmt.Sprintf("  %6s   ", name), " "+name+" sum -1 ", " "+name+" sum ", " "+name+" none ")
	}
	return slices.DeleteFunc(literals, func(literal string) bool { return len(literal) < MinLiteral })
}

// part is a part of a run's output. They come in this order.
type part int

const (
	partNone part = iota
	partName
	partSettings
	partDevices
	partHeader
	partRows
	partFooter
)

// benchmarkReader follows one file at a time.
type benchmarkReader struct {
	runs  []facts.Benchmark
	run   benchmarkRun
	until int // the last line to look at, unless it is woken again

	threads, gpus int // of each process, which JSON gives before it shows itself to be nccl-tests'

	file, number int
	line         []byte
}

// benchmarkRun is the run that is being read.
type benchmarkRun struct {
	facts.Benchmark
	reached part
	headed  bool // anything came before its rows
	hosts   map[string]bool
	row     row  // the latest
	torn    bool // more of it is to come
	fastest row  // which has the most digits to infer from
	json    jsonState
}

func (r *benchmarkReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.endRun()
		r.file, r.until = file, 0
	}
	for line := range c.linesFor(sideBenchmarks, linesBefore, func(number int) bool { return number <= r.until }) {
		r.number, r.line = line.number, line.raw
		switch recognised := r.readJSON() || r.readText(); {
		case recognised && r.run.reached == partFooter:
			r.until = 0
		case recognised:
			r.until = r.number + benchmarkPatience
		}
	}
}

var (
	programName = regexp.MustCompile(`Collective test starting: (\S+)`)
	deviceLine  = regexp.MustCompile(`#\s+Rank\s+(\d{1,7})(?:\s+Group\s+(\d+))?(?:\s+Pid\s+\d+)?\s+on\s+(\S+)\s+device\s+\d+\s+\[[^\]]*\]\s*(.*)`)
	footerLine  = regexp.MustCompile(`Out of bounds values\s*: (\d{1,9}) (?:OK|FAILED)`)
)

func (r *benchmarkReader) readText() (recognised bool) {
	r.line = r.line[:min(len(r.line), maxPatternInput)]
	text := beforeNCCL(r.line)
	has := func(literal string) bool { return bytes.Contains(text, []byte(literal)) }
	match := func(literal string, pattern *regexp.Regexp) [][]byte {
		if !has(literal) {
			return nil
		}
		return pattern.FindSubmatch(text)
	}
	if found, ok := parseRow(text); ok {
		r.beginRow(found)
	} else if r.run.torn && r.run.row.resume(text) {
		r.keepRow()
	} else if groups := match("Collective test", programName); groups != nil {
		r.reach(partName, false)
		r.run.Collective = collectiveOf(string(groups[1]))
	} else if groups := match("Rank ", deviceLine); groups != nil {
		rank, _ := strconv.Atoi(string(groups[1]))
		r.reach(partDevices, rank > 0)
		r.run.addDevice(rank, 1, len(groups[2]) > 0 && string(groups[2]) != "0", string(groups[3]), string(groups[4]))
	} else if groups := match("Out of bounds", footerLine); groups != nil {
		failed, _ := strconv.Atoi(string(groups[1]))
		r.reach(partFooter, false)
		r.run.Footer = &facts.BenchmarkFooter{Failed: failed, Line: r.quote(r.line)}
	} else {
		return r.readHeading(has)
	}
	return true
}

// readHeading takes the lines that say only how far the output has come.
func (r *benchmarkReader) readHeading(has func(string) bool) (recognised bool) {
	switch {
	case has("nThread ") && has(" minBytes "):
		r.reach(partSettings, false)
	case has("out-of-place") && has("#"), has("algbw") && has("busbw"), has(" (elements)"):
		r.reach(partHeader, true)
	default:
		return has("# Using devices")
	}
	return true
}

// beforeNCCL cuts a line at NCCL's "HOST:PID:TID [DEV] NCCL INFO". The host stays, glued to whatever came before it.
func beforeNCCL(line []byte) []byte {
	before, _, _ := bytes.Cut(line, []byte("] NCCL "))
	return before
}

func (r *benchmarkReader) quote(text []byte) facts.Line {
	return facts.Line{File: r.file, Number: r.number, Text: string(text)} // cleaned when the run ends, if it is kept
}

// reach begins another run if this one has already passed that part.
func (r *benchmarkReader) reach(next part, repeats bool) {
	if next < r.run.reached || next == r.run.reached && !repeats {
		r.endRun()
	}
	if r.run.reached == partNone {
		r.run.Start, r.run.headed = r.quote(r.line[:min(len(r.line), maxStart)]), next < partRows
	}
	r.run.reached, r.run.torn = next, false
}

// maxStart is an ordinary line. JSON has the whole environment in its first.
const maxStart = 200

func (r *benchmarkReader) beginRow(next row) {
	// Under a header, sizes start again for each type, operation or cycle. Without one, it is another excerpt.
	r.reach(partRows, r.run.headed || next.bytes >= r.run.row.bytes)
	r.run.row = next
	r.keepRow()
}

func (r *benchmarkReader) keepRow() {
	halves := r.run.row.halves()
	r.run.torn = len(halves) < 2
	if len(halves) > 0 {
		r.run.keep(halves, r.quote(r.line))
	}
}

// keep may see a row twice, if its halves are on two lines.
func (run *benchmarkRun) keep(halves []half, line facts.Line) {
	row := run.row
	row.results = halves
	if run.fastest.results == nil || halves[0].alg >= run.fastest.results[0].alg {
		run.fastest = row
	}
	kept := facts.BenchmarkRow{Bytes: row.bytes, Line: line}
	for _, h := range halves {
		run.Checked = run.Checked || h.checked
		kept.Bus = max(kept.Bus, h.bus)
		if h.check > 0 && (run.Check == nil || h.check > run.Check.Value) {
			run.Check = &facts.BenchmarkCheck{Value: h.check, Counted: h.counted, Type: row.element, Bytes: row.bytes, Line: line}
		}
	}
	if row.bytes == 0 {
		return
	}
	class := func(size int64) int { return int(math.Round(rowsPerDoubling * math.Log2(float64(size)))) }
	i, known := slices.BinarySearchFunc(run.Rows, class(row.bytes), func(r facts.BenchmarkRow, want int) int { return cmp.Compare(class(r.Bytes), want) })
	if !known {
		run.Rows = slices.Insert(run.Rows, i, kept)
	} else if kept.Bus > run.Rows[i].Bus {
		run.Rows[i] = kept
	}
}

// addDevice lists n GPUs of one host, from that rank on.
func (run *benchmarkRun) addDevice(rank, n int, split bool, host, model string) {
	d := &run.Devices
	d.Ranks, d.Listed, d.Split = min(max(d.Ranks, rank+n), facts.MaxRanks), d.Listed+n, d.Split || split
	if run.hosts == nil {
		run.hosts = map[string]bool{}
	}
	if host = host[:min(len(host), maxStart)]; !run.hosts[host] && d.Nodes < maxNodes {
		run.hosts[host], d.Nodes = true, d.Nodes+1
		if d.Nodes <= maxKeptHosts {
			d.Hosts = append(d.Hosts, facts.Host(facts.Printable(host)))
		}
	}
	if model = strings.TrimSpace(model); model != "" && len(d.Models) < maxModels && !slices.Contains(d.Models, model) {
		d.Models = append(d.Models, model)
	}
}

// endRun drops a run without a result: it stalled or failed, which the signatures report.
func (r *benchmarkReader) endRun() {
	run := r.run
	r.run = (benchmarkRun{})
	if run.Rows == nil && run.Footer == nil {
		return
	}
	run.infer()
	texts := []*string{&run.Start.Text}
	for i := range run.Rows {
		texts = append(texts, &run.Rows[i].Line.Text)
	}
	for i := range run.Devices.Models {
		texts = append(texts, &run.Devices.Models[i])
	}
	if run.Check != nil {
		texts = append(texts, &run.Check.Line.Text)
	}
	if run.Footer != nil {
		texts = append(texts, &run.Footer.Line.Text)
	}
	for _, text := range texts {
		*text = facts.Clean(*text)
	}
	if r.runs = append(r.runs, run.Benchmark); len(r.runs) > maxBenchmarks {
		r.runs = r.runs[1:]
	}
}

func (r *benchmarkReader) finish(into *facts.Logs, _ map[int]int) {
	r.endRun()
	into.Benchmarks = r.runs
}
