package logs

import (
	"bytes"
	"slices"
	"strings"

	"unstick/probes/cufile"
	"unstick/probes/facts"
)

// As with nccl-tests, a literal wakes this reader, which looks at every line until it has recognised none for a while.

const (
	// gdsPatience is in lines, and spans the settings in the middle of gdscheck's report.
	gdsPatience = 100
	// maxCheckRows and maxStatsRows leave room for a row for each of 64 GPUs.
	maxCheckRows = 64
	maxStatsRows = 128
	// maxGDSReports is one for each node of a large cluster.
	maxGDSReports = 1024
)

func gdsLiterals() []string {
	literals := []string{
		"GDS release version", "nvidia_fs version", "DRIVER CONFIGURATION", "NVMe P2PDMA", "NVMe               :", "NVMeOF             :",
		"NVMe : Unsupported", "NVMe : Supported", "NVMe : compat", "NVMe : nvfs", "NVMe : p2pdma", "force_compat_mode : ", " bar size (MiB)", "Model Not Supported",
		"NVFS statistics", "NVFS Driver", "io_state_err=", "Bar1-map\t\t\t", "Bar1-map   ", "Bar1-map : ", "cpu-gpu-pages=",
		" XferType: ", "running in compatible mode", "cufile into compatible", "nvidia_fs: ", "] nvidia-fs:", "nvidia-fs:nvfs_",
		"] ERROR  0:", "] WARN   0:", "] INFO   0:",
	}
	for _, level := range []string{"ERROR ", "WARN  ", "NOTICE ", "INFO  ", "DEBUG ", "TRACE "} {
		// As printed, and as a web page leaves it, with single spaces.
		literals = append(literals, "] "+level+" cufio", "] "+strings.TrimSpace(level)+" cufio")
	}
	return literals
}

// gdsReader follows one file at a time.
type gdsReader struct {
	reports facts.GDSReports
	runs    cufileRuns
	until   int // the last line to look at, unless it is woken again

	check   facts.GDSCheck
	checker *cufileWriter // that logged it
	stats   []facts.Line
}

// read also tells the chunk's events which of cuFile's processes wrote them.
func (r *gdsReader) read(c *chunk, file, linesBefore int) {
	if c.first {
		r.endFile()
	}
	events := c.events
	for line := range c.linesFor(sideGDS, linesBefore, func(number int) bool { return number <= r.until }) {
		if line.woken {
			r.until = line.number + gdsPatience
		}
		writer := r.readLine(line.text(), file, line.number)
		for ; len(events) > 0 && events[0].start <= line.start; events = events[1:] {
			if events[0].start == line.start {
				events[0].writer = writer
			}
		}
	}
}

var statsRow = lazyPattern(`NVFS Driver|Active Process|(?:Reads|Writes|Batches|Mmap|Bar1-map|Error|Ops|uuid:\S*)\s*: +[\w-]+=\d`)

func (r *gdsReader) readLine(text []byte, file, number int) *cufileWriter {
	writer := r.runs.writerOf(text)
	logged := writer != nil && writer.pid != 0
	line := func() facts.Line { return facts.Line{File: file, Number: number, Text: facts.Clean(string(text))} }
	switch {
	case logged:
		r.reports.Lines, r.until = r.reports.Lines+1, number+gdsPatience
		if bytes.Contains(text, []byte("] INFO ")) {
			r.readCheck(text, line, writer)
		}
	case writer != nil, r.readCheck(text, line, nil):
	case bytes.Contains(text, []byte(" XferType: ")), bytes.Contains(text, []byte(" compatible mode")):
		r.reports.Lines++
	case statsRow().Match(text):
		if bytes.Contains(text, []byte("NVFS Driver")) {
			r.stats = nil
		}
		r.stats = append(r.stats[max(0, len(r.stats)+1-maxStatsRows):], line())
	}
	return writer
}

func (r *gdsReader) endFile() {
	latest, earlier := r.runs.endFile()
	r.reports.Processes, r.reports.Earlier = r.reports.Processes+latest, r.reports.Earlier+earlier
	checked := len(r.check.Storage)+len(r.check.GPUs)+r.check.Versions.Number > 0
	outdated := r.checker != nil && r.checker.earlier
	if checked && !outdated && len(r.reports.Checks) < maxGDSReports {
		r.check.Logged = r.checker != nil
		r.reports.Checks = append(r.reports.Checks, r.check)
	}
	var text strings.Builder
	for _, row := range r.stats {
		text.WriteString(row.Text + "\n")
	}
	if stats, ok := cufile.ParseStats(text.String()); ok && len(r.reports.Stats) < maxGDSReports {
		r.reports.Stats = append(r.reports.Stats, facts.PastedStats{NVFSStats: stats, Rows: slices.Clip(r.stats)})
	}
	*r = gdsReader{reports: r.reports}
}

func (r *gdsReader) finish(into *facts.Logs, _ map[int]int) {
	r.endFile()
	into.GDS = r.reports
}
