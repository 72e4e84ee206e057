package rules

func portRates(*Case) Outcome { return skipped("TODO") }

func linkErrors(*Case) Outcome { return skipped("TODO") }

func congestion(*Case) Outcome { return skipped("TODO") }
