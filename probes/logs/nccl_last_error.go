package logs

import "bytes"

// keepRepeatedWarning makes a warning of the line at start, if lastError introduces it. It is none if NCCL gave
// no warning, or if the words are another program's.
func (c *chunk) keepRepeatedWarning(start, number int) {
	const resultRoom = 400
	before := c.upTo(start)
	if !bytes.HasSuffix(bytes.TrimSpace(lineBefore(before)), []byte(lastError)) {
		return
	}
	if at := bytes.LastIndex(before, []byte(lastError)); at < 0 || !bytes.Contains(lastOf(before[:at], resultRoom), []byte("nccl")) {
		return
	}
	_, end := lineAround(c.data[:min(len(c.data), start+maxPatternInput)], start, start)
	line := c.data[start:end]
	if text := bytes.TrimSpace(unframed(line)); len(text) > 0 && text[len(text)-1] != ':' && !bytes.Contains(text, []byte("Exception raised from")) {
		c.events = append(c.events, event{id: int(markWarning), start: start, number: number, line: line})
	}
}

// isWarning looks for NCCL's prefix, or for lastError just before the text.
func isWarning(line, before []byte) bool {
	const lineEndRoom = 64
	return bytes.Contains(line, []byte("NCCL WARN")) || bytes.Contains(line, []byte(lastError)) ||
		bytes.Contains(lastOf(before, len(lastError)+lineEndRoom), []byte(lastError)) ||
		bytes.HasSuffix(bytes.TrimSpace(lineBefore(before)), []byte(lastError))
}

// lineBefore gives the last line of a text, or nothing if it does not end with a whole one.
func lineBefore(text []byte) []byte {
	text, ended := bytes.CutSuffix(text, []byte{'\n'})
	if !ended {
		return nil
	}
	return text[bytes.LastIndexByte(text, '\n')+1:]
}

// lineAfter gives where the line starts that follows the one which ends at end.
func lineAfter(data []byte, end int) (start int, isLast bool) {
	rest, ended := bytes.CutPrefix(bytes.TrimPrefix(data[end:], []byte{'\r'}), []byte{'\n'})
	return len(data) - len(rest), !ended || len(rest) == 0
}
