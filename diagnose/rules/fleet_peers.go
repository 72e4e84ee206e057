package rules

// TODO cross
func allRanks(*Fleet) Outcome { return skipped("") }

// TODO cross
func peersAgree(*Fleet) Outcome { return skipped("") }

// TODO cross
func callsArrive(*Fleet) Outcome { return skipped("") }
