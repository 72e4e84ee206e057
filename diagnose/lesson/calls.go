package lesson

import "slices"

// What a call does, where it is not the name of a collective.
const (
	sends    = "send"
	receives = "recv"
	computes = "compute"
	stalls   = "stall" // outside NCCL, for ever
)

// call is one line of a rank's program.
type call struct {
	op      string
	text    string
	with    []int  // the other members of its communicator, or its peer
	tensor  string // NCCL never sees this
	count   int
	grouped bool // it starts together with the call before it
}

func (c call) isTransfer() bool { return c.op == sends || c.op == receives }

type callState int

const (
	notCalled callState = iota
	inCall
	returned
	mixedUp // it returned, with another tensor's data
)

// playback is some ranks part of the way through their programs. A rank finishes each call or group before its next,
// as a CUDA stream does, and no message is small enough to wait in a buffer.
type playback struct {
	programs [][]call
	states   [][]callState
	mover    int // the rank that moved last, or -1
	started  call
	met      []int // the ranks whose calls that move completed
}

// play gives the state after each move. The ranks take turns until none can go on.
func play(programs [][]call) []playback {
	now := playback{programs: programs, mover: -1}
	for _, program := range programs {
		now.states = append(now.states, make([]callState, len(program)))
	}
	history := []playback{now}
	for rank, idle := 0, 0; idle < len(programs); rank = (rank + 1) % len(programs) {
		idle++
		if !slices.Contains(now.states[rank], inCall) && slices.Contains(now.states[rank], notCalled) {
			now, idle = now.moved(rank), 0
			history = append(history, now)
		}
	}
	return history
}

func (p playback) moved(rank int) playback {
	p.states, p.mover, p.met = slices.Clone(p.states), rank, nil
	for i := range p.states {
		p.states[i] = slices.Clone(p.states[i])
	}
	program, first := p.programs[rank], slices.Index(p.states[rank], notCalled)
	p.started = program[first]
	for i := first; i == first || i < len(program) && program[i].grouped; i++ {
		p.states[rank][i] = inCall
		p.meet(rank, i)
	}
	return p
}

// counterpart finds the call of another rank that NCCL pairs with this one: by its place in the order alone.
func (p playback) counterpart(rank int, c call, other int) (int, bool) {
	members := func(rank int, c call) []int { return slices.Sorted(slices.Values(append([]int{rank}, c.with...))) }
	for i, theirs := range p.programs[other] {
		if p.states[other][i] == inCall && slices.Equal(members(rank, c), members(other, theirs)) &&
			c.isTransfer() == theirs.isTransfer() && (!c.isTransfer() || c.op != theirs.op) {
			return i, true
		}
	}
	return 0, false
}

func agree(a, b call) bool { return a.count == b.count && (a.isTransfer() || a.op == b.op) }

// meet completes a call, and its counterparts, if all of those have been made and agree.
func (p *playback) meet(rank, i int) {
	c, outcome, places := p.programs[rank][i], returned, map[int]int{rank: i}
	if c.op == stalls {
		return
	}
	for _, other := range c.with {
		j, made := p.counterpart(rank, c, other)
		if !made || !agree(c, p.programs[other][j]) {
			return
		}
		places[other] = j
		if c.tensor != p.programs[other][j].tensor {
			outcome = mixedUp
		}
	}
	for member, j := range places {
		p.states[member][j] = outcome
		if p.programs[member][j].op == sends {
			p.states[member][j] = returned
		}
	}
	p.met = append(p.met, c.with...)
}

// pending gives the first call that a rank is in.
func (p playback) pending(rank int) (call, bool) {
	if i := slices.Index(p.states[rank], inCall); i >= 0 {
		return p.programs[rank][i], true
	}
	return call{}, false
}

// awaited lists the ranks that have not made the calls that a rank needs, and says whether one has made a wrong call.
func (p playback) awaited(rank int) (absent []int, mismatched bool) {
	for i, c := range p.programs[rank] {
		if p.states[rank][i] != inCall {
			continue
		}
		for _, other := range c.with {
			if j, made := p.counterpart(rank, c, other); !made {
				absent = append(absent, other)
			} else if !agree(c, p.programs[other][j]) {
				mismatched = true
			}
		}
	}
	slices.Sort(absent)
	return slices.Compact(absent), mismatched
}

// ending is how a playback stops.
type ending int

const (
	allFinish ending = iota
	wrongData
	deadlocked
	callsDiffer
	oneStalls
)

// ending gives the deepest cause, and for a stall its rank.
func (p playback) ending() (end ending, culprit int) {
	for rank, states := range p.states {
		c, stuck := p.pending(rank)
		switch _, mismatched := p.awaited(rank); {
		case c.op == stalls:
			return oneStalls, rank
		case mismatched:
			end = max(end, callsDiffer)
		case stuck:
			end = max(end, deadlocked)
		case slices.Contains(states, mixedUp):
			end = max(end, wrongData)
		}
	}
	return end, 0
}
