package diagnose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/report"
	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

const largeNode = "hgx-h100-ib"

func portDown(s facts.Snapshot) {
	port := &s.Nodes[0].RDMA.Latest().Adapters[0].Ports[0]
	port.State, port.Physical = "DOWN", "Polling"
}

func throttled(s facts.Snapshot) {
	each(s.Nodes[0].Load, func(load *facts.Load) {
		load.GPUs[3].Clock, load.GPUs[3].Celsius, load.GPUs[3].Reasons = 600, 91, facts.ClockHardwareThermal|facts.ClockHardwareSlow
	})
}

func otherDriver(s facts.Snapshot) {
	gpus := s.Nodes[0].GPUs.Latest()
	gpus.Module, gpus.Library, gpus.Job.Driver = "570.86.15", "570.86.15", "570.86.15"
}

func rankGone(s facts.Snapshot) {
	each(s.Nodes[0].Jobs, func(jobs *facts.Jobs) { jobs.Job().Ranks = jobs.Job().Ranks[:7] })
}

// inBootstrap leaves each rank with its listeners alone, and nothing moving.
func inBootstrap(s facts.Snapshot) {
	for _, network := range s.Nodes[0].Networks {
		each(network.Sockets, func(sockets *facts.Sockets) {
			sockets.PastBootstrap = nil
			sockets.List = slices.DeleteFunc(sockets.List, func(s facts.Socket) bool { return s.State != facts.Listening })
		})
	}
}

func idle(s facts.Snapshot) {
	each(s.Nodes[0].Jobs, func(jobs *facts.Jobs) { jobs.List, jobs.Chosen = nil, 0 })
	s.Nodes[0].Networks[0] = s.Nodes[0].Networks[s.Nodes[0].Jobs.Latest().Namespace]
}

func onAll(nodes []facts.Snapshot, change func(facts.Snapshot)) []facts.Snapshot {
	for _, node := range nodes {
		change(node)
	}
	return nodes
}

func onOne(nodes []facts.Snapshot, i int, change func(facts.Snapshot)) facts.Snapshot {
	change(nodes[i])
	return facts.Join(nodes)
}

// lacking joins the first nodes, and gives the others that contact.
func lacking(nodes []facts.Snapshot, answer int, contact facts.Contact) facts.Snapshot {
	whole := facts.Join(nodes[:answer])
	whole.Now = nodes[0].Now
	for _, node := range nodes[answer:] {
		whole.Contacts[node.Nodes[0].Host] = contact
	}
	return whole
}

func barred(by facts.Barrier) facts.Contact {
	return facts.Contact{State: facts.ContactFailed, Barrier: by, Detail: "the launcher's words"}
}

type four = []facts.Snapshot

var wholeCases = []struct {
	name, symptom string
	make          func(four) facts.Snapshot
	want, says    string
}{
	{"healthy", "", facts.Join, "clear", "(4 nodes)"},
	{"no job", "", func(n four) facts.Snapshot { return facts.Join(onAll(n, idle)) }, "clear", "All 4 nodes are fit"},
	{"no job, and a port down", "", func(n four) facts.Snapshot { return onOne(onAll(n, idle), 2, portDown) }, "likely rdma.port-down at gpu0003", "Drain gpu0003"},
	{"a port down", "", func(n four) facts.Snapshot { return onOne(onAll(n, inBootstrap), 2, portDown) }, "possible rdma.port-down at gpu0003", "(1 of 4 nodes)"},
	{"a hot GPU", "slow", func(n four) facts.Snapshot { return onOne(n, 3, throttled) }, "confirmed gpu.throttled at gpu0004, rank 27", "gpu0004: NVML"},
	{"a hot GPU, and no complaint", "", func(n four) facts.Snapshot { return onOne(n, 3, throttled) }, "note gpu.throttled", "slower than it could be"},
	{"two hot GPUs", "slow", func(n four) facts.Snapshot { throttled(n[1]); return onOne(n, 2, throttled) }, "confirmed gpu.throttled at gpu[0002-0003], ranks 11,19", "Likewise on gpu0003"},
	{"all are hot", "slow", func(n four) facts.Snapshot { return facts.Join(onAll(n, throttled)) }, "confirmed gpu.throttled at ", "Every node"},
	{"another driver", "", func(n four) facts.Snapshot { return onOne(n, 1, otherDriver) }, "note host.differs", "gpu0002"},
	{"only names and addresses differ", "", facts.Join, "not host.differs", "(4 nodes)"},
	{"slow for no reason", "slow", facts.Join, "inconclusive", "No bottleneck on any node"},
	{"a hang for no reason", "run-hang", facts.Join, "inconclusive", "No cause found"},
	{"GDS", "gds-init", facts.Join, "not host.unresponsive", "nodes)"},
	{"a checkpoint", "gds-checkpoint", facts.Join, "not host.unresponsive", "nodes)"},
	{"a rank is gone", "", func(n four) facts.Snapshot { return onOne(onAll(n, inBootstrap), 1, rankGone) }, "confirmed launch.missing-ranks at gpu0002, rank 15", "31 of 32 ranks"},
	{"all wait", "", func(n four) facts.Snapshot { return facts.Join(onAll(n, inBootstrap)) }, "not launch.missing-ranks", "No cause is proven"},
	{"all wait for a silent node", "", func(n four) facts.Snapshot { return lacking(onAll(n, inBootstrap), 3, barred(facts.Silent)) }, "likely host.unresponsive at gpu0004", "the launcher's words"},
	{"a login is refused", "", func(n four) facts.Snapshot { return lacking(onAll(n, inBootstrap), 3, barred(facts.NotAllowed)) }, "not host.unresponsive", "gpu0004 (access refused)"},
	{"most are silent", "", func(n four) facts.Snapshot { return lacking(onAll(n, inBootstrap), 1, barred(facts.Silent)) }, "inconclusive", "gpu[0002-0004]"},
	{"a proven cause beside a silent node", "", func(n four) facts.Snapshot {
		rankGone(n[1])
		return lacking(onAll(n, inBootstrap), 3, barred(facts.Unreachable))
	}, "confirmed launch.missing-ranks at gpu0002, rank 15", "gpu0004 does not answer"},
	{"a silent node of a job that runs", "", func(n four) facts.Snapshot { return lacking(n, 3, barred(facts.Silent)) }, "inconclusive", "Nothing wrong on the nodes that were seen"},
	{"too few are named", "", func(n four) facts.Snapshot { return facts.Join(n[:2]) }, "inconclusive", "2 more nodes of the job"},
	{"none answers", "init-hang", func(n four) facts.Snapshot { return lacking(n, 0, barred(facts.Silent)) }, "inconclusive", "No node could be examined"},
	{"one is still to answer", "", func(n four) facts.Snapshot { return lacking(n, 3, facts.Contact{State: facts.ContactCopying}) }, "inconclusive", "Nothing wrong so far"},
	{"a broken node outside the job", "", func(n four) facts.Snapshot {
		idle(n[3])
		portDown(n[3])
		onAll(n[:3], func(s facts.Snapshot) {
			(&scene{Snapshot: s}).ranks(func(p *facts.Process) { p.World, p.Nodes = 24, 3 })
		})
		return facts.Join(n)
	}, "note rdma.port-down", "Nothing wrong found"},
}

func TestWholeJobs(t *testing.T) {
	for _, test := range wholeCases {
		snapshot := test.make(nodetest.Fleet(t, largeNode, 4))
		result := Walk(loadBook(t), snapshot, test.symptom)
		var text bytes.Buffer
		if err := report.Text(&text, result); err != nil {
			t.Fatal(err)
		}
		all, _ := json.Marshal(result)
		if !meets(result, test.want) || !bytes.Contains(all, []byte(test.says)) {
			t.Errorf("%s: want %s and %q, got %s\n%s", test.name, test.want, test.says, outline(result), text.String()[:min(text.Len(), 400)])
		}
		if bytes.Contains(all, []byte("on the job's other nodes")) {
			t.Errorf("%s: it sends the user to nodes that it has seen", test.name)
		}
		var listed int
		for _, group := range result.Nodes {
			listed += len(group.Hosts)
		}
		if listed != len(snapshot.Contacts) {
			t.Errorf("%s: the groups are %v", test.name, result.Nodes)
		}
		if !result.Provisional && slices.ContainsFunc(result.Steps, func(s verdict.Step) bool { return s.Status == verdict.Pending || s.Status == "" }) {
			t.Errorf("%s: a step is left open", test.name)
		}
	}
}

func firstFault(result verdict.Result) string {
	if result.Verdict != verdict.Fault {
		return ""
	}
	return result.Causes[0].ID
}

// sample keeps plain go test quick.
func sample(i int) bool { return os.Getenv("UNSTICK_LAB") != "" || i%24 == 0 }

func TestAWholeJobLosesNoFaultOfANode(t *testing.T) {
	var n int
	try := func(name string, start func() *scene, change func(*scene)) {
		if n++; !sample(n) {
			return
		}
		s := start()
		if change(s); len(s.Nodes) == 0 {
			return
		}
		// A scene lets time pass on the Snapshot's clock, and a node of a whole job goes by its own.
		if samples := s.Nodes[0].Jobs.Samples; len(samples) > 0 {
			passed := s.Now.Sub(samples[len(samples)-1].At)
			for i := range samples {
				samples[i].At = samples[i].At.Add(passed)
			}
		}
		alone, whole := s.walk(t), Walk(loadBook(t), facts.Join([]facts.Snapshot{s.Snapshot}), s.symptom)
		if fault := firstFault(alone); fault != "" && fault != firstFault(whole) {
			t.Errorf("%s: alone %s, and whole %s", name, outline(alone), outline(whole))
		}
	}
	for _, test := range liveCases {
		try(test.name, func() *scene { return recorded(t, test.incident) }, test.change)
	}
	for _, test := range slices.Concat(slowCases, fabricCases) {
		try(test.name, func() *scene { return slowScene(t, test.node) }, test.change)
	}
	for _, test := range gdsCases {
		try(test.name, func() *scene { return gdsScene(t) }, test.change)
	}
}

func TestAFinishedJobIsJudgedAsItsLogsAre(t *testing.T) {
	for i, test := range logCases(t) {
		if !sample(i) {
			continue
		}
		_, about, _ := strings.Cut(test.Name, ": ")
		symptom, _, _ := strings.Cut(about, ", ")
		if !slices.Contains(playbooks.Symptoms, symptom) {
			symptom = ""
		}
		snapshot := scanned(t, test.Data)
		alone := Walk(loadBook(t), snapshot, symptom)
		snapshot.Cluster = facts.Read("test", snapshot.Now, facts.Cluster{Via: facts.ViaSlurm}, nil)
		if whole := Walk(loadBook(t), snapshot, symptom); outline(whole) != outline(alone) || whole.Symptom != alone.Symptom {
			t.Errorf("%s: alone %s (%s), and whole %s (%s)", test.Name, outline(alone), alone.Symptom, outline(whole), whole.Symptom)
		}
	}
}

var oddities = []struct {
	name, symptom string
	change        func(facts.Snapshot)
}{{"port", "", portDown}, {"gpu", "slow", throttled}, {"gpu-unasked", "", throttled}, {"driver", "", otherDriver}}

func expectOdd(t testing.TB, result verdict.Result, host facts.Host) {
	t.Helper()
	if groups := result.Nodes; len(groups) != 2 || !slices.Equal(groups[0].Hosts, []string{string(host)}) || groups[1].State != verdict.NodeUsual {
		t.Errorf("%s is not the odd one: %.500s", host, fmt.Sprint(groups))
	}
}

func TestTheOddNodeIsFoundWhereverItIs(t *testing.T) {
	for i, oddity := range oddities {
		nodes, at := nodetest.Fleet(t, largeNode, 7), 2*i
		expectOdd(t, Walk(loadBook(t), onOne(nodes, at, oddity.change), oddity.symptom), nodes[at].Nodes[0].Host)
	}
}

// BenchmarkWholeJob joins and walks 2,048 nodes, one of which is odd.
func BenchmarkWholeJob(b *testing.B) {
	const size, odd = 2048, 1337
	nodes := nodetest.Fleet(b, largeNode, size)
	usual, _ := json.Marshal(nodes[odd])
	for _, oddity := range oddities {
		b.Run(oddity.name, func(b *testing.B) {
			if nodes[odd] = (facts.Snapshot{}); json.Unmarshal(usual, &nodes[odd]) != nil {
				b.Fatal("a Snapshot does not read back")
			}
			oddity.change(nodes[odd])
			b.ReportAllocs()
			for b.Loop() {
				expectOdd(b, Walk(loadBook(b), facts.Join(nodes), oddity.symptom), nodes[odd].Nodes[0].Host)
			}
		})
	}
}

func TestAPanicOnOneNodeReachesTheCaller(t *testing.T) {
	defer func() {
		if fault := fmt.Sprint(recover()); !strings.Contains(fault, "a rule's bug") {
			t.Errorf("recovered %s", fault)
		}
	}()
	(&rules.Fleet{Nodes: make([]*rules.Case, 3)}).EachNode(func(int) { panic("a rule's bug") })
}
