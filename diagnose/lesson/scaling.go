package lesson

import (
	"fmt"
	"slices"

	"unstick/diagnose/cost"
)

// transport is one job on one kind of node, as NCCL may come to run it.
type transport struct {
	name, assumes string
	cost.Setup
}

const overTCP = 3

func transportDial(initial int) dial[transport] {
	healthy, tcp := jobOn(usualNode), jobOn("h100-tcp")
	ring, copied := healthy, healthy
	ring.Algorithm, copied.Cluster = cost.Ring, healthy.ThroughHost(presetNamed(usualNode).GPU)
	return newDial("NCCL uses", func(t transport) string { return t.name }, initial,
		transport{"healthy RDMA", "RDMA at " + gigabits(healthy.Network.Rate) + " a node", healthy},
		transport{"NCCL_ALGO=Ring", "a ring for every message", ring},
		transport{"no GPUDirect", "each byte crosses one PCIe link twice", copied},
		transport{"TCP", "TCP fills one port of " + gigabits(tcp.Network.Rate), tcp})
}

func (t transport) heading() Line {
	return estimated("%s parameters on H100s; %s", cost.FormatCount(t.Parameters), t.assumes)
}

// speedUp is the job's tokens a second against those of one node.
func speedUp(s cost.Setup) float64 {
	one := s
	one.Nodes = 1
	return float64(s.Nodes) * stepOf(one).Time() / stepOf(s).Time()
}

func moreNodes() Figure {
	uses, counts := transportDial(overTCP), []int{1, 2, 4, 8, 16, 32, 64}
	return Figure{[]Control{uses.Control}, func(choices []int, step, _ int) Frame {
		t := uses.values[choices[0]]
		step = min(step, len(counts)-1)
		lines := []Line{t.heading(), toned(Quiet, "  %5s %8s %9s %11s  █ computing  ░ waiting", "Nodes", "Step", "Speed-up", "Efficiency")}
		for i, nodes := range counts {
			if i > step {
				lines = append(lines, toned(Quiet, "  %5d", nodes))
				continue
			}
			t.Nodes = nodes
			s := stepOf(t.Setup)
			row := pointed(i == step, "%5d %8s %9s %11s  ", nodes, cost.FormatTime(s.Time()), multiple(speedUp(t.Setup)), cost.FormatShare(s.Efficiency()))
			lines = append(lines, slices.Concat(row, stacked(s.Time(), 36, computing(s.Compute), waiting(s.Exposed))))
		}
		caption := fmt.Sprintf("%d nodes do %s the work of one, and each GPU waits %s a step.", t.Nodes, multiple(speedUp(t.Setup)),
			cost.FormatTime(stepOf(t.Setup).Exposed))
		if t.Nodes == 1 {
			caption = "One node does not use the network, so a network fault cannot show. Step on to add nodes."
		} else if speedUp(t.Setup) < 1 {
			caption += " The job was faster on one node."
		}
		return Frame{Lines: lines, Caption: caption, Steps: len(counts)}
	}}
}

func transportsCompared() Figure {
	nodes, uses := countDial("Nodes", 2, 1, 2, 8, 64), transportDial(0)
	return Figure{[]Control{nodes.Control}, func(choices []int, _, _ int) Frame {
		signs := []string{"via NET/IB/0/GDRDMA", "NCCL_ALGO set by environment", "via NET/IB/0", "via NET/Socket/0"}
		lines := []Line{estimated("%s parameters on H100s", cost.FormatCount(uses.values[0].Parameters)),
			toned(Quiet, "%-15s %-29s %8s  Efficiency", "NCCL uses", "With NCCL_DEBUG=INFO it logs", "Step")}
		values := map[string]string{"nodes": fmt.Sprint(nodes.values[choices[0]])}
		for i, t := range uses.values {
			t.Nodes = nodes.values[choices[0]]
			s := stepOf(t.Setup)
			values[[]string{"healthy", "ring", "copied", "tcp"}[i]] = cost.FormatTime(s.Time())
			row := toned(Plain, "%-15s %-29s %8s  %4s ", t.name, signs[i], cost.FormatTime(s.Time()), cost.FormatShare(s.Efficiency()))
			lines = append(lines, slices.Concat(row, stacked(s.Time(), 15, computing(s.Compute), waiting(s.Exposed))))
		}
		lines = append(lines, nil, toned(Quiet, "Assumed: %s.", uses.values[overTCP].assumes), toned(Quiet, "Without GPUDirect, %s.", uses.values[2].assumes))
		return Frame{Lines: lines, Values: values,
			Caption: "Change the nodes. TCP costs dearly from the second node on. A forced ring gets worse with each node, as its hops add up."}
	}}
}

func remedies() Figure {
	uses := transportDial(overTCP)
	return Figure{[]Control{uses.Control}, func(choices []int, _, _ int) Frame {
		const overclock = 1.25
		t := uses.values[choices[0]]
		clocks, batch := t.Setup, t.Setup
		clocks.Compute *= overclock
		batch.Tokens *= 2
		tries := []struct {
			key, name string
			cost.Setup
		}{{"now", "Nothing", t.Setup}, {"memory", "More GPU memory", t.Setup}, {"clocks", "GPU clocks up " + cost.FormatShare(overclock-1), clocks},
			{"batch", "Twice the batch", batch}, {"fixed", "Healthy RDMA, no setting", uses.values[0].Setup}}
		lines := []Line{t.heading(),
			toned(Quiet, "%-26s %10s %14s %9s %11s", fmt.Sprintf("On %d nodes, try", t.Nodes), "Computing", "Communicating", "Step", "Efficiency")}
		values := map[string]string{"nodes": fmt.Sprint(t.Nodes), "overclock": cost.FormatShare(overclock - 1)}
		for _, try := range tries {
			s := stepOf(try.Setup)
			values[try.key] = cost.FormatTime(s.Time())
			lines = append(lines, toned(Plain, "%-26s %10s %14s %9s %11s", try.name, cost.FormatTime(s.Compute), cost.FormatTime(s.Communication),
				cost.FormatTime(s.Time()), cost.FormatShare(s.Efficiency())))
		}
		caption := "Only the last row shortens the communicating. A larger batch does more work for each all-reduce, which hides the fault and leaves it there."
		if choices[0] == 0 {
			caption = "With a healthy network, computing is what limits the step. Only now do faster clocks pay in full."
		}
		return Frame{Lines: lines, Caption: caption, Values: values}
	}}
}
