package cost

// Assumptions, and no measurements.
const (
	// CheckpointBytes is what is saved for each parameter: the weight and Adam's two moments, each in 32 bits.
	CheckpointBytes = 12
	// HostCopyRate is a guess at how fast one process moves data from its GPU into the kernel's page cache.
	HostCopyRate = 10 * GB
)

// Checkpoint is the size of one, over all ranks.
func (j Job) Checkpoint() float64 { return j.Parameters * CheckpointBytes }

// Loaded is what a node's data loaders read for one step.
func (s Setup) Loaded(tokenBytes float64) float64 { return float64(s.GPUs) * s.Tokens * tokenBytes }

// Save is the cost of writing a node's part of a checkpoint.
type Save struct {
	Copy  float64 // into host memory; nothing with GPUDirect Storage
	Write float64
}

// Time is the whole cost. The copy and the write take turns.
func (s Save) Time() float64 { return s.Copy + s.Write }

// Save estimates how so many such GPUs of one node write size bytes between them, to storage that takes the given rate.
func (g GPU) Save(size float64, writers int, rate float64, direct bool) Save {
	s := Save{Write: size / min(rate, float64(writers)*g.PCIe*pcieEfficiency)}
	if !direct {
		s.Copy = size / (float64(writers) * HostCopyRate)
	}
	return s
}
