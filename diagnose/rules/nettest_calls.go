package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func blocked(call facts.NetCall) bool {
	return slices.Contains([]facts.CallOutcome{facts.CallSilent, facts.CallRefused, facts.CallUnreachable, facts.CallCut}, call.Outcome)
}

func (m *mesh) callsToJudge() []facts.NetCall {
	return filter(m.Calls, func(c facts.NetCall) bool { return !m.wrongInterfaces[c.From] && !m.wrongInterfaces[c.To] })
}

func (m *mesh) describeCall(call facts.NetCall) verdict.Evidence {
	text := call.Error
	switch route := call.Route; {
	case call.Outcome == facts.CallLostLarge:
		text = fmt.Sprintf("a packet of %d bytes arrives, and one of %d never does", call.Passed, call.Lost)
	case call.Outcome == facts.CallPassed:
		text = fmt.Sprintf("passes, with packets of up to %d bytes", call.Passed)
	case call.Outcome == facts.CallCut:
		text = "the connection opens, then: " + text
	case route == nil || call.Outcome == facts.CallUnknown:
	case route.Link == "":
		text += "; there is no route"
	case route.Neighbour == facts.NeighbourSilent:
		text += fmt.Sprintf("; %s does not answer on %s", route.NextHop(), route.Link)
	case route.Gateway.IsValid():
		text += fmt.Sprintf("; by %s, through %s", route.Link, route.Gateway)
	default:
		text += "; by " + route.Link
	}
	return reading(fmt.Sprintf("%s -> %s (%s)", call.From, call.To, m.nodes[call.To].Address.Address), "%s", text)
}

// whyBlocked tells a filter from a lack of a path. A call the other way that connects has used the path in both directions.
func (m *mesh) whyBlocked(call facts.NetCall) (cause string, sure bool) {
	route, back := cmp.Or(call.Route, &facts.Route{Link: m.nodes[call.From].Interface}), m.placed[[2]facts.Host{call.To, call.From}]
	own, _, _ := strings.Cut(m.nodes[call.From].Interface, ":")
	switch {
	case call.Outcome == facts.CallCut:
		return firewall, false
	case call.Outcome == facts.CallRefused:
		return firewall, back.Connected()
	case route.Link == "" || route.Neighbour == facts.NeighbourSilent && !back.Connected():
		return noRoute, true
	case back.Connected():
		return firewall, route.Link == own // or else it came from another address
	case route.Link != own, route.Gateway.IsValid() && call.Outcome == facts.CallUnreachable:
		return noRoute, false
	}
	return firewall, false
}

func (m *mesh) connections() Outcome {
	calls := m.callsToJudge()
	if len(calls) == 0 {
		return noPairs
	}
	var outcome Outcome
	for _, place := range m.locate(filter(calls, blocked), filter(calls, facts.NetCall.Connected)) {
		// The surest call speaks for a place. A missing route on one side leaves the other side's calls unanswered.
		cause, sure := m.whyBlocked(place.failed[0])
		for _, call := range place.failed {
			if other, surer := m.whyBlocked(call); surer && !sure {
				cause, sure = other, true
			}
		}
		finding := m.findingAt(place, cause, "TCP fails")
		finding.Confidence = sureIf(sure && !place.guessed)
		switch {
		case cause == noRoute:
			finding.Summary += " No path joins the addresses."
			finding.Values["peer"] = m.nodes[place.failed[0].To].Address.Address.String()
		case place.failed[0].Outcome == facts.CallCut:
			finding.Summary += " Connections open but carry nothing, as through a proxy or a mesh's sidecar."
		case !sure:
			finding.Summary += " There is a route, so a filter is the likely reason."
		}
		outcome.Findings = append(outcome.Findings, finding)
	}
	unclear := filter(calls, func(c facts.NetCall) bool { return c.Outcome == facts.CallUnknown })
	switch {
	case len(outcome.Findings) > 0:
		return outcome
	case len(unclear) > 0:
		return unknown(fmt.Sprintf("The call from %s to %s showed nothing: %s", unclear[0].From, unclear[0].To, unclear[0].Error)).
			showing(evidenceFor(unclear, verdict.MaxEvidence, m.describeCall)...)
	}
	return pass("It does for "+count(len(calls)/2, "pair")+", on ephemeral ports", firewall, noRoute)
}

func (m *mesh) packets() Outcome {
	calls := filter(m.callsToJudge(), facts.NetCall.Connected)
	if len(calls) == 0 {
		return noPairs
	}
	var outcome Outcome
	passed := filter(calls, func(c facts.NetCall) bool { return c.Outcome == facts.CallPassed })
	for _, place := range m.locate(filter(calls, func(c facts.NetCall) bool { return c.Outcome == facts.CallLostLarge }), passed) {
		worst := slices.MinFunc(place.failed, func(a, b facts.NetCall) int { return a.Passed - b.Passed })
		from, to := m.nodes[worst.From], m.nodes[worst.To]
		finding := m.findingAt(place, mtuMismatch, "Large packets are lost")
		finding.Confidence = verdict.Confirmed
		finding.Summary += fmt.Sprintf(" %s has MTU %d, but the path carries %d bytes and not %d.", from.Interface, from.MTU, worst.Passed, worst.Lost)
		mtu, pingHeaders := min(from.MTU, to.MTU), 28
		if to.Address.Address.Is6() {
			pingHeaders = 48
		}
		finding.Values = map[string]string{
			"peer": to.Address.Address.String(), "interface": from.Interface, "mtu": strconv.Itoa(mtu),
			"ping_size": strconv.Itoa(mtu - pingHeaders), "safe_mtu": strconv.Itoa(worst.Passed),
		}
		outcome.Findings = append(outcome.Findings, finding)
	}
	if len(outcome.Findings) > 0 {
		return outcome
	}
	smallest := slices.MinFunc(passed, func(a, b facts.NetCall) int { return a.Passed - b.Passed })
	if note := m.unevenMTU(passed); note.Cause != "" {
		return Outcome{Notes: []verdict.Finding{note}}
	}
	return pass(fmt.Sprintf("Packets of %d bytes do", smallest.Passed), mtuMismatch)
}

// unevenMTU is a note, since TCP copes with what it is told about.
func (m *mesh) unevenMTU(passed []facts.NetCall) verdict.Finding {
	note := verdict.Finding{Cause: mtuMismatch, Confidence: verdict.Possible}
	for _, call := range passed {
		switch from, to := m.nodes[call.From], m.nodes[call.To]; {
		case from.MTU < to.MTU:
			note.Summary = fmt.Sprintf("%s has MTU %d on %s, and %s has %d. TCP agrees on the smaller size.", from.Target, from.MTU, from.Interface, to.Target, to.MTU)
		case from.MTU == to.MTU && call.PathMTU > 0 && call.PathMTU < min(from.MTU, 1<<16-1):
			note.Summary = fmt.Sprintf("The path from %s to %s has MTU %d, against the interfaces' %d. TCP is told so, and adapts.", from.Target, to.Target, call.PathMTU, from.MTU)
		default:
			continue
		}
		note.Evidence = []verdict.Evidence{m.describeCall(call)}
		return note
	}
	return verdict.Finding{}
}

func (m *mesh) findingAt(place faultPlace, cause, what string) verdict.Finding {
	return verdict.Finding{
		Cause: cause, Summary: what + " " + place.words + ".", Hosts: place.hosts, Values: map[string]string{},
		Evidence: slices.Concat(evidenceFor(place.failed, 6, m.describeCall), evidenceFor(place.contrast, 2, m.describeCall)),
	}
}
