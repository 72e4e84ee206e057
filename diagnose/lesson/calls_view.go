package lesson

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// callsFigure steps through the programs that the choices give, with a column for each rank.
func callsFigure(programs func(choices []int) [][]call, controls ...Control) Figure {
	return Figure{Controls: controls, Draw: func(choices []int, step, _ int) Frame {
		history := play(programs(choices))
		now := history[min(step, len(history)-1)]
		caption := now.moveCaption()
		if step >= len(history)-1 {
			caption = now.endCaption()
		}
		return Frame{Lines: now.columns(), Caption: caption, Steps: len(history)}
	}}
}

var callLooks = map[callState]Span{notCalled: {"·", Quiet}, inCall: {"o", Active}, returned: {"✓", Good}, mixedUp: {"!", Bad}}

const callLegend = "✓ done   o waiting   · not called yet"

func (p playback) columns() []Line {
	width, legend := min(30, leastWidth/len(p.programs)), callLegend
	lines := make([]Line, 2+len(slices.MaxFunc(p.programs, func(a, b []call) int { return len(a) - len(b) })))
	for rank, program := range p.programs {
		cells := make([]Span, len(lines))
		cells[0], cells[len(cells)-1] = spanf(Plain, "rank %d", rank), p.standing(rank)
		for i, c := range program {
			look, bracket := callLooks[p.states[rank][i]], ""
			if c.op == stalls && p.states[rank][i] == inCall {
				look = Span{"✗", Bad}
			}
			if c.grouped || i+1 < len(program) && program[i+1].grouped {
				bracket, legend = "[ ", callLegend+"   [ one group"
			}
			cells[i+1] = spanf(look.Tone, "%s %s%s", look.Text, bracket, c.text)
		}
		for i, cell := range cells {
			lines[i] = append(lines[i], spanf(cell.Tone, "%-*s", width, cell.Text))
		}
	}
	return append(lines, nil, toned(Quiet, "%s", legend))
}

func (p playback) standing(rank int) Span {
	c, _ := p.pending(rank)
	switch absent, mismatched := p.awaited(rank); {
	case c.op == stalls:
		return Span{"→ STUCK", Bad}
	case mismatched:
		return Span{"→ MISMATCH", Bad}
	case len(absent) > 0:
		return Span{"→ waits for " + joinRanks(absent, ","), Active}
	case slices.Contains(p.states[rank], mixedUp):
		return Span{"→ WRONG DATA", Bad}
	case !slices.Contains(p.states[rank], notCalled):
		return Span{"→ finished", Good}
	}
	return Span{}
}

func joinRanks(ranks []int, between string) string {
	var names []string
	for _, rank := range ranks {
		names = append(names, strconv.Itoa(rank))
	}
	return strings.Join(names, between)
}

func (p playback) moveCaption() string {
	if p.mover < 0 {
		return "Each column is one rank's calls, from the top. Press → to run them."
	}
	_, waits := p.pending(p.mover)
	switch {
	case p.started.op == stalls:
		return fmt.Sprintf("Rank %d gets stuck in its own code, outside NCCL.", p.mover)
	case p.started.op == computes:
		return fmt.Sprintf("Rank %d does some work of its own.", p.mover)
	case len(p.met) > 0 && waits:
		return fmt.Sprintf("Rank %d starts its group. One transfer completes, and the other waits.", p.mover)
	case waits:
		return fmt.Sprintf("Rank %d calls %s, and waits.", p.mover, p.started.op)
	case p.started.isTransfer():
		return fmt.Sprintf("Rank %d's %s meets its other half on rank %d, and the data moves.", p.mover, p.started.op, p.met[0])
	}
	return fmt.Sprintf("Rank %d is the last member to call %s, so it completes for all.", p.mover, p.started.op)
}

func (p playback) endCaption() string {
	switch end, culprit := p.ending(); end {
	case oneStalls:
		return fmt.Sprintf("A hang. Those who wait will time out and complain. Rank %d is the cause, and has no call to time out.", culprit)
	case callsDiffer:
		return "The calls that meet do not agree. NCCL does not compare them: it may hang, as here, or fail, or return wrong data."
	case deadlocked:
		return "A deadlock. Each waits for a call that the next can only make once its own wait is over. Nothing is broken, and nothing will move."
	case wrongData:
		return "No hang and no error, but the calls marked ! met the wrong tensor. The sizes agreed, so nothing noticed."
	default:
		return "Every call has met its match, and every rank finishes. Now change a setting."
	}
}
