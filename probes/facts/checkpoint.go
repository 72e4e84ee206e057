package facts

// DirectAlignment is the multiple of which an offset must be for cuFile to transfer it directly.
const DirectAlignment = 4096

// Checkpoint is the layout of a file that torch.save wrote. Tensors that share their memory count as one, and
// empty ones do not count.
type Checkpoint struct {
	File int `json:"file"` // an index into Logs.Files
	// NoIndex is set when the zip's index, which is written last, is missing or damaged. Nothing else is then known.
	NoIndex bool `json:"no_index,omitempty"`
	// NoChecksums is set when even the pickle has none, so that a tensor without one need not have been reserved.
	NoChecksums bool `json:"no_checksums,omitempty"`
	Tensors     int  `json:"tensors"`

	// Examined is all the tensors, or an even sample if there are very many. The rest are parts of it.
	Examined  Tensors `json:"examined,omitzero"`
	Unaligned Tensors `json:"unaligned,omitzero"`
	Reserved  Tensors `json:"reserved,omitzero"`    // without a checksum, as skip_data leaves them whether filled later or not
	Zero      Tensors `json:"zero,omitzero"`        // reserved, and zeros wherever they were sampled
	ZeroAtEnd Tensors `json:"zero_at_end,omitzero"` // those of them that no tensor with data follows
	Holes     Tensors `json:"holes,omitzero"`       // reserved, with blocks that the file system does not hold; Bytes counts those
}

// Tensors counts the tensors of one kind.
type Tensors struct {
	Count int      `json:"count"`
	Bytes int64    `json:"bytes"`
	First []Tensor `json:"first,omitempty"` // a few, in the file's order
}

// Tensor is the entry data/Key of a checkpoint.
type Tensor struct {
	Key    int   `json:"key"`
	Offset int64 `json:"offset"`
	Bytes  int64 `json:"bytes"`
	Holes  int64 `json:"holes,omitempty"` // bytes
}
