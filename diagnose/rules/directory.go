package rules

func whichDirectory(*Case) Outcome { return skipped("TODO") }

func gdsFilesystem(*Case) Outcome { return skipped("TODO") }

func gdsDrives(*Case) Outcome { return skipped("TODO") }

func writable(*Case) Outcome { return skipped("TODO") }

func driveHealth(*Case) Outcome { return skipped("TODO") }

func openFlags(*Case) Outcome { return skipped("TODO") }

func gdsTopology(*Case) Outcome { return skipped("TODO") }
