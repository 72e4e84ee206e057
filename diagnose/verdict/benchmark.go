package verdict

// Benchmark is one run of an nccl-tests program, judged.
type Benchmark struct{}
