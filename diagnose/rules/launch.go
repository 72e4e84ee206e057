package rules

func ranksAgree(*Case) Outcome { return skipped("not built") }

func settingsValid(*Case) Outcome { return skipped("not built") }
