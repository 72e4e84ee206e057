package logs

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A line of Docker's json-file driver has its text between these, escaped. Only the second is long enough to search for.
const (
	dockerStart = `{"log":"`
	dockerEnd   = `","stream":"`
)

func isDockerLine(line []byte) bool { return bytes.HasPrefix(line, []byte(dockerStart)) }

// appendUnwrapped adds the text of a line of Docker's, or any other line as it is. Neither has its line end.
func appendUnwrapped(to, line []byte) []byte {
	if !isDockerLine(line) {
		return append(to, line...)
	}
	end := dockerTextEnd(line)
	if end < 0 {
		// A torn record may have a whole one glued to it.
		if glued := bytes.LastIndex(line, []byte(dockerStart)); glued > 0 {
			return appendUnwrapped(append(append(to, line[len(dockerStart):glued]...), '\r'), line[glued:])
		}
		return append(to, line...)
	}
	if text := bytes.TrimSuffix(line[len(dockerStart):end], []byte(`\n`)); bytes.IndexByte(text, '\\') < 0 {
		return append(to, text...)
	}
	from := len(to)
	to, _ = jsontext.AppendUnquote(to, line[len(dockerStart)-1:end+1]) // of a damaged line, what can be read
	text := bytes.TrimRight(to[from:], "\r\n")
	// A carriage return parts lines too, but leaves their numbers as they are in the file.
	for i, b := range text {
		if b == '\n' {
			text[i] = '\r'
		}
	}
	return to[:from+len(text)]
}

// dockerTextEnd gives -1 for a torn line, and for a program's own JSON that only starts like Docker's.
func dockerTextEnd(line []byte) int {
	end := closingQuote(line, len(dockerStart))
	if end < 0 || !bytes.HasSuffix(line[:end], []byte(`\n`)) && !bytes.HasPrefix(line[end:], []byte(dockerEnd)) {
		return -1
	}
	return end
}

// closingQuote gives -1 if the JSON string whose text starts at from does not end.
func closingQuote(line []byte, from int) int {
	for at := from; at < len(line); at++ {
		next := bytes.IndexByte(line[at:], '"')
		if next < 0 {
			break
		}
		at += next
		if backslashes := at - len(bytes.TrimRight(line[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
	return -1
}

// unwrap puts whole lines in place of the records of Docker and CRI, so that no reader need know those forms.
func (c *chunk) unwrap() {
	c.unwrapped = c.unwrapped[:0]
	for _, text := range []*[]byte{&c.before, &c.data} {
		from := len(c.unwrapped)
		c.unwrapped = appendLines(c.unwrapped, *text)
		*text = c.unwrapped[from:len(c.unwrapped):len(c.unwrapped)]
	}
}

// appendLines gives a line that came in pieces at its last record, and leaves the others blank, so that line numbers hold.
func appendLines(to, records []byte) []byte {
	var held [2][]byte // for standard output, and standard error
	records, ended := bytes.CutSuffix(records, []byte{'\n'})
	for more := true; more; {
		var record []byte
		record, records, more = bytes.Cut(records, []byte{'\n'})
		from := len(to)
		to = appendUnwrapped(to, record)
		if p, known := portionOf(record, len(to)-from); known && p.goesOn && more {
			held[p.stream], to = append(held[p.stream], to[from+p.frame:]...), to[:from]
		} else if known {
			to, held[p.stream] = slices.Insert(to, from+p.frame, held[p.stream]...), held[p.stream][:0]
		}
		if more {
			to = append(to, '\n')
		}
	}
	for _, unfinished := range held {
		if len(unfinished) > 0 {
			to = append(append(to, '\r'), unfinished...)
		}
	}
	if ended {
		to = append(to, '\n')
	}
	return to
}

// portion is how a record stands to its line.
type portion struct {
	stream int
	frame  int // how many bytes stand before its text, once it is unwrapped
	goesOn bool
}

// criPieces find the records that CRI flags as partial, after a time in UTC or with an offset.
var criPieces = []string{"Z stdout P ", "Z stderr P ", "0 stdout P ", "0 stderr P "}

func portionOf(record []byte, unwrappedLength int) (p portion, known bool) {
	// Log shippers drop the line end of every record, so its lack alone does not mark a piece.
	const dockerPiece = 16 << 10
	var stream []byte
	if isDockerLine(record) {
		end := bytes.LastIndex(record, []byte(dockerEnd))
		if end < 0 {
			return p, false
		}
		stream, p.goesOn = record[end+len(dockerEnd):], unwrappedLength >= dockerPiece-1 && !bytes.HasSuffix(record[:end], []byte(`\n`))
	} else {
		afterStamp, stamped := cutStamp(record)
		own, partial, flagged := cutCRIFlag(afterStamp)
		if !stamped || !flagged {
			return p, false
		}
		stream, p.frame, p.goesOn = afterStamp, len(record)-len(own), partial
	}
	if bytes.HasPrefix(stream, []byte("stderr")) {
		p.stream = 1
	}
	return p, true
}

// wholeLines gives how much of a chunk to keep, so that the pieces of its last lines go to the next chunk together.
// It keeps all if that would leave under half, since a line so long would be cut anyway.
func wholeLines(records []byte) int {
	// The other stream's records may stand between two pieces, but not many: the pieces are written at once.
	const mostBetween = 32
	keep, between := len(records), 0
	var ended [2]bool // the stream's last record before keep ends a line
	for end := keep; end > 0 && between < mostBetween; {
		start := bytes.LastIndexByte(records[:end-1], '\n') + 1
		record := records[start : end-1]
		p, known := portionOf(record, len(appendUnwrapped(nil, record)))
		switch {
		case !known:
			return keep
		case !p.goesOn || ended[p.stream]:
			ended[p.stream] = true
			between++
		case start <= len(records)/2:
			return len(records)
		default:
			keep, between, ended = start, 0, [2]bool{}
		}
		end = start
	}
	return keep
}
