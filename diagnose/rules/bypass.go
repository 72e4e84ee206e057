package rules

// TODO
func bypass(c *Case) Outcome { return skipped("TODO") }
