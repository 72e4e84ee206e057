package tui

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

var encodedFleet []byte

// slowFleet has eight nodes. The ports of gpu0003 are slow, gpu0006 has an old kernel, and gpu0008 does not answer.
func slowFleet(t *testing.T) facts.Snapshot {
	t.Helper()
	var nodes []facts.Snapshot
	var err error
	if encodedFleet == nil {
		encodedFleet, err = json.Marshal(nodetest.Fleet(t, "grace", 8))
	}
	if err = errors.Join(err, json.Unmarshal(encodedFleet, &nodes)); err != nil {
		t.Fatal(err)
	}
	for _, adapter := range nodes[2].Nodes[0].RDMA.Latest().Adapters {
		adapter.Ports[0].Rate = "100 Gb/sec (4X EDR)"
	}
	nodes[5].Nodes[0].System.Latest().Kernel = "5.15.0-25-generic"
	whole := facts.Join(nodes[:7])
	whole.Cluster = facts.Read("scontrol", whole.Now, facts.Cluster{Via: facts.ViaSlurm}, nil)
	whole.Contacts["gpu0008"] = facts.Contact{State: facts.ContactFailed, Barrier: facts.NotAllowed, Detail: "Access denied"}
	return whole
}

func walkedFleet(t *testing.T, whole facts.Snapshot) *model {
	t.Helper()
	m := opened(t, &source{updates: []facts.Snapshot{whole}})
	m.Symptom = "slow"
	settle(m, m.Init())
	return m
}

func TestTheNodeGrid(t *testing.T) {
	m := walkedFleet(t, slowFleet(t))
	shows(t, typed(m, ""), "FAULT", "Where  gpu0003", "✗ 1 culprit", "? 1 unreached", "N opens them")
	shows(t, typed(m, "v j j j j"), "sbatch --exclude=gpu0003")
	shows(t, typed(m, "p"), "This is gpu0003, the culprit", "gpu0003: 4 GPUs")
	shows(t, typed(m, "m"), "This is gpu0003, the culprit", "Sent by each rail")
	golden(t, "../nodes/grid", typed(m, "N"))
	shows(t, typed(m, "j enter"), "Nothing has been read from gpu0008")
	golden(t, "../nodes/picker", typed(m, "G enter"))
	shows(t, typed(m, "5 enter"), "gpu0005", "esc: back to the whole job")
	shows(t, typed(m, "p"), "gpu0005: 4 GPUs")
	shows(t, typed(m, "esc esc"), "Which node?")
	shows(t, typed(m, "esc esc"), "Where  gpu0003")
	fitsEveryWindow(t, m, "", "N", "G", "enter enter", "N")
}

func TestWithoutACulpritTheScreensOfOneNodeSayHowToPickOne(t *testing.T) {
	whole := slowFleet(t)
	m := walkedFleet(t, facts.Join([]facts.Snapshot{whole.Of("gpu0001"), whole.Of("gpu0002")}))
	shows(t, typed(m, "p"), "Press N, open a node")
	shows(t, typed(m, "m"), "Press N, open a node")
	shows(t, typed(walked(t, incident(t, "healthy")), "N"), "This is one node")
}

func TestAliasesHideTheNodesAtOnce(t *testing.T) {
	m := walkedFleet(t, slowFleet(t))
	hidden := func(screen string) {
		t.Helper()
		if strings.Contains(screen, "gpu000") {
			t.Errorf("a real name shows:\n%s", screen)
		}
	}
	typed(m, "N G enter enter")
	_, walk := m.Update(tea.KeyPressMsg{Code: 'R', Text: "R"})
	hidden(m.render())
	hidden(typed(m, "esc")) // before the job has been walked again
	settle(m, walk)
	hidden(typed(m, ""))
	hidden(typed(m, "g enter p"))
	shows(t, typed(m, "R"), "gpu0003: 4 GPUs")
}

func TestAWholeJobIsWalkedApartAndSeldom(t *testing.T) {
	m, whole := opened(t, &source{}), slowFleet(t)
	m.Symptom = "slow"
	m.probe()
	contact := func(name facts.Host, state facts.ContactState) facts.Snapshot {
		return facts.Snapshot{Contacts: map[facts.Host]facts.Contact{name: {State: state}}}
	}
	var walks []tea.Cmd
	for _, update := range []facts.Snapshot{whole, contact("gpu0009", facts.ContactCopying), contact("gpu0010", facts.ContactQueued), contact("gpu0011", facts.ContactConnecting)} {
		if m.learn(update); m.result.Nodes != nil {
			t.Fatal("it was walked on the screen's goroutine")
		}
		if walk := m.startWalk(); walk != nil {
			walks = append(walks, walk)
		}
	}
	m.openNodes()
	golden(t, "../nodes/collecting", ansi.Strip(m.render()))
	if walks[0]().(finishedWalk).deliver(m); len(walks) != 1 || m.startWalk() != nil {
		t.Errorf("%d walks began at once, or the next had no rest", len(walks))
	}
	shows(t, ansi.Strip(m.render()), "✗ culprit    gpu0003", "↑ copying    gpu0009")
	_, cmd := m.Update(probedMsg{round: m.round})
	if settle(m, cmd); m.probing || len(m.board().cells) != 11 {
		t.Errorf("the last walk has %d nodes", len(m.board().cells))
	}
}

func TestTheGridOfTenThousandNodes(t *testing.T) {
	m := walkedFleet(t, slowFleet(t))
	usual := verdict.NodeGroup{State: verdict.NodeUsual, Title: "No fault found"}
	groups := []verdict.NodeGroup{{State: verdict.NodeCulprit, Hosts: []string{"n7000"}, Title: "A GPU has failed", Causes: []string{"gpu.fault"}}}
	for i := 1; i <= 10_000; i++ {
		switch host := fmt.Sprint("n", i); {
		case i%499 == 0:
			change := verdict.Change{What: "Kernel", Old: "6.8", New: fmt.Sprint("5.", i/499)}
			groups = append(groups, verdict.NodeGroup{State: verdict.NodeOdd, Hosts: []string{host}, Differences: []verdict.Change{change}})
		case i != 7000:
			usual.Hosts = append(usual.Hosts, host)
		}
	}
	m.walker.result.Nodes, m.whole.board = slices.Concat(groups, []verdict.NodeGroup{usual}), nil
	golden(t, "../nodes/ten-thousand", typed(m, "N"))
	shows(t, typed(m, "G"), "9,979 nodes")
	if screen := ToASCII(typed(m, "g")); strings.Contains(screen, "??") {
		t.Errorf("a mark has no ASCII form:\n%s", screen)
	}
	shows(t, typed(m, "/ 9 9 9 9"), "▸n9999", "1 node")
}

func TestTheLogOfAWholeJobAndOfOneNode(t *testing.T) {
	var node facts.Snapshot
	for _, update := range incident(t, "docker-bridge").updates {
		node = node.Merge(update)
	}
	m := walked(t, &source{updates: []facts.Snapshot{facts.Join([]facts.Snapshot{node})}})
	for _, keys := range []string{"l", "N enter l"} {
		_, marked, _ := strings.Cut(typed(m, keys), "▸")
		shows(t, strings.Split(marked, "\n")[0], "Bootstrap: Using br-5f2c1a")
		typed(m, "esc")
	}
	for _, file := range m.logsInView().Files {
		if file.Via != "" {
			t.Errorf("%s would be read on this machine", file.Via)
		}
	}
}

func TestTheNodesInGuidedAndPlainWalks(t *testing.T) {
	m := walkedFleet(t, slowFleet(t))
	shows(t, typed(m, "w v"), "1 culprit, 1 unreached, 1 odd, 5 usual", "N nodes")
	shows(t, typed(m, "N enter"), "STEP", "esc: back to the whole job")
	shows(t, typed(m, "esc esc"), "VERDICT")

	var out strings.Builder
	script := strings.NewReader("nodes\nnode nowhere\nnode gpu0006\nv\njob\nt\n2\nquit\n")
	result, err := RunPlain(t.Context(), Options{Book: m.Book, Source: m.Source, Symptom: "slow"}, Console{In: script, Out: &out})
	if err != nil || result.Nodes == nil || result.Symptom == "slow" {
		t.Errorf("it ended with %v, on %q", err, result.Symptom)
	}
	shows(t, out.String(), "Nodes: 1 culprit", "CULPRIT: gpu0003.", "Kernel: 5.15.0-25-generic", "read from nowhere", "This is gpu0006 alone")
}
