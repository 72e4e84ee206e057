package logs

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"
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
	maybe [1 << hashBits]uint8
	// first leads, by the low bits of a hash, to a chain of places. Links count from 1.
	first  [1 << 16]int32
	places []place
}

// place is where a sample stands within a literal.
type place struct {
	// far holds eight bytes from the literal's other end, at farAt from the sample. Nearly every miss fails on them.
	far           uint64
	farAt, offset int32
	next          int32
	id            int32
	literal       []byte
}

// hit is an occurrence of the literal that was added with id.
type hit struct{ start, id int }

func hash(sample uint64) uint64 { return sample * 0x9e3779b97f4a7c15 >> (64 - hashBits) }

// commonText is on nearly every line of an NCCL log or of a training loop's, so a literal is best sampled elsewhere.
var commonText = []byte("] NCCL INFO Channel 0 comm 0x rank nranks cudaDev recvbuff count datatype stream 0x" +
	" ncclCommInitRankConfig p2p channels per peer, connections localRanks local rank Setting affinity for GPU is not supported enabled transport network COMPLETE" +
	" -> 0[0] via NET/IB/ via P2P/CUMEM INFO Channel 01/0 : Channel 10/0 : iterations operations the number of Epoch:             ")

func (p *prefilter) add(literal string, id int) {
	text := []byte(literal)
	first, fewest := 0, stride+1
	for from := len(text) - MinLiteral; from >= 0 && fewest > 0; from-- {
		if n := commonSamples(text[from:]); n < fewest {
			first, fewest = from, n
		}
	}
	for offset := first; offset < first+stride; offset++ {
		slot, far := hash(binary.LittleEndian.Uint64(text[offset:])), 0
		if last := len(text) - gram; last-offset > offset {
			far = last
		}
		p.places = append(withRoom(p.places), place{binary.LittleEndian.Uint64(text[far:]), int32(far - offset), int32(offset), p.first[uint16(slot)], int32(id), text})
		p.maybe[slot], p.first[uint16(slot)] = 1, int32(len(p.places))
	}
}

var isCommon = sync.OnceValue(func() map[uint64]bool {
	common := map[uint64]bool{}
	for at := range len(commonText) - gram + 1 {
		common[binary.LittleEndian.Uint64(commonText[at:])] = true
	}
	return common
})

func commonSamples(window []byte) (n int) {
	for offset := range stride {
		if isCommon()[binary.LittleEndian.Uint64(window[offset:])] {
			n++
		}
	}
	return n
}

// A window is swept before its candidates are verified, which is while they are still in the cache. Each of its
// stretches has a bit for each sample.
const (
	stretch = 64 * stride
	window  = 16 * stretch
)

// scan appends the hits in data, in the order of their samples. That keeps the hits of different lines in order.
func (p *prefilter) scan(data []byte, hits []hit) []hit {
	var candidates [window / stretch]uint64
	at := 0
	for swept := candidates[:]; at+stretch+gram <= len(data); at += len(swept) * stretch {
		swept = swept[:min(len(swept), (len(data)-gram-at)/stretch)]
		for i := range swept {
			swept[i] = p.sweep((*[stretch + gram]byte)(data[at+i*stretch:]))
		}
		for i, found := range swept {
			for found = bits.Reverse64(found); found != 0; found &= found - 1 {
				hits = p.verify(data, at+i*stretch+stride*bits.TrailingZeros64(found), hits)
			}
		}
	}
	for ; at+gram <= len(data); at += stride {
		hits = p.verify(data, at, hits)
	}
	return hits
}

// sweep marks the samples that may hit, the first in the highest bit. This is where a scan spends its time. It neither
// branches on the text nor stores anything, so the processor can wait for many slots at once.
func (p *prefilter) sweep(text *[stretch + gram]byte) (found uint64) {
	maybe := &p.maybe
	for at := 0; at <= stretch-4*stride; at += 4 * stride {
		a, b := maybe[hash(binary.LittleEndian.Uint64(text[at:]))], maybe[hash(binary.LittleEndian.Uint64(text[at+stride:]))]
		c, d := maybe[hash(binary.LittleEndian.Uint64(text[at+2*stride:]))], maybe[hash(binary.LittleEndian.Uint64(text[at+3*stride:]))]
		found = found<<4 + (uint64(a)*2+uint64(b))*4 + uint64(c)*2 + uint64(d)
	}
	return found
}

func (p *prefilter) verify(data []byte, at int, hits []hit) []hit {
	for link := p.first[uint16(hash(binary.LittleEndian.Uint64(data[at:])))]; link != 0; link = p.places[link-1].next {
		place := &p.places[link-1]
		start, far := at-int(place.offset), at+int(place.farAt)
		if start >= 0 && far+gram <= len(data) && binary.LittleEndian.Uint64(data[far:]) == place.far && bytes.HasPrefix(data[start:], place.literal) {
			hits = append(hits, hit{start, int(place.id)})
		}
	}
	return hits
}
