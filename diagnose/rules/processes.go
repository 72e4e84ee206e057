package rules

// TODO
func processStates(c *Case) Outcome { return skipped("TODO") }
