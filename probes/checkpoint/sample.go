package checkpoint

import (
	"archive/zip"
	"bytes"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

const (
	sampleSize = 4096
	// samples are taken at even steps from a tensor's start to its end, until one holds data.
	samples = 5
	// maxHoles bounds the work for a tensor that is riddled with them.
	maxHoles = 64
)

type tensor struct {
	facts.Tensor
	reserved, zero bool
}

type sampler struct {
	source *metered
	size   int64
	// The last stretch that was found to have no hole. Finding its end can mean a walk over the whole file's extents.
	solidFrom, solidTo int64
	buffer, zeros      [sampleSize]byte
}

func (s *sampler) examine(entry *zip.File) (t tensor, err error) {
	if t.Offset, err = entry.DataOffset(); err != nil {
		return t, err
	}
	if t.Offset > s.size || entry.CompressedSize64 > uint64(s.size-t.Offset) {
		return t, zip.ErrFormat
	}
	t.Key, t.Bytes = keyOf(entry), int64(entry.CompressedSize64)
	// A checksum shows that torch.save itself had the bytes, zeros or not.
	t.reserved = entry.CRC32 == 0 && entry.Method == zip.Store
	if !t.reserved {
		return t, nil
	}
	t.Holes = s.holes(t.Offset, t.Offset+t.Bytes)
	t.zero, err = s.zero(t.Tensor)
	return t, err
}

// holes counts the bytes that the file system does not hold. One that cannot tell has none.
func (s *sampler) holes(from, to int64) (total int64) {
	for range maxHoles {
		if from < s.solidFrom || from >= s.solidTo {
			hole, err := s.source.file.Seek(from, unix.SEEK_HOLE)
			if err != nil {
				break
			}
			if hole > from {
				s.solidFrom, s.solidTo = from, hole
			}
		}
		if from >= s.solidFrom {
			from = max(from, s.solidTo)
		}
		if from >= to {
			break
		}
		data, err := s.source.file.Seek(from, unix.SEEK_DATA)
		if err != nil {
			break
		}
		total, from = total+min(data, to)-from, data
		if from >= to {
			break
		}
	}
	return total
}

func (s *sampler) zero(t facts.Tensor) (bool, error) {
	length := min(t.Bytes, sampleSize)
	steps := min(samples-1, (t.Bytes-1)/sampleSize)
	for step := range steps + 1 {
		at := t.Offset + (t.Bytes-length)*step/max(steps, 1)
		if _, err := s.source.ReadAt(s.buffer[:length], at); err != nil || !bytes.Equal(s.buffer[:length], s.zeros[:length]) {
			return false, err
		}
	}
	return true, nil
}
