package lesson

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/cost"
	"unstick/playbooks"
)

func pictured(frame Frame) string {
	var text strings.Builder
	for _, line := range frame.Lines {
		for _, span := range line {
			text.WriteString(span.Text)
		}
		text.WriteString("\n")
	}
	return text.String() + frame.Caption
}

// lastFrame draws a figure's last step, with the named choices in place of the defaults.
func lastFrame(t *testing.T, name string, chosen ...string) Frame {
	t.Helper()
	figure, found := costFigures()[name], 0
	choices := make([]int, len(figure.Controls))
	for i, control := range figure.Controls {
		choices[i] = control.Default
		for _, choice := range chosen {
			if at := slices.Index(control.Choices, choice); at >= 0 {
				choices[i] = at
				found++
			}
		}
	}
	if found != len(chosen) {
		t.Fatalf("%s does not offer %q", name, chosen)
	}
	return figure.Draw(choices, 99, 76)
}

// modelled is what `unstick model --preset PRESET` works out, given pairs of a flag and its value.
func modelled(t *testing.T, preset string, flags ...string) cost.Setup {
	t.Helper()
	scenario, settings := cost.Scenario{Preset: presetNamed(preset)}, cost.Settings()
	for pair := range slices.Chunk(flags, 2) {
		var err error
		if scenario, err = scenario.With(settings[slices.IndexFunc(settings, func(s cost.Setting) bool { return s.Flag == pair[0] })], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	return scenario.Setup()
}

func TestFiguresAgreeWithTheModelCommand(t *testing.T) {
	step := func(preset string, flags ...string) string {
		return cost.FormatTime(stepOf(modelled(t, preset, flags...)).Time())
	}
	h100 := func(flags ...string) cost.Setup { return modelled(t, "h100", flags...) }
	for _, test := range []struct {
		figure  string
		choices []string
		row     string // where the model's answer must stand
		want    string
	}{
		{"node-links", []string{"a100"}, "in this node", cost.FormatRate(modelled(t, "a100").Local.Rate)},
		{"three-phases", []string{"64"}, "whole sum, after", cost.FormatTime(h100("nodes", "64").AllReduce(cost.Hierarchical, cost.GiB).Time())},
		{"flat-or-layered", []string{"25 MiB", "2"}, "node by node", cost.FormatTime(h100("nodes", "2").AllReduce(cost.Ring, 25*cost.MiB).Time())},
		{"phase-faults", nil, "across the nodes", cost.FormatTime(h100("bandwidth", "8x200Gb/s").Phases(cost.GiB)[1].Time)},
		{"buckets", []string{"off"}, "GPU", step("h100", "bucket", "3.5GB", "overlap", "0%")},
		{"step-timeline", []string{"800 Gb/s", "1 GiB"}, "GPU", step("h100", "bandwidth", "800Gb/s", "bucket", "1GiB")},
		{"bucket-sizes", []string{"400 Gb/s"}, "4 GiB", step("h100", "bandwidth", "400Gb/s", "bucket", "4GiB")},
		{"late-rank", []string{"2.0× as long", "64"}, "The step takes", step("h100", "nodes", "64", "overlap", "0%", "compute", "197.8TF")},
		{"slow-link", []string{"2"}, "with that link", cost.FormatTime(h100("bandwidth", "8x200Gb/s").Best(cost.GiB).Time())},
		{"slow-tail", nil, "4096", step("h100", "nodes", "512")},
		{"benchmark-curve", []string{"1 ms"}, "binds below", cost.FormatSize(h100("latency", "1ms").Best(8 * cost.GiB).Crossover())},
		{"bus-factors", []string{"64"}, "all_gather", cost.FormatRate(h100().AllGather(8 * cost.GiB).BusBandwidth())},
		{"more-nodes", nil, " 16 ", step("h100-tcp", "nodes", "16")},
		{"transports", []string{"64"}, "NET/Socket", step("h100-tcp", "nodes", "64")},
		{"remedies", nil, "More GPU memory", step("h200", "bandwidth", "100Gb/s", "latency", "58.5us")},
		{"remedies", nil, "Twice the batch", step("h100-tcp", "tokens", "4096")},
		{"data-bytes", []string{"images"}, "Data loader", cost.FormatSize(h100().Loaded(imageToken))},
		{"shared-link", []string{"their own link"}, "During a save", step("h100", "bandwidth", "100Gb/s")},
	} {
		picture := pictured(lastFrame(t, test.figure, test.choices...))
		if !regexp.MustCompile(test.row + `.* ` + regexp.QuoteMeta(test.want)).MatchString(picture) {
			t.Errorf("%s %q lacks %s after %q:\n%s", test.figure, test.choices, test.want, test.row, picture)
		}
	}
}

func TestEveryFigureSaysThatItIsAnEstimate(t *testing.T) {
	for name := range costFigures() {
		if heading, _, _ := strings.Cut(pictured(lastFrame(t, name)), "\n"); !strings.Contains(heading, "Estimate") {
			t.Errorf("%s is headed %q", name, heading)
		}
	}
}

// Each quiz is answered here from the model alone, by words of the reply that it supports.
func TestTheModelGivesEachRightReply(t *testing.T) {
	healthy, tcp := modelled(t, "h100"), modelled(t, "h100-tcp")
	seconds := func(preset string, flags ...string) float64 { return stepOf(modelled(t, preset, flags...)).Time() }
	least := func(times map[string]float64) string {
		replies := slices.Collect(maps.Keys(times))
		return replies[slices.IndexFunc(replies, func(r string) bool { return times[r] == slices.Min(slices.Collect(maps.Values(times))) })]
	}
	provided := func(holds bool, reply string) string {
		return map[bool]string{true: reply, false: "none of them"}[holds]
	}
	ring := func(nodes string) float64 {
		s := modelled(t, "h100", "nodes", nodes)
		s.Algorithm = cost.Ring
		return stepOf(s).Efficiency()
	}
	phases, slowed := healthy.Phases(cost.GiB), healthy.AtPace(0.5).Phases(cost.GiB)
	gpu, node := presetNamed("h100").GPU, modelled(t, "h100", "nodes", "1")
	saved := healthy.Checkpoint() / float64(healthy.Nodes)
	answers := map[string][]string{
		"hierarchy": {"slice of " + cost.FormatSize(cost.GiB-phases[0].Sent), provided(slowed[0] == phases[0] && slowed[1].Time > 1.9*phases[1].Time, "One rail")},
		"overlap":   {cost.FormatTime(seconds("h100")), provided(seconds("h100", "bucket", "1024GiB") > 1.1*seconds("h100"), "longer")},
		"stragglers": {"the rank that spends " + cost.FormatTime(stepOf(healthy).Communication),
			cost.FormatShare(cost.AnyLate(0.001, 1024))},
		"benchmarks": {"busbw at 8 GiB, " + cost.FormatRate(healthy.Best(8*cost.GiB).BusBandwidth()),
			provided(cost.FormatRate(node.AllGather(8*cost.GiB).BusBandwidth()) == cost.FormatRate(node.AllReduce(cost.Ring, 8*cost.GiB).BusBandwidth()), "Nothing")},
		"scaling": {least(map[string]float64{"memory": stepOf(tcp).Time(), "clocks": seconds("h100-tcp", "compute", "495TF"), "RDMA": seconds("h100")}),
			provided(ring("2") > 0.99 && ring("8") < 0.8 && stepOf(modelled(t, "h100-tcp", "nodes", "2")).Efficiency() < 0.5, "NCCL variables")},
		"data-paths": {provided(node.Sent() == 0 && healthy.Sent() > 1000*healthy.Loaded(textToken), "network"),
			least(map[string]float64{"GDS": gpu.Save(saved, 8, cost.GB, true).Time(), "Storage": gpu.Save(saved, 8, drive, false).Time()})},
	}
	lessons, err := playbooks.Lessons()
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range answers {
		quizzes := lessons[slices.IndexFunc(lessons, func(l playbooks.Lesson) bool { return l.ID == id })].Quizzes
		if len(quizzes) != len(want) {
			t.Fatalf("%s has %d quizzes", id, len(quizzes))
		}
		for i, quiz := range quizzes {
			for _, reply := range quiz.Replies {
				if label, _ := playbooks.Fill(reply.Label, lastFrame(t, quiz.Figure).Values, nil); strings.Contains(label, want[i]) != reply.Right {
					t.Errorf("%s: the model gives %q, but %q has right: %v", id, want[i], label, reply.Right)
				}
			}
		}
	}
}
