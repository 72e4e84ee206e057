package logs

import (
	"bytes"
	"cmp"
	"hash/crc32"

	"unstick/probes/facts"
)

// pyWriter tells apart the processes whose tracebacks are interleaved.
type pyWriter struct {
	label, local, pid int
	frames            uint32 // a checksum of the names in them
}

func pyWriterOf(line []byte) pyWriter {
	own, sum := line, uint32(0)
	for rest, name := cutFrame(own); len(rest) < len(own); rest, name = cutFrame(own) {
		own, sum = rest, crc32.Update(sum, crc32.IEEETable, name)
	}
	frames, head := line[:len(line)-len(own)], own[:min(len(own), 80)]
	w := pyWriter{labelOf(own), numberAfter(head, "[default"), facts.Unknown, sum}
	if i := bytes.Index(head, []byte("pid=")); i >= 0 && bytes.IndexByte(head[:i], '(') >= 0 && bytes.IndexByte(head[:i], '.') < 0 {
		w.pid, _ = leadingNumber(head[i+len("pid="):])
	} else if i := bytes.LastIndex(frames, []byte("pid=")); i >= 0 {
		w.pid, _ = leadingNumber(frames[i+len("pid="):])
	}
	return w
}

// behind adds the prefixes that a progress bar has left at the start of the line.
func (w pyWriter) behind(overwritten []byte) pyWriter {
	if len(overwritten) == 0 {
		return w
	}
	const prefixRoom = 256
	start, _, _ := bytes.Cut(overwritten[:min(len(overwritten), prefixRoom)], []byte{'\r'})
	outer := pyWriterOf(start)
	either := func(own, inherited int) int {
		if own == facts.Unknown {
			return inherited
		}
		return own
	}
	return pyWriter{either(w.label, outer.label), either(w.local, outer.local), either(w.pid, outer.pid), cmp.Or(w.frames, outer.frames)}
}
