package rules

func masterName(*Case) Outcome { return skipped("not built") }

func masterListens(*Case) Outcome { return skipped("not built") }
