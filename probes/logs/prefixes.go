package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// unframed gives what a program wrote, without what the collector of its output put before it: kubectl's
// "[pod/a/b] ", a runtime's time with CRI's "stdout F ", or syslog's date, host and tag.
func unframed(line []byte) []byte {
	if bytes.HasPrefix(line, []byte("[pod/")) {
		line = afterWord(line)
	}
	switch {
	case len(line) > len("2006-01-02T15:04:05") && line[10] == 'T' && isTime(line) && isTime(line[11:]):
		if line = afterWord(line); bytes.HasPrefix(line, []byte("stdout ")) || bytes.HasPrefix(line, []byte("stderr ")) {
			line = afterWord(afterWord(line))
		}
	case startsWithSyslogDate(line):
		line = afterWord(afterWord(line[syslogDate:]))
	}
	return line
}

func afterWord(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte{' '})
	return rest
}

// splitWriter takes the prefixes off a line: "node7: ", "12: ", "[rank3]:", "[1,3]<stdout>:", "(Worker pid=9) " and
// times. writer has all but the times.
func splitWriter(line []byte) (writer, host, text []byte) {
	if bytes.HasPrefix(line, []byte("[pod/")) {
		writer = append(writer, line[:len(line)-len(afterWord(line))]...)
	}
	line = unframed(line)
	pod := len(writer)
	for {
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
		case word[0] == '(' && bytes.Contains(text, []byte("pid=")) && bytes.IndexByte(text, ')') > 0:
			length = bytes.IndexByte(text, ')') + 1
		case labelled && len(name) > 0 && len(bytes.Trim(name, "0123456789")) == 0, isTime(word):
		case labelled && len(writer) == pod && line[0] == word[0] && isHostName(name):
			host = name
		case string(word) == "stdout" || string(word) == "stderr": // CRI's, with its flag
			length = min(len(text), len("stdout F"))
		default:
			return writer, host, text
		}
		line = text[length:]
		if !isTime(bytes.TrimPrefix(text[:length], []byte("["))) {
			writer = append(writer, text[:length]...)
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

// withoutPrefixes takes off "12: ", "node7: ", "[1,3]<stdout>:", "[rank3]:", "[pod/a/b] " and syslog's date and host.
func withoutPrefixes(line []byte) []byte {
	for {
		line = bytes.TrimLeft(line, " ")
		word, rest, _ := bytes.Cut(line, []byte{' '})
		colon := bytes.IndexByte(word, ':')
		switch {
		case colon > 1 && word[0] == '[' && (word[colon-1] == ']' || word[colon-1] == '>'):
			line = line[colon+1:]
		case colon > 0 && colon == len(word)-1 && isDigit(word[colon-1]), bytes.HasPrefix(word, []byte("[pod/")):
			line = rest
		case len(word) == 3 && startsWithSyslogDate(line):
			_, line, _ = bytes.Cut(line[syslogDate:], []byte{' '})
		default:
			return line
		}
	}
}

const syslogDate = len("Jan  2 03:04:05 ")

func startsWithSyslogDate(line []byte) bool {
	return len(line) > syslogDate && line[0]-'A' < 26 && line[1] >= 'a' && line[9] == ':' && line[12] == ':' && line[syslogDate-1] == ' '
}
