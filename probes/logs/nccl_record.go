package logs

import "bytes"

// record is one of NCCL's log lines: "HOST:PID:TID [DEV] NCCL INFO text", or for a warning
// "HOST:PID:TID [DEV] FILE:LINE NCCL WARN text". Whatever a launcher put before it does not matter.
type record struct {
	process []byte // "HOST:PID", or nil when the line is not NCCL's
	device  int
	info    bool
	origin  []byte // FILE:LINE
	text    []byte
}

const recordTag, levelLength = " NCCL ", len("INFO ")

func parseRecord(line []byte, at int) (r record) {
	r.parse(line, at)
	return r
}

// parse fills an empty record with the last that begins by position at, because two ranks' records can share a line.
func (r *record) parse(line []byte, at int) {
	r.text = line
	if i := findTag(line, at); i >= 0 {
		r.text, r.info = line[i+len(recordTag)+levelLength:], i <= at && line[i+len(recordTag)] == 'I'
		r.process, r.device, r.origin = parsePrefix(line[:i])
	}
}

// findTag falls back on the first record after position at. It gives -1 if the line has none.
func findTag(line []byte, at int) int {
	isTag := func(i int) bool {
		return i >= 0 && len(line) > i+len(recordTag) && string(line[i:i+len(recordTag)]) == recordTag && hasLevel(line[i+len(recordTag):])
	}
	// Most literals begin the message, or its level.
	for _, i := range [...]int{at - len(recordTag) - levelLength, at - len(recordTag)} {
		if isTag(i) {
			return i
		}
	}
	found := -1
	for from := 0; from <= at || found < 0; from++ {
		end := len(line)
		if found >= 0 {
			end = min(end, at+2)
		}
		next := bytes.IndexByte(line[from:end], recordTag[1])
		if next < 0 {
			break
		}
		if from += next; isTag(from - 1) {
			found, from = from-1, from+len(recordTag)
		}
	}
	return found
}

// parsePrefix reads what stands before a record's tag, from its end.
func parsePrefix(prefix []byte) (process []byte, device int, origin []byte) {
	open := bytes.LastIndexByte(prefix, '[')
	if open < 1 {
		return nil, 0, nil
	}
	device, rest := leadingNumber(prefix[open+1:])
	if len(rest) > len("] ") {
		_, origin, _ = bytes.Cut(rest, []byte("] "))
	}
	for open > 0 && prefix[open-1] == ' ' {
		open--
	}
	withoutThread, ok := cutNumber(prefix[:open])
	host, hasPID := cutNumber(withoutThread)
	start := len(host)
	for start > 0 && hostBytes[host[start-1]] {
		start--
	}
	if ok && hasPID && start < len(host) {
		process = withoutThread[start:]
	}
	return process, device, origin
}

func hasLevel(text []byte) bool {
	return len(text) >= 5 && (string(text[:5]) == "INFO " || string(text[:5]) == "WARN " || string(text[:5]) == "ATTN ")
}

// cutNumber removes a final ":123".
func cutNumber(text []byte) (before []byte, found bool) {
	end := len(text)
	for end > 0 && isDigit(text[end-1]) {
		end--
	}
	if end == len(text) || end == 0 || text[end-1] != ':' {
		return text, false
	}
	return text[:end-1], true
}
