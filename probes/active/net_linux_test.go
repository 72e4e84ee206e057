package active

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"unstick/probes/facts"
)

// alone runs the test again in network and user namespaces of its own, and is true there.
func alone(t *testing.T) bool {
	t.Helper()
	if os.Getenv("UNSTICK_TEST_ALONE") != "" {
		if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1}}); err != nil {
			t.Fatal(err)
		}
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "UNSTICK_TEST_ALONE=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	said, err := again.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%s", said)
	} else if err != nil {
		t.Skip("needs a network namespace:", err)
	}
	return false
}

const testToken = "THETOKENOFTHISRUN"

// listeningWorker gives the address of a worker's listener, and the lead's end of its connection.
func listeningWorker(t *testing.T, lease time.Duration) (string, net.Conn) {
	t.Helper()
	lead, node := net.Pipe()
	go serveNet(node, node, lease) //nolint:errcheck // the listener shows how it ended
	t.Cleanup(func() { _ = lead.Close() })
	reply, err := newNetSession(lead).ask(t.Context(), time.Minute, netRequest{Listen: &netListen{testToken, "lo", facts.ParseAddress("127.0.0.2")}})
	if err != nil || reply.Problem != "" {
		t.Fatal(err, reply.Problem)
	}
	return fmt.Sprint("127.0.0.2:", reply.Port), lead
}

func TestAListenerTakesOnlyItsTokenAndItsAddress(t *testing.T) {
	if !alone(t) {
		return
	}
	address, _ := listeningWorker(t, netLease)
	if call := placeCall(t.Context(), address, strings.ToLower(testToken)); call.Outcome != facts.CallCut || call.Error != "closed without an answer" {
		t.Errorf("with a wrong token: %+v", call)
	}
	if call := placeCall(t.Context(), strings.Replace(address, ".2:", ".1:", 1), testToken); call.Outcome != facts.CallRefused {
		t.Errorf("on another address: %+v", call)
	}
	if call := placeCall(t.Context(), address, testToken); call.Outcome != facts.CallPassed || call.Passed < 9000 || call.RoundTrip <= 0 {
		t.Errorf("with the token: %+v", call)
	}

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	err, sent := exchange(conn, []byte(testToken), greeting(testToken)), 0
	for message := append([]byte{0x10, 0}, make([]byte, 0x1000)...); err == nil && sent < 2*maxCallBytes; sent += len(message) {
		err = exchange(conn, message, greeting(testToken)[:1])
	}
	if err == nil || sent < maxCallBytes {
		t.Errorf("after %d bytes: %v", sent, err)
	}
}

func TestAListenerClosesWhenItsLeadGoesOrFallsSilent(t *testing.T) {
	if !alone(t) {
		return
	}
	hungUp, lead := listeningWorker(t, netLease)
	_ = lead.Close()
	forgotten, _ := listeningWorker(t, 300*time.Millisecond)
	for _, address := range []string{hungUp, forgotten} {
		for began := time.Now(); tryCall(t.Context(), address, testToken).Outcome != facts.CallRefused; time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > 4*time.Second {
				t.Fatalf("%s still listens", address)
			}
		}
	}
}

// pretence is a cluster of workers that only say how each call would go.
type pretence struct {
	fails func(from, to facts.Host) bool
	quits facts.Host // when it is first asked to call
	open  atomic.Int32
}

type pretendedConn struct {
	net.Conn
	*pretence
}

func (c pretendedConn) Close() error {
	c.open.Add(-1)
	return c.Conn.Close()
}

func (p *pretence) dial(_ context.Context, target facts.Host, _ func(facts.Contact)) (io.ReadWriteCloser, error) {
	lead, node := net.Pipe()
	p.open.Add(1)
	go func() {
		defer func() { _ = node.Close() }()
		fmt.Fprintln(node, "Welcome to the cluster")
		for decoder := json.NewDecoder(node); ; {
			var request netRequest
			if decoder.Decode(&request) != nil || request.Call != nil && target == p.quits {
				return
			}
			reply := netReply{ID: request.ID, Sight: &facts.NetSight{}, Own: facts.Lookup{Name: target}, Call: facts.NetCall{Outcome: facts.CallPassed}}
			if request.Call != nil && (request.Call.Name == p.quits || p.fails(target, request.Call.Name)) {
				reply.Call.Outcome = facts.CallRefused
			}
			_ = json.NewEncoder(node).Encode(reply)
		}
	}()
	return pretendedConn{lead, p}, nil
}

func (p *pretence) run(t *testing.T, nodes, group int) facts.NetTest {
	t.Helper()
	test := NetTest{Group: group, Dial: p.dial, Progress: func(NetProgress) {}, Choose: func(facts.NetSight) facts.NetChoice { return facts.NetChoice{Interface: "eth0"} }}
	for i := range nodes {
		test.Targets = append(test.Targets, facts.Host(fmt.Sprint("n", i)))
	}
	found := test.Run(t.Context())
	if p.open.Load() != 0 {
		t.Errorf("%d connections are left open", p.open.Load())
	}
	return found
}

func countCalls(test facts.NetTest, is func(facts.NetCall) bool) int {
	return len(slices.DeleteFunc(slices.Clone(test.Calls), func(c facts.NetCall) bool { return !is(c) }))
}

func TestPairsAreLinearAndAFailureAddsAFew(t *testing.T) {
	const nodes, group = 200, 32
	healthy := &pretence{fails: func(_, _ facts.Host) bool { return false }}
	usual := healthy.run(t, nodes, group)
	if pairs := len(usual.Calls) / 2; pairs < nodes || pairs > nodes*11/10 {
		t.Errorf("%d pairs for %d nodes", pairs, nodes)
	}
	for _, node := range usual.Nodes {
		if countCalls(usual, func(c facts.NetCall) bool { return c.To == node.Target }) < 2 {
			t.Errorf("%s has fewer than two peers", node.Target)
		}
	}
	sick := (&pretence{fails: func(_, to facts.Host) bool { return to == "n70" }}).run(t, nodes, group)
	added, failed := countCalls(sick, func(c facts.NetCall) bool { return c.Narrows })/2, countCalls(sick, func(c facts.NetCall) bool { return !c.Connected() })
	if added != 3*witnessesEach || failed != 2+witnessesEach {
		t.Errorf("%d pairs were added, and %d calls failed", added, failed)
	}
	dead := (&pretence{fails: func(_, _ facts.Host) bool { return true }}).run(t, group, group)
	if pairs := len(dead.Calls) / 2; pairs > group+maxSuspects*witnessesEach {
		t.Errorf("%d pairs when all fail", pairs)
	}
}

func TestAWorkerThatEndsIsNoFirewall(t *testing.T) {
	found := (&pretence{quits: "n3", fails: func(_, _ facts.Host) bool { return false }}).run(t, 9, 9)
	if failed := countCalls(found, func(c facts.NetCall) bool { return !c.Connected() }); failed > 0 || len(found.Calls) != 2*8 {
		t.Errorf("%d of %d calls failed", failed, len(found.Calls))
	}
	if contact := found.Nodes[3].Contact; contact.State != facts.ContactFailed || contact.Detail != errWorkerGone.Error() {
		t.Errorf("its contact is %+v", contact)
	}
}
