package diagnose

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// TestMain lets the collector use the test binary as its worker.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, probes.WorkerCommand) {
		if probes.Serve(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// collectedFrom gives the facts of "unstick check --root".
func collectedFrom(t testing.TB, root string) (snapshot facts.Snapshot) {
	t.Helper()
	collector := probes.Collector{Root: root, Timeout: time.Minute}
	if err := collector.Collect(t.Context(), 0, func(update facts.Snapshot) { snapshot = snapshot.Merge(update) }); err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestHealthyNodesGiveNoFault(t *testing.T) {
	book := loadBook(t)
	for _, name := range nodetest.Names {
		t.Run(name, func(t *testing.T) {
			forms := map[string]facts.Snapshot{
				"under a job": nodetest.Snapshot(t, name), "watched": nodetest.Watched(t, name, 30), "captured": collectedFrom(t, nodetest.Write(t, name)),
			}
			for form, snapshot := range forms {
				for _, symptom := range []string{"", "slow", "init-hang"} {
					result := Walk(book, snapshot, symptom)
					fault := slices.ContainsFunc(result.Causes, func(c verdict.Cause) bool { return c.Confidence != verdict.Possible })
					if fault || len(result.Notes) > 0 || result.Provisional || symptom == "" && result.Verdict != verdict.Clear {
						t.Errorf("%s, with the symptom %q: %s\n%s", form, symptom, outline(result), result.Summary)
					}
				}
			}
		})
	}
}

// BenchmarkWalkLargestNode has 32 adapters, and as many readings as a session keeps.
func BenchmarkWalkLargestNode(b *testing.B) {
	book, snapshot := loadBook(b), nodetest.Watched(b, "aws-p5", 30)
	for b.Loop() {
		Walk(book, snapshot, "slow")
	}
}

// Facts arrive in any order, and any may never come. Meanwhile no rule may panic, or accuse a healthy node.
func TestHealthyNodesWithSomeFactsMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range nodetest.Names {
		for range 40 {
			s := slowScene(t, name)
			at := facts.Subject{Host: s.Nodes[0].Host, Namespace: s.latestJob().Namespace}
			var missing []facts.Kind
			for range 1 + random.IntN(4) {
				kind := facts.Kinds[1+random.IntN(len(facts.Kinds)-1)]
				missing, s.Snapshot = append(missing, kind), s.Merge(at.Mark(kind, facts.Status{State: facts.Denied}))
			}
			if result := s.walk(t); result.Verdict == verdict.Fault {
				t.Errorf("%s without %v: %s\n%s", name, missing, outline(result), result.Summary)
			}
		}
	}
}
