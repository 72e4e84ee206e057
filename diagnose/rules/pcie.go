package rules

func peerTraffic(*Case) Outcome { return skipped("not built") }
