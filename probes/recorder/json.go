package recorder

import (
	"bytes"
	"io"
)

// parseJSON builds the same tree as a pickle does. It checks only the nesting, and leaves escapes as they are.
func (t *tree) parseJSON() (value, error) {
	data := t.data
	for at := 0; at < len(data); {
		var next value
		switch start := at; data[at] {
		case ',', ':', ' ', '\n', '\r', '\t':
			at++
			continue
		case '{', '[':
			at, t.marks = at+1, append(t.marks, len(t.stack))
			if len(t.marks) > maxDepth {
				return 0, errDamaged
			}
			continue
		case '}', ']':
			from, k := t.popMark(), list
			if data[at] == '}' {
				k = dict
			}
			if from < 0 || k == dict && (len(t.stack)-from)%2 != 0 || !t.fits() {
				return 0, errDamaged
			}
			next, t.stack, at = t.container(k, t.stack[from:]), t.stack[:from], at+1
			if len(t.marks) == 0 {
				return next, nil
			}
		case '"':
			at = afterString(data, at)
			next = newValue(text, start+1, max(0, at-start-2))
		default:
			for at++; at < len(data) && data[at] > ' ' && data[at] != ',' && data[at] != ']' && data[at] != '}'; {
				at++
			}
			next = newValue(decimal, start, at-start)
			if data[start] == 't' {
				next = newValue(small, 1, 0)
			}
		}
		if t.stack = append(t.stack, next); len(t.stack) > maxStack {
			return 0, errDamaged
		}
	}
	return 0, io.ErrUnexpectedEOF
}

func afterString(data []byte, quote int) int {
	for at := quote + 1; ; {
		length := bytes.IndexByte(data[at:], '"')
		if length < 0 {
			return len(data)
		}
		at += length + 1
		escapes := 0
		for data[at-2-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at
		}
	}
}
