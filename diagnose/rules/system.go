package rules

func sharedMemory(*Case) Outcome { return skipped("not built") }

func limits(*Case) Outcome { return skipped("not built") }
