package facts

// Watchdogs is what PyTorch's own checks on collectives said in the latest run.
type Watchdogs struct {
	Alarms       []Alarm       `json:"alarms,omitempty"`
	RollCalls    []RollCall    `json:"roll_calls,omitempty"`
	Fingerprints []Fingerprint `json:"fingerprints,omitempty"`
	GlooWorld    int           `json:"gloo_world,omitempty"` // the size of Gloo's largest group
	Horovod      HorovodStall  `json:"horovod,omitzero"`     // only a warning, so Any leaves it out
}

// HorovodStall is the list under the last warning of Horovod's stall inspector.
type HorovodStall struct {
	Ranks  []int `json:"ranks,omitempty"`  // that have not submitted a tensor
	Line   Line  `json:"line"`             // the first entry
	Last   int   `json:"last"`             // the line of the last entry
	Differ bool  `json:"differ,omitempty"` // they do not all lack the same tensors
	Fatal  bool  `json:"fatal,omitempty"`  // Horovod shuts down over it
}

// Any reports whether a check failed.
func (w Watchdogs) Any() bool { return len(w.Alarms)+len(w.RollCalls)+len(w.Fingerprints) > 0 }

// Speaker is the process that wrote a line. Each number may be Unknown.
type Speaker struct {
	Rank  int `json:"rank"`  // global, from "[rank3]:"
	Label int `json:"label"` // the launcher's, which may number a whole node
	Local int `json:"local"` // within the process group
}

// AlarmKind says what made a process speak.
type AlarmKind int8

// The kinds of alarm.
const (
	AlarmTimeout  AlarmKind = iota // its own NCCL operation timed out
	AlarmSignal                    // it was told of a timeout, and gave the default group's counters
	AlarmStuck                     // its watchdog thread stopped making progress
	AlarmGloo                      // its own Gloo operation timed out
	AlarmPeerLeft                  // a peer's exit ended its Gloo operation; kept only beside AlarmGloo
)

// Alarm joins the lines of one process about one event. Numbers that they lack are Unknown.
type Alarm struct {
	Speaker
	Kind  AlarmKind    `json:"kind"`
	Line  Line         `json:"line"`
	Group ProcessGroup `json:"group,omitzero"`

	Seq       int    `json:"seq"`
	Op        string `json:"op,omitempty"`
	In        int    `json:"in"` // elements
	Out       int    `json:"out"`
	Enqueued  int    `json:"enqueued"`  // 0 for nothing
	Completed int    `json:"completed"` // likewise
	From      int    `json:"from"`      // the global rank that sent the signal
}

// DefaultGroupName is PyTorch's name for the group of all ranks. Log lines call it the GUID.
const DefaultGroupName = "0"

// ProcessGroup is how a line names its group. It is empty before PyTorch 2.3.
type ProcessGroup struct {
	ID          string `json:"id,omitempty"`   // local to a process, so different groups share it
	GUID        string `json:"guid,omitempty"` // from 2.5
	Description string `json:"description,omitempty"`
}

// Default reports whether it is the group of all ranks.
func (g ProcessGroup) Default() bool {
	return g.Description == "default_pg" || g.GUID == DefaultGroupName || g.GUID == "" && g.ID == "0"
}

// Standing is what a roll call says of ranks.
type Standing int8

// The standings.
const (
	Joined        Standing = iota // they are in collective Seq
	Lagging                       // they finished Seq, which may be 0, and joined no other
	MissedBarrier                 // monitored_barrier did not hear from them
)

// RollCall is a line of a desync report, or of monitored_barrier. Its ranks count within their group.
type RollCall struct {
	Standing Standing `json:"standing"`
	Ranks    []int    `json:"ranks"`
	Seq      int      `json:"seq,omitempty"`
	Op       string   `json:"op,omitempty"`
	Writer   int      `json:"writer"` // the global rank, or Unknown
	Line     Line     `json:"line"`
}

// Fingerprint is a mismatch that TORCH_DISTRIBUTED_DEBUG=DETAIL caught.
type Fingerprint struct {
	Rank  int               `json:"rank"`  // global, or Unknown
	Calls []FingerprintCall `json:"calls"` // the writer's own, then the first that differs, which old releases leave out
	Line  Line              `json:"line"`
}

// FingerprintCall is one rank's call.
type FingerprintCall struct {
	Local int    `json:"local"`
	Seq   int    `json:"seq"`
	Op    string `json:"op,omitempty"`
	Shape string `json:"shape,omitempty"`
	Type  string `json:"type,omitempty"`
}
