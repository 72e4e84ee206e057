package facts

// Benchmark is one run of an nccl-tests program.
type Benchmark struct{}
