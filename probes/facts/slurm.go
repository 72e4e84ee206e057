package facts

// SlurmJob is what Slurm says of a job. TODO slurm
type SlurmJob struct {
	ID string `json:"id"`
}
