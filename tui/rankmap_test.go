package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// fromLog walks a log that the user supplies.
func fromLog(t *testing.T, text string) *model {
	t.Helper()
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	scanner, err := logs.NewScanner(book.ForScanner())
	if err != nil {
		t.Fatal(err)
	}
	found, err := scanner.Scan(t.Context(), []logs.Input{{Name: "job.log", Stream: strings.NewReader(text)}}, logs.Options{})
	found.Supplied = true
	now := time.Unix(1, 0)
	return walked(t, &source{updates: []facts.Snapshot{{Now: now, Logs: facts.Read("job.log", now, found, err)}}})
}

// waitingFor is the log of a job of eight ranks a node, in which some never reach NCCL.
func waitingFor(world int, absent ...int) string {
	var text strings.Builder
	for rank := range world {
		if len(absent) > 0 && absent[0] == rank {
			absent = absent[1:]
			continue
		}
		prefix := fmt.Sprintf("gpu%04d:%d:%[2]d [%d] NCCL INFO ", rank/8, 100+rank, rank%8)
		fmt.Fprintf(&text, "%sBootstrap: Using eth0:10.0.%d.%d<0>\n", prefix, rank/8/250, 1+rank/8%250)
		fmt.Fprintf(&text, "%sNCCL version 2.26.2+cuda12.4\n", prefix)
		fmt.Fprintf(&text, "%sncclCommInitRank comm 0x1 rank %d nranks %d cudaDev %d nvmlDev %[4]d busId 1000 commId 0xabc - Init START\n", prefix, rank, world, rank%8)
	}
	return text.String()
}

func TestTheRankMapOfASmallJob(t *testing.T) {
	m := walked(t, incident(t, "missing-rank"))
	shows(t, typed(m, ""), "a ranks")
	shows(t, typed(m, "a"), "✗ culprit 1", "▸ ✗ node-b", "o✗", "✗ culprit rank 3   o waiting rank 2")
	shows(t, typed(walked(t, incident(t, "healthy")), "a j / e"), "There is no timeline")
}

func TestTheRankMapOfAHugeJob(t *testing.T) {
	m := fromLog(t, waitingFor(16384, 5453, 16000))
	shows(t, typed(m, "a"), "16,384 ranks, 2,048 named nodes", "✗ culprit 2    o waiting 16,382", "gpu[0681,2000], ranks 5453,16000",
		"a mark is 8 nodes", "4096  oooooooooooooooo ooooo✗oooooooooo", "o gpu[0000-0680] ", "×681", "▸ ✗ gpu0681", "ooooo✗oo",
		"✗ culprit rank 5453   o waiting ranks 5448-5452,5454-5455")
	shows(t, typed(m, "n"), "gpu2000  ranks 16000-16007")
	shows(t, typed(m, "left"), "▸ o gpu[0682-1999]", "gpu1999  ranks 15992-15999")
	shows(t, typed(m, "k right"), "gpu0682  ranks 5456-5463")
	shows(t, typed(m, "/ 8 0 enter"), "gpu0010  ranks 80-87")
	shows(t, typed(m, "/ u 1 2 3 4 enter"), "gpu1234  ranks")
	shows(t, typed(m, "/ q enter"), "No rank or host is q.")
	m.Update(tea.WindowSizeMsg{Width: 160, Height: 50})
	shows(t, typed(m, ""), "a mark is a node")
	fitsEveryWindow(t, m, "G", "g")
}

func TestTheRankMapOffersOnlyWhatExists(t *testing.T) {
	m := walked(t, incident(t, "rank-behind"))
	if screen := typed(m, "a"); strings.Contains(screen, "e timeline") {
		t.Errorf("there is no timeline to offer:\n%s", screen)
	}
	shows(t, typed(m, "/ enter"), "▸ ✗ 10.0.0.2")
	shows(t, typed(m, "?"), "In the rank map", "the next culprit")
	shows(t, typed(m, "G"), "status query to NCCL's RAS")
}
