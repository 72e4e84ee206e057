package lesson

import "fmt"

func resultsFigure() Figure {
	const ranks = 3
	start := ownNumbers(ranks)
	summed := start.after(ringAllReduce(ranks))
	collectives := []struct {
		name, caption string
		before, after func(rank int) []int
	}{
		{"all_reduce", "Every rank gets the sum, place by place. At each step, training uses this to add up gradients: every rank's corrections to the model.",
			func(rank int) []int { return start[rank] }, func(rank int) []int { return summed[rank] }},
		{"broadcast", "Every rank gets a copy of one rank's data, here rank 0's.",
			func(rank int) []int { return start[rank] }, func(int) []int { return start[0] }},
		{"reduce_scatter", "The same sum as all_reduce, but each rank gets only its own part.",
			func(rank int) []int { return start[rank] }, func(rank int) []int { return summed[rank][rank : rank+1] }},
		{"all_gather", "Each rank brings one part, and every rank gets all the parts.",
			func(rank int) []int { return summed[rank][rank : rank+1] }, func(rank int) []int { return summed[rank] }},
	}
	control := Control{Name: "Call"}
	for _, c := range collectives {
		control.Choices = append(control.Choices, c.name)
	}
	return Figure{Controls: []Control{control}, Draw: func(choices []int, _, _ int) Frame {
		c, lines := collectives[choices[0]], []Line{toned(Quiet, "%10s%-21s%s", "", "before", "after")}
		for rank := range ranks {
			lines = append(lines, Line{spanf(Plain, "rank %d    %-16s →   ", rank, fmt.Sprintf("%3d", c.before(rank))), spanf(Good, "%3d", c.after(rank))})
		}
		return Frame{Lines: lines, Caption: c.caption}
	}}
}

// completionFigure lets Python queue its lines until one needs a result, and then the GPU work through them.
func completionFigure() Figure {
	const columns, collective = "%-28s%-22s%s", 1
	code := []string{"loss.backward()", "dist.all_reduce(loss)", "optimizer.step()", "print(loss.item())"}
	reads := len(code) - 1
	return Figure{Controls: []Control{{Name: "The other rank", Choices: []string{"calls too", "never calls"}}}, Draw: func(choices []int, step, _ int) Frame {
		reach := []int{len(code), collective}[choices[0]] // how many lines the GPU can finish
		step = min(step, len(code)+reach)
		queued, done := min(step, len(code)), max(0, step-len(code))
		hangs := done == reach && reach < len(code)
		lines := []Line{toned(Quiet, columns, "", "Python", "the GPU")}
		for i, text := range code {
			python, gpu, tone := "✓ returned", "· queued", Plain
			switch {
			case i >= queued:
				python, gpu, tone = "", "", Quiet
			case i < done:
				gpu, tone = "✓ done", Good
			case i == reads:
				python, tone = "o waits for the GPU", Active
			case i == done && hangs:
				gpu, tone = "o waits for the other rank", Bad
			}
			lines = append(lines, toned(tone, columns, text, python, gpu))
		}
		caption := "The GPU works through its queue, in order."
		switch {
		case step == 0:
			caption = "This is one rank. Press → to run its first line."
		case hangs:
			caption = "A hang. Python's stack shows loss.item(), two lines past the call that is stuck. The GPU spins as it waits, so it looks fully busy."
		case done == len(code):
			caption = "Only now is the all-reduce known to be complete, on this rank."
		case step <= reads:
			caption = code[step-1] + " returns as soon as its work is queued."
		case done == 0:
			caption = "item() needs the number itself, so here Python stops to wait."
		}
		return Frame{Lines: lines, Caption: caption, Steps: len(code) + reach + 1}
	}}
}
