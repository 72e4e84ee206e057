package rules

func started(*Case) Outcome { return skipped("TODO") }

func transport(*Case) Outcome { return skipped("TODO") }

func tcpInterface(*Case) Outcome { return skipped("TODO") }

func rails(*Case) Outcome { return skipped("TODO") }

func gpuDirect(*Case) Outcome { return skipped("TODO") }

func insideNode(*Case) Outcome { return skipped("TODO") }

func costlySettings(*Case) Outcome { return skipped("TODO") }

func messageSize(*Case) Outcome { return skipped("TODO") }
