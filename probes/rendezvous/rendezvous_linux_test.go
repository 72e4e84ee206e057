package rendezvous

import (
	"errors"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/miekg/dns"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// nameServer knows only head.cluster.test. A mute one never replies.
func nameServer(t *testing.T, mute bool) string {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	answer := func(w dns.ResponseWriter, question *dns.Msg) {
		reply := new(dns.Msg).SetRcode(question, dns.RcodeNameError)
		if question.Question[0].Name == "head.cluster.test." {
			record, _ := dns.NewRR("head.cluster.test. A 192.0.2.7")
			reply.Rcode, reply.Answer = dns.RcodeSuccess, []dns.RR{record}
		}
		_ = w.WriteMsg(reply)
	}
	if !mute {
		go func() { _ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(answer)) }()
	}
	return conn.LocalAddr().String()
}

func TestLookUp(t *testing.T) {
	for _, test := range []struct {
		name, sources string
		mute          bool
		want          string
	}{
		{"Node-A", "files dns", false, "[127.0.1.1] /etc/hosts; "},
		{"head", "files dns", false, "[192.0.2.7] DNS; "},
		{"head", "files", false, "[] /etc/hosts; "},
		{"retired", "files dns", false, "[] /etc/hosts and DNS; "},
		{"retired", "files sss [NOTFOUND=return] dns", false, "[] /etc/hosts and DNS; the job also asks sss"},
		{"head", "files dns", true, "[] /etc/hosts; the job's name server gives no answer"},
		{" 192.0.2.1", "files dns", true, "[] /etc/hosts and DNS; "},
		{"192.0.2.1", "files dns", true, "[192.0.2.1] ; "},
	} {
		m := host.Machine{Root: t.TempDir()}
		err := errors.Join(os.Mkdir(m.Path("etc"), 0o755),
			os.WriteFile(m.Path("etc/hosts"), []byte("127.0.1.1 node-a.test node-a # retired\n"), 0o600),
			os.WriteFile(m.Path("etc/nsswitch.conf"), []byte("hosts: "+test.sources), 0o600),
			os.WriteFile(m.Path("etc/resolv.conf"), []byte("nameserver 127.0.0.1\nsearch other.test cluster.test\n"), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		server, limit := nameServer(t, test.mute), time.Minute
		if test.mute {
			limit = 50 * time.Millisecond
		}
		r := resolver{files: m, deadline: time.Now().Add(limit), dial: func(string) (net.Conn, error) { return net.Dial("udp", server) }}
		found := r.lookUp(facts.Host(test.name))
		if got := fmt.Sprintf("%v %s; %s", found.Addresses, found.Source, found.Unasked); got != test.want {
			t.Errorf("%q by %s: got %q, want %q", test.name, test.sources, got, test.want)
		}
	}
}

func TestACaptureSendsNothing(t *testing.T) {
	if _, err := newResolver(host.Machine{Root: t.TempDir()}, 0, time.Now()).dial("127.0.0.1"); err == nil {
		t.Error("it opened a socket")
	}
}

func TestThePortIsReadAndNeverCalled(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	pid := os.Getpid()
	job := &facts.Job{PID: pid, Ranks: []facts.Process{{PID: pid}}}
	for range 2 { // the second time would count a call made by the first
		found := facts.Rendezvous{Port: uint16(listener.Addr().(*net.TCPAddr).Port)}
		err := readPort(host.Machine{}, job, &found)
		if err != nil || len(found.Listeners) != 1 || !found.Listeners[0].Ours || found.Listeners[0].PID != pid || len(found.Callers) != 1 || len(found.Connected) != 1 {
			t.Fatalf("%+v, %v", found, err)
		}
	}
}
