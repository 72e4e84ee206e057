package rules

func addressing(*Case) Outcome { return skipped("not built") }
