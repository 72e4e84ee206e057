package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// A log may be nothing but COLL lines, and their sizes need only a sample. A short log is read whole.
const sampleWindows, sampleWindow = 32, 1 << 10

// elementSizes is indexed by ncclDataType_t.
var elementSizes = []float64{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1}

// sampleCollectives reads the COLL lines in evenly spaced windows of a chunk that follows so many lines of its file.
func sampleCollectives(into *facts.Collectives, data []byte, file, linesBefore int) {
	key := []byte(": opCount ")
	step := max(sampleWindow, len(data)/sampleWindows)
	for from := 0; from < len(data); from += step {
		window := data[:min(len(data), from+sampleWindow+len(key)-1)]
		for at := from; ; at += len(key) {
			next := bytes.Index(window[at:], key)
			if next < 0 {
				break
			}
			at += next
			near := data[max(0, at-maxPatternInput):min(len(data), at+maxPatternInput)]
			middle := min(at, maxPatternInput)
			start, end := lineAround(near, 0, middle)
			size, ranks := parseCollective(near[start:middle], near[middle:end])
			if size <= 0 {
				continue
			}
			into.Sampled, into.Bytes, into.Ranks = into.Sampled+1, into.Bytes+size, max(into.Ranks, ranks)
			if size > into.Largest {
				number := linesBefore + 1 + bytes.Count(data[:at], []byte{'\n'})
				into.Largest, into.Line = size, facts.Line{File: file, Number: number, Text: facts.Clean(string(near[start:end]))}
			}
		}
	}
}

// parseCollective gives the size as nccl-tests counts it, or 0. Sends and receives are no collectives.
func parseCollective(before, fields []byte) (size float64, ranks int) {
	count, datatype, ranks := numberAfter(fields, " count "), numberAfter(fields, "datatype "), numberAfter(fields, "[nranks=")
	if datatype < 0 || datatype >= len(elementSizes) || ranks < 2 || ranks > facts.MaxRanks {
		return 0, 0
	}
	size = float64(count) * elementSizes[datatype]
	switch name := before[bytes.LastIndexByte(before, ' ')+1:]; string(name) {
	case "AllGather", "ReduceScatter":
		return size * float64(ranks), ranks
	case "AllReduce", "Broadcast", "Reduce":
		return size, ranks
	}
	return 0, 0
}
