package rules

func gpuDriver(*Case) Outcome { return skipped("not built") }

func gpuHealth(*Case) Outcome { return skipped("not built") }

func gpuFabric(*Case) Outcome { return skipped("not built") }
