package facts

import "time"

// Logs is what one pass over a job's logs found.
type Logs struct {
	Files         []LogFile      `json:"files,omitempty"`
	Processes     []LogProcess   `json:"processes,omitempty"` // of the latest run, in order of appearance
	Matches       []Match        `json:"matches,omitempty"`   // in the order of the input, without repeats
	Excerpts      []Excerpt      `json:"excerpts,omitempty"`  // for people: rules never read them
	Remarks       []Remark       `json:"remarks,omitempty"`   // of the latest run
	Collectives   Collectives    `json:"collectives,omitzero"`
	Communicators []Communicator `json:"communicators,omitempty"` // those with COLL lines
	Benchmarks    []Benchmark    `json:"benchmarks,omitempty"`
	Checkpoints   []Checkpoint   `json:"checkpoints,omitempty"`
	GDS           GDSReports     `json:"gds,omitzero"`
	Watchdogs     Watchdogs      `json:"watchdogs,omitzero"`
	Recorders     Recorders      `json:"recorders,omitzero"`
	RAS           RASReports     `json:"ras,omitzero"`
	Stacks        Stacks         `json:"stacks,omitzero"`
	Deaths        Deaths         `json:"deaths,omitzero"`
	Supplied      bool           `json:"supplied,omitempty"` // by the user, rather than found
	// Deduplicated is set when Ray folded repeated lines, so that a missing line proves nothing.
	Deduplicated bool `json:"deduplicated,omitempty"`
	// Following says, for people, what is being read again as it grows. Rules never read it.
	Following string `json:"following,omitempty"`
}

// Progress is how far a pass over the logs has come. A total is 0 while it is unknown.
type Progress struct {
	Bytes, TotalBytes int64
	Files, TotalFiles int
	Elapsed           time.Duration
}

// Recognised reports whether any line was understood.
func (l *Logs) Recognised() bool {
	return l != nil && (len(l.Processes)+len(l.Matches)+len(l.Remarks)+len(l.Benchmarks)+len(l.Checkpoints)+l.Collectives.Sampled > 0 ||
		l.GDS.Any() || l.Watchdogs.Any() || l.Recorders.Any() || l.RAS.Any() || l.Stacks.Any() || l.Deaths.Any())
}

// LogFile is one input.
type LogFile struct {
	Name     Path      `json:"name"`
	Via      Path      `json:"via,omitempty"`    // where it can be read again
	Member   Path      `json:"member,omitempty"` // what Name has after the name of the archive that holds it
	Bytes    int64     `json:"bytes"`
	Lines    int       `json:"lines"`
	Modified time.Time `json:"modified,omitzero"`
	State    State     `json:"state"`             // ok only when it was read to its end
	Problem  string    `json:"problem,omitempty"` // why not
	// Variables is set when it has py-spy's values of variables, which may be anything. It then gives no excerpts.
	Variables bool `json:"variables,omitempty"`
}

// Line is a line of a log as it stands, secrets aside.
type Line struct {
	File   int    `json:"file"` // an index into Files
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Excerpt is a run of lines of one file.
type Excerpt struct {
	File  int      `json:"file"`
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

// Phase is how far a process has come in NCCL's start-up. The order is the same in every release,
// although the lines that mark each phase are not.
type Phase int

// The phases of start-up.
const (
	PhaseNone       Phase = iota // has not reached NCCL
	PhaseLoaded                  // NCCL is loaded, and no communicator is begun
	PhaseBootstrap               // waits for the root, or for its ring neighbours
	PhaseLinked                  // linked to both ring neighbours; waits for the rest of the ring
	PhaseTopology                // every rank has joined; they exchange topology
	PhaseConnecting              // sets up transports
	PhaseComplete
)

// LogProcess is what one process said through NCCL.
type LogProcess struct {
	Host   Host `json:"host"`
	PID    int  `json:"pid"`
	Device int  `json:"device"`
	// Rank and World come from its largest communicator; Label is the launcher's own number for it.
	Rank  int `json:"rank"`
	World int `json:"world,omitempty"`
	Label int `json:"label"`
	Nodes int `json:"nodes,omitempty"` // the most that any of its communicators spans; logged from 2.20

	Version   Version           `json:"version,omitzero"`
	Settings  map[string]string `json:"settings,omitempty"` // the variables that NCCL said it read
	Bootstrap *LoggedInterface  `json:"bootstrap,omitempty"`
	Sockets   []LoggedInterface `json:"sockets,omitempty"` // of the Socket transport
	Network   string            `json:"network,omitempty"` // "IB", "Socket" or a plugin
	// ViaP2P and ViaNetwork say how its first channel is connected.
	ViaP2P     bool `json:"via_p2p,omitempty"`
	ViaNetwork bool `json:"via_network,omitempty"`

	Phase     Phase        `json:"phase"`
	PhaseLine Line         `json:"phase_line"`
	LastSetUp int          `json:"last_set_up,omitempty"` // the line at which it last began or connected anything
	Open      []Membership `json:"open,omitempty"`        // communicators that it has begun and nobody has finished
	Completed int          `json:"completed,omitempty"`   // communicators that it has finished
	Connected bool         `json:"connected,omitempty"`   // it has connected some transport to the end
	Ended     bool         `json:"ended,omitempty"`       // it has torn a communicator down
}

// LoggedInterface is an interface that NCCL said it uses.
type LoggedInterface struct {
	Name    string  `json:"name"`
	Address Address `json:"address"`
	Line    Line    `json:"line"`
}

// Membership is a process's place in one communicator.
type Membership struct {
	ID   string `json:"id"` // NCCL's commId, which all members share
	Rank int    `json:"rank"`
	Size int    `json:"size"`
}

// Match is a line that a signature recognised, or an NCCL warning that none did.
type Match struct {
	Signature string `json:"signature,omitempty"`
	Line      Line   `json:"line"`
	Count     int    `json:"count"`
	Last      int    `json:"last"`              // the line of the last repeat
	Process   int    `json:"process"`           // an index into Processes, or Unknown
	Label     int    `json:"label"`             // the launcher's number before the line, or Unknown
	Earlier   bool   `json:"earlier,omitempty"` // it belongs to a run before the latest
	Host      Host   `json:"host,omitempty"`    // from NCCL's prefix
	Attempt   int    `json:"attempt,omitempty"` // how many automatic restarts came before it in its file
	PID       int    `json:"pid,omitempty"`     // from the prefix of cufile.log
	// Peer and Values hold the named groups of the signature's pattern; "peer" and "port" go to Peer.
	Peer   Endpoint          `json:"peer,omitzero"`
	Values map[string]string `json:"values,omitempty"`
}
