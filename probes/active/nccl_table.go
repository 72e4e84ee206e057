package active

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"unstick/probes/facts"
)

// TableOnly shows a test's progress without NCCL's thousands of INFO lines. A row that they tear is joined again.
type TableOnly struct {
	Out     io.Writer
	pending []byte
}

var infoLine = regexp.MustCompile(`(?:[A-Za-z][\w.-]*|^[\w.-]+)?:\d+:\d+ \[\d+\] NCCL INFO .*`)

func (t *TableOnly) Write(data []byte) (int, error) {
	const longest = 4096
	for piece := range bytes.Lines(data) {
		t.pending = append(t.pending, piece[:min(len(piece), longest-len(t.pending))]...)
		if piece[len(piece)-1] != '\n' {
			continue
		}
		line := string(bytes.TrimRight(t.pending, " \r\n"))
		shown := infoLine.ReplaceAllString(line, "")
		t.pending = t.pending[:0]
		if shown == line {
			fmt.Fprintln(t.Out, facts.Clean(shown))
		} else {
			fmt.Fprintf(t.Out, "%s", facts.Clean(shown))
		}
	}
	return len(data), nil
}
