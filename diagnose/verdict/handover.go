package verdict

import "time"

// Handover is what the next person needs beside the diagnosis.
type Handover struct {
	AsOf    time.Time `json:"as_of,omitzero"`
	Aliased bool      `json:"aliased,omitempty"` // names and addresses are aliases
	Tried   []Attempt `json:"tried,omitempty"`
	// Comparison is set by the caller, from diagnose.Compare.
	Comparison *Comparison `json:"comparison,omitempty"`
	// Titles gives the title of each cause, by its id.
	Titles map[string]string `json:"-"`
}

// Owner is who should act on a cause.
type Owner string

// The owners.
const (
	User    Owner = "user"
	Admin   Owner = "admin"
	Network Owner = "network"
	Vendor  Owner = "vendor"
)

// Words names the owner in a sentence. It is empty for one that does not exist.
func (o Owner) Words() string {
	return map[Owner]string{
		User: "the job's owner", Admin: "the cluster admin", Network: "the network team", Vendor: "the hardware vendor, through the cluster admin",
	}[o]
}

// Attempt is a fix that the user made, with what checking again showed.
type Attempt struct {
	At      time.Time `json:"at"`
	What    string    `json:"what"`
	Outcome string    `json:"outcome"`
}

// Comparison sets a node against an earlier capture.
type Comparison struct {
	Since   time.Time `json:"since"`
	Changes []Change  `json:"changes"`
	// Unmatched names the sources that only one of the two could read.
	Unmatched []string `json:"unmatched,omitempty"`
}

// Change is one difference. Old or New is empty for what was added or has gone.
type Change struct {
	Area string `json:"area"` // versions, settings, links or topology
	What string `json:"what"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (c Change) String() string {
	switch {
	case c.Old == "":
		return c.What + " is new: " + c.New
	case c.New == "":
		return c.What + " is gone. It was " + c.Old
	}
	return c.What + " was " + c.Old + ", and is now " + c.New
}
