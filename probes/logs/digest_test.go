package logs

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func TestADigestHoldsWhatAReaderWouldLookUp(t *testing.T) {
	var log strings.Builder
	for step := range 1000 {
		for rank := range 4 {
			if rank != 2 || step < 300 {
				fmt.Fprintf(&log, "%d: step %d.\n", rank, step)
			}
		}
		if step == 500 || step == 600 {
			fmt.Fprintf(&log, "0: QuokkaError: shard %d has token=hunter2\n", step)
		}
	}
	path := t.TempDir() + "/log"
	if err := os.WriteFile(path, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	scanner, _ := NewScanner(nil)
	found, _ := scanner.Scan(t.Context(), []Input{{Name: "log", Path: path}}, Options{})
	lines, held := strings.Split(log.String(), "\n"), ""
	for _, excerpt := range Digest(t.Context(), &found, Interest{Cited: []Place{{0, 401}}, Culprits: []int{2}}) {
		for i, line := range excerpt.Lines {
			if held += line + "\n"; line != facts.Clean(lines[excerpt.First+i-1]) {
				t.Errorf("line %d is not %q", excerpt.First+i, line)
			}
		}
	}
	for line, want := range map[string]bool{
		"0: step 98.": true, "0: step 102.": true, "0: step 103.": false, // around the cited line
		"2: step 284.": true, "2: step 283.": false, "3: step 995.": true, "3: step 994.": false,
		"shard 500": true, "shard 600": false, "hunter2": false,
	} {
		if strings.Contains(held, line) != want {
			t.Errorf("%q is held: %v", line, !want)
		}
	}
}
