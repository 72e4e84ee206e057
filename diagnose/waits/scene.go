// Package waits follows who waits for whom, across process groups, to the ranks that wait for nobody. It knows nothing
// of where its facts come from: watchdogs, COLL lines, flight recorders and RAS all make a Scene.
package waits

import "unstick/diagnose/verdict"

// Scene is what one source says of a job. Ranks are global.
type Scene struct {
	Groups []Group
	// Whole is set when every live rank would have had a place, so that one without any is suspect. An excerpt is not whole.
	Whole bool
}

// Group is a process group or a communicator.
type Group struct {
	Name    string // for people: "default_pg", "TP 3"
	Members []int  // nil if unknown; a member may have no place
	Places  []Place
}

// Place is where one rank stands in one group.
type Place struct {
	Rank    int
	Entered int64 // the sequence number of the last collective that it entered, or 0
	// Waiting says whether it is still in a collective of this group. With Perhaps, a rank that has entered a
	// collective which a member has not is taken to wait in it.
	Waiting Tristate
	// Calls are those that may be compared with other members', by rising Seq: the unfinished ones, or else the last few.
	Calls []Call
	// Evidence is called for only a few places. It may be nil.
	Evidence func() verdict.Evidence
}

// Tristate is for what a source may not tell.
type Tristate int8

// Its values.
const (
	Perhaps Tristate = iota
	Yes
	No
)

// Call is one collective. Whatever is empty is unknown, and never a mismatch.
type Call struct {
	Seq  int64
	Op   string // as the source words it
	Size string // left empty where members may differ, as in all-to-all
	Type string // of the data
}
