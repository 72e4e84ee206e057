package network

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/fuzztest"
	"unstick/probes/host"
)

func FuzzIptablesSave(f *testing.F) {
	f.Add("*filter\n:INPUT DROP [0:0]\n:own - [0:0]\n[3:180] -A INPUT ! -i eth+ -p tcp -m multiport --dports 22,100:200 -m comment --comment \"-j x\" -j own\n" +
		"[0:0] -A own -s 10.0.0.0/8 -m state ! --state NEW --tcp-flags SYN,ACK SYN -j REJECT --reject-with tcp-reset\nCOMMIT\n")
	f.Add("*\x1b\n:INPUT ACCEPT\n")
	f.Fuzz(func(t *testing.T, saved string) {
		chains := parseIptablesSave("ip", saved)
		fuzztest.Storable(t, chains)
		for _, chain := range chains {
			for _, rule := range chain.Rules {
				if rule.Target != "" && !slices.ContainsFunc(chains, func(c facts.Chain) bool { return c.Name == rule.Target }) {
					t.Errorf("a jump to %q, which is no chain", rule.Target)
				}
			}
		}
	})
}

func FuzzKernelBlobs(f *testing.F) {
	f.Add(append([]byte{1, 3, 22, 0, 100, 0, 200, 0}, bytes.Repeat([]byte{0, 1}, 20)...))
	f.Add([]byte{8, 0, 1, 0, 0xff, 0xff, 0xff, 0xfd, 8, 0, 2, 0, 'o', 'w', 'n', 0})
	f.Fuzz(func(t *testing.T, blob []byte) {
		if ports := multiportCondition(blob).Numbers; len(ports) > 15 {
			t.Errorf("%d ports in 15 slots", len(ports))
		}
		if before := predecessor(blob); bytes.Compare(before, blob) >= 0 && len(bytes.Trim(blob, "\x00")) > 0 {
			t.Errorf("%x does not come before %x", before, blob)
		}
		if verdict := parseVerdict(blob); verdict != nil && len(verdict.Chain) > len(blob) {
			t.Errorf("%+v", verdict)
		}
	})
}

func FuzzProcNet(f *testing.F) {
	f.Add("0: 0100000A:7148 0200000A:C001 01 00000010:00000000 00:00000000 00000002 5 0 77\n" +
		"eth0 0000000A 0100000A 0003 0 0 100 00FFFFFF 0 0 0\neth0: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n" +
		"TcpExt: IPReversePathFilter\nTcpExt: 4\n|-- 10.0.0.1\n/32 host LOCAL\n10.0.0.1 0x1 0x0 00:00:00:00:00:00 * eth0\n" +
		"fd000000000000000000000000000001 02 40 00 80 eth0\n")
	m := host.At(f.TempDir())
	f.Fuzz(func(t *testing.T, table string) {
		fuzztest.Put(t, m.Proc(7, "net"), table, "tcp", "route", "dev", "netstat", "fib_trie", "arp", "if_inet6")
		var sockets []facts.Socket
		socketsErr := tcpFromProc(m, 7, func(entry tcpEntry) { sockets = append(sockets, entry.describe()) })
		links, linksErr := linksFromProc(m, 7)
		if err := errors.Join(socketsErr, linksErr); err != nil && !errors.Is(err, bufio.ErrTooLong) || len(sockets) > strings.Count(table, "\n")+1 {
			t.Errorf("%d sockets, and %v", len(sockets), err)
		}
		fuzztest.Storable(t, []any{sockets, links, routesFromProc(m, 7, []facts.Address{facts.ParseAddress("10.0.0.2")}), reversePathDrops(m, 7)})
	})
}
