package rules

func rdmaAccess(*Case) Outcome { return skipped("not built") }

func rdmaPorts(*Case) Outcome { return skipped("not built") }

func rdmaAddressing(*Case) Outcome { return skipped("not built") }

func memlock(*Case) Outcome { return skipped("not built") }
