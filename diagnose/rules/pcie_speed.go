package rules

func nicDistance(*Case) Outcome { return skipped("TODO") }

func pcieLinks(*Case) Outcome { return skipped("TODO") }

func pcieRedirect(*Case) Outcome { return skipped("TODO") }
