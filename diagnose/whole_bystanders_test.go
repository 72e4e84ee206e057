package diagnose

import (
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose/rules"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

// asJob makes the nodes a job of their own.
func asJob(nodes []facts.Snapshot, user facts.User) {
	for at, node := range nodes {
		(&scene{Snapshot: node}).job(func(job *facts.Job) {
			job.User = user
			for i := range job.Ranks {
				job.Ranks[i].Rank, job.Ranks[i].World, job.Ranks[i].Nodes = 8*at+i, 8*len(nodes), len(nodes)
			}
		})
	}
}

func TestWholeListsOfSeparateJobs(t *testing.T) {
	for name, split := range map[string]func(four){
		"of two users":          func(n four) { asJob(n[:2], "ada"); asJob(n[2:], "bob") },
		"one on a single node":  func(n four) { asJob(n[:3], "ada"); asJob(n[3:], "ada") },
		"each on a single node": func(n four) { asJob(n[:1], "ada"); asJob(n[1:2], "ada"); asJob(n[2:3], "ada"); asJob(n[3:], "ada") },
	} {
		nodes := onAll(nodetest.Fleet(t, largeNode, 4), inBootstrap)
		split(nodes)
		otherDriver(nodes[3])
		if result := Walk(loadBook(t), facts.Join(nodes), ""); result.Verdict == verdict.Fault || !meets(result, "not host.differs") || !strings.Contains(result.Summary, "separate jobs") {
			t.Errorf("%s: got %s: %s", name, outline(result), result.Summary)
		}
	}
}

func TestWholeVerdictIsAboutTheNodeThatWaits(t *testing.T) {
	nodes := nodetest.Fleet(t, largeNode, 4)
	asJob(nodes[:3], "ada")
	asJob(nodes[3:], "bob")
	if result := Walk(loadBook(t), onOne(nodes, 3, inBootstrap), ""); !strings.HasPrefix(result.Summary, "On gpu0004: ") {
		t.Error(result.Summary)
	}
}

func TestWholeJobOfOneRankLacksNone(t *testing.T) {
	s := recorded(t, "docker-bridge")
	s.withoutLogs()
	s.ranks(func(p *facts.Process) { p.World = 1 })
	if result := Walk(loadBook(t), facts.Join(four{s.Snapshot}), ""); !meets(result, "not launch.missing-ranks") {
		t.Error(outline(result))
	}
}

func TestWholeGridSparesTheVictim(t *testing.T) {
	for _, name := range []string{"firewall-one-way.quiet", "wrong-interface-one-node", "ib-port-down.quiet"} {
		groups := recordedPair(t, name).walk(t).Nodes
		if len(groups) != 2 || groups[0].Hosts[0] != "node-b" || groups[1].State != verdict.NodeUsual || groups[1].Causes != nil {
			t.Errorf("%s: %v", name, groups)
		}
	}
}

func TestWholeJobSaysOnceWhatAllNodesSay(t *testing.T) {
	nodes := onAll(onAll(nodetest.Fleet(t, largeNode, 4), idle), portDown)
	if result := Walk(loadBook(t), facts.Join(nodes), ""); !strings.HasPrefix(result.Summary, "On every node: mlx5_0") {
		t.Error(result.Summary)
	}
}

func TestWholeJobKnowsANodeByItsAddress(t *testing.T) {
	find := func(pair, address string) facts.Host {
		p := recordedPair(t, pair)
		fleet := rules.NewFleet(loadBook(t), facts.Join(four{p.a.Snapshot, p.b.Snapshot}), "")
		if i, found := fleet.Find(address); found {
			return fleet.Nodes[i].Subject.Host
		}
		return ""
	}
	if own, shared := find("missing-rank.quiet", "10.0.0.2"), find("wrong-interface-same-address.quiet", "172.18.0.1"); own != "node-b" || shared != "" {
		t.Errorf("its own address gives %q, and one that both have gives %q", own, shared)
	}
}

func TestWholeJobReadsEachNodeByItsOwnClock(t *testing.T) {
	nodes := nodetest.Fleet(t, largeNode, 2)
	whole := facts.Join(nodes)
	whole.Now = whole.Now.Add(3 * time.Hour)
	if now := whole.Alone(whole.Nodes[1]).Now; now.Sub(nodes[1].Now).Abs() > time.Minute {
		t.Errorf("the node's clock says %s, and it is judged at %s", nodes[1].Now, now)
	}
}

func TestWholeJobIgnoresTheOrderOfAnswers(t *testing.T) {
	whole := facts.Snapshot{Cluster: facts.Read("the test", time.Now(), facts.Cluster{Via: facts.ViaSSH}, nil)}
	for _, host := range []facts.Host{"gpu3", "gpu1", "gpu2"} {
		whole = whole.Merge(facts.Subject{Host: host}.OfNode(facts.Node{}))
	}
	if !slices.IsSortedFunc(whole.Nodes, func(a, b facts.Node) int { return strings.Compare(string(a.Host), string(b.Host)) }) {
		t.Error("the nodes are in the order of their answers")
	}
}
