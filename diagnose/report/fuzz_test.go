package report

import (
	"strings"
	"testing"

	"unstick/diagnose/cost"
	"unstick/probes/fuzztest"
)

func FuzzModelFlags(f *testing.F) {
	for i, setting := range cost.Settings() {
		f.Add(uint8(i), setting.Value(cost.Scenario{Preset: cost.Presets()[0]}.Setup()))
	}
	f.Add(uint8(4), "8 × 400Gb/s")
	f.Fuzz(func(t *testing.T, flag uint8, text string) {
		setting := cost.Settings()[int(flag)%len(cost.Settings())]
		scenario, err := cost.Scenario{Preset: cost.Presets()[0]}.With(setting, text)
		if err != nil {
			return
		}
		for format, write := range ModelFormats {
			var out strings.Builder
			if err := write(&out, NewModel(scenario)); err != nil || strings.Contains(out.String(), "NaN") || strings.Contains(out.String(), "+Inf") {
				t.Errorf("--%s %q as %s: %v\n%s", setting.Flag, text, format, err, &out)
			}
			fuzztest.Printable(t, out.String())
		}
	})
}
