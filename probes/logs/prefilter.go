package logs

import (
	"bytes"
	"encoding/binary"
)

// The prefilter looks at eight bytes out of every four. Any literal of MinLiteral bytes or more therefore covers one
// whole sample, and the cost of a scan does not depend on how many literals there are.
const (
	gram   = 8
	stride = 4
	// MinLiteral is the shortest literal that a signature may have.
	MinLiteral = gram + stride - 1
	// hashBits leaves 99 slots in 100 empty with a thousand literals. Logs repeat themselves, so few slots are read.
	hashBits = 19
)

// prefilter finds every occurrence of a set of literals.
type prefilter struct {
	maybe  [1 << hashBits]uint8
	places map[uint64][]place
}

// place is where a sample stands within a literal.
type place struct {
	literal []byte
	offset  int
	id      int
}

// hit is an occurrence of the literal that was added with id.
type hit struct{ start, id int }

func hash(sample uint64) uint64 { return sample * 0x9e3779b97f4a7c15 >> (64 - hashBits) }

// commonText is on nearly every line of an NCCL log, so a literal is best sampled elsewhere.
var commonText = []byte("] NCCL INFO Channel 0 comm 0x rank nranks cudaDev sendbuff recvbuff count datatype stream 0x" +
	" ncclCommInitRankConfig p2p channels per peer, connections localRanks local rank Setting affinity for GPU is not supported enabled transport")

func (p *prefilter) add(literal string, id int) {
	text := []byte(literal)
	first := len(text) - MinLiteral
	for first > 0 && samplesCommonText(text[first:]) {
		first--
	}
	if p.places == nil {
		p.places = map[uint64][]place{}
	}
	for offset := first; offset < first+stride; offset++ {
		sample := binary.LittleEndian.Uint64(text[offset:])
		p.maybe[hash(sample)] = 1
		p.places[sample] = append(p.places[sample], place{text, offset, id})
	}
}

func samplesCommonText(window []byte) bool {
	for offset := range stride {
		if bytes.Contains(commonText, window[offset:offset+gram]) {
			return true
		}
	}
	return false
}

// scan appends the hits in data, in the order of their samples. That keeps the hits of different lines in order.
func (p *prefilter) scan(data []byte, hits []hit) []hit {
	const block = 4 * stride
	at := 0
	for ; at+block+gram <= len(data); at += block {
		window := (*[block + gram]byte)(data[at:])
		if p.maybe[hash(binary.LittleEndian.Uint64(window[0:]))]|
			p.maybe[hash(binary.LittleEndian.Uint64(window[stride:]))]|
			p.maybe[hash(binary.LittleEndian.Uint64(window[2*stride:]))]|
			p.maybe[hash(binary.LittleEndian.Uint64(window[3*stride:]))] != 0 {
			hits = p.verify(data, at, at+block, hits)
		}
	}
	return p.verify(data, at, len(data)-gram+1, hits)
}

func (p *prefilter) verify(data []byte, from, to int, hits []hit) []hit {
	for at := from; at < to; at += stride {
		sample := binary.LittleEndian.Uint64(data[at:])
		if p.maybe[hash(sample)] == 0 {
			continue
		}
		for _, place := range p.places[sample] {
			if start := at - place.offset; start >= 0 && bytes.HasPrefix(data[start:], place.literal) {
				hits = append(hits, hit{start, place.id})
			}
		}
	}
	return hits
}
