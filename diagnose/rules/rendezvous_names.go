package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	nameResolution = "rendezvous.name-resolution"
	glooInterfaces = "GLOO_SOCKET_IFNAME"

	// ownName tells the advice that the name at fault is the node's own, and not the master's.
	ownName = "own_name"
)

func masterName(c *Case) Outcome {
	r := c.Rendezvous
	findings := slices.Concat(c.masterUnresolved(), c.glooOnLoopback(), c.glooWithoutInterface(), c.loggedLoopback(), c.loggedLookups())
	switch {
	case len(findings) > 0:
		return failedToMeet(findings)
	case r == nil || c.Job == nil:
		return c.without(facts.KindRendezvous, "the master's address")
	case r.Port == 0:
		return skipped("the job names no master in sight")
	case len(r.Master.Addresses) > 0:
		return pass(describeLookup(r.Master).Text).showing(describeLookup(r.Master), describeLookup(r.Own))
	case len(r.Connected) > 0:
		return pass("Yes, the job is connected to " + string(r.Master.Name))
	}
	return unknown(describeLookup(r.Master).Text)
}

func describeLookup(l facts.Lookup) verdict.Evidence {
	source := cmp.Or(l.Source, "the job's settings")
	switch {
	case l.Name == "":
		return reading("the job's namespace", "its host name cannot be read")
	case len(l.Addresses) > 0 && l.Source == "":
		return reading(source, "%s is an address", l.Name)
	case len(l.Addresses) > 0:
		return reading(source, "%s is %s", l.Name, l.Addresses[0])
	case l.Unasked != "":
		return reading(source, "%q was not found, but %s", l.Name, l.Unasked)
	}
	return reading(source, "%q is not known", l.Name)
}

func onlyLoopback(l facts.Lookup) bool {
	return len(l.Addresses) > 0 && !slices.ContainsFunc(l.Addresses, func(a facts.Address) bool { return !a.IsLoopback() })
}

// masterUnresolved leaves alone a name that gives loopback on the master itself, whose store listens on every address.
func (c *Case) masterUnresolved() []verdict.Finding {
	r := c.Rendezvous
	if !c.waitsForMaster() || len(r.Connected) > 0 {
		return nil
	}
	var finding verdict.Finding
	switch name := r.Master.Name; {
	case len(r.Master.Addresses) == 0 && r.Master.Unasked != "":
		finding = c.aboutMaster(nameResolution, verdict.Possible, "The master's name %q was not found, but %s.", name, r.Master.Unasked)
	case len(r.Master.Addresses) == 0:
		finding = c.aboutMaster(nameResolution, verdict.Confirmed, "The master's name %q is not in the job's %s.",
			name, strings.Replace(r.Master.Source, " and ", " or ", 1))
	case onlyLoopback(r.Master) && !isLoopbackName(string(name)) && c.severalNodes() && !c.mustHost() && len(r.Listeners) == 0:
		finding = c.aboutMaster(nameResolution, verdict.Likely, "The master's name %s gives %s here, so this node calls itself.", name, r.Master.Addresses[0])
		finding.Hosts = c.here()
	default:
		return nil
	}
	// A batch script may export MASTER_ADDR for a program that never reads it. Only PyTorch's launchers set RANK too.
	if r.Agent == nil && finding.Confidence != verdict.Possible {
		finding.Confidence = likelyIf(c.Job.Ranks[0].Env["RANK"] != "")
	}
	return []verdict.Finding{finding}
}

// glooOnLoopback finds a rank that waits to be called on loopback, in a job that spans nodes.
func (c *Case) glooOnLoopback() []verdict.Finding {
	if !c.waitsForMaster() || !c.severalNodes() || !c.still() {
		return nil
	}
	r := c.Rendezvous
	if isLoopbackName(string(r.Master.Name)) {
		return nil // its nodes are all on this machine
	}
	i := slices.IndexFunc(c.Job.Ranks, func(p facts.Process) bool {
		listeners := c.listeners(&p)
		return p.GlooLoops > 0 && len(listeners) > 0 && !slices.ContainsFunc(listeners, func(l facts.Socket) bool { return !l.Local.Address.IsLoopback() })
	})
	if i < 0 {
		return nil
	}
	p := &c.Job.Ranks[i]
	listener := c.listeners(p)[0].Local
	finding := verdict.Finding{
		Cause: nameResolution, Confidence: verdict.Likely, Hosts: c.here(), Values: map[string]string{ownName: "yes"},
		Summary:  fmt.Sprintf("Gloo listens on %s, where no other node can call. This node's name gives no address of its network.", listener.Address),
		Evidence: []verdict.Evidence{reading("TCP sockets", "process %d waits for its peers on %s", p.PID, listener), describeLookup(r.Own)},
	}
	switch names := p.Env[glooInterfaces]; {
	case names != "":
		finding.Cause, finding.Evidence[1] = wrongInterface, reading("the job's environment", "%s=%s", glooInterfaces, names)
		finding.Summary = fmt.Sprintf("%s=%s makes Gloo listen on %s, where no other node can call.", glooInterfaces, names, listener.Address)
		finding.Values = map[string]string{"gloo_ifname": names}
	case onlyLoopback(r.Own):
		finding.Summary = fmt.Sprintf("This node's name, %s, gives %s. Gloo listens there, where no other node can call.", r.Own.Name, r.Own.Addresses[0])
	}
	// Ranks that have a GPU may use Gloo only within the node, and NCCL between nodes.
	if len(p.GPUs) > 0 && len(c.Job.Ranks) > 1 && !c.anyMatch(signedAs("gloo-calls-loopback")) {
		finding.Confidence = verdict.Possible
	}
	return []verdict.Finding{finding}
}

// glooWithoutInterface is a fault only where Gloo is the one backend left. Elsewhere the variable may never be read.
func (c *Case) glooWithoutInterface() []verdict.Finding {
	if !c.beforeNCCL() || c.Links.FromProc {
		return nil
	}
	first := c.Job.Ranks[0]
	value := first.Env[glooInterfaces]
	if len(value) < 2 || first.GlooLoops > 0 { // PyTorch ignores a single letter
		return nil
	}
	for name := range strings.SplitSeq(value, ",") {
		if link := c.Links.Named(name); name == "" || link != nil && len(link.Addresses) > 0 {
			continue
		}
		finding := verdict.Finding{
			Cause: noInterface, Confidence: verdict.Possible, Hosts: c.here(), Values: map[string]string{"gloo_ifname": name},
			Summary:  fmt.Sprintf("%s names %q, and this node has no such interface with an address. Gloo takes exact names only.", glooInterfaces, name),
			Evidence: []verdict.Evidence{reading("the job's environment", "%s=%s", glooInterfaces, value)},
		}
		if c.waitsForMaster() && c.Rendezvous.Agent == nil && first.Library == "" && len(first.GPUs) == 0 {
			finding.Confidence = verdict.Likely
		}
		return []verdict.Finding{finding}
	}
	return nil
}
