package logs

import "unstick/probes/facts"

// TODO
func watchdogLiterals() []string { return nil }

type watchdogReader struct{}

func (r *watchdogReader) read(c *chunk, file, linesBefore int) {}

func (r *watchdogReader) finish(into *facts.Logs, starts map[int]int) {}
