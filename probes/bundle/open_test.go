package bundle

import (
	"bytes"
	"compress/gzip"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/bundle/form"
	"unstick/probes/facts"
)

func packed(text string) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return data.Bytes()
}

func small() []byte {
	return must(Encode(facts.Snapshot{Nodes: []facts.Node{{Host: "a"}}, Answers: map[string]string{"q": "a"}}, "slow", ""))
}

func TestEveryCutAndFlipIsNoticed(t *testing.T) {
	data := small()
	whole := must(Read("b", bytes.NewReader(data)))
	for at := 4; at < len(data); at++ {
		if _, err := Read("b", bytes.NewReader(data[:at])); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut at %d: %v", at, err)
		}
	}
	for at := range data {
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		// gzip's own time and comment have no checksum, and say nothing.
		if got, err := Read("b", bytes.NewReader(flipped)); !form.Is(flipped) || err == nil && !reflect.DeepEqual(got, whole) {
			t.Errorf("flipped at %d: %v", at, err)
		}
	}
}

func TestForms(t *testing.T) {
	text := string(must(unpack(small())))
	lines := strings.SplitAfter(text, "\n")
	withLast := func(update string) []byte { return packed(strings.Join(lines[:3], "") + update) }
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"unpacked":          {[]byte(text), ""},
		"packed again":      {packed(text), ""},
		"saved on Windows":  {[]byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")), ""},
		"a later field":     {withLast(`{"new":[1],"nodes":[{"host":"a","new":{}}]}`), ""},
		"a line is missing": {withLast(""), "cut short"},
		"pasted":            {[]byte("```\n" + text), "damaged"},
		"two joined":        {append(small(), small()...), "follows its end"},
		"newer":             {packed(`{"unstick_bundle":2,"saved":7}`), "has format 2, and this unstick reads up to 1: use a newer unstick"},
		"a log":             {packed("a log that names unstick_bundle\n"), "is not a bundle"},
		"many nodes":        {withLast(`{"nodes":[` + strings.Repeat("0,", maxTopItems) + `0]}`), "past the limit"},
		"many items":        {[]byte(lines[0] + `{"a":{"b":[` + strings.Repeat("0,", maxItems)), "past the limit"},
		"deep":              {withLast(strings.Repeat("[", 99)), "past the limit"},
		"a wild index":      {withLast(`{"logs":{"state":"ok","samples":[{"value":{"files":[{}],"matches":[{"process":3}]}}]}}`), "Process is out of range"},
	} {
		if _, err := Read("b", bytes.NewReader(test.data)); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABombIsRefused(t *testing.T) {
	bomb := append(small(), bytes.Repeat(packed(strings.Repeat(" ", 1<<20)), 1<<10)...)
	if _, err := Read("b", bytes.NewReader(bomb)); err == nil || !strings.Contains(err.Error(), "limit of 512 MiB") {
		t.Error(err)
	}
}

func TestCollectingAgainAddsNothing(t *testing.T) {
	source := Source{Bundle: must(Open(firstFormat))}
	var known facts.Snapshot
	for range 3 {
		if err := source.Collect(t.Context(), 0, func(update facts.Snapshot) { known = known.Merge(update) }); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(known, source.Bundle.Snapshot) {
		t.Errorf("%d attempts, %d samples", len(known.Tried), len(known.Nodes[0].System.Samples))
	}
}
