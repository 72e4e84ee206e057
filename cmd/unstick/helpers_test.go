package main

import (
	"os/exec"
	"strings"
	"testing"
)

// says runs a command that must succeed, and gives its standard output.
func says(t *testing.T, words ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", words, err, out, &complaints)
	}
	return string(out)
}

func expectIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func goSays(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(says(t, append([]string{"go"}, args...)...))
}
