package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// RankState is a rank's part in a hang.
type RankState string

// The states.
const (
	Culprit RankState = "culprit"
	Waiting RankState = "waiting"
	Silent  RankState = "silent" // nothing is known of it
	Done    RankState = "done"   // it has finished whatever it entered, and nobody waits for it
)

// RankStates lists the states as a legend does.
var RankStates = []RankState{Culprit, Waiting, Silent, Done}

// RankMap shows where every rank of a hung job stands.
type RankMap struct {
	World int `json:"world"`
	// AtLeast is set when nothing gives the job's size, so that World only reaches the highest rank in sight.
	AtLeast bool    `json:"at_least,omitempty"`
	Hosts   int     `json:"hosts"`  // that are known by name
	Tallies []Tally `json:"states"` // of the states that some rank has
	Nodes   []Node  `json:"-"`      // by their lowest rank
}

// Tally is all the ranks in one state.
type Tally struct {
	State RankState `json:"state"`
	Count int       `json:"count"`
	Ranks Spans     `json:"ranks"`
	Hosts string    `json:"hosts,omitempty"` // folded for people, and cut short if that is still long
}

// Node is a host's ranks. Those whose host is unknown are put in blocks without one.
type Node struct {
	Host    string
	Spans   Spans
	Culprit bool // the cause names it, or a rank of it
}

// Span is a run of ranks in one state.
type Span struct {
	First, Last int
	State       RankState
}

// Spans are in rising order.
type Spans []Span

// Add appends a span, as part of the last if it continues that.
func (s Spans) Add(span Span) Spans {
	if last := len(s) - 1; last >= 0 && s[last].Last+1 == span.First && s[last].State == span.State {
		s[last].Last = span.Last
		return s
	}
	return append(s, span)
}

// Count gives the number of ranks.
func (s Spans) Count() (n int) {
	for _, span := range s {
		n += span.Last - span.First + 1
	}
	return n
}

// In gives the spans of one state.
func (s Spans) In(state RankState) Spans {
	return slices.DeleteFunc(slices.Clone(s), func(span Span) bool { return span.State != state })
}

// Holds reports whether a rank is among them.
func (s Spans) Holds(rank int) bool {
	return slices.ContainsFunc(s, func(span Span) bool { return span.First <= rank && rank <= span.Last })
}

// ranges joins neighbours, whatever their states.
func (s Spans) ranges() Spans {
	var joined Spans
	for _, span := range s {
		joined = joined.Add(Span{First: span.First, Last: span.Last})
	}
	return joined
}

// list gives "0-4,6,8-15", with zeros in front of a number that has fewer digits than width.
func (s Spans) list(width int) string {
	var text []byte
	for _, span := range s {
		text = fmt.Appendf(text, ",%0*d", width, span.First)
		if span.Last > span.First {
			text = fmt.Appendf(text, "-%0*d", width, span.Last)
		}
	}
	return strings.TrimPrefix(string(text), ",")
}

// fold lists the first ranges, and counts the rest.
func (s Spans) fold(width int) string {
	if len(s) <= maxRanges {
		return s.list(width)
	}
	return fmt.Sprintf("%s and %d more", s[:maxRanges].list(width), s[maxRanges:].Count())
}

// MarshalText gives every range.
func (s Spans) MarshalText() ([]byte, error) { return []byte(s.ranges().list(0)), nil }

// UnmarshalText lets a program read a Result back. The states are the tally's to give.
func (s *Spans) UnmarshalText(text []byte) error {
	*s = nil
	for part := range strings.SplitSeq(string(text), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(cmp.Or(to, from))
		if err := cmp.Or(errFirst, errLast); err != nil {
			return err
		}
		*s = append(*s, Span{First: first, Last: last})
	}
	return nil
}

// Name gives "rank 3" or "ranks 0-7,12", and counts what would be too many ranges.
func (s Spans) Name() string {
	if s.Count() == 1 {
		return "rank " + s.list(0)
	}
	return "ranks " + s.ranges().fold(0)
}

// Count gives the number of ranks in a state.
func (m *RankMap) Count(state RankState) int {
	if i := slices.IndexFunc(m.Tallies, func(t Tally) bool { return t.State == state }); i >= 0 {
		return m.Tallies[i].Count
	}
	return 0
}

// Telling gives the state that stands for some nodes: a culprit, or else the one that is rarest in the job.
func (m *RankMap) Telling(nodes []Node) (telling RankState) {
	for _, node := range nodes {
		if node.Culprit {
			return Culprit
		}
		for _, span := range node.Spans {
			if telling == "" || span.State != telling && m.Count(span.State) < m.Count(telling) {
				telling = span.State
			}
		}
	}
	return telling
}

// Like reports whether two nodes can be shown as one. A culprit that has a name never is.
func (n Node) Like(other Node) bool {
	named := n.Host != ""
	if n.Culprit != other.Culprit || named != (other.Host != "") || n.Culprit && named {
		return false
	}
	return slices.Equal(n.pattern(), other.pattern())
}

// pattern numbers the ranks from 0, as the node's local ranks.
func (n Node) pattern() (local Spans) {
	next := 0
	for _, span := range n.Spans {
		last := next + span.Last - span.First
		local, next = local.Add(Span{next, last, span.State}), last+1
	}
	return local
}
