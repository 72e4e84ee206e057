package cost

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setting(name string) Setting {
	return Settings()[slices.IndexFunc(Settings(), func(s Setting) bool { return s.Flag == name })]
}

func TestUnits(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"bandwidth": {
			"400Gb/s": "50 GB/s", "400 Gbps": "50 GB/s", "400gbit/s": "50 GB/s", "8x400Gb/s": "400 GB/s", "8 × 400 Gb/sec": "400 GB/s", "50GB/s": "50 GB/s",
			"50GBps": "50 GB/s", "3.2Tb/s": "400 GB/s", "1GiB/s": "1.07 GB/s", "1Gb/s": "125 MB/s",
			"400": "", "400G": "", "400GB": "", "0GB/s": "", "-1GB/s": "", "fast": "", "": "", "1e999GB/s": "", "0x1e999GB/s": "", "NaN": "", "5us": "",
		},
		"latency": {"5us": "5 µs", "5µs": "5 µs", "500ns": "0.5 µs", ".2ms": "200 µs", "0us": "0 µs", "5": "", "-0us": "", "2s": ""},
		"params":  {"7B": "7B", "350m": "350M", "1.5e9": "1.5B", "1T": "1T", "999.9M": "1B", "7": "", "7GB": "", "7,5B": ""},
		"nodes":   {"48": "48", "0": "", "2.5": "", "1e9": ""},
		"compute": {"400TFLOPS": "400 TFLOPS", "1.2 PFLOP/s": "1.2 PFLOPS", "90tf": "90 TFLOPS", "400": ""},
		"bucket":  {"25MiB": "25 MiB", "1GB": "954 MiB", "1000KiB": "1000 KiB", "25": ""},
		"overlap": {"0%": "0%", "100%": "100%", "0.5": "", "101%": ""},
	} {
		for text, want := range cases {
			scenario, err := Scenario{Preset: Presets()[0]}.With(setting(name), text)
			if got := setting(name).Value(scenario.Setup()); (err != nil) != (want == "") || err == nil && got != want {
				t.Errorf("--%s %q gives %q, %v; want %q", name, text, got, err, want)
			}
			if flags := scenario.Flags(); err == nil && strings.ContainsAny(flags[1], " '\"*$") {
				t.Errorf("%q needs quoting", flags)
			}
		}
	}
}

func TestNudgingReachesBothLimitsAndComesBack(t *testing.T) {
	for _, preset := range Presets() {
		for _, s := range Settings() {
			start, rungs := Scenario{Preset: preset}, strings.Fields(s.rungs)
			if back := start.Nudged(s, true).Nudged(s, false); back.Changed(s) {
				t.Errorf("%s on %s does not come back: %v", s.Flag, preset.Name, back.Flags())
			}
			for up, limit := range map[bool]string{false: rungs[0], true: rungs[len(rungs)-1]} {
				at := start
				for range len(rungs) + 2 {
					at = at.Nudged(s, up)
				}
				near(t, s.Flag, s.get(at.Setup()), s.known(limit))
			}
			if !slices.IsSortedFunc(rungs, func(a, b string) int { return int(math.Copysign(1, s.known(a)-s.known(b))) }) {
				t.Fatalf("the rungs of %s are out of order", s.Flag)
			}
		}
	}
}

func TestOtherHardwareKeepsTheJob(t *testing.T) {
	scenario, _ := Scenario{Preset: Presets()[0]}.With(setting("gpus"), "2")
	near(t, "the rails of two GPUs", scenario.Setup().Network.Rate, 800*Gb)
	scenario, _ = scenario.With(setting("params"), "13B")
	if got := strings.Join(scenario.On(Presets()[1]).Flags(), " "); got != "--params 13B" || len(scenario.Flags()) != 4 {
		t.Errorf("got %q, and the original has %q", got, scenario.Flags())
	}
}

func TestEveryScenarioGivesSaneFigures(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		scenario := Scenario{Preset: rapid.SampledFrom(Presets()).Draw(t, "preset")}
		for _, s := range Settings() {
			var err error
			if scenario, err = scenario.With(s, rapid.SampledFrom(strings.Fields(s.rungs)).Draw(t, s.Flag)); err != nil {
				t.Fatal(err)
			}
		}
		setup := scenario.Setup()
		for _, step := range setup.Compare(setup.Job) {
			for _, share := range []float64{step.Share(), step.Overlap(), step.Efficiency(), step.SerialEfficiency() / step.Efficiency()} {
				if !(share >= 0 && share <= 1+1e-9) {
					t.Fatalf("a share of %g in %+v", share, step)
				}
			}
		}
	})
}
