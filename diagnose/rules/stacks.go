package rules

// TODO
func stacks(c *Case) Outcome { return skipped("TODO") }
