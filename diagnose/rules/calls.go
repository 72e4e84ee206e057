package rules

// TODO
func lastCalls(c *Case) Outcome { return skipped("TODO") }
