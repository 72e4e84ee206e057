package drill

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// searches gives what someone would grep the logs for, by the rules of the steps.
var searches = map[string]string{
	"master master-name":                  `c10d|TCPStore|[Rr]endezvous`,
	"ranks":                               `rank \d+ nranks`,
	"agreement":                           `NCCL version|set by environment|[Mm]ismatch|Duplicate`,
	"settings costly-settings":            `set by environment`,
	"progress started":                    `Init (START|COMPLETE)|Using network|RAS client|timings`,
	"interface-found interface-reachable": `SOCKET_IFNAME|Bootstrap ?:|NET/Socket`,
	"interface-speed tcp-interface":       `SOCKET_IFNAME|Bootstrap ?:|NET/Socket`,
	"connections addressing":              `socket\w+:|[Cc]onnect(ion)? `,
	"rdma-access rdma-ports rails":        `NET/IB : |NCCL_IB|libibverbs`,
	"rdma-addressing memlock":             `NET/IB : |ibv_|GID`,
	"shared-memory":                       `/dev/shm|shared memory`,
	"limits":                              `open files|NUMA|cuMem`,
	"gpu-driver gpu-health gpu-fabric":    `Xid|CUDA error|Cuda failure|cudaDriverVersion|NVLS`,
	"pcie inside-node":                    `via (P2P|SHM)|P2P`,
	"transport gpudirect":                 `via NET|Using network|NET/IB : |GPU Direct|NCCL_IB_DISABLE`,
	"log-errors":                          `WARN|ERROR|Error|error:`,
	"deaths":                              `Traceback|Error: |out of memory|Killed|[Ss]ignal|CANCELLED|exitcode`,
	"watchdogs":                           `Watchdog caught|ast enqueued|monitoredBarrier`,
	"calls message-size":                  `opCount`,
	"hang-path link-errors":               `completion|[Ll]ink (is )?(down|up)|async event`,
	"bypass":                              `(?i)custom.all.?reduce|nvshmem`,
	"benchmark":                           `^\s*\d+\s+\d+\s+\w+\s|busbw|bus bandwidth`,
	"gds-reports":                         `(?i)cufi(le|o)|GDS|: (Uns|S)upported`,
}

// mostLines is how many a step shows of those that its search finds.
const mostLines = 12

// logSheets gives the lines that a step's search finds. Those that the engine quotes are among them, and unmarked.
// If there are none, and the step has nothing else to show, it gives how the logs end.
func (in *Incident) logSheets(check Check, alone bool) (sheets []Sheet) {
	logs := in.known.Logs
	if logs == nil {
		return nil
	}
	if record, has := records[check.from.Rule]; has {
		var t table
		record.print(logs, &t)
		sheets = append(sheets, Sheet{Source: record.source, Lines: t.lines()})
		alone = alone && len(t.rows) == 0
	}
	kept, shown := keptLines(logs), map[facts.LinePlace]string{}
	places := slices.SortedFunc(maps.Keys(kept), facts.LinePlace.Compare)
	pattern := searchOf(check)
	for _, place := range places {
		if pattern != nil && len(shown) < mostLines && pattern.MatchString(kept[place]) {
			shown[place] = kept[place]
		}
	}
	for _, item := range check.Evidence {
		if item.Line > 0 {
			shown[facts.LinePlace{File: item.File, Number: item.Line}] = item.Text
		}
	}
	if len(shown) == 0 && pattern != nil {
		sheets = append(sheets, Sheet{Source: fmt.Sprintf("grep -E '%s' LOG", strings.TrimPrefix(pattern.String(), "(?i)")), Lines: []string{none}})
	}
	found := len(shown) > 0
	unsearched := pattern == nil && len(sheets) == 0 && slices.Contains(check.from.Facts, facts.KindLogs)
	if !found && (alone || unsearched) {
		for i, place := range places {
			if len(shown) < mostLines && (i+1 == len(places) || places[i+1].File != place.File) {
				shown[place] = kept[place]
			}
		}
	}
	return append(sheets, quote(logs, shown, prose.Either(found, "", "the end of "))...)
}

func searchOf(check Check) *regexp.Regexp {
	for rules, search := range searches {
		if slices.Contains(strings.Fields(rules), check.from.Rule) && slices.Contains(check.from.Facts, facts.KindLogs) {
			return regexp.MustCompile(search)
		}
	}
	return nil
}

// keptLines gathers every line that the Snapshot holds.
func keptLines(logs *facts.Logs) map[facts.LinePlace]string {
	kept := map[facts.LinePlace]string{}
	keep := func(line facts.Line) {
		if line.Number > 0 && strings.TrimSpace(line.Text) != "" {
			kept[line.Place()] = line.Text
		}
	}
	for _, p := range logs.Processes {
		keep(p.PhaseLine)
		keep(value(p.Bootstrap).Line)
	}
	for _, match := range logs.Matches {
		keep(match.Line)
	}
	for _, remark := range logs.Remarks {
		keep(remark.Line)
	}
	for _, benchmark := range logs.Benchmarks {
		for _, row := range benchmark.Rows[max(0, len(benchmark.Rows)-mostLines/2):] {
			keep(row.Line)
		}
	}
	for _, excerpt := range logs.Excerpts {
		for i, line := range excerpt.Lines {
			keep(facts.Line{File: excerpt.File, Number: excerpt.First + i, Text: line})
		}
	}
	return kept
}

// quote makes a sheet for each file.
func quote(logs *facts.Logs, lines map[facts.LinePlace]string, lead string) (sheets []Sheet) {
	file := -1
	for _, place := range slices.SortedFunc(maps.Keys(lines), facts.LinePlace.Compare) {
		name := string(logs.Files[place.File].Name)
		if place.File != file {
			file, sheets = place.File, append(sheets, Sheet{Source: lead + name})
		}
		sheet := &sheets[len(sheets)-1]
		sheet.Lines = append(sheet.Lines, fmt.Sprintf("%d: %s", place.Number, lines[place]))
		source := fmt.Sprintf("%s:%d", name, place.Number)
		sheet.Quoted = append(sheet.Quoted, verdict.Evidence{Source: source, Text: lines[place], File: file, Line: place.Number})
	}
	return sheets
}
