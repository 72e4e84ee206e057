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

// cutFrame takes off the outermost frame, if there is one. name is the part of it that tells writers apart.
func cutFrame(line []byte) (rest, name []byte) {
	const longestName = 100
	if rest, stamped := cutStamp(line); stamped {
		if own, _, flagged := cutCRIFlag(rest); flagged {
			return own, nil
		}
		return cutSyslogSender(rest)
	}
	head := line[:min(len(line), longestName)]
	switch {
	case bytes.HasPrefix(line, []byte("[pod/")): // kubectl's
		name, rest, _ = bytes.Cut(line, []byte{' '})
		return rest, name
	case bytes.HasPrefix(line, []byte("(")): // Ray's and vLLM's "(Worker pid=9) "
		if worker, _, found := bytes.Cut(head, []byte(") ")); found && bytes.Contains(worker, []byte("pid=")) {
			return line[len(worker)+len(") "):], worker
		}
	default: // Compose's "trainer-1  | "
		if end := bytes.IndexByte(head, ' '); end > 0 {
			own := bytes.TrimLeft(line[end:], " ")
			if bytes.HasPrefix(own, []byte("|")) && (len(own) == 1 || own[1] == ' ') && isMachineName(head[:end]) {
				return own[min(len(own), len("| ")):], head[:end]
			}
		}
	}
	return line, nil
}

// cutStamp takes off a time that stands alone at the start of a line. A logger's brackets may hold its level too, and then stay.
func cutStamp(line []byte) (rest []byte, stamped bool) {
	const isoDate, syslogDate = len("2006-01-02T"), len("Jan  2 ")
	const longest = len("[2006-01-02T15:04:05.999999999+07:00] ")
	clock := 0
	switch {
	case len(line) < len("[15:04:05] "):
		return line, false
	case line[0] == '[':
		stamp, _, found := bytes.Cut(line[1:min(len(line), longest)], []byte("] "))
		if found && (isTime(stamp) || isUptime(stamp)) && onlyOfTime(stamp) {
			return line[len(stamp)+len("[] "):], true
		}
		return line, false
	case line[4] == '-' && isDigit(line[0]) && (line[isoDate-1] == 'T' || line[isoDate-1] == ' '):
		clock = isoDate
	case line[9] == ':' && line[0]-'A' < 26 && line[1] >= 'a' && line[3] == ' ' && line[syslogDate-1] == ' ':
		clock = syslogDate
	default:
		return line, false
	}
	if word, rest, _ := bytes.Cut(line[clock:], []byte{' '}); isTime(word) && onlyOfTime(word) {
		return rest, true
	}
	return line, false
}

func onlyOfTime(stamp []byte) bool { return len(bytes.TrimLeft(stamp, "0123456789-:.,+TZ ")) == 0 }

// isUptime is true of the seconds and microseconds that dmesg and journalctl can print.
func isUptime(stamp []byte) bool {
	point := len(stamp) - len(".000000")
	return point > 0 && stamp[point] == '.'
}

// cutCRIFlag takes off CRI's stream, and its F for a line's end or P for a part.
func cutCRIFlag(text []byte) (rest []byte, partial, flagged bool) {
	if !bytes.HasPrefix(text, []byte("stdout ")) && !bytes.HasPrefix(text, []byte("stderr ")) {
		return text, false, false
	}
	flag, rest, _ := bytes.Cut(text[len("stdout "):], []byte{' '})
	if string(flag) != "F" && string(flag) != "P" {
		return text, false, false
	}
	return rest, string(flag) == "P", true
}

// cutSyslogSender takes off "node7 python[12]: ". Without the tag there is no host: ts prints syslog's date alone.
func cutSyslogSender(text []byte) (rest, name []byte) {
	host, rest, _ := bytes.Cut(text, []byte{' '})
	tag, rest, _ := bytes.Cut(rest, []byte{' '})
	if !bytes.HasSuffix(tag, []byte{':'}) {
		return text, nil
	}
	pid, after := leadingNumber(tag[bytes.IndexByte(tag, '[')+1:])
	numbered := pid >= 0 && string(after) == "]:" && tag[0] != '['
	if isMachineName(host) && (numbered || tag[0]-'a' < 26 && !isDigit(host[0])) {
		return rest, text[:len(host)+len(" ")+len(tag)]
	}
	return text, nil
}

// isMachineName tells the name of a host or a container from a logger's level, or the first word of a sentence.
func isMachineName(word []byte) bool {
	return isHostName(word) && (bytes.ContainsAny(word, "0123456789-") || word[0]-'a' < 26)
}
