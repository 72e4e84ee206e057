package logs

import (
	"bytes"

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
	end := closingQuote(line, len(dockerStart))
	if end < 0 || !isDockerLine(line) {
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

// unwrapDocker puts the text of Docker's lines in their place, so that no reader need know the form.
func (c *chunk) unwrapDocker() {
	c.unwrapped = c.unwrapped[:0]
	for _, text := range []*[]byte{&c.before, &c.data} {
		from := len(c.unwrapped)
		for line := range bytes.Lines(*text) {
			line, ended := bytes.CutSuffix(line, []byte{'\n'})
			if c.unwrapped = appendUnwrapped(c.unwrapped, line); ended {
				c.unwrapped = append(c.unwrapped, '\n')
			}
		}
		*text = c.unwrapped[from:len(c.unwrapped):len(c.unwrapped)]
	}
}
