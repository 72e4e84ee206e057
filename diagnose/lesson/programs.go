package lesson

import (
	"fmt"
	"slices"
	"strings"
)

func sendTo(peer int) call {
	return call{op: sends, text: fmt.Sprint("send to ", peer), with: []int{peer}}
}

func receiveFrom(peer int) call {
	return call{op: receives, text: fmt.Sprint("recv from ", peer), with: []int{peer}}
}

func (c call) of(tensor string, count int) call {
	c.tensor, c.count, c.text = tensor, count, fmt.Sprintf("%s(%s[%d])", c.op, tensor, count)
	return c
}

func allReduceIn(rank int, members ...int) call {
	return call{op: "all_reduce", text: "all_reduce {" + joinRanks(members, ",") + "}",
		with: slices.DeleteFunc(slices.Clone(members), func(member int) bool { return member == rank })}
}

var loadBatch = call{op: stalls, text: "next(loader)"}

func participationFigure() Figure {
	return callsFigure(func(choices []int) (programs [][]call) {
		for rank := range 4 {
			members := [][]int{{0, 1, 2, 3}, {rank &^ 1, rank | 1}}[choices[1]]
			load, reduce := call{op: computes, text: loadBatch.text}, allReduceIn(rank, members...)
			if choices[1] == 0 {
				reduce.text = "all_reduce {all}"
			}
			programs = append(programs, []call{load, reduce})
		}
		if choices[0] == 1 {
			programs[2][0] = loadBatch
		}
		return programs
	}, Control{Name: "Rank 2", Choices: []string{"gets its batch", "never does"}}, Control{Name: "Communicators", Choices: []string{"one of four", "two pairs"}})
}

// exchangeWith is a send and a receive, in either order, and perhaps as one group.
func exchangeWith(to, from int, receiveFirst, grouped bool) []call {
	calls := []call{sendTo(to), receiveFrom(from)}
	if receiveFirst {
		slices.Reverse(calls)
	}
	calls[1].grouped = grouped
	return calls
}

func swapFigure() Figure {
	orders := []string{"sends first", "receives first"}
	return callsFigure(func(choices []int) [][]call {
		return [][]call{exchangeWith(1, 1, choices[0] == 1, false), exchangeWith(0, 0, choices[1] == 1, false)}
	}, Control{Name: "Rank 0", Choices: orders}, Control{Name: "Rank 1", Choices: orders, Default: 1})
}

func shiftFigure() Figure {
	const ranks = 4
	return callsFigure(func(choices []int) (programs [][]call) {
		for rank := range ranks {
			receiveFirst := []bool{false, rank%2 == 1, true}[choices[0]]
			programs = append(programs, exchangeWith((rank+1)%ranks, (rank+ranks-1)%ranks, receiveFirst, choices[1] == 1))
		}
		return programs
	}, Control{Name: "Who sends first", Choices: []string{"all", "even ranks", "none"}}, Control{Name: "Grouped", Choices: []string{"no", "yes"}})
}

func inOrderFigure() Figure {
	return callsFigure(func(choices []int) [][]call {
		const tokens = 512
		labels := []int{tokens, 8}[choices[1]]
		receiver := []call{receiveFrom(0).of("tokens", tokens), receiveFrom(0).of("labels", labels)}
		if choices[0] == 1 {
			slices.Reverse(receiver)
		}
		return [][]call{{sendTo(1).of("tokens", tokens), sendTo(1).of("labels", labels)}, receiver}
	}, Control{Name: "Rank 1 receives", Choices: []string{"in the same order", "in the other"}},
		Control{Name: "Their sizes", Choices: []string{"equal", "different"}})
}

func pipelineFigure() Figure {
	const stages = 4
	return callsFigure(func(choices []int) (programs [][]call) {
		for rank := range stages {
			program := []call{{op: computes, text: "forward"}}
			if rank == choices[0]-1 {
				program[0].op = stalls
			}
			if rank < stages-1 {
				program = append(program, sendTo(rank+1), receiveFrom(rank+1))
			}
			program = append(program, call{op: computes, text: "backward"})
			if rank > 0 {
				program = slices.Concat([]call{receiveFrom(rank - 1)}, program, []call{sendTo(rank - 1)})
			}
			programs = append(programs, program)
		}
		return programs
	}, Control{Name: "Stuck", Choices: []string{"none", "rank 0", "rank 1", "rank 2", "rank 3"}, Default: 3})
}

func slipControl(first int) Control {
	return Control{Name: "Rank 1", Choices: []string{"agrees", "skips a call", "has another size", "swaps two", "is stuck"}, Default: first}
}

func slipPrograms(choices []int) (programs [][]call) {
	for rank := range 2 {
		reduce, broadcast := allReduceIn(rank, 0, 1), call{op: "broadcast", with: []int{1 - rank}}
		programs = append(programs, []call{reduce.of("grads", 4096), reduce.of("loss", 1), reduce.of("norm", 1), broadcast.of("stop", 1)})
	}
	switch odd := programs[1]; choices[0] {
	case 1:
		programs[1] = slices.Delete(odd, 2, 3)
	case 2:
		odd[0] = odd[0].of("grads", 4000)
	case 3:
		odd[1], odd[2] = odd[2], odd[1]
	case 4:
		programs[1] = slices.Insert(odd, 1, loadBatch)
	}
	return programs
}

func mismatchFigure() Figure { return callsFigure(slipPrograms, slipControl(1)) }

// mismatchLogsFigure writes what PyTorch's watchdog says of the call that each rank is left in.
func mismatchLogsFigure() Figure {
	return Figure{Controls: []Control{slipControl(1)}, Draw: func(choices []int, _, _ int) Frame {
		history := play(slipPrograms(choices))
		last := history[len(history)-1]
		var lines []Line
		for rank := range last.programs {
			c, waits := last.pending(rank)
			if !waits || c.op == stalls {
				lines = append(lines, toned(Quiet, "(no timeout from rank %d)", rank), nil, nil)
				continue
			}
			lines = append(lines, toned(Plain, "[Rank %d] Watchdog caught collective operation timeout:", rank),
				toned(Active, "  WorkNCCL(SeqNum=%d, OpType=%s, NumelIn=%d, NumelOut=%[3]d, ...)",
					slices.Index(last.states[rank], inCall)+1, strings.ToUpper(strings.ReplaceAll(c.op, "_", "")), c.count), nil)
		}
		end, _ := last.ending()
		return Frame{Lines: lines[:len(lines)-1], Caption: map[ending]string{
			allFinish:   "A healthy job logs no timeout.",
			wrongData:   "The logs are as quiet as a healthy job's. Only the numbers are wrong.",
			callsDiffer: "The same SeqNum with another OpType or NumelIn: the calls differ.",
			oneStalls:   "One rank times out and the other is silent. Look at the silent one.",
		}[end]}
	}}
}

func circleFigure() Figure {
	return callsFigure(func(choices []int) [][]call {
		first, second := allReduceIn(2, 1, 2), allReduceIn(2, 0, 2)
		return [][]call{
			{allReduceIn(0, 0, 1), allReduceIn(0, 0, 2)},
			{allReduceIn(1, 1, 2), allReduceIn(1, 0, 1)},
			[][]call{{first, second}, {second, first}, {loadBatch, first, second}}[choices[0]],
		}
	}, Control{Name: "Rank 2", Choices: []string{"joins 1 first", "joins 0 first", "is stuck"}, Default: 1})
}
