package lesson

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/cost"
)

// What one token is read from: a 32-bit id, or a patch of 16 by 16 pixels in three colours.
const (
	textToken  = 4
	imageToken = 16 * 16 * 3
)

// drive is the assumed rate of one NVMe drive.
const drive = 5 * cost.GB

func dataRoutes() Figure {
	return Figure{Draw: func(_ []int, step, _ int) Frame {
		s := jobOn(usualNode)
		sent, saved := cost.FormatSize(s.Sent()), cost.FormatSize(s.Checkpoint()/float64(s.Nodes))
		// A route has an arrow for each link: to the GPU, host memory, the NIC and storage.
		routes := []struct{ gpu, host, nic, storage, caption string }{
			{"▸", "", "▸", "", "Gradients, by NCCL: " + sent + " a step. With GPUDirect RDMA, the NIC reads them straight from GPU memory."},
			{"▸", "↑↓", "▸", "", "The same gradients without GPUDirect RDMA stop in host memory on the way. Storage still plays no part."},
			{"◂", "↑↓", "", "◂", "Training text, by the data loader: " + cost.FormatSize(s.Loaded(textToken)) + " a step. The CPU prepares it in host memory. NCCL plays no part."},
			{"▸", "↑↓", "", "▸", "This node's " + saved + " of a checkpoint, by torch.save: copied into host memory, then written."},
			{"▸", "", "", "▸", "The same checkpoint with GPUDirect Storage (GDS), by cuFile: the drive reads it straight from GPU memory."},
		}
		r := routes[min(step, len(routes)-1)]
		link := func(arrow, idle string, length int) Span {
			if arrow == "" {
				return Span{strings.Repeat(idle, length), Quiet}
			}
			return Span{strings.Repeat(arrow, length), Active}
		}
		text := func(indent int, s string) Span { return Span{strings.Repeat(" ", indent) + s, Plain} }
		return Frame{Steps: len(routes), Caption: r.caption, Lines: []Line{
			estimatedJob(s),
			{text(20, "[ Host memory ]")},
			{text(26, ""), link(strings.Replace(r.host, "↑↓", "↑", 1), "┊", 1), link(strings.Replace(r.host, "↑↓", "↓", 1), " ", 1)},
			{text(23, "╭──────╮")},
			{text(23, "│      │ "), link(r.nic, "╌", 6), text(1, "[ NIC ] "), link(r.nic, "╌", 6), text(1, "[ Other nodes ]")},
			{text(0, "[ GPU memory ] "), link(r.gpu, "╌", 7), text(1, "│ PCIe │")},
			{text(23, "│      │ "), link(r.storage, "╌", 6), text(1, "[ Drive, or a NIC to a file server ]")},
			{text(23, "╰──────╯")},
		}}
	}}
}

func dataBytes() Figure {
	kinds := map[float64]string{textToken: "text", imageToken: "images"}
	data := newDial("Training on", func(token float64) string { return kinds[token] }, 0, textToken, imageToken)
	every := newDial("Checkpoint every", func(steps int) string { return fmt.Sprint(steps, " steps") }, 1, 100, 1000, 10000)
	return Figure{[]Control{data.Control, every.Control}, func(choices []int, _, _ int) Frame {
		s, token, steps := jobOn(usualNode), data.values[choices[0]], every.values[choices[1]]
		loaded, saved, period := s.Loaded(token), s.Checkpoint()/float64(s.Nodes), stepOf(s).Time()
		const columns = "%-12s %-9s %12s  %-18s %13s"
		row := func(what, path string, bytes float64, when string, seconds float64) Line {
			return toned(Plain, columns, what, path, cost.FormatSize(bytes), when, cost.FormatRate(bytes/seconds))
		}
		return Frame{
			Lines: []Line{estimatedJob(s), toned(Quiet, columns, "What", "Path", "For one node", "When", "On average"),
				row("Gradients", "network", s.Sent(), "every step", period),
				row("Data loader", "storage", loaded, "every step", period),
				row("Checkpoint", "storage", saved, fmt.Sprintf("every %d steps", steps), period*float64(steps)), nil,
				toned(Quiet, "Assumed: a ring; %s read for each token; a checkpoint of %s for", cost.FormatSize(token), cost.FormatSize(cost.CheckpointBytes)),
				toned(Quiet, "each parameter (weights and optimiser), shared out among the nodes."),
			},
			Caption: fmt.Sprintf("From one checkpoint to the next, the network carries %s as much as storage does.",
				multiple(s.Sent()/(loaded+saved/float64(steps)))),
			Values: map[string]string{"sent": cost.FormatSize(s.Sent()), "loaded": cost.FormatSize(loaded), "saved": cost.FormatSize(saved)},
		}
	}}
}

func checkpointSave() Figure {
	s := jobOn(usualNode)
	storage, writers := newDial("Storage takes", cost.FormatRate, 0, cost.GB, drive, 8*drive), countDial("GPUs that write", 1, 1, s.GPUs)
	return Figure{[]Control{storage.Control, writers.Control}, func(choices []int, _, _ int) Frame {
		gpu, size := presetNamed(usualNode).GPU, s.Checkpoint()/float64(s.Nodes)
		rate, count := storage.values[choices[0]], writers.values[choices[1]]
		copied, direct := gpu.Save(size, count, rate, false), gpu.Save(size, count, rate, true)
		row := func(name string, save cost.Save) Line {
			return slices.Concat(toned(Plain, "%-12s %8s  ", name, cost.FormatTime(save.Time())),
				stacked(copied.Time(), 52, waiting(save.Copy), computing(save.Write)))
		}
		gain, limit := cost.FormatShare(copied.Copy/copied.Time()), "Storage is the limit, and GDS does not make a drive faster."
		if copied.Copy > copied.Write/3 {
			limit = "Storage is fast enough for the copy to matter: this is where GDS pays."
		}
		return Frame{
			Lines: []Line{estimated("one node saves its %s of a checkpoint", cost.FormatSize(size)), toned(Quiet, "%23s░ copy into host memory  █ write", ""),
				row("Without GDS", copied), row("With GDS", direct), nil,
				toned(Quiet, "Assumed: each GPU's copy runs at %s, and ends before the write begins.", cost.FormatRate(cost.HostCopyRate))},
			Caption: "GDS saves " + gain + " of the time. " + limit,
			Values: map[string]string{"rate": cost.FormatRate(rate), "copied": cost.FormatTime(copied.Time()), "direct": cost.FormatTime(direct.Time()),
				"faster": cost.FormatTime(gpu.Save(size, count, drive, false).Time()), "drive": cost.FormatRate(drive)},
		}
	}}
}

func sharedLink() Figure {
	network := networkDial(0, 100*cost.Gb, 400*cost.Gb, jobOn(usualNode).Network.Rate)
	shared := newDial("Files use", func(same bool) string { return map[bool]string{true: "the same link", false: "their own link"}[same] }, 0, true, false)
	return Figure{[]Control{network.Control, shared.Control}, func(choices []int, _, _ int) Frame {
		quiet := jobOver(network.values[choices[0]])
		saving := quiet
		if shared.values[choices[1]] {
			saving.Cluster = quiet.Beside(drive)
		}
		usual, slowed := stepOf(quiet), stepOf(saving)
		row := func(name string, s cost.Step) Line {
			return slices.Concat(toned(Plain, "%-20s %8s  ", name, cost.FormatTime(s.Time())),
				stacked(2*usual.Time(), 44, computing(s.Compute), waiting(s.Exposed)))
		}
		caption := fmt.Sprintf("The save takes %s of the link, and steps take %s as long until it ends.",
			cost.FormatShare(1-saving.Network.Rate/quiet.Network.Rate), multiple(slowed.Time()/usual.Time()))
		if slowed.Time() < 1.05*usual.Time() {
			caption = "The gradients have all the bandwidth that they need, so steps keep their pace."
		}
		return Frame{Caption: caption, Lines: []Line{estimatedJob(quiet), toned(Quiet, "%29s  █ computing  ░ waiting for gradients", "Step"),
			row("Between checkpoints", usual), row("During a save", slowed), nil,
			toned(Quiet, "Assumed: each node writes %s to a file server, in the background.", cost.FormatRate(drive))}}
	}}
}
