package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// splitWriter takes the frames and prefixes off a line: "node7: ", "12: ", "[rank3]:", "[1,3]<stdout>:" and times.
// writer has all but the times.
func splitWriter(line []byte) (writer, host, text []byte) {
	for outermost := true; ; {
		if rest, name := cutFrame(line); len(rest) < len(line) {
			writer, line = append(writer, name...), rest
			continue
		}
		text = bytes.TrimSpace(line)
		word, _, _ := bytes.Cut(text, []byte(" "))
		name, labelled := bytes.CutSuffix(word, []byte(":"))
		length := len(word)
		switch {
		case len(word) == 0:
			return writer, host, nil
		case word[0] == '[' && bytes.IndexByte(text, ']') > 0:
			length = bytes.IndexByte(text, ']') + 1
			if bytes.HasPrefix(text[length:], []byte("<std")) {
				length += bytes.IndexByte(text[length:], '>') + 1
			}
			if bytes.HasPrefix(text[length:], []byte(":")) {
				length++
			}
		case labelled && len(name) > 0 && len(bytes.Trim(name, "0123456789")) == 0, isTime(word):
		case labelled && outermost && line[0] == word[0] && isHostName(name):
			host = name
		default:
			return writer, host, text
		}
		line = bytes.TrimPrefix(text[length:], []byte(" "))
		if !isTime(bytes.TrimPrefix(text[:length], []byte("["))) {
			writer, outermost = append(writer, text[:length]...), false
		}
	}
}

func isTime(word []byte) bool {
	return len(word) >= len("00:00:00") && isDigit(word[0]) && (word[2] == ':' || word[4] == '-')
}

func isHostName(name []byte) bool {
	return len(name) > 0 && string(name) != "Locals" && string(name) != "Arguments" && !bytes.ContainsFunc(name, func(r rune) bool {
		return r != '.' && (r > 'z' || !isHostByte(byte(r)))
	})
}

// labelOf reads the launcher's number for a line: PyTorch's "[rank3]:", mpirun's "[1,3]<stdout>:" or srun's "3: ".
func labelOf(line []byte) int {
	line = unframed(line)
	head := line[:min(len(line), 160)]
	// Under torchrun's --role rank, its own label of the local rank comes before PyTorch's.
	label := facts.Unknown
	for _, rest, found := bytes.Cut(head, []byte("[rank")); found; rest, found = bytes.CutPrefix(rest, []byte("]:[rank")) {
		var n int
		if n, rest = leadingNumber(rest); n >= 0 && bytes.HasPrefix(rest, []byte("]:")) {
			label = n
		}
	}
	if label != facts.Unknown {
		return label
	}
	if before, _, ok := bytes.Cut(head, []byte("]<std")); ok {
		n, _ := leadingNumber(before[bytes.LastIndexByte(before, ',')+1:])
		return n
	}
	if n, rest := leadingNumber(bytes.TrimLeft(head, " ")); bytes.HasPrefix(rest, []byte(": ")) {
		return n
	}
	return facts.Unknown
}

// withoutPrefixes takes off the frames, "12: ", "node7: ", "[1,3]<stdout>:" and "[rank3]:".
func withoutPrefixes(line []byte) []byte {
	for {
		line = bytes.TrimLeft(unframed(line), " ")
		word, rest, _ := bytes.Cut(line, []byte{' '})
		colon := bytes.IndexByte(word, ':')
		switch {
		case colon > 1 && word[0] == '[' && (word[colon-1] == ']' || word[colon-1] == '>'):
			line = line[colon+1:]
		case colon > 0 && colon == len(word)-1 && isDigit(word[colon-1]):
			line = rest
		default:
			return line
		}
	}
}
