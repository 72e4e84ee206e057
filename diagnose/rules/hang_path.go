package rules

// TODO
func hangPath(c *Case) Outcome { return skipped("TODO") }
