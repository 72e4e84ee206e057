package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// HeadSize is how much of a file Recognise wants: a zip's first header, with the longest name that a file can have.
const HeadSize = 512

// The checkpoints that cannot be checked.
var (
	ErrLegacy      = errors.New("it is in the format of PyTorch before 1.6, which unstick does not check: load it and save it again")
	ErrSafetensors = errors.New("it is a safetensors file, and unstick checks only what torch.save writes")
	ErrJoined      = errors.New("it holds several saves in a row, as torch.distributed.checkpoint writes them, and unstick checks only single ones")
	ErrStreamed    = errors.New("a checkpoint is checked only as a file of its own, not compressed, in an archive or on a pipe: give unstick the file itself")
)

var little = binary.LittleEndian

// Recognise tells from its first bytes whether a file is a torch.save zip. The error names any other kind of checkpoint.
func Recognise(head []byte) (bool, error) {
	const (
		legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19" // a pickled number, after the protocol and perhaps a frame
		nameAt      = 30
		largestJSON = 100e6 // safetensors' own limit
	)
	switch {
	case len(head) < nameAt:
		return false, nil
	case head[0] == 0x80 && bytes.Contains(head[:nameAt], []byte(legacyMagic)):
		return false, ErrLegacy
	case little.Uint64(head) <= largestJSON && bytes.HasPrefix(head[8:], []byte(`{"`)):
		return false, ErrSafetensors
	case !bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return false, nil
	}
	nameEnd := min(nameAt+int(little.Uint16(head[26:])), len(head))
	name, rest := head[nameAt:nameEnd], head[nameEnd:]
	// PyTorch pads with an extra field of its own. Other writers of the format put the pickle first, and store it.
	padded := little.Uint16(head[28:]) > 0 && bytes.HasPrefix(rest, []byte("FB"))
	return padded || little.Uint16(head[8:]) == 0 && bytes.HasSuffix(name, []byte("/data.pkl")), nil
}

// joined is true when the file ends with the index of a zip that began later than the file does.
func joined(file io.ReaderAt, size int64) bool {
	const end64, locator, end = 56, 20, 22
	var tail [locator + end]byte
	if _, err := file.ReadAt(tail[:], size-int64(len(tail))); err != nil || !bytes.HasPrefix(tail[locator:], []byte("PK\x05\x06")) {
		return false
	}
	if bytes.HasPrefix(tail[:], []byte("PK\x06\x07")) {
		return little.Uint64(tail[8:]) < uint64(size-end64-locator-end)
	}
	indexSize, indexAt := little.Uint32(tail[locator+12:]), little.Uint32(tail[locator+16:])
	return int64(indexAt)+int64(indexSize) < size-end
}
