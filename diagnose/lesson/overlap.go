package lesson

import (
	"fmt"
	"slices"

	"unstick/diagnose/cost"
)

const timelineCells = 56

// passes draws a GPU's step. Its backward pass is the part that can hide messages.
func passes(s cost.Step, full float64) Line {
	backward := jobOn(usualNode).Window * s.Compute
	return slices.Concat(toned(Plain, "%-9s", "GPU"),
		stacked(full, timelineCells, stretch{s.Compute - backward, "▅", Plain}, computing(backward), waiting(s.Exposed)),
		toned(Plain, " %s", cost.FormatTime(s.Time())))
}

func passesLegend() Line {
	return toned(Quiet, "%-9s▅ forward  █ backward  ▒ all-reduce  ░ waiting   time →", "")
}

func overlapDial() dial[float64] {
	return newDial("Overlap", func(window float64) string { return map[bool]string{false: "off", true: "on"}[window > 0] }, 1, 0, jobOn(usualNode).Window)
}

func overlapValues(s cost.Step) map[string]string {
	return map[string]string{"compute": cost.FormatTime(s.Compute), "communication": cost.FormatTime(s.Communication),
		"exposed": cost.FormatTime(s.Exposed), "step": cost.FormatTime(s.Time()), "sum": cost.FormatTime(s.Compute + s.Communication)}
}

func bucketsInTurn() Figure {
	const buckets = 4
	overlap := overlapDial()
	return Figure{[]Control{overlap.Control}, func(choices []int, step, _ int) Frame {
		setup := jobOn(usualNode)
		setup.Bucket, setup.Window = setup.Gradients()/buckets, overlap.values[choices[0]]
		s := stepOf(setup)
		full := s.Compute + s.Communication
		step = min(step, buckets)
		lines := []Line{estimatedJob(setup), passesLegend(), passes(s, full)}
		caption := fmt.Sprintf("The GPU computes for %s, and %s of gradients must be summed. Here they go in %d buckets: step through them.",
			cost.FormatTime(s.Compute), cost.FormatSize(setup.Gradients()), buckets)
		for i := range buckets {
			line, b := toned(Plain, "Bucket %d ", i+1), s.Bucket(i, setup.Window)
			if i < step {
				line = append(line, stacked(full, timelineCells, gap(b.Leaves), sending(b.Done-b.Leaves))...)
				caption = fmt.Sprintf("Bucket %d leaves at %s, and is summed by %s. ", i+1, cost.FormatTime(b.Leaves), cost.FormatTime(b.Done))
				switch {
				case b.Done <= s.Compute:
					caption += "The GPU computes meanwhile, so it costs nothing."
				case setup.Window == 0:
					caption += "Without overlap, the GPU waits for every bucket."
				default:
					caption += fmt.Sprintf("No computing is left to hide the last one, so the GPU waits %s.", cost.FormatTime(s.Exposed))
				}
			}
			lines = append(lines, line)
		}
		return Frame{Lines: lines, Caption: caption, Steps: buckets + 1, Values: overlapValues(s)}
	}}
}

func bucketDial() dial[float64] {
	return newDial("Bucket", cost.FormatSize, 2, 256*cost.KiB, cost.MiB, jobOn(usualNode).Bucket, cost.GiB, 4*cost.GiB, 16*cost.GiB)
}

// networkBusy lays out the messages of a step. When they are too many to tell apart, it draws them as one, and says so.
func networkBusy(s cost.Step, window float64) (busy []stretch, note Line) {
	const drawable = 8
	if s.Messages > drawable {
		from := s.Bucket(0, window).Leaves
		if s.Communication < 0.95*(s.Time()-from) {
			note = toned(Quiet, "%-9sIt rests between messages, too briefly to draw.", "")
		}
		return []stretch{gap(from), sending(s.Time() - from)}, note
	}
	end := 0.0
	for i := range int(s.Messages) {
		b := s.Bucket(i, window)
		busy, end = append(busy, gap(b.Leaves-end), sending(b.Done-b.Leaves)), b.Done
	}
	return busy, nil
}

func stepTimeline() Figure {
	network, bucket, overlap := halvedNetworks(), bucketDial(), overlapDial()
	return Figure{[]Control{network.Control, bucket.Control, overlap.Control}, func(choices []int, _, _ int) Frame {
		setup := jobOver(network.values[choices[0]])
		setup.Bucket, setup.Window = bucket.values[choices[1]], overlap.values[choices[2]]
		s := stepOf(setup)
		// A fixed scale lets the step be seen to grow, until it no longer fits.
		full := max(s.Time(), 2*s.Compute)
		busy, note := networkBusy(s, setup.Window)
		caption := fmt.Sprintf("Computing hides %s of the communication. The GPU waits %s in each step.", cost.FormatShare(max(s.Overlap(), 0)),
			cost.FormatTime(s.Exposed))
		if setup.Window > 0 && s.Communication > setup.Window*s.Compute {
			caption += " The messages take longer than the whole backward pass."
		}
		return Frame{Caption: caption, Values: overlapValues(s), Lines: []Line{estimatedJob(setup), passesLegend(), passes(s, full),
			slices.Concat(toned(Plain, "%-9s", "Network"), stacked(full, timelineCells, busy...)), note,
			toned(Plain, "Messages: %s of %s, at %s each, which is %s in all", cost.FormatCount(s.Messages), cost.FormatSize(s.Message.Size),
				cost.FormatTime(s.Message.Time()), cost.FormatTime(s.Communication)),
		}}
	}}
}

func bucketSizes() Figure {
	network := halvedNetworks()
	return Figure{[]Control{network.Control}, func(choices []int, _, _ int) Frame {
		setup := jobOver(network.values[choices[0]])
		usual, sizes := setup.Bucket, bucketDial().values[1:]
		values := map[string]string{"bucket": cost.FormatSize(usual), "step": cost.FormatTime(stepOf(setup).Time())}
		lines := []Line{estimatedJob(setup), toned(Quiet, "  %7s %9s %8s  █ computing  ░ waiting", "Bucket", "Messages", "Step")}
		var steps []cost.Step
		for _, setup.Bucket = range sizes {
			steps = append(steps, stepOf(setup))
		}
		small, large := steps[0], steps[len(steps)-1]
		for i, s := range steps {
			row := pointed(sizes[i] == usual, "%7s %9s %8s  ", cost.FormatSize(sizes[i]), cost.FormatCount(s.Messages), cost.FormatTime(s.Time()))
			lines = append(lines, slices.Concat(row, stacked(max(small.Time(), large.Time()), 46, computing(s.Compute), waiting(s.Exposed))))
		}
		values["large_step"] = cost.FormatTime(large.Time())
		return Frame{Lines: lines, Values: values,
			Caption: fmt.Sprintf("The smallest buckets spend %s a step on fixed delays alone. The largest holds everything, so it leaves when computing ends.",
				cost.FormatTime(small.Messages*small.Message.Latency))}
	}}
}
