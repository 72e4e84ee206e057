package logs

import (
	"bytes"
	"regexp"
	"strings"

	"unstick/probes/facts"
)

// The file of -J is one line, which ends anywhere if the test was killed, or many lines once it has been through jq.
// No decoder takes all of these from a stream of lines, so its members are read one by one, in the order written.

var jsonMember = regexp.MustCompile(`"([a-z_]+)"\s*:\s*(?:\[\s*)?("[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+|\{)?`)

// maxInProcess is more threads, or GPUs for each, than a node has.
const maxInProcess = 256

// jsonState holds the members whose object is not complete yet.
type jsonState struct {
	open   bool
	object string
	rank   int
	split  bool
	host   string
	half   half
	halves []half
}

func (r *benchmarkReader) readJSON() (recognised bool) {
	line := r.line
	const oneMember = 32
	if !r.run.json.open && !bytes.Contains(line, []byte(`"minimum_bytes"`)) && (len(line) > oneMember || !bytes.Contains(line, []byte(`":`))) {
		return false
	}
	program, rowStart := "", 0
	for at := 0; ; {
		found := jsonMember.FindSubmatchIndex(line[at:])
		if found == nil {
			return recognised
		}
		key, value := string(line[at+found[2]:at+found[3]]), ""
		if found[4] >= 0 {
			value = strings.Trim(string(line[at+found[4]:at+found[5]]), `" `)
		}
		start := at + found[0]
		at += found[1]
		switch key {
		case "args":
			program = value
		case "size", "out_of_bounds":
			rowStart = start
		}
		// Each member is quoted with what comes before it in its row, and never with the environment.
		r.line = line[start:at]
		if rowStart > 0 && at-rowStart < maxPatternInput {
			r.line = line[rowStart:at]
		}
		switch n, _ := figure(value); key {
		case "nthreads":
			r.threads, recognised = int(min(n, maxInProcess)), true
		case "ngpus":
			r.gpus = int(min(n, maxInProcess))
		case "minimum_bytes":
			r.reach(partSettings, false)
			r.run.Collective, r.run.json.open, recognised = collectiveOf(program), true, true
		default:
			recognised = r.run.json.open && r.member(key, value) || recognised
		}
		r.line = line
	}
}

func (r *benchmarkReader) member(key, value string) (recognised bool) {
	run, j := &r.run, &r.run.json
	number, _ := figure(value)
	whole := int(min(number, facts.MaxRanks))
	switch key {
	case "rank":
		j.rank = whole
	case "group":
		j.split = whole > 0
	case "hostname":
		j.host = value
	case "device_info":
		// Only the first GPU of each process is listed.
		run.addDevice(j.rank, max(1, r.threads)*max(1, r.gpus), j.split, j.host, value)
	case "size":
		const largest = 1e15 // as in a row of text
		run.reached, run.row, j.halves = partRows, row{bytes: int64(min(number, largest))}, nil
	case "count":
		if j.object == "out_of_bounds" {
			run.reached, run.Footer, j.open = partFooter, &facts.BenchmarkFooter{Failed: whole, Line: r.quote(r.line)}, false
		} else {
			run.row.count = int64(min(number, float64(run.row.bytes)))
		}
	case "type":
		if elementBytes[value] > 0 {
			run.row.element = value
		}
	case "redop":
		run.row.reduces = value != "none"
	case "root":
		run.row.rooted = value != "-1"
	case "out_of_place", "in_place", "out_of_bounds":
		j.object = key
	case "alg_bw":
		j.half = half{alg: number}
	case "bus_bw":
		j.half.bus = number
	case "nwrong":
		j.half.check, j.half.checked, j.half.counted = number, value != "null", true
		if len(j.halves) < 2 && max(j.half.alg, j.half.bus) < noNumber {
			j.halves = append(j.halves, j.half)
			run.keep(j.halves, r.quote(r.line))
		}
	default:
		return false
	}
	return true
}
