package rules

import "unstick/diagnose/waits"

// TODO: judgeWaits words what a scene shows: findings with ranks and hosts, Symptom and States. source completes
// "According to ...". It passes a scene in which nobody waits, and is suspect if all wait in one collective.
func (c *Case) judgeWaits(scene waits.Scene, source string) Outcome { return skipped("TODO") }
