package rules

// TODO slurm
func slurmSays(*Fleet) Outcome { return skipped("") }
