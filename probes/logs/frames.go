package logs

import "bytes"

// unframed gives what a program wrote, without the frames that the collectors of its output put before it.
func unframed(line []byte) []byte {
	for {
		rest, _ := cutFrame(line)
		if len(rest) == len(line) {
			return line
		}
		line = rest
	}
}

// cutFrame takes off the outermost frame, if there is one, and says whether that tells writers apart.
func cutFrame(line []byte) (rest []byte, names bool) {
	const longestName = 100
	head := line[:min(len(line), longestName)]
	switch {
	case len(line) == 0:
	case line[0] == '[':
		if bytes.HasPrefix(line, []byte("[pod/")) { // kubectl's
			return afterWord(line), true
		}
		if stamp, _, found := bytes.Cut(head[1:], []byte("] ")); found && isTime(stamp) && len(stamp) <= len(longestStamp) {
			return line[len(stamp)+len("[] "):], false
		}
	case line[0] == '(': // Ray's and vLLM's "(Worker pid=9) "
		if worker, _, found := bytes.Cut(head, []byte(") ")); found && bytes.Contains(worker, []byte("pid=")) {
			return line[len(worker)+len(") "):], true
		}
	case len(line) > len("2006-01-02T15:04:05") && line[10] == 'T' && isTime(line) && isTime(line[11:]):
		if line = afterWord(line); bytes.HasPrefix(line, []byte("stdout ")) || bytes.HasPrefix(line, []byte("stderr ")) {
			line = afterWord(afterWord(line)) // CRI's stream and flag
		}
	case startsWithSyslogDate(line): // then a host, and perhaps a tag
		line = afterWord(line[syslogDate:])
		if tag, own, _ := bytes.Cut(line, []byte{' '}); bytes.HasSuffix(tag, []byte{':'}) {
			line = own
		}
	default: // Compose's "trainer-1  | "
		if end := bytes.IndexByte(head, ' '); end > 0 && isDigit(head[end-1]) {
			if own, found := bytes.CutPrefix(bytes.TrimLeft(line[end:], " "), []byte("| ")); found && isHostName(head[:end]) {
				return own, true
			}
		}
	}
	return line, false
}

const (
	longestStamp = "2006-01-02T15:04:05.999999999+07:00"
	syslogDate   = len("Jan  2 03:04:05 ")
)

func startsWithSyslogDate(line []byte) bool {
	return len(line) > syslogDate && line[0]-'A' < 26 && line[1] >= 'a' && line[9] == ':' && line[12] == ':' && line[syslogDate-1] == ' '
}

func afterWord(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte{' '})
	return rest
}
