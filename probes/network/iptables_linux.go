package network

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

// targetActions leaves out targets such as LOG and MARK, after which a packet goes on.
var targetActions = map[string]facts.Action{
	"ACCEPT": facts.Accept, "DROP": facts.Drop, "REJECT": facts.Reject, "RETURN": facts.Return,
	"NFQUEUE": facts.Opaque, "QUEUE": facts.Opaque, "SYNPROXY": facts.Opaque, "TPROXY": facts.Opaque,
}

var legacyHooks = map[string]facts.Hook{
	"PREROUTING": facts.HookIn, "INPUT": facts.HookIn, "OUTPUT": facts.HookOut, "POSTROUTING": facts.HookOut,
}

// parseIptablesSave reads the output of "iptables-save -c".
func parseIptablesSave(family, saved string) []facts.Chain {
	var chains []facts.Chain
	var table string
	index := map[string]int{}  // of the current table's chains
	counts := map[string]int{} // of their rules, kept or not
	for line := range strings.Lines(saved) {
		if table == "nat" && !strings.HasPrefix(line, "*") {
			continue
		}
		words, err := shellquote.Split(line)
		switch {
		case err != nil || len(words) == 0:
		case strings.HasPrefix(line, "*"):
			table, index, counts = facts.Printable(words[0][1:]), map[string]int{}, map[string]int{}
		case strings.HasPrefix(line, ":") && len(words) > 1:
			name := words[0][1:]
			index[name] = len(chains)
			chains = append(chains, facts.Chain{
				Family: family, Table: table, Name: facts.Printable(name), Legacy: true, Hook: legacyHooks[name], Drops: words[1] == "DROP",
			})
		case len(words) > 2 && words[1] == "-A":
			counts[words[2]]++
			rule := parseIptablesRule(words[3:], index)
			count, _, _ := strings.Cut(strings.TrimPrefix(words[0], "["), ":")
			packets, _ := strconv.ParseUint(count, 10, 64)
			rule.Number, rule.Packets = counts[words[2]], &packets
			if i, declared := index[words[2]]; declared && rule.Action != "" {
				chains[i].Rules = append(chains[i].Rules, rule)
			}
		}
	}
	return withoutForwarding(chains)
}

// withoutForwarding keeps the chains that a node's own packets can reach. Most of a container network's are not among them.
func withoutForwarding(chains []facts.Chain) []facts.Chain {
	unreached := map[[2]string]*facts.Chain{}
	var queue []*facts.Chain
	for i := range chains {
		if chain := &chains[i]; chain.Hook != "" {
			queue = append(queue, chain)
		} else {
			unreached[[2]string{chain.Table, chain.Name}] = chain
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, rule := range queue[0].Rules {
			if target := [2]string{queue[0].Table, rule.Target}; unreached[target] != nil {
				queue = append(queue, unreached[target])
				delete(unreached, target)
			}
		}
	}
	return slices.DeleteFunc(chains, func(c facts.Chain) bool { return unreached[[2]string{c.Table, c.Name}] != nil })
}

func parseIptablesRule(words []string, chains map[string]int) facts.Rule {
	var rule facts.Rule
	for len(words) > 1 {
		not := words[0] == "!"
		if not {
			words = words[1:]
		}
		end := 1
		for end < len(words) && (words[0] == "--comment" && end == 1 || !strings.HasPrefix(words[end], "-") && words[end] != "!") {
			end++
		}
		option, value := words[0], strings.Join(words[1:end], " ")
		words = words[end:]
		switch option {
		case "-m":
			if !slices.Contains([]string{"tcp", "multiport", "conntrack", "state", "comment"}, value) {
				rule.Conditions = append(rule.Conditions, unknownCondition)
			}
		case "--comment":
		case "-j", "-g":
			rule.Action = targetActions[value]
			if _, isChain := chains[value]; isChain {
				rule.Action, rule.Target = map[string]facts.Action{"-j": facts.Jump, "-g": facts.Goto}[option], facts.Printable(value)
			}
			return rule // what follows belongs to the target
		default:
			rule.Conditions = append(rule.Conditions, iptablesCondition(option, value, not))
		}
	}
	return rule
}

func iptablesCondition(option, value string, not bool) facts.Condition {
	switch option {
	case "-p":
		// Only TCP matters here, so any other protocol may as well be UDP.
		protocol := uint32(unix.IPPROTO_UDP)
		if value == "tcp" || value == "6" {
			protocol = unix.IPPROTO_TCP
		}
		return facts.Condition{Field: facts.FieldProtocol, Not: not, Numbers: []facts.Span{{First: protocol, Last: protocol}}}
	case "-i", "-o":
		return facts.Condition{Field: facts.FieldLink, Not: not, Names: []string{facts.Printable(strings.Replace(value, "+", "*", 1))}}
	case "-s", "-d":
		if subnet, err := netip.ParsePrefix(value); err == nil {
			field := map[string]facts.Field{"-s": facts.FieldSource, "-d": facts.FieldDestination}[option]
			return facts.Condition{Field: field, Not: not, Addresses: []facts.AddressRange{facts.RangeOf(subnet)}}
		}
	case "--sport", "--sports":
		return facts.Condition{Field: facts.FieldSourcePort, Not: not, Numbers: portSpans(value)}
	case "--dport", "--dports":
		return facts.Condition{Field: facts.FieldPort, Not: not, Numbers: portSpans(value)}
	case "--state", "--ctstate":
		return stateCondition(bitsNamed(value, map[string]uint32{
			"INVALID": facts.StateInvalid, "ESTABLISHED": facts.StateEstablished, "RELATED": facts.StateRelated, "NEW": facts.StateNew,
		}), not)
	case "--tcp-flags":
		mask, set, _ := strings.Cut(value, " ")
		flags := map[string]uint32{"FIN": 1, "SYN": 2, "RST": 4, "PSH": 8, "ACK": 16, "URG": 32}
		return flagsCondition(bitsNamed(mask, flags), bitsNamed(set, flags), not)
	}
	return unknownCondition
}

func portSpans(list string) []facts.Span {
	var spans []facts.Span
	for entry := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(entry, ":")
		first, _ := strconv.ParseUint(from, 10, 16)
		last, _ := strconv.ParseUint(cmp.Or(to, from), 10, 16)
		spans = append(spans, facts.Span{First: uint32(first), Last: uint32(last)})
	}
	return spans
}

func bitsNamed(list string, names map[string]uint32) (bits uint32) {
	for name := range strings.SplitSeq(list, ",") {
		bits |= names[name]
	}
	return bits
}

// stateCondition holds when the state is one of those given: that is, when masking does not leave zero.
func stateCondition(states uint32, not bool) facts.Condition {
	return facts.Condition{Field: facts.FieldState, Mask: cmp.Or(states, facts.StateUntracked), Not: !not, Numbers: []facts.Span{{}}}
}

func flagsCondition(mask, set uint32, not bool) facts.Condition {
	return facts.Condition{Field: facts.FieldFlags, Mask: mask, Not: not, Numbers: []facts.Span{{First: set, Last: set}}}
}
