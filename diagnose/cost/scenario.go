package cost

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// ThisNode is the Name of a Preset that was read from a machine.
const ThisNode = "this node"

// Auto is what the user calls an empty Algorithm.
const Auto = "auto"

// utilisation is the share of a GPU's peak that a well-tuned job is taken to sustain.
const utilisation = 0.4

// Scenario is a preset, and what the user has changed. Its methods return a changed copy.
type Scenario struct {
	Preset    Preset
	Algorithm Algorithm         // empty for NCCL's choice
	changed   map[string]string // as typed, by flag
}

// Setup is all that a Scenario comes to.
type Setup struct {
	Cluster
	Job
}

// Setting is a figure that the user can change, by a flag or on the screen.
type Setting struct {
	Flag, Label, Help string

	unit     unit
	hardware bool   // another preset replaces it
	rungs    string // the values that the arrow keys step through; the first and the last are the limits
	get      func(Setup) float64
	set      func(*Setup, float64)
}

const (
	latencyRungs = "0us 0.5us 1us 2us 5us 10us 20us 50us 100us 200us 500us 1ms 10ms 100ms 1s"
	rateRungs    = "1Mb/s 100Mb/s 1Gb/s 10Gb/s 25Gb/s 50Gb/s 100Gb/s 200Gb/s 400Gb/s 800Gb/s 1600Gb/s 300GB/s 3200Gb/s 450GB/s " +
		"6400Gb/s 900GB/s 1800GB/s 3600GB/s 100TB/s"
	gpusFlag = "gpus"
)

// Settings lists them in the order in which they are shown.
func Settings() []Setting {
	figure := func(flag, label, help string, u unit, hardware bool, rungs string, at func(*Setup) *float64) Setting {
		return Setting{flag, label, help, u, hardware, rungs, func(s Setup) float64 { return *at(&s) }, func(s *Setup, v float64) { *at(s) = v }}
	}
	return []Setting{
		{"nodes", "Nodes", "how many the job has", wholeNumber, false, "1 2 4 8 16 32 64 128 256 512 1024 2048 4096 16384 65536",
			func(s Setup) float64 { return float64(s.Nodes) }, func(s *Setup, v float64) { s.Nodes = int(v) }},
		{gpusFlag, "GPUs per node", "how many the job uses", wholeNumber, true, "1 2 3 4 6 8 16 32 72",
			func(s Setup) float64 { return float64(s.GPUs) }, func(s *Setup, v float64) { s.GPUs = int(v) }},
		figure("bandwidth", "Node bandwidth", "line rate of all its rails", byteRate, true, rateRungs,
			func(s *Setup) *float64 { return &s.Network.Rate }),
		figure("latency", "Node latency", "one hop between nodes", duration, true, latencyRungs,
			func(s *Setup) *float64 { return &s.Network.Latency }),
		figure("gpu-bandwidth", "GPU bandwidth", "its NVLink or PCIe, one way", byteRate, true, rateRungs,
			func(s *Setup) *float64 { return &s.Local.Rate }),
		figure("gpu-latency", "GPU latency", "one hop within a node", duration, true, latencyRungs,
			func(s *Setup) *float64 { return &s.Local.Latency }),
		figure("compute", "GPU compute", "sustained, not its peak", flopRate, true,
			"1GF 1TF 10TF 25TF 50TF 100TF 150TF 200TF 300TF 400TF 500TF 700TF 1PF 1.5PF 2PF 5PF 10PF 1000PF",
			func(s *Setup) *float64 { return &s.Compute }),
		figure("params", "Parameters", "the size of the model", largeNumber, false, "1k 1M 10M 125M 350M 1B 3B 7B 13B 34B 70B 175B 405B 1T 100T",
			func(s *Setup) *float64 { return &s.Parameters }),
		figure("tokens", "Tokens per GPU", "its batch in one step", largeNumber, false,
			"1 16 64 128 256 512 1024 2048 4096 8192 16384 32768 65536 131072 1M 100M",
			func(s *Setup) *float64 { return &s.Tokens }),
		figure("gradient", "Gradient size", "2 bytes in BF16, 4 in FP32", byteSize, false, "0.5B 1B 2B 4B 8B",
			func(s *Setup) *float64 { return &s.Gradient }),
		figure("bucket", "Bucket", "gradients in one message", byteSize, false,
			"1KiB 16KiB 64KiB 256KiB 1MiB 4MiB 10MiB 25MiB 50MiB 100MiB 256MiB 1GiB 4GiB 16GiB 1024GiB",
			func(s *Setup) *float64 { return &s.Bucket }),
		figure("overlap", "Overlap window", "compute that hides messages", share, false, "0% 10% 25% 33% 50% 67% 80% 100%",
			func(s *Setup) *float64 { return &s.Window }),
	}
}

// Kind names the kind of value, for a flag's help.
func (s Setting) Kind() string { return s.unit.name }

// Value is the setting's figure in a Setup, with its unit.
func (s Setting) Value(setup Setup) string { return s.unit.format(s.get(setup)) }

// known reads a text that is known to be valid.
func (s Setting) known(text string) float64 {
	value, _ := s.unit.parse(text)
	return value
}

// below tells values apart only beyond the rounding of their units.
func below(a, b float64) bool { return a < b*(1-1e-9) }

// Setup applies the changes to the preset, and to a job of 7B parameters with the defaults of PyTorch's DDP.
func (s Scenario) Setup() Setup {
	node, settings := s.Preset, Settings()
	if text, ok := s.changed[gpusFlag]; ok {
		gpus, _ := wholeNumber.parse(text)
		// Fewer GPUs reach fewer rails.
		node.Rails, node.GPUs = min(node.Rails, (node.Rails*int(gpus)-1)/node.GPUs+1), int(gpus)
	}
	setup := Setup{node.Cluster(8), Job{Parameters: 7e9, Tokens: 2048, Compute: node.GPU.FLOPS * utilisation,
		Gradient: 2, Bucket: 25 * MiB, Window: 0.67, Algorithm: s.Algorithm}}
	for _, setting := range settings {
		if text, ok := s.changed[setting.Flag]; ok {
			setting.set(&setup, setting.known(text))
		}
	}
	return setup
}

// Changed says whether the user has changed the setting.
func (s Scenario) Changed(setting Setting) bool { return s.changed[setting.Flag] != "" }

// With changes a setting to a value with its unit. The error says what to write instead.
func (s Scenario) With(setting Setting, text string) (Scenario, error) {
	value, err := setting.unit.parse(text)
	if err != nil {
		return s, err
	}
	rungs := strings.Fields(setting.rungs)
	least, most := setting.known(rungs[0]), setting.known(rungs[len(rungs)-1])
	if math.IsNaN(value) || math.Signbit(value) || below(value, least) || below(most, value) {
		return s, fmt.Errorf("it must be from %s to %s", setting.unit.format(least), setting.unit.format(most))
	}
	s = s.Without(setting)
	s.changed[setting.Flag] = strings.Join(strings.Fields(text), "")
	return s, nil
}

// Without takes back the change to a setting.
func (s Scenario) Without(setting Setting) Scenario {
	changed := map[string]string{}
	maps.Copy(changed, s.changed)
	delete(changed, setting.Flag)
	s.changed = changed
	return s
}

// Nudged moves a setting to the next round value, up or down. It stops at the preset's own value on the way.
func (s Scenario) Nudged(setting Setting, up bool) Scenario {
	rungs, before := strings.Fields(setting.rungs), below
	if !up {
		slices.Reverse(rungs)
		before = func(a, b float64) bool { return below(b, a) }
	}
	unchanged := s.Without(setting)
	now, usual := setting.get(s.Setup()), setting.get(unchanged.Setup())
	for _, rung := range rungs {
		if next := setting.known(rung); before(now, usual) && !before(next, usual) {
			return unchanged
		} else if before(now, next) {
			unchanged.changed[setting.Flag] = rung
			return unchanged
		}
	}
	return s
}

// On moves the job to other hardware.
func (s Scenario) On(preset Preset) Scenario {
	for _, setting := range Settings() {
		if setting.hardware {
			s = s.Without(setting)
		}
	}
	s.Preset = preset
	return s
}

// Flags gives the changes as arguments of `unstick model`. They need no quoting.
func (s Scenario) Flags() []string {
	var flags []string
	for _, setting := range Settings() {
		if s.Changed(setting) {
			flags = append(flags, "--"+setting.Flag, s.changed[setting.Flag])
		}
	}
	if s.Algorithm != "" {
		flags = append(flags, "--algorithm", string(s.Algorithm))
	}
	return flags
}
