package logs

import "unstick/probes/facts"

// TODO: heldDump is a flight recorder's dump that stands in for the lines of a chunk.
type heldDump struct{}

// parse runs in a searcher, for every chunk.
func (d *heldDump) parse(c *chunk) {}

type recorderReader struct{}

func (r *recorderReader) read(c *chunk, file, linesBefore int) {}

func (r *recorderReader) finish(into *facts.Logs, starts map[int]int) {}
