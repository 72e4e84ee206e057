package logs

import (
	"bytes"

	"unstick/probes/facts"
)

// dropTornLine keeps half a line, such as "nranks 40" of "nranks 4096", from being read as a whole one.
func (c *chunk) dropTornLine(growing func(facts.LogFile) bool) {
	if growing != nil && c.file.State == facts.OK && len(c.data) > 0 && !bytes.HasSuffix(c.data, []byte{'\n'}) && growing(c.file) {
		c.data = c.data[:max(bytes.LastIndexByte(c.data, '\n'), bytes.LastIndexByte(c.data, '\r'))+1]
	}
}
