package rules

func cpuPlacement(*Case) Outcome { return skipped("TODO") }

func throttling(*Case) Outcome { return skipped("TODO") }

func nvlinks(*Case) Outcome { return skipped("TODO") }

func straggler(*Case) Outcome { return skipped("TODO") }

func storage(*Case) Outcome { return skipped("TODO") }
