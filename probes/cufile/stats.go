// Package cufile knows the files of NVIDIA's cuFile library and of its driver, as pure functions.
package cufile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// The rows are not anchored, so that whatever a launcher put before them does no harm.
var (
	statsVersion   = regexp.MustCompile(`NVFS Driver ?\(version: *([\d.:]+)`)
	statsProcesses = regexp.MustCompile(`Active Process: *(\d+)`)
	statsRow       = regexp.MustCompile(`(Sparse Reads|Reads|Writes|Batches|Mmap|Bar1-map|Error|Ops|GPU (\S+) +uuid:\S*)\s*: +([\w-]+=\d.*)`)
	statsCounter   = regexp.MustCompile(`([\w-]+)=(\d+)`)

	faultCounters = []string{"io_state_err", "pg-cache-fail", "pg-cache-eio", "cpu-gpu-pages", "sg-ext", "dma-map", "dma-ref"}
)

// ParseStats reads /proc/driver/nvidia-fs/stats, or a part of it. It is false for other text.
// Of several dumps in one text it gives the last.
func ParseStats(text string) (stats facts.NVFSStats, ok bool) {
	for line := range strings.Lines(text) {
		if match := statsVersion.FindStringSubmatch(line); match != nil {
			stats, ok = facts.NVFSStats{Version: facts.ParseVersion(strings.ReplaceAll(match[1], ":", "."))}, true
		} else if match := statsProcesses.FindStringSubmatch(line); match != nil {
			stats.Processes, _ = strconv.Atoi(match[1])
		} else if match := statsRow.FindStringSubmatch(line); match != nil {
			ok = addRow(&stats, match[1], facts.GPUBusID(match[2]), countersIn(match[3])) || ok
		}
	}
	return stats, ok
}

func countersIn(text string) map[string]uint64 {
	counters := map[string]uint64{}
	for _, match := range statsCounter.FindAllStringSubmatch(text, -1) {
		counters[match[1]], _ = strconv.ParseUint(match[2], 10, 64)
	}
	return counters
}

// addRow reports whether the row is one that only nvidia-fs writes.
func addRow(stats *facts.NVFSStats, label, gpu string, counters map[string]uint64) (own bool) {
	for _, name := range faultCounters {
		n, present := counters[name]
		own = own || present
		if n > 0 {
			if stats.Faults == nil {
				stats.Faults = map[string]uint64{}
			}
			stats.Faults[name] += n
		}
	}
	count := map[string]*facts.NVFSCount{
		"Reads": &stats.Reads, "Writes": &stats.Writes, "Batches": &stats.Batches, "Mmap": &stats.Mmaps, "Bar1-map": &stats.Pins,
	}[label]
	_, counted := counters["n"]
	switch failed, hasErrors := counters["err"]; {
	case count != nil && hasErrors:
		*count = facts.NVFSCount{Begun: counters["n"], Done: counters["ok"], Failed: failed, MiB: counters["readMiB"] + counters["writeMiB"]}
		stats.Counting = stats.Counting || counted && (label == "Reads" || label == "Writes")
	case label == "Ops":
		stats.InFlight = counters["Read"] + counters["Write"] + counters["BatchIO"]
	case gpu != "":
		stats.GPUs = append(slices.DeleteFunc(stats.GPUs, func(g facts.NVFSGPU) bool { return g.Bus == gpu }),
			facts.NVFSGPU{Bus: gpu, RegisteredMiB: counters["Registered_MiB"], CacheMiB: counters["Cache_MiB"], PeakMiB: counters["max_pinned_MiB"]})
	}
	return own || label == "Bar1-map"
}
