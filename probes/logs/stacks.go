package logs

import "unstick/probes/facts"

// TODO
func stackLiterals() []string { return nil }

type stackReader struct{}

func (r *stackReader) read(c *chunk, file, linesBefore int) {}

func (r *stackReader) finish(into *facts.Logs, starts map[int]int) {}
