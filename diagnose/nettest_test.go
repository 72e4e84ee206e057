package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/diagnose/rules"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/nodetest"
)

func netAddress(subnet, node int) facts.LinkAddress {
	return facts.LinkAddress{Address: facts.ParseAddress(fmt.Sprintf("10.%d.0.%d", subnet, node)), Bits: 24}
}

// netOf has n1, n2 and so on, each of which has called each other one. change sees every call.
func netOf(size int, change func(from, to int, call *facts.NetCall)) facts.NetTest {
	test := facts.NetTest{Via: facts.ViaSSH}
	name := func(node int) facts.Lookup {
		return facts.Lookup{Name: facts.Host(fmt.Sprint("n", node)), Addresses: []facts.Address{netAddress(0, node).Address}, Source: "DNS"}
	}
	for a := 1; a <= size; a++ {
		test.Nodes = append(test.Nodes, facts.NetNode{
			Target: name(a).Name, Own: name(a), Contact: facts.Contact{State: facts.ContactDone},
			NetChoice: facts.NetChoice{Interface: "eth0", Address: netAddress(0, a), MTU: 9000, Links: []facts.Link{{Name: "eth0", Addresses: []facts.LinkAddress{netAddress(0, a)}}}},
		})
		for b := 1; b < a; b++ {
			for _, ends := range [][2]int{{b, a}, {a, b}} {
				call := facts.NetCall{
					From: name(ends[0]).Name, To: name(ends[1]).Name, Name: name(ends[1]), Outcome: facts.CallPassed, Passed: 9000, RoundTrip: 50 * time.Microsecond,
					Route: &facts.Route{Link: "eth0", Neighbour: facts.NeighbourAnswers},
				}
				change(ends[0], ends[1], &call)
				test.Calls = append(test.Calls, call)
			}
		}
	}
	return test
}

func netFailing(size int, outcome facts.CallOutcome, when func(from, to int) bool) facts.NetTest {
	return netOf(size, func(from, to int, call *facts.NetCall) {
		if when(from, to) {
			call.Outcome, call.Passed, call.Lost = outcome, 1500, 2044
		}
	})
}

func netResolving(when func(from, to int) bool, addresses ...facts.Address) facts.NetTest {
	return netOf(4, func(from, to int, call *facts.NetCall) {
		if when(from, to) {
			call.Name.Addresses = addresses
		}
	})
}

func netWith(test facts.NetTest, change func(*facts.NetTest)) facts.NetTest {
	change(&test)
	return test
}

func TestJudgingANetwork(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	never, always := func(_, _ int) bool { return false }, func(_, _ int) bool { return true }
	into2, touches2 := func(_, to int) bool { return to == 2 }, func(from, to int) bool { return from == 2 || to == 2 }
	onOther := func(node int) func(*facts.NetTest) {
		return func(test *facts.NetTest) {
			n := &test.Nodes[node-1]
			n.Interface, n.Address = "eno1", netAddress(9, node)
			n.Links = append(n.Links, facts.Link{Name: "eno1", Addresses: []facts.LinkAddress{n.Address}})
		}
	}
	for _, test := range []struct {
		facts.NetTest
		want, says string
	}{
		{netFailing(4, "", never), "clear", "6 pairs"},
		{netFailing(20, "", never), "clear", "190 pairs passed both ways"},
		{netFailing(3, facts.CallSilent, into2), "confirmed net.firewall [n2]", "into n2"},
		{netFailing(4, facts.CallRefused, func(from, _ int) bool { return from == 3 }), "confirmed net.firewall [n3]", "out of n3"},
		{netFailing(4, facts.CallUnreachable, into2), "confirmed net.firewall [n2]", "into n2"}, // as firewalld rejects
		{netFailing(5, facts.CallSilent, func(_, to int) bool { return to > 3 }), "confirmed net.firewall [n4 n5]", "into n[4-5]"},
		{netFailing(4, facts.CallSilent, touches2), "likely net.firewall [n2]", "into and out of n2"},
		{netFailing(4, facts.CallSilent, func(from, to int) bool { return from == 1 && to == 4 }), "confirmed net.firewall [n1 n4]", "from n1 to n4"},
		{netFailing(2, facts.CallSilent, into2), "likely net.firewall [n2]", "a third node"},
		{netFailing(4, facts.CallSilent, always), "likely net.firewall []", "all the nodes"},
		{netFailing(4, facts.CallCut, always), "likely net.firewall []", "sidecar"},
		{netFailing(6, facts.CallLostLarge, func(from, to int) bool { return from > 3 != (to > 3) }), "confirmed net.mtu-mismatch []", "n[1-3]; n[4-6]"},
		{netFailing(4, facts.CallLostLarge, touches2), "confirmed net.mtu-mismatch [n2]", "-s 8972"},
		{netFailing(4, facts.CallUnknown, into2), "inconclusive", "showed nothing"},
		{netFailing(4, facts.CallOwnAddress, into2), "confirmed net.wrong-interface [n2]", "call itself"},
		{netOf(4, func(from, to int, call *facts.NetCall) {
			if touches2(from, to) {
				call.Outcome, call.Route.Neighbour = facts.CallUnreachable, facts.NeighbourSilent
			}
		}), "confirmed net.no-route [n2]", "does not answer"},
		{netWith(netFailing(4, facts.CallSilent, touches2), onOther(2)), "confirmed net.wrong-interface [n2]", "NCCL_SOCKET_IFNAME='=eth0'"},
		{netWith(netFailing(2, facts.CallSilent, always), onOther(1)), "confirmed net.wrong-interface [n1]", "NCCL_SOCKET_IFNAME='=eth0'"},
		{netWith(netFailing(4, "", never), onOther(2)), "clear", "although eth0"},
		{netWith(netFailing(4, facts.CallUnreachable, touches2), func(n *facts.NetTest) { n.Nodes[1].Address.Address = facts.ParseAddress("fd00::2") }), "likely net.address-family [n2]", "family"},
		{netWith(netFailing(4, "", never), func(n *facts.NetTest) { n.Nodes[1].MTU = 1500 }), "clear", "TCP agrees"},
		{netWith(netFailing(4, "", never), func(n *facts.NetTest) { n.Calls[0].RoundTrip = 80 * time.Millisecond }), "clear", "80.000 ms, against"},
		{netWith(netFailing(4, "", never), func(n *facts.NetTest) { n.Stopped = true }), "inconclusive", "did not finish"},
		{netWith(netFailing(4, "", never), func(n *facts.NetTest) {
			n.Nodes = append(n.Nodes, facts.NetNode{Target: "n5", Contact: facts.Contact{State: facts.ContactFailed, Barrier: facts.Silent}})
		}), "inconclusive", "n5: not reached (silent)"},
		{netResolving(func(from, to int) bool { return from == 3 && to == 1 }, facts.ParseAddress("127.0.1.1")), "confirmed rendezvous.name-resolution [n3]", "loopback"},
		{netResolving(into2, netAddress(0, 4).Address), "confirmed rendezvous.name-resolution [n2]", "another node's"},
		{netResolving(into2), "likely rendezvous.name-resolution [n2]", "although others do"},
		{netWith(netResolving(into2), func(n *facts.NetTest) { n.Via = facts.ViaKube }), "clear", "does not resolve"},
		{netResolving(always), "clear", "master's address"},
		{netWith(netFailing(4, "", never), func(n *facts.NetTest) { n.Nodes[0].Own.Addresses[0] = facts.ParseAddress("127.0.1.1") }), "clear", "Gloo"},
	} {
		result := diagnose.JudgeNet(book, test.NetTest)
		got := string(result.Verdict)
		if len(result.Causes) > 0 {
			got = fmt.Sprint(result.Causes[0].Confidence, " ", result.Causes[0].ID, " ", result.Causes[0].Hosts)
		}
		var text strings.Builder
		if err := report.Net(&text, "text", result); err != nil || got != test.want || len(result.Causes) > 1 || !strings.Contains(strings.Join(strings.Fields(text.String()), " "), test.says) {
			t.Errorf("got %s, want %s with %q:\n%s", got, test.want, test.says, &text)
		}
	}
}

func TestTheTestTakesWhatNCCLWould(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	setting := func(file, names string) facts.ConfFile {
		return facts.ConfFile{Path: facts.Path(file), Values: map[string]string{"NCCL_SOCKET_IFNAME": names}}
	}
	fleet := nodetest.Fleet(t, "h100-roce", 2)
	busy := facts.NetSight{Node: fleet[0].Nodes[0], Idle: facts.Settings{Files: []facts.ConfFile{setting("/etc/nccl.conf", "nothing")}}}
	idle := busy
	idle.Node.Networks = map[uint64]facts.Network{0: busy.Node.Networks[busy.Node.Jobs.Latest().Job().Namespace]}
	idle.Node.Jobs = facts.Fact[facts.Jobs]{}
	jobs := rules.ChooseForTest(book, busy, setting("this shell", "lo"), "")
	if !jobs.Callable() {
		t.Fatalf("with a job: %+v", jobs)
	}
	for want, got := range map[string]facts.NetChoice{
		" NCCL_SOCKET_IFNAME=nothing (/etc/nccl.conf)": rules.ChooseForTest(book, idle, facts.ConfFile{}, ""),
		"lo NCCL_SOCKET_IFNAME=lo (this shell)":        rules.ChooseForTest(book, idle, setting("this shell", "lo"), ""),
		"lo NCCL_SOCKET_IFNAME==lo (--ifname)":         rules.ChooseForTest(book, busy, setting("this shell", "nothing"), "=lo"),
	} {
		if got.Interface+" "+got.Because != want || got.Callable() {
			t.Errorf("got %s from %s, want %s", got.Interface, got.Because, want)
		}
	}

	test := netFailing(2, "", func(_, _ int) bool { return false })
	test.Nodes[0].Rails = jobs.Rails
	test.Nodes[1].Rails = rules.ChooseForTest(book, facts.NetSight{Node: fleet[1].Nodes[0]}, facts.ConfFile{}, "").Rails[1:]
	commands := diagnose.JudgeNet(book, test).Network.RDMA
	want := fmt.Sprintf("ib_write_bw -d %s -i 1 -x 3 -F -D 5 --report_gbits", jobs.Rails[1].Adapter)
	if len(commands) != len(jobs.Rails)-1 || commands[0].Server != "n1" || commands[0].ServerCommand != want || commands[0].ClientCommand != want+" 10.0.0.1" {
		t.Errorf("got %+v, want %s", commands, want)
	}
}
