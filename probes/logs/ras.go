package logs

import "unstick/probes/facts"

// TODO
func rasLiterals() []string { return nil }

type rasReader struct{}

func (r *rasReader) read(c *chunk, file, linesBefore int) {}

func (r *rasReader) finish(into *facts.Logs, starts map[int]int) {}
