package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const retryExceeded = "rdma.retry-exceeded"

// hangPath looks for a link that failed under the job. RDMA rides out a short flap, so one is a fault only if the job is in trouble.
func hangPath(c *Case) Outcome {
	q := c.inquest()
	if !c.Stated && q.duringStartUp() {
		return skipped("start-up did not finish")
	}
	unanswered, all := c.errorsLike([]string{"retries-exceeded", "ucx-retries-exceeded"}), c.uplinks()
	// A system log by itself was supplied because of a job.
	alone := c.Job == nil && c.Logs != nil && q.kernelLogAlone()
	troubled := c.Stated || alone || len(q.stalls)+len(q.errors) > 0 || c.anyMatch(signedAs(tracebackSignature))
	flaps := c.flaps(all)
	if !troubled && len(flaps) > 0 {
		return pass("A link flapped, and the job went on").showing(flaps[0].quotes...)
	}
	var findings []verdict.Finding
	if troubled {
		findings = slices.Concat(c.flapsThatStop(flaps, unanswered), c.linksLeftDown(unanswered), c.silentPeer(unanswered))
	}
	if lost := filter(filter(portsOf(c.adapters()), portIsDown), c.wasInUse); c.Job != nil && len(lost) > 0 {
		findings = append(findings, c.portsLost(lost))
	}
	switch {
	case len(findings) > 0:
		return found(findings...)
	case c.Job != nil && c.Kernel != nil && c.Kernel.Records > 0 && len(all) > 0:
		return pass("No drop of " + countUplinks(all) + " since the start")
	case c.Job != nil && len(all) > 0:
		return unknown("Up now; earlier drops are in the kernel log, which could not be read")
	case c.oneNode():
		return skipped("the job is on one node")
	case c.Job == nil && len(c.processes) > 0:
		return pass("NCCL reports no port event")
	}
	return skipped("it needs NCCL's log, or the kernel's")
}

func (c *Case) flapsThatStop(flaps []complaint, unanswered []facts.Match) []verdict.Finding {
	steps := c.lastSteps()
	for i := range flaps {
		flap := &flaps[i]
		if len(flap.quotes) < 2 || flap.quotes[0].Line == 0 {
			continue
		}
		lastDown := flap.quotes[0].Line
		for _, m := range c.matches {
			if m.Line.File == flap.quotes[0].File && m.Line.Number == flap.quotes[0].Line {
				lastDown = m.Last
				break
			}
		}
		if steps[flap.quotes[0].File] > lastDown {
			flap.confidence = verdict.Possible // the job worked on after it
		} else if again := lastDown > flap.quotes[1].Line; flap.confidence == verdict.Likely && (len(unanswered) > 0 || again) {
			flap.confidence = verdict.Confirmed
		}
	}
	findings := c.complaintsFinding(linkFlap, flaps)
	for i := range findings {
		findings[i].Evidence = append(findings[i].Evidence, evidenceFor(unanswered, 1, c.quoteMatch)...)
		findings[i].LastResort = len(unanswered) == 0
	}
	return findings
}

// linksLeftDown reads a saved system log. A driver also says "down" of a port without a cable, so that alone proves nothing.
func (c *Case) linksLeftDown(unanswered []facts.Match) []verdict.Finding {
	if c.Logs == nil || !c.Logs.Supplied || !c.Stated && len(unanswered) == 0 {
		return nil
	}
	type link struct{ host, name, signature string }
	lastUp := map[link]int{}
	for _, m := range c.matches {
		if host, name := linkIn(m); name != "" {
			lastUp[link{host, name, m.Signature}] = m.Last
		}
	}
	for _, m := range slices.Backward(c.matches) {
		host, name := linkIn(m)
		up := upAfter[m.Signature]
		if up == "" || m.Signature == "port-went-down" || m.Values["booting"] != "" ||
			lastUp[link{host, name, up}] > m.Last || !fabricName.MatchString(name) && !c.loggedSocketsUse(name) {
			continue
		}
		wasUp := m.Signature == "carrier-lost" || lastUp[link{host, name, up}] > 0 || uptimeStamp.MatchString(m.Line.Text)
		finding := verdict.Finding{
			Cause: rdmaPortDown, Confidence: likelyIf(wasUp), LastResort: len(unanswered) == 0, Summary: name + " lost its link, and did not get it back.",
			Evidence: append([]verdict.Evidence{c.quoteMatch(m)}, evidenceFor(unanswered, 1, c.quoteMatch)...), Values: map[string]string{"interface": name},
		}
		if !fabricName.MatchString(name) {
			finding.Cause = "net.interface-down"
		}
		if host != "" {
			finding.Hosts = []string{host}
		}
		return []verdict.Finding{finding}
	}
	return nil
}

func (c *Case) silentPeer(unanswered []facts.Match) []verdict.Finding {
	host := c.blamedPeer(unanswered)
	if host == "" || !c.provesCause(unanswered[0]) || c.symptomOf(unanswered[0]) == initHang && !c.Stated {
		return nil
	}
	values := c.valuesOf(unanswered[0])
	values["peer"] = string(host)
	return []verdict.Finding{{
		Cause: retryExceeded, Confidence: verdict.Likely, Hosts: []string{string(host)}, Values: values, Evidence: evidenceFor(unanswered, 3, c.quoteMatch),
		Summary: fmt.Sprintf("RDMA packets to or from %s got no answer. Its link has failed, or a rank there has died.", host),
	}}
}
