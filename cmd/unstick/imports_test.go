package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers may each import only those after them.
var layers = []string{"cmd", "tui", "diagnose", "playbooks", "probes"}

// doesIO lists what a package that only judges has no use for.
var doesIO = []string{"os", "os/exec", "net", "syscall", "unstick/probes", "unstick/probes/host"}

func TestImportOrder(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "unstick/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layerOf := func(path string) int { return slices.Index(layers, strings.Split(path, "/")[1]) }
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		from := names[0]
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", from)
		}
		for _, to := range names[1:] {
			ours := strings.HasPrefix(to, "unstick/")
			leaf := from == "unstick/probes/facts" || from == "unstick/diagnose/verdict"
			pure := strings.HasPrefix(from, "unstick/diagnose") || from == "unstick/probes/nccl"
			sendsLoad := to == "unstick/probes/active" && layerOf(from) > 0
			if sendsLoad || ours && (leaf || layerOf(to) < layerOf(from)) || pure && slices.Contains(doesIO, to) {
				t.Errorf("%s must not import %s", from, to)
			}
		}
	}
}
