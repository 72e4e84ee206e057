package tui

import (
	"context"
	"strings"
	"testing"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// aimed is a node on which every directory is on tmpfs.
type aimed struct {
	source
	node      facts.Snapshot
	directory string
}

func (a *aimed) Aim(directory string) { a.directory = directory }

func (a *aimed) Collect(_ context.Context, _ int, send func(facts.Snapshot)) error {
	storage := facts.Storage{Candidates: []facts.Path{"/data", "/scratch"}}
	if a.directory != "" {
		storage.Directories = []facts.Directory{{Path: facts.Path(a.directory), Named: true, Mount: facts.Mount{Point: "/", Type: "tmpfs", Source: "tmpfs"}}}
	}
	send(a.node.Merge(facts.Subject{Host: a.node.Nodes[0].Host}.OfNode(facts.Node{Storage: facts.Read("", a.node.Now, storage, nil)})))
	return nil
}

func askedFor(t *testing.T, symptom string) (*model, *aimed) {
	t.Helper()
	node := &aimed{node: nodetest.Snapshot(t, "workstation")}
	m := opened(t, node)
	m.Symptom = symptom
	settle(m, m.Init())
	return m, node
}

func TestTheDirectoryIsAskedForOnce(t *testing.T) {
	m, node := askedFor(t, playbooks.GDSInit)
	// The letters of a path are not commands.
	shows(t, typed(m, "/ q r s"), "Which directory?", "> /qrs", "/scratch")
	if screen := typed(m, "enter"); node.directory != "/qrs" {
		t.Errorf("aimed at %q:\n%s", node.directory, screen)
	}
	shows(t, typed(m, ""), "FAULT", "tmpfs", "✗mount ╌", "d directory")

	m, _ = askedFor(t, playbooks.GDSInit)
	if screen := typed(m, "esc r"); strings.Contains(screen, "Type the checkpoint") {
		t.Errorf("it asks again:\n%s", screen)
	}
}

func TestACheckpointWalkOpensWithOrdinaryIO(t *testing.T) {
	m, _ := askedFor(t, playbooks.GDSCheckpoint)
	lines := strings.Split(typed(m, "/ x enter"), "\n")
	shows(t, lines[1]+lines[2], "To keep the job running", "torch.save(state, path)")
	fitsEveryWindow(t, m, "", "G", "v", "esc t")
}
