package rendezvous

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"unstick/probes/facts"
	"unstick/probes/fuzztest"
	"unstick/probes/host"
)

func FuzzResolverFiles(f *testing.F) {
	f.Add("hosts: files [NOTFOUND=return] dns myhostname\n10.0.0.1 master # it\nnameserver 10.0.0.9\nsearch a.example b.example\noptions ndots:2\n", "master")
	f.Add("nameserver fe80::1%eth0\nnameserver name.example\ndomain .\n", "other.example.")
	m := host.At(f.TempDir())
	f.Fuzz(func(t *testing.T, text, name string) {
		fuzztest.Put(t, m.Root, text, "etc/hosts", "etc/resolv.conf", "etc/nsswitch.conf")
		r := resolver{files: m, deadline: time.Now().Add(time.Minute), dial: func(server string) (net.Conn, error) {
			if !facts.ParseAddress(server).IsValid() || !strings.Contains(text, server) {
				t.Errorf("it would ask %q", server)
			}
			return nil, errors.ErrUnsupported
		}}
		fuzztest.Storable(t, r.lookUp(facts.Host(facts.Printable(name))))
	})
}
