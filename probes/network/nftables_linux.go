package network

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

var families = map[nftables.TableFamily]string{
	nftables.TableFamilyIPv4: "ip", nftables.TableFamilyIPv6: "ip6", nftables.TableFamilyINet: "inet",
}

var hooks = map[nftables.ChainHook]facts.Hook{
	unix.NF_INET_PRE_ROUTING: facts.HookIn, unix.NF_INET_LOCAL_IN: facts.HookIn,
	unix.NF_INET_LOCAL_OUT: facts.HookOut, unix.NF_INET_POST_ROUTING: facts.HookOut,
}

// tableDormant is NFT_TABLE_F_DORMANT, which the library reads in the wrong byte order on some releases.
const tableDormant = 1 | 1<<24

// readNftables reads the filter chains of a node's own traffic and those they lead to. That leaves out forwarding
// and NAT, where nearly all of Kubernetes' and Docker's rules are.
func readNftables() ([]facts.Chain, error) {
	conn, err := nftables.New(nftables.AsLasting(), nftables.WithSockOptions(askForLargeParts))
	if errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil, nil // a kernel without netfilter
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.CloseLasting() }()
	tables, err := conn.ListTables()
	if err != nil {
		return nil, permission(err)
	}
	all, err := conn.ListChains()
	if err != nil {
		return nil, permission(err)
	}
	sameTable := func(a, b *nftables.Table) bool { return a.Name == b.Name && a.Family == b.Family }
	queue := slices.DeleteFunc(slices.Clone(all), func(c *nftables.Chain) bool {
		dormant := slices.ContainsFunc(tables, func(t *nftables.Table) bool { return sameTable(t, c.Table) && t.Flags&tableDormant != 0 })
		return dormant || c.Hooknum == nil || hooks[*c.Hooknum] == "" || families[c.Table.Family] == "" || c.Type == nftables.ChainTypeNAT
	})
	unread := map[nameInTable]*nftables.Chain{} // of those that can be jumped to
	for _, c := range all {
		if c.Hooknum == nil {
			unread[nameIn(c.Table, c.Name)] = c
		}
	}
	var chains []facts.Chain
	sets := setReader{conn, map[nameInTable][]setEntry{}}
	for i := 0; i < len(queue); i++ {
		chain, err := readChain(sets, queue[i])
		if err != nil {
			return nil, err
		}
		chains = append(chains, chain)
		for _, rule := range chain.Rules {
			if target := nameIn(queue[i].Table, rule.Target); unread[target] != nil {
				queue = append(queue, unread[target])
				delete(unread, target)
			}
		}
	}
	return chains, nil
}

// askForLargeParts makes a long chain eight times cheaper to read. The kernel walks a chain from its start for each part
// of a dump, and sizes the parts by the largest buffer that the socket has received into. The library's is one page.
func askForLargeParts(conn *netlink.Conn) error {
	const largestPart = 32 << 10
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	if _, err := conn.Send(netlink.Message{Header: netlink.Header{Type: netlink.Noop, Flags: netlink.Request | netlink.Acknowledge}}); err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { _, _, _ = unix.Recvfrom(int(fd), make([]byte, largestPart), unix.MSG_DONTWAIT) })
}

// nameInTable identifies a chain or a set.
type nameInTable struct {
	family      nftables.TableFamily
	table, name string
}

func nameIn(table *nftables.Table, name string) nameInTable {
	return nameInTable{table.Family, table.Name, name}
}

// permission restores the error number, which the library flattens into text.
func permission(err error) error {
	if strings.Contains(err.Error(), unix.EPERM.Error()) {
		return fmt.Errorf("reading firewall rules: %w", unix.EPERM)
	}
	return err
}

func readChain(sets setReader, from *nftables.Chain) (facts.Chain, error) {
	chain := facts.Chain{
		Family: families[from.Table.Family], Table: facts.Printable(from.Table.Name), Name: facts.Printable(from.Name),
		Drops: from.Policy != nil && *from.Policy == nftables.ChainPolicyDrop,
	}
	if from.Hooknum != nil {
		chain.Hook = hooks[*from.Hooknum]
	}
	rules, err := sets.conn.GetRules(from.Table, from)
	for _, rule := range rules {
		translator := ruleTranslator{set: func(name string) ([]setEntry, error) { return sets.read(from.Table, name) }}
		chain.Rules = append(chain.Rules, translator.translate(rule)...)
	}
	return chain, err
}

// setEntry is a range of keys with both ends, and for a verdict map its verdict.
type setEntry struct {
	first, last []byte
	verdict     *expr.Verdict
}

// setReader reads a set once, however many rules use it.
type setReader struct {
	conn  *nftables.Conn
	known map[nameInTable][]setEntry
}

func (r setReader) read(table *nftables.Table, name string) ([]setEntry, error) {
	if entries, ok := r.known[nameIn(table, name)]; ok {
		return entries, nil
	}
	entries, err := readSet(r.conn, table, name)
	if err == nil {
		r.known[nameIn(table, name)] = entries
	}
	return entries, err
}

func readSet(conn *nftables.Conn, table *nftables.Table, name string) ([]setEntry, error) {
	set, err := conn.GetSetByName(table, name)
	if err != nil {
		return nil, err
	}
	elements, err := conn.GetSetElements(set)
	// The kernel stores an interval as its start and the first key after it. The last one may have no end.
	slices.SortFunc(elements, func(a, b nftables.SetElement) int {
		if order := bytes.Compare(a.Key, b.Key); order != 0 || a.IntervalEnd == b.IntervalEnd {
			return order
		}
		if a.IntervalEnd {
			return -1
		}
		return 1
	})
	var entries []setEntry
	for _, element := range elements {
		if element.IntervalEnd {
			if len(entries) > 0 {
				entries[len(entries)-1].last = predecessor(element.Key)
			}
			continue
		}
		entry := setEntry{first: element.Key, last: element.Key, verdict: parseVerdict(element.Val)}
		if set.Interval {
			entry.last = bytes.Repeat([]byte{0xff}, len(element.Key))
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func predecessor(key []byte) []byte {
	key = bytes.Clone(key)
	for i := len(key) - 1; i >= 0; i-- {
		if key[i]--; key[i] != 0xff {
			break
		}
	}
	return key
}

func parseVerdict(data []byte) *expr.Verdict {
	decoder, err := netlink.NewAttributeDecoder(data)
	if err != nil || len(data) == 0 {
		return nil
	}
	decoder.ByteOrder = binary.BigEndian
	var verdict expr.Verdict
	for decoder.Next() {
		switch decoder.Type() {
		case unix.NFTA_VERDICT_CODE:
			verdict.Kind = expr.VerdictKind(decoder.Int32())
		case unix.NFTA_VERDICT_CHAIN:
			verdict.Chain = decoder.String()
		}
	}
	return &verdict
}
