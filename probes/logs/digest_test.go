package logs

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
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

func TestEveryErrorIsASuspectWhereverItStands(t *testing.T) {
	errs := append([]string{"[E102 03:04:05.678 File.cpp:9] lost", `{"log":"OSErr\u001b[0mor: lost\n"}`}, errorWords...)
	for _, line := range errs {
		for padding := range 40 {
			for _, end := range []string{"", "\n", "\nand a line that is long enough\n"} {
				var suspects []int
				for before := range suspectLines([]byte(strings.Repeat(".", padding) + "\nfine\n" + line + end)) {
					suspects = append(suspects, before)
				}
				if !slices.Contains(suspects, 2) || !IsError(legible([]byte(line))) {
					t.Fatalf("%q after %d bytes: suspects %v", line, padding, suspects)
				}
			}
		}
	}
}

func TestRereadingNumbersLinesAcrossBlocks(t *testing.T) {
	const lines, overlong = 300_000, 1234
	var log strings.Builder
	for number := 1; number <= lines+5; number++ { // it has grown since the scan
		if log.WriteString(strconv.Itoa(number) + " "); number == overlong {
			log.WriteString(strings.Repeat("x", 2*maxLine+7))
		}
		log.WriteByte('\n')
	}
	path := t.TempDir() + "/log"
	if err := os.WriteFile(path, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	next := 1
	rereadLines(t.Context(), []facts.LogFile{{Via: facts.Path(path), Lines: lines}}, func(int) int { return lines }, func(b block) {
		if b.first.Line != next {
			t.Errorf("a block begins at %d, not %d", b.first.Line, next)
		}
		for line := range bytes.Lines(b.text) {
			if number, _ := leadingNumber(line); number != next {
				t.Errorf("line %d is taken for %d", number, next)
			}
			next++
		}
	})
	if next != lines+1 {
		t.Errorf("it ended before line %d", next)
	}
}
