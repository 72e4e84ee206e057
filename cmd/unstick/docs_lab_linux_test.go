package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unstick/probes/cluster/kubetest"
)

// The lab has a hung job, Slurm, sshd and a stand-in kubectl, so every command must come to a verdict.
func TestLabRunsTheDocsCommands(t *testing.T) {
	needLab(t)
	t.Parallel()
	pages := manual(t)
	var commands []string
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		for _, found := range commandBlock.FindAllStringSubmatch(pages[path], -1) {
			command, _, _ := strings.Cut(found[1], "  #")
			if command = strings.TrimSpace(command); !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	pods := kubetest.List(t, kubetest.Pod("node-a", 1), kubetest.Pod("node-b", 2))
	dir := kubetest.Files{"pods.json": pods, "node-a.log": "", "node-b.log": "", "commands": strings.Join(commands, "\n") + "\n"}.Write(t)
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf("KUBE_FIXTURES=%[1]s %[2]s/lab/cluster/manual.sh %[2]s <%[1]s/commands", dir, testdata)
	out := startCluster(t, "missing-rank", script, "LAB_SLURM=1", "LAB_INSTALLED=1", "LAB_LIMIT=300", "LAB_KUBECTL="+kubetest.StandIn(t))
	ran := strings.Split(nodeFile(t, out, "login.out"), "\n")
	if len(ran) != len(commands) {
		t.Errorf("%d of %d commands ran: %s", len(ran), len(commands), nodeFile(t, out, "login.err"))
	}
	for _, line := range ran {
		if status, _, _ := strings.Cut(line, " "); !slices.Contains([]string{"0", "1", "3"}, status) {
			t.Error(line)
		}
	}
}
