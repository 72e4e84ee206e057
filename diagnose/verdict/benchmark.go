package verdict

// Judgement is what a benchmark's result comes to.
type Judgement string

// The judgements.
const (
	WrongValues Judgement = "wrong-values"
	Collapsed   Judgement = "collapsed" // large sizes get far less than smaller ones did
	Low         Judgement = "low"
	Normal      Judgement = "normal"
	Unjudged    Judgement = "unjudged"
)

// Benchmark is one run of an nccl-tests program, judged. Whatever its output does not tell is left out.
type Benchmark struct {
	Source     string   `json:"source"` // FILE:LINE of its start
	Title      string   `json:"title"`  // such as "all_reduce on 2 nodes of 8 H100 SXM"
	Collective string   `json:"collective,omitempty"`
	GPUs       []string `json:"gpus,omitempty"` // the models
	Ranks      int      `json:"ranks,omitempty"`
	Nodes      int      `json:"nodes,omitempty"`
	Hosts      []string `json:"hosts,omitempty"`

	Points    []Point    `json:"points"`           // by size
	Largest   Point      `json:"largest,omitzero"` // the best of the largest sizes, which is what is judged
	Reference *Reference `json:"reference,omitempty"`

	Judgement Judgement `json:"judgement"`
	Summary   string    `json:"summary"`
	Command   string    `json:"command,omitempty"` // that would settle it, if it cannot be judged
}

// Point is the bus bandwidth at one size.
type Point struct {
	Bytes int64   `json:"bytes"`
	Bus   float64 `json:"busbw"` // GB/s
}

// Reference is what such hardware gives at large sizes.
type Reference struct {
	Bus    float64       `json:"busbw"`
	Kind   ReferenceKind `json:"kind"`
	For    string        `json:"for"`              // the hardware
	Source string        `json:"source,omitempty"` // who published it
}

// ReferenceKind says where a reference comes from.
type ReferenceKind string

// The kinds of reference.
const (
	Published ReferenceKind = "published"
	PassMark  ReferenceKind = "pass mark" // a vendor's
	Modelled  ReferenceKind = "modelled"  // where nothing is published
	SiteFloor ReferenceKind = "site floor"
)
