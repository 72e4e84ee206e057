package verdict

// Event is one thing that happened, to one rank or to many alike.
type Event struct {
	// Time is as the line gives it, which may be without a zone, a year or a day. It is the earliest of the event's lines.
	Time string `json:"time,omitempty"`
	// Offset is in seconds from the first event that has one. It is absent without a time, or when that is from a clock
	// which cannot be compared with the others.
	Offset *float64 `json:"offset,omitempty"`
	Lasted float64  `json:"lasted,omitempty"` // seconds until the last of its lines
	Fault  bool     `json:"fault,omitempty"`  // it is the cause itself, and no effect
	Who    string   `json:"who,omitempty"`
	What   string   `json:"what"`
	Lines  int      `json:"lines"` // that it stands for
	Evidence
}
