package logs

import "unstick/probes/facts"

// TODO
func deathLiterals() []string { return nil }

type deathReader struct{}

func (r *deathReader) read(c *chunk, file, linesBefore int) {}

func (r *deathReader) finish(into *facts.Logs, starts map[int]int) {}
