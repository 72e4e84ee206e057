package rules

import "unstick/diagnose/verdict"

// Benchmarks gives the runs of nccl-tests in the logs, judged.
func (c *Case) Benchmarks() []verdict.Benchmark { return nil }

func benchmark(*Case) Outcome { return skipped("TODO") }
