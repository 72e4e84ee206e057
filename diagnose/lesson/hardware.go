package lesson

import (
	"slices"

	"unstick/diagnose/cost"
)

// usualNode is the preset that `unstick model` starts with.
const usualNode = "h100"

func presetNamed(name string) cost.Preset {
	presets := cost.Presets()
	return presets[slices.IndexFunc(presets, func(p cost.Preset) bool { return p.Name == name })]
}

// jobOn is the job that `unstick model --preset NAME` estimates.
func jobOn(preset string) cost.Setup { return cost.Scenario{Preset: presetNamed(preset)}.Setup() }

func jobOver(network float64) cost.Setup {
	setup := jobOn(usualNode)
	setup.Network.Rate = network
	return setup
}

func stepOf(s cost.Setup) cost.Step { return s.Step(s.Job) }

// estimated heads a figure, so that nobody takes it for a measurement.
func estimated(format string, args ...any) Line {
	return toned(Quiet, "Estimate: "+format, args...)
}

func estimatedJob(s cost.Setup) Line {
	return estimated("%s parameters on %d nodes of %d H100s, %s a node", cost.FormatCount(s.Parameters), s.Nodes, s.GPUs, gigabits(s.Network.Rate))
}

// loneGPU is a node with one GPU and one port, so that every rank is a node and every hop costs the same.
func loneGPU() cost.Preset { return presetNamed("gh200") }

func estimatedOnLoneGPUs() Line {
	return estimated("nodes with one GPU and one port of %s", gigabits(loneGPU().Rail))
}
