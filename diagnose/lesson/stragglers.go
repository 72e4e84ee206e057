package lesson

import (
	"fmt"
	"slices"

	"unstick/diagnose/cost"
)

func lateRank() Figure {
	const shown, culprit = 5, 2
	slower := newDial("One GPU takes", func(times float64) string { return multiple(times) + " as long" }, 2, 1, 1.2, 1.5, 2)
	nodes := countDial("Nodes", 1, 2, 8, 64)
	return Figure{[]Control{slower.Control, nodes.Control}, func(choices []int, step, _ int) Frame {
		setup := jobOn(usualNode)
		setup.Nodes, setup.Window = nodes.values[choices[1]], 0
		usual, late := stepOf(setup), setup.Step(setup.Straggling(slower.values[choices[0]]))
		full, wait := setup.Step(setup.Straggling(slices.Max(slower.values))).Time(), late.Compute-usual.Compute
		moments := []float64{usual.Compute, late.Compute, late.Time()}
		step = min(step, len(moments)-1)
		now := moments[step]
		lines := []Line{estimatedJob(setup), toned(Quiet, "%-10s%-52s %12s", "", "█ computing  ░ waiting  ▒ all-reduce, not overlapped", "Time in NCCL")}
		for rank := range shown {
			name, compute := fmt.Sprint("Rank ", rank), usual.Compute
			switch rank {
			case culprit:
				compute = late.Compute
			case shown - 1:
				name = fmt.Sprint(setup.Ranks()-rank, " more")
			}
			compute, inNCCL := min(compute, now), "-"
			if now > compute {
				inNCCL = cost.FormatTime(now - compute)
			}
			lines = append(lines, slices.Concat(toned(Plain, "%-10s", name),
				stacked(full, 52, computing(compute), waiting(min(late.Compute, now)-compute), sending(max(now-late.Compute, 0))), toned(Plain, " %12s", inNCCL)))
		}
		caption := []string{
			fmt.Sprintf("After %s, every rank but rank %d has finished computing, and calls the all-reduce.", cost.FormatTime(now), culprit),
			fmt.Sprintf("The sum needs rank %d, so %d GPUs wait %s. They spin meanwhile, and nvidia-smi shows them as fully busy.", culprit, setup.Ranks()-1,
				cost.FormatTime(wait)),
			fmt.Sprintf("The step takes %s instead of %s. The culprit is the rank that spent the least time in NCCL.", cost.FormatTime(now),
				cost.FormatTime(usual.Time())),
		}[step]
		if wait == 0 {
			caption = fmt.Sprintf("All ranks arrive together, so nobody waits. The step takes %s.", cost.FormatTime(usual.Time()))
		}
		return Frame{Lines: lines, Caption: caption, Steps: len(moments), Values: map[string]string{"others": fmt.Sprint(setup.Ranks() - 1),
			"victim": cost.FormatTime(wait + late.Communication), "culprit": cost.FormatTime(late.Communication), "wait": cost.FormatTime(wait)}}
	}}
}

func slowLink() Figure {
	flows, nodes := countDial("Flows on one link", 1, 1, 2, 4, 8), countDial("Nodes", 1, 4, 8, 64)
	return Figure{[]Control{flows.Control, nodes.Control}, func(choices []int, _, _ int) Frame {
		p, share := presetNamed(usualNode), 1/float64(flows.values[choices[0]])
		c := p.Cluster(nodes.values[choices[1]])
		usual, slowed := c.Best(layeredSize), c.AtPace(share).Best(layeredSize)
		links := c.Nodes * p.Rails
		average := p.Rail * (float64(links-1) + share) / float64(links)
		rate := func(name string, rate float64) Line {
			return slices.Concat(toned(Plain, "%-22s", name), stacked(p.Rail, 42, computing(rate)), toned(Plain, " %s", cost.FormatRate(rate)))
		}
		takes := func(name string, e cost.Estimate) Line {
			full := c.AtPace(1 / float64(slices.Max(flows.values))).Best(layeredSize).Time()
			return slices.Concat(toned(Plain, "%-22s", name), stacked(full, 42, sending(usual.Time()), waiting(e.Time()-usual.Time())),
				toned(Plain, " %s", cost.FormatTime(e.Time())))
		}
		caption := fmt.Sprintf("The average link has lost %s of its rate, yet the all-reduce takes %s as long. Look for the worst link, never at the average.",
			cost.FormatShare(1-average/p.Rail), multiple(slowed.Time()/usual.Time()))
		if share == 1 {
			caption = "The job has every link to itself. Add a flow from another job."
		}
		return Frame{Caption: caption, Lines: []Line{
			estimated("all-reduce of %s on %d nodes of %d H100s; flows share equally", cost.FormatSize(layeredSize), c.Nodes, c.GPUs),
			toned(Quiet, "What the job can get from"),
			rate(fmt.Sprintf("  each of %d links", links-1), p.Rail), rate("  the shared link", p.Rail*share), rate("  the average link", average),
			toned(Quiet, "Time of the all-reduce"), takes("  alone", usual), takes("  with that link", slowed),
		}}
	}}
}

func slowTail() Figure {
	const pause = 1.0 // seconds
	rarity := newDial("A rank is late", func(steps int) string { return fmt.Sprint("1 step in ", steps) }, 1, 100, 1000, 10000)
	return Figure{[]Control{rarity.Control}, func(choices []int, _, _ int) Frame {
		setup, steps := jobOn(usualNode), rarity.values[choices[0]]
		lines := []Line{estimated("a late rank costs %s, and ranks are late independently", cost.FormatTime(pause)),
			toned(Quiet, "%5s  %-39s %13s %13s", "Ranks", "Steps that wait for someone", "Step on time", "Average step")}
		values := map[string]string{"rarity": fmt.Sprint(steps), "own": fmt.Sprintf("%g%%", 100/float64(steps))}
		for _, setup.Nodes = range []int{1, 4, 16, 64, 128, 512} {
			chance, usual := cost.AnyLate(1/float64(steps), setup.Ranks()), stepOf(setup).Time()
			lines = append(lines, slices.Concat(toned(Plain, "%5d  %4s ", setup.Ranks(), cost.FormatShare(chance)),
				stacked(1, 34, sending(chance), stretch{1, "·", Quiet}),
				toned(Plain, " %13s %13s", cost.FormatTime(usual), cost.FormatTime(usual+chance*pause))))
			if setup.Nodes == 128 {
				values["ranks"], values["chance"] = fmt.Sprint(setup.Ranks()), cost.FormatShare(chance)
			}
		}
		return Frame{Lines: lines, Values: values,
			Caption: fmt.Sprintf("What one rank suffers in %s of its steps, a job of %s ranks suffers in %s of them.", values["own"], values["ranks"],
				values["chance"])}
	}}
}
