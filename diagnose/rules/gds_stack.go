package rules

func gdsTorch(*Case) Outcome { return skipped("TODO") }

func gdsLibrary(*Case) Outcome { return skipped("TODO") }

func gdsConfig(*Case) Outcome { return skipped("TODO") }

func gdsPlatform(*Case) Outcome { return skipped("TODO") }

func gdsPath(*Case) Outcome { return skipped("TODO") }

func gdsContainer(*Case) Outcome { return skipped("TODO") }

func gdsTransport(*Case) Outcome { return skipped("TODO") }

func gdsBuffers(*Case) Outcome { return skipped("TODO") }

func gdsTraffic(*Case) Outcome { return skipped("TODO") }
