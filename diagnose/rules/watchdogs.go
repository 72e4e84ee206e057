package rules

// TODO
func watchdogs(c *Case) Outcome { return skipped("TODO") }
