package rules

// TODO
func deaths(c *Case) Outcome { return skipped("TODO") }
