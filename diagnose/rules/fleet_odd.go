package rules

import (
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// TODO odd
func oddNode(*Fleet) Outcome { return skipped("") }

// Differences gives, by host, what sets a node apart from most others of its hardware. TODO odd
func (*Fleet) Differences() map[facts.Host][]verdict.Change { return nil }

// KeepOut advises how to drain or exclude the nodes of a cause, if that would help. TODO odd
func (*Fleet) KeepOut(verdict.Cause) []verdict.Advice { return nil }
