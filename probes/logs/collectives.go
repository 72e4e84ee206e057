package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// A log may be nothing but COLL lines, and their sizes need only a sample. A short log is read whole.
const samplesPerChunk = 100

// elementSizes is indexed by ncclDataType_t.
var elementSizes = []float64{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1}

// sampleCollectives reads evenly spaced COLL lines of a chunk that follows so many lines of its file.
func sampleCollectives(into *facts.Collectives, c *chunk, file, linesBefore int) {
	wakes := c.wakes[sideCalls]
	// An odd step is less likely to fall in with the job's own rhythm.
	for i := 0; i < len(wakes); i += len(wakes)/samplesPerChunk | 1 {
		at := wakes[i]
		start, end := lineAround(c.data[:min(len(c.data), at+maxPatternInput)], max(0, at-maxPatternInput), at)
		key := bytes.LastIndex(c.data[start:at], []byte(callLiteral))
		if key < 0 {
			continue
		}
		size, ranks := parseCollective(c.data[start:start+key], c.data[at:end])
		if size <= 0 {
			continue
		}
		into.Sampled, into.Bytes, into.Ranks = into.Sampled+1, into.Bytes+size, max(into.Ranks, ranks)
		if size > into.Largest {
			number := linesBefore + 1 + bytes.Count(c.data[:at], []byte{'\n'})
			into.Largest, into.Line = size, facts.Line{File: file, Number: number, Text: facts.Clean(string(c.data[start:end]))}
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
