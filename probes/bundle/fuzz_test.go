package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/bundle/form"
	"unstick/probes/fuzztest"
)

func refusedOrWalked(t *testing.T, data []byte) {
	saved, err := Read("bundle", bytes.NewReader(data))
	if err != nil {
		fuzztest.Printable(t, err.Error())
		return
	}
	for _, symptom := range append([]string{""}, playbooks.Symptoms...) {
		t.Run(symptom, func(t *testing.T) {
			fuzztest.Frugal(t)
			var text strings.Builder
			result := diagnose.Walk(book(), saved.Snapshot, symptom)
			if err := errors.Join(report.Text(&text, result), report.JSON(io.Discard, result)); err != nil {
				t.Fatal(err)
			}
			fuzztest.Printable(t, text.String())
		})
	}
}

func unpacked(data []byte) []byte { return must(io.ReadAll(must(form.Text(data)))) }

func FuzzBundle(f *testing.F) {
	f.Add(small())
	f.Add(unpacked(small()))
	f.Add(unpacked(fuzztest.Seeds(f, "../../playbooks/drills/missing-rank.unstick")[0]))
	f.Fuzz(refusedOrWalked)
}

// FuzzBundleValue changes one value of a drill, and so gets past the syntax to the rules.
func FuzzBundleValue(f *testing.F) {
	drills := fuzztest.Seeds(f, "../../playbooks/drills/*.unstick")
	values := regexp.MustCompile(`":("[^"\\]*"|[-\d.]+|true|\[[^\[\]]*\]|\{[^{}]*\})`)
	for i, value := range []string{"null", "-1", "0", "4194304", "1e300", `""`, `"\u001b[2J"`, "[]", "[{}]", "{}"} {
		f.Add(uint8(3*i), uint16(6000*i), value)
	}
	f.Fuzz(func(t *testing.T, drill uint8, place uint16, value string) {
		text := unpacked(drills[int(drill)%len(drills)])
		for from := int(place) * len(text) >> 16; json.Valid([]byte(value)); from = 0 {
			if at := values.FindSubmatchIndex(text[from:]); at != nil {
				refusedOrWalked(t, slices.Concat(text[:from+at[2]], []byte(value), text[from+at[3]:]))
				return
			}
		}
	})
}
