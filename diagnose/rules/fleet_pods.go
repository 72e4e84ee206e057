package rules

// TODO kube
func podsSay(*Fleet) Outcome { return skipped("") }
