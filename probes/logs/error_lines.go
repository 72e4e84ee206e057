package logs

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sync"
)

// errorWords are in lines that report a failure, and not in the settings and banners of a healthy job.
var errorWords = []string{
	"NCCL WARN", "Traceback (most", "Error:", "error:", "Exception:", " ERROR ", "ERROR:", "[ERROR]", "FATAL", "Fatal ", "Watchdog caught",
	"NVRM: Xid", "ut of memory", "Segmentation fault", "Killed", "CANCELLED", "terminate called",
}

// IsError knows the usual ways in which a log reports a failure.
func IsError(line []byte) bool {
	for _, word := range errorWords {
		if bytes.Contains(line, []byte(word)) {
			return !bytes.Contains(line, []byte(" NCCL INFO ")) || word == errorWords[0]
		}
	}
	// PyTorch's "[E102 03:04:05.678 File.cpp:9]" and torchrun's "E0102 03:04:05.678000 77 api.py:9]".
	for rest, found := line[:min(len(line), 48)], true; found; {
		_, rest, found = bytes.Cut(rest, []byte{'E'})
		if day, after := leadingNumber(rest); day > 100 && len(after) > 3 && after[0] == ' ' && after[3] == ':' {
			return true
		}
	}
	return false
}

// piece is how many bytes of a word errorHints looks at.
const piece = 4

// errorPieces marks two neighbouring pieces of each of errorWords, by their hash. One of them begins at an even place,
// so the odd ones need no look. The words are too short for the prefilter.
var errorPieces = sync.OnceValue(func() *[1 << 16]uint8 {
	var marked [1 << 16]uint8
	const dockerColour = `\u001b` // which may split a word
	for _, word := range append([]string{dockerColour}, errorWords...) {
		telling := []byte(word)
		for len(telling) > piece+1 && (bytes.Contains(commonText, telling[:piece]) || bytes.Contains(commonText, telling[1:piece+1])) {
			telling = telling[1:]
		}
		marked[hashPiece(telling)], marked[hashPiece(telling[1:])] = 1, 1
	}
	return &marked
})

func hashPiece(text []byte) uint16 {
	return uint16(binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> 16)
}

// errorHints gives, in order, a place in every line for which IsError holds, and in few others.
func errorHints(text []byte) (hints []int) {
	const step = 16
	marked := errorPieces()
	for at := 0; at < len(text); at += step {
		if at+step+piece <= len(text) {
			t := (*[step + piece]byte)(text[at:])
			if marked[hashPiece(t[0:])]|marked[hashPiece(t[2:])]|marked[hashPiece(t[4:])]|marked[hashPiece(t[6:])]|
				marked[hashPiece(t[8:])]|marked[hashPiece(t[10:])]|marked[hashPiece(t[12:])]|marked[hashPiece(t[14:])] == 0 {
				continue
			}
		}
		for i := at; i < at+step && i+piece <= len(text); i += 2 {
			if marked[hashPiece(text[i:])] != 0 {
				hints = append(hints, i)
			}
		}
	}
	// glog's "E0102" is no word.
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], 'E')
		if next < 0 {
			break
		}
		if at += next + 1; at < len(text) && isDigit(text[at]) {
			hints = append(hints, at)
		}
	}
	slices.Sort(hints)
	return hints
}

// suspectLines gives the lines that may be errors, each with the number of lines before it.
func suspectLines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		before, start, end := 0, 0, 0
		for _, at := range errorHints(text) {
			if at < end {
				continue
			}
			previous := start
			start = bytes.LastIndexByte(text[:at], '\n') + 1
			before += bytes.Count(text[previous:start], []byte{'\n'})
			line, _, _ := bytes.Cut(text[start:], []byte{'\n'})
			end = start + len(line) + 1
			if !yield(before, line) {
				return
			}
		}
	}
}
