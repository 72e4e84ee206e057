package rules

// TODO
func rasStatus(c *Case) Outcome { return skipped("TODO") }
