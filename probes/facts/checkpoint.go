package facts

// Checkpoint is the layout of a file that torch.save wrote.
type Checkpoint struct{}
