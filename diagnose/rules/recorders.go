package rules

// TODO
func recorders(c *Case) Outcome { return skipped("TODO") }
