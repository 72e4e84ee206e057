package logs

import (
	"bytes"
	"hash/maphash"
)

// Likeness is shared by lines that differ only in their launcher's prefix, time, rank, process or addresses. Any other
// number tells them apart, since the odd one out is often the culprit.
type Likeness uint64

var likenessSeed = maphash.MakeSeed()

type likener struct{ kept []byte }

func (l *likener) of(line []byte, by writer) Likeness {
	l.kept = l.kept[:0]
	if record := parseRecord(line, 0); record.process != nil {
		l.kept, line = append(l.kept, record.origin...), record.text
	} else {
		line = withoutPrefixes(line)
	}
	if before, after, found := bytes.Cut(line, []byte(by.host)); found && by.host != "" {
		l.mask(before)
		line = after
	}
	l.mask(bytes.TrimRight(line, " "))
	return Likeness(maphash.Bytes(likenessSeed, l.kept) | 1)
}

// mask keeps the text, less the numbers that only say who, when and where.
func (l *likener) mask(text []byte) {
	from, afterTime := 0, -1
	for start := 0; start < len(text); start++ {
		if !isDigit(text[start]) {
			continue
		}
		end, isTimeOrAddress := numberAt(text, start)
		// glog puts the thread after the time.
		if isTimeOrAddress || start == afterTime || namesWriter(text[:start], text[end:]) {
			l.kept, from = append(append(l.kept, text[from:start]...), '#'), end
		}
		if isTimeOrAddress && end-start >= len("03:04:05.678") && text[start+2] == ':' {
			afterTime = len(text) - len(bytes.TrimLeft(text[end:], " "))
		}
		start = end
	}
	l.kept = append(l.kept, text[from:]...)
}

// numberAt takes hexadecimal digits and what joins them as one.
func numberAt(text []byte, start int) (end int, isTimeOrAddress bool) {
	isHex := func(at int) bool { return at < len(text) && (isDigit(text[at]) || text[at]|0x20-'a' < 6) }
	var colons, dots, dashes int
	pointer := text[start] == '0' && start+1 < len(text) && text[start+1] == 'x'
	end = start + 1
	if pointer {
		end++
	}
digits:
	for ; end < len(text); end++ {
		joins := end+1 < len(text) && isDigit(text[end+1])
		switch b := text[end]; {
		case isHex(end):
		case b == ':' && (isHex(end+1) || end+1 < len(text) && text[end+1] == ':'):
			colons++
		case b == '.' && joins:
			dots++
		case (b == '-' || b == '/') && joins:
			dashes++
		case joins && (b == ',' && colons > 0 || b == 'T' && dashes == 2):
		default:
			break digits
		}
	}
	const shortestPointer, ipv4Dots = len("0x12345678"), 3 // a shorter one is a status
	isDate := dashes == 2 && end-start >= len("2027-01-02")
	return end, pointer && end-start >= shortestPointer || !pointer && colons > 0 || dots == ipv4Dots || isDate
}

var (
	writerWords = []string{"rank", "pid", "process", "dev", "device", "gpu", "cuda", "busid", "thread"}
	timeUnits   = []string{" milliseconds", " seconds", " ms", "ms"}
)

func namesWriter(before, after []byte) bool {
	last := byte(' ')
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	// "sshd[77]", NCCL's "3[3] -> 4[4]" and the port of its "10.0.0.1<4242>".
	if len(after) > 0 && (last == '[' && after[0] == ']' || last == '<' && after[0] == '>' || after[0] == '[') {
		return true
	}
	for _, unit := range timeUnits {
		if len(after) >= len(unit) && after[0] == unit[0] && string(after[:len(unit)]) == unit {
			return true
		}
	}
	end := len(before)
	for end > 0 && (before[end-1] == ' ' || before[end-1] == '=' || before[end-1] == ':' || before[end-1] == '_') {
		end--
	}
	for _, word := range writerWords {
		if end >= len(word) && before[end-1]|0x20 == word[len(word)-1] && bytes.EqualFold(before[end-len(word):end], []byte(word)) {
			return true
		}
	}
	return false
}
