package rules

import (
	"fmt"
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

func (c *Case) gigabitsOf(port facts.Port) float64 { return c.lineRate(port) * 8 / 1e9 }

func quoteRate(want playbooks.Stated[float64]) verdict.Evidence {
	return reading(want.Source, "link_gbps: %g", want.Value)
}

// expectPorts counts the ports that are active at the stated rate, so that those for storage neither make up the number nor are blamed.
func (c *Case) expectPorts(t *tally, want playbooks.Expected) {
	adapters := filter(c.adapters(), func(a facts.Adapter) bool { return !a.Virtual })
	ports := everyPortOf(adapters)
	unread := c.RDMA == nil || slices.ContainsFunc(adapters, func(a facts.Adapter) bool { return len(a.Ports) == 0 }) ||
		slices.ContainsFunc(portsOf(adapters), func(p facts.Port) bool { return p.State == "" })
	switch {
	case want.Ports.Source == "" && len(ports) == 0:
		c.expectInterfaceRate(t, want.Gigabits)
		return
	case want.Ports.Source == "" && want.Gigabits.Source == "":
		return
	case unread, len(ports) == 0 && (c.GPUs == nil || c.GPUs.NVML == facts.NVMLCapture): // a capture may have left them out
		t.unread = append(t.unread, "the RDMA ports")
		return
	}
	isSlow := func(port facts.Port) bool { return c.gigabitsOf(port) > 0 && c.gigabitsOf(port) < want.Gigabits.Value }
	up := filter(ports, func(port facts.Port) bool { return !portIsDown(port) })
	good := filter(up, func(port facts.Port) bool { return !isSlow(port) })
	isRail := func(port facts.Port) bool { return len(good) == 0 || hasPort(c.fellowsOf(good[0]), port) }
	slower := filter(up, func(port facts.Port) bool { return isSlow(port) && isRail(port) })
	down := filter(ports, func(port facts.Port) bool {
		return portIsDown(port) && isRail(port) && (hasHadLink(port) || len(slower) == 0)
	})
	switch {
	case want.Ports.Source != "" && len(good) >= want.Ports.Value, want.Ports.Source == "" && (len(slower) == 0 || isRailCount(len(good))):
		t.met = append(t.met, count(len(good), "RDMA port"))
	case want.Ports.Source != "" && (len(down) > 0 || len(good)+len(slower) < want.Ports.Value):
		c.portMiss(t, c.tooFewPorts(want, len(good), down))
	default:
		finding := verdict.Finding{
			Cause: playbooks.ExpectedLinkRate, Evidence: append(evidenceFor(slower, 4, describePort), quoteRate(want.Gigabits)),
			Summary: fmt.Sprintf("%s %s below the site's %g Gb/s, at %g.", namePorts(slower), verb(len(slower), "runs", "run"),
				want.Gigabits.Value, c.gigabitsOf(slower[0])),
		}
		c.portMiss(t, finding)
	}
}

func (c *Case) tooFewPorts(want playbooks.Expected, good int, down []facts.Port) verdict.Finding {
	has := count(good, "active RDMA port")
	if want.Gigabits.Source != "" {
		has += fmt.Sprintf(" at %g Gb/s", want.Gigabits.Value)
	}
	finding := verdict.Finding{
		Cause: playbooks.ExpectedPorts, Summary: fmt.Sprintf("The node has %s, and should have %d.", has, want.Ports.Value),
		Evidence: append(evidenceFor(down, 4, describePort), reading(adaptersSource, "%s", has), reading(want.Ports.Source, "rdma_ports: %d", want.Ports.Value)),
	}
	if len(down) > 0 {
		finding.Summary += " Down: " + namePorts(down) + "."
	}
	return finding
}

// portMiss fails the node check. Under a job it explains slowness, or a wait for the fabric, if the job needs the network.
func (c *Case) portMiss(t *tally, finding verdict.Finding) {
	finding.Hosts, finding.Confidence = c.here(), sureIf(c.NodeCheck())
	explains := t.tree == playbooks.NodeCheck || t.tree == slow && (c.NodeCheck() || c.severalNodes())
	if (t.tree == initHang || t.tree == runHang) && finding.Cause == playbooks.ExpectedPorts {
		explains, finding.LastResort = c.severalNodes() && (len(c.errorsLike(peerUnreached)) > 0 || c.stuckInTransports()), true
	}
	t.miss(finding, explains)
}

// expectInterfaceRate is for a node without RDMA, where the training interface is the link.
func (c *Case) expectInterfaceRate(t *tally, want playbooks.Stated[float64]) {
	for _, name := range c.statedInterfaces().Value {
		switch link := c.Links.Named(name); {
		case want.Source == "":
		case c.RDMA == nil || link == nil || link.Speed <= 0 || hasNoLine(link):
			t.unread = append(t.unread, "the speed of "+name)
		case float64(link.Speed) >= 1000*want.Value:
			t.met = append(t.met, speed(link.Speed))
		default:
			c.portMiss(t, verdict.Finding{
				Cause: playbooks.ExpectedLinkRate, Summary: fmt.Sprintf("%s runs at %s, below the site's %g Gb/s.", name, speed(link.Speed), want.Value),
				Evidence: []verdict.Evidence{reading("/sys/class/net", "%s: %s", name, speed(link.Speed)), quoteRate(want)},
			})
		}
	}
}
