package logs

import "bytes"

// splitError gives the class and the message of a line that ends a traceback, or of a C++ exception.
func splitError(line []byte, column int) (class, message []byte) {
	if _, rest, ok := bytes.Cut(line, []byte("terminated with exception: ")); ok && column == 0 {
		return nil, rest
	}
	if _, rest, ok := bytes.Cut(line, []byte(cppError)); ok {
		return nil, rest
	}
	start, end := errorIn(line, column)
	if start < 0 {
		return nil, line
	}
	return line[start:end], bytes.TrimSpace(bytes.TrimPrefix(line[end:], []byte(":")))
}

// errorIn finds the name of an exception's class. At the column any such name will do, and elsewhere only a usual one.
func errorIn(line []byte, column int) (start, end int) {
	for start = 0; start < min(len(line), column+200); start = end + 1 {
		for end = start; end < len(line) && (isHostByte(line[end]) && line[end] != '-' || line[end] == '.'); {
			end++
		}
		word, rest := line[start:end], bytes.TrimRight(line[end:], " ")
		endsName := len(rest) == 0 || string(rest) == ":" || bytes.HasPrefix(rest, []byte(": "))
		if !endsName || len(word) == 0 || isDigit(word[0]) {
			continue
		}
		name := word[bytes.LastIndexByte(word, '.')+1:]
		usual := len(name) > len("Error") && (bytes.HasSuffix(name, []byte("Error")) || bytes.HasSuffix(name, []byte("Exception"))) ||
			string(name) == "KeyboardInterrupt" || bytes.HasPrefix(word, []byte("socket.")) && len(rest) > 0
		inSource := bytes.HasSuffix(line[:start], []byte("raise ")) || bytes.HasSuffix(line[:start], []byte("except "))
		if usual && !inSource || start == column && isClassName(name, len(name) < len(word)) {
			return start, end
		}
	}
	return -1, -1
}

// isClassName wants a module or two capitals, since "Loss: 2.3" is no exception.
func isClassName(name []byte, inModule bool) bool {
	capitals := 0
	for _, b := range name {
		if b >= 'A' && b <= 'Z' {
			capitals++
		}
	}
	return len(name) > 0 && name[0] >= 'A' && name[0] <= 'Z' && capitals < len(name) && (inModule || capitals > 1) &&
		!bytes.HasSuffix(name, []byte("Warning")) && bytes.IndexByte(name, '_') < 0
}
