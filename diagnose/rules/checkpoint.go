package rules

func checkpointSound(*Case) Outcome { return skipped("TODO") }
