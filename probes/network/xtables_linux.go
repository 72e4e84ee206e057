package network

import (
	"encoding/binary"
	"math"

	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"

	"unstick/probes/facts"
)

// xtablesConditions reads the matches that iptables-nft stores in their old binary form.
func xtablesConditions(match *expr.Match) []facts.Condition {
	switch info := match.Info.(type) {
	case *xt.Comment:
		return nil
	case *xt.Tcp:
		return tcpConditions(info)
	case *xt.ConntrackMtinfo3:
		if info.MatchFlags&^uint16(xt.ConntrackStateAlias) == uint16(xt.ConntrackState) {
			// xtables has "untracked" at another bit than nftables.
			states := uint32(info.StateMask) & (facts.StateInvalid | facts.StateEstablished | facts.StateRelated | facts.StateNew)
			return []facts.Condition{stateCondition(states, info.InvertFlags&uint16(xt.ConntrackState) != 0)}
		}
	case *xt.Unknown:
		if match.Name == "multiport" && match.Rev == 1 {
			return []facts.Condition{multiportCondition(*info)}
		}
	}
	return []facts.Condition{unknownCondition}
}

func tcpConditions(info *xt.Tcp) []facts.Condition {
	var conditions []facts.Condition
	ports := func(field facts.Field, span [2]uint16, invert xt.TcpInvFlagset) {
		if span != [2]uint16{0, math.MaxUint16} {
			conditions = append(conditions, facts.Condition{
				Field: field, Not: info.InvFlags&invert != 0, Numbers: []facts.Span{{First: uint32(span[0]), Last: uint32(span[1])}},
			})
		}
	}
	ports(facts.FieldSourcePort, info.SrcPorts, xt.TcpInvSrcPorts)
	ports(facts.FieldPort, info.DstPorts, xt.TcpInvDestPorts)
	if info.FlagsMask != 0 {
		conditions = append(conditions, flagsCondition(uint32(info.FlagsMask), uint32(info.FlagsCmp), info.InvFlags&xt.TcpInvFlags != 0))
	}
	if info.Option != 0 {
		conditions = append(conditions, unknownCondition)
	}
	return conditions
}

// multiportCondition reads struct xt_multiport_v1: which port, a count, 15 ports, 15 marks of ranges, and an inversion.
func multiportCondition(raw []byte) facts.Condition {
	const slots, ports, marks, invert = 15, 2, 32, 47
	if len(raw) <= invert || raw[0] > 1 || raw[1] > slots {
		return unknownCondition
	}
	condition := facts.Condition{Field: []facts.Field{facts.FieldSourcePort, facts.FieldPort}[raw[0]], Not: raw[invert] != 0}
	port := func(i int) uint32 { return uint32(binary.NativeEndian.Uint16(raw[ports+2*i:])) }
	for i := 0; i < int(raw[1]); i++ {
		span := facts.Span{First: port(i), Last: port(i)}
		if raw[marks+i] != 0 {
			i++
			span.Last = port(i)
		}
		condition.Numbers = append(condition.Numbers, span)
	}
	return condition
}
