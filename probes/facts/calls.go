package facts

// Communicator is what the COLL lines of its members say. Members that logged none are there too.
type Communicator struct {
	ID      string   `json:"id"` // NCCL's commId
	Size    int      `json:"size"`
	Members []Caller `json:"members"`
}

// Caller is one process's collectives in one communicator.
type Caller struct {
	Process int `json:"process"` // an index into Logs.Processes
	Calls   int `json:"calls"`   // how many it logged
	// Counted is set when NCCL's own opCount agrees with Calls, which shows that no line was lost.
	Counted bool `json:"counted,omitempty"`
	// Elsewhere is set when the process's very last call is a send or a receive, or in a communicator without an id.
	Elsewhere bool   `json:"elsewhere,omitempty"`
	Last      []Call `json:"last,omitempty"` // the last few, oldest first
	Line      *Line  `json:"line,omitempty"` // of the last. Of members that are alike, only the first has it
}

// Call is a collective's arguments.
type Call struct {
	Op       string `json:"op"`
	Count    int    `json:"count"`
	Datatype int    `json:"datatype"` // ncclDataType_t
}
