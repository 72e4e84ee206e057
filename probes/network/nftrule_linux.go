package network

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

// ruleTranslator turns nftables' register code into conditions. Whatever it does not know becomes a condition that
// may or may not hold, so that a rule is never taken to be broader than it is.
type ruleTranslator struct {
	set    func(name string) ([]setEntry, error)
	loaded operand
	rule   facts.Rule
}

// operand is what the last load left in a register.
type operand struct {
	field     facts.Field
	hostOrder bool
	linkIndex bool
	width     int // of an address, of which a prefix may load only the first bytes
	mask      []byte
}

var unknownCondition = facts.Condition{Field: facts.FieldOther}

// translate gives no rule for one without a verdict, and one for each entry of a verdict map.
func (t *ruleTranslator) translate(from *nftables.Rule) []facts.Rule {
	t.rule.Number = int(from.Handle)
	for _, expression := range from.Exprs {
		switch e := expression.(type) {
		case *expr.Meta:
			t.loaded = metaOperands[e.Key]
		case *expr.Payload:
			t.loaded = payloadOperand(e)
		case *expr.Ct:
			t.loaded = operand{}
			if e.Key == expr.CtKeySTATE {
				t.loaded = operand{field: facts.FieldState, hostOrder: true}
			}
		case *expr.Bitwise:
			if t.loaded.mask = e.Mask; slices.ContainsFunc(e.Xor, func(b byte) bool { return b != 0 }) {
				t.loaded = operand{}
			}
		case *expr.Cmp:
			loaded := t.loaded
			t.require(e.Op == expr.CmpOpNeq || e.Op == expr.CmpOpLt || e.Op == expr.CmpOpGt, comparison(e))
			if e.Op == expr.CmpOpGte {
				t.loaded = loaded // a range is one load and two comparisons
			}
		case *expr.Range:
			t.require(e.Op == expr.CmpOpNeq, setEntry{first: e.FromData, last: e.ToData})
		case *expr.Lookup:
			entries, err := t.set(e.SetName)
			if e.IsDestRegSet && e.DestRegister == unix.NFT_REG_VERDICT {
				return t.expandMap(entries, err)
			}
			if err != nil || e.IsDestRegSet {
				t.loaded = operand{}
			}
			t.require(e.Invert, entries...)
		case *expr.Match:
			t.rule.Conditions = append(t.rule.Conditions, xtablesConditions(e)...)
		case *expr.Counter:
			t.rule.Packets = &e.Packets
		case *expr.Limit, *expr.Quota, *expr.Connlimit, *expr.Dynset:
			t.rule.Conditions = append(t.rule.Conditions, unknownCondition)
		case *expr.Verdict:
			t.rule.Action, t.rule.Target = verdictActions[e.Kind], facts.Printable(e.Chain)
		case *expr.Reject:
			t.rule.Action = facts.Reject
		case *expr.Queue, *expr.SynProxy:
			t.rule.Action = facts.Opaque
		case *expr.Target:
			t.rule.Action = targetActions[e.Name]
		default:
			t.loaded = operand{}
		}
	}
	if t.rule.Action == "" {
		return nil
	}
	return []facts.Rule{t.rule}
}

func (t *ruleTranslator) expandMap(entries []setEntry, err error) []facts.Rule {
	if err != nil {
		t.rule.Action = facts.Opaque
		return []facts.Rule{t.rule}
	}
	var rules []facts.Rule
	for _, entry := range entries {
		if entry.verdict != nil && verdictActions[entry.verdict.Kind] != "" {
			rule := t.rule
			rule.Conditions = append(slices.Clone(rule.Conditions), t.loaded.condition(false, entry))
			rule.Action, rule.Target = verdictActions[entry.verdict.Kind], facts.Printable(entry.verdict.Chain)
			rules = append(rules, rule)
		}
	}
	return rules
}

// require uses the operand up: the library drops expressions that it does not know, and one may be the next load.
func (t *ruleTranslator) require(not bool, entries ...setEntry) {
	t.rule.Conditions = append(t.rule.Conditions, t.loaded.condition(not, entries...))
	t.loaded = operand{}
}

var verdictActions = map[expr.VerdictKind]facts.Action{
	expr.VerdictAccept: facts.Accept, expr.VerdictDrop: facts.Drop, expr.VerdictJump: facts.Jump,
	expr.VerdictGoto: facts.Goto, expr.VerdictReturn: facts.Return, expr.VerdictQueue: facts.Opaque,
}

var metaOperands = map[expr.MetaKey]operand{
	expr.MetaKeyL4PROTO: {field: facts.FieldProtocol},
	expr.MetaKeyNFPROTO: {field: facts.FieldFamily},
	expr.MetaKeyIIFNAME: {field: facts.FieldLink},
	expr.MetaKeyOIFNAME: {field: facts.FieldLink},
	expr.MetaKeyIIF:     {field: facts.FieldLink, linkIndex: true},
	expr.MetaKeyOIF:     {field: facts.FieldLink, linkIndex: true},
}

// payloadOperand needs no family: the fields of the two IP headers start at different offsets.
func payloadOperand(e *expr.Payload) operand {
	type place struct {
		base           expr.PayloadBase
		offset, length uint32
	}
	const ip, tcp = expr.PayloadBaseNetworkHeader, expr.PayloadBaseTransportHeader
	switch at := (place{e.Base, e.Offset, e.Len}); {
	case at == place{tcp, 0, 2}:
		return operand{field: facts.FieldSourcePort}
	case at == place{tcp, 2, 2}:
		return operand{field: facts.FieldPort}
	case at == place{tcp, 13, 1}:
		return operand{field: facts.FieldFlags}
	case at == place{ip, 9, 1}, at == place{ip, 6, 1}:
		return operand{field: facts.FieldProtocol}
	case at.base != ip:
	case at.offset == 12 && at.length <= 4:
		return operand{field: facts.FieldSource, width: 4}
	case at.offset == 16 && at.length <= 4:
		return operand{field: facts.FieldDestination, width: 4}
	case at.offset == 8 && at.length > 1:
		return operand{field: facts.FieldSource, width: 16}
	case at.offset == 24:
		return operand{field: facts.FieldDestination, width: 16}
	}
	return operand{}
}

// comparison gives "<" and ">" as the ranges that they exclude.
func comparison(e *expr.Cmp) setEntry {
	entry := setEntry{first: e.Data, last: e.Data}
	switch e.Op {
	case expr.CmpOpGte, expr.CmpOpLt:
		entry.last = bytes.Repeat([]byte{0xff}, len(e.Data))
	case expr.CmpOpLte, expr.CmpOpGt:
		entry.first = make([]byte, len(e.Data))
	}
	return entry
}

func (o operand) condition(not bool, entries ...setEntry) facts.Condition {
	if o.field == "" {
		return unknownCondition
	}
	condition := facts.Condition{Field: o.field, Not: not}
	for _, entry := range entries {
		switch {
		case o.linkIndex && len(entry.first) == 4:
			if link, err := netlink.LinkByIndex(int(binary.NativeEndian.Uint32(entry.first))); err == nil {
				condition.Names = append(condition.Names, facts.Printable(link.Attrs().Name))
			}
		case o.field == facts.FieldLink && !o.linkIndex:
			name, _, ended := strings.Cut(string(entry.first), "\x00")
			if !ended || !bytes.Equal(entry.first, entry.last) {
				name += "*"
			}
			condition.Names = append(condition.Names, facts.Printable(name))
		case o.width >= len(entry.first):
			condition.Addresses = append(condition.Addresses, o.addresses(entry))
		case o.width == 0 && len(entry.first) <= 4:
			condition.Mask = o.number(o.mask)
			condition.Numbers = append(condition.Numbers, facts.Span{First: o.number(entry.first), Last: o.number(entry.last)})
		default:
			return unknownCondition // a concatenation
		}
	}
	return condition
}

func (o operand) number(raw []byte) (n uint32) {
	if o.hostOrder && len(raw) == 4 {
		return binary.NativeEndian.Uint32(raw)
	}
	for _, b := range raw {
		n = n<<8 | uint32(b)
	}
	return n
}

// addresses widens the entry by the bits that were masked out or never loaded.
func (o operand) addresses(entry setEntry) facts.AddressRange {
	first, last := make([]byte, o.width), bytes.Repeat([]byte{0xff}, o.width)
	copy(first, entry.first)
	copy(last, entry.last)
	for i := range min(len(o.mask), o.width) {
		last[i] |= ^o.mask[i]
	}
	return facts.AddressRange{First: facts.AddressOf(first), Last: facts.AddressOf(last)}
}
