package rules

func gdsReports(*Case) Outcome { return skipped("TODO") }
