package redact

import "strings"

// framesLine is true of the host, pod or container that a collector of logs has put before a line.
func framesLine(word, before, after string) bool {
	outside, bracketed := strings.CutSuffix(before, "[")
	switch {
	case endsInSyslogDate(before): // a forwarder may leave the tag out
		return strings.HasPrefix(after, " ") && isUnusual(word)
	case endsInRFC5424Stamp(before):
		return !isCommon(word)
	case !startsLine(outside) || hasAny(word, upper):
		return false
	case bracketed:
		return strings.HasPrefix(after[shaped(after, ":9"):], "]") && !strings.Contains(word, "_") && isUnusual(word)
	case strings.HasPrefix(after, " ") && strings.HasPrefix(strings.TrimLeft(after, " "), "| "): // Compose
		return isUnusual(word) || strings.HasPrefix(after, "  ") && !isCommon(word)
	}
	// stern writes a pod, whose name ends in an index or five random characters, and its container.
	dash := strings.LastIndexByte(word, '-')
	isPod := dash > 0 && (isAll(word[dash+1:], digit) || len(word[dash+1:]) == len("x7k2p") && hasAny(word, digit))
	return isPod && strings.HasPrefix(after, " ") && is(after, 1, lower) && isUnusual(word)
}

func startsLine(before string) bool { return before == "" || strings.HasSuffix(before, "\n") }

// endsInRFC5424Stamp is true of "<13>1 2025-03-03T12:00:01Z ".
func endsInRFC5424Stamp(before string) bool {
	const longest = len(">1 2006-01-02T15:04:05.000000+07:00 ")
	_, stamp, found := strings.Cut(before[max(0, len(before)-longest):], ">1 ")
	return found && isClock(stamp) && strings.IndexByte(stamp, ' ') == len(stamp)-1
}

// isSyslogHost is true between the time and the tag, in rsyslog's formats and journalctl's short ones.
func isSyslogHost(before, after string) bool {
	const longest = len("12:00:00.000000000+00:00 ")
	last, spaced := strings.CutSuffix(before[max(0, len(before)-longest):], " ")
	if !spaced {
		return false
	}
	seconds := strings.TrimSuffix(last, "]")
	counted := shaped(seconds[max(0, len(seconds)-len("0.000000")):], "9.9") == len("0.000000")
	last = strings.TrimSuffix(last[:spanBack(last, len(last), upper)], " ") // the zone
	if shaped(last[strings.LastIndexAny(last, " T")+1:], "9:9:9") > 0 {
		tagged, _ := syslogTag(after)
		return tagged
	}
	if !counted {
		return false
	}
	// dmesg counts seconds too, and then names a driver and its device.
	_, numbered := syslogTag(after)
	return numbered
}

// endsInSyslogDate is true of a line that holds "Mar  3 12:00:01 " so far.
func endsInSyslogDate(before string) bool {
	start := len(before) - len("Mar  3 12:00:01 ")
	return start >= 0 && startsLine(before[:start]) && is(before, start, upper) && shaped(before[start+len("Mar  "):], "9 9:9:9 ") > 0
}

// syslogTag knows " kernel: " and, with the number of a process, " sshd[12]: " and " docker/3f2a[12]: ".
func syslogTag(after string) (tagged, numbered bool) {
	const longest = 128
	rest, spaced := strings.CutPrefix(after[:min(len(after), longest)], " ")
	end := strings.IndexAny(rest, " \n")
	if !spaced || end < 2 || rest[end-1] != ':' {
		return false, false
	}
	pid := strings.IndexByte(rest[:end], '[')
	numbered = pid > 0 && shaped(rest[pid:], "[9]:") > 0
	return numbered || is(rest, 0, lower), numbered
}
