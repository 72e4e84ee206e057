package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	lookAtFlaps = "the port's log and reason for going down, and its optics and cable"
	// settling is how long after boot links go down and up as they are configured.
	settling = 5 * time.Minute
	// repeatedFlaps is more than someone's work on an idle node explains.
	repeatedFlaps = 3
)

func (c *Case) flaps(all []uplink) (complaints []complaint) {
	// A port that flaps may have been down at the moment when its state was read.
	for _, port := range filter(portsOf(c.adapters()), portIsDown) {
		if c.Job != nil && c.wasInUse(port) {
			all = append(slices.Clip(all), c.portUplink(port))
		}
	}
	for _, u := range all {
		complaints = slices.Concat(complaints, c.countedFlaps(u), c.kernelFlaps(u))
	}
	return append(complaints, c.loggedFlaps(all)...)
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

func (c *Case) countedFlaps(u uplink) []complaint {
	_, downs := u.rising(facts.LinkDowns)
	_, changes := u.rising(facts.CarrierChanges)
	_, retrainings := u.rising(facts.Retrainings)
	one := complaint{uplink: u, confidence: sureIf(c.Job != nil), lookAt: lookAtFlaps}
	switch lost := max(int(downs), int(changes)/2); {
	case lost == 1 && u.port != nil && portIsDown(*u.port):
		return nil // so far it is only down
	case lost > 0:
		one.says = fmt.Sprintf("%s lost its link %s", u.name, times(lost))
	case retrainings > 0:
		one.says, one.confidence = fmt.Sprintf("%s had to retrain its link %s", u.name, times(int(retrainings))), verdict.Likely
	default:
		return nil
	}
	one.says += fmt.Sprintf(" in %.1f s.", c.counterInterval().Seconds())
	one.readings, one.sampledAt = u.changesOf(facts.LinkDowns, facts.CarrierChanges, facts.Retrainings), c.counterTimes()
	return []complaint{one}
}

func (u uplink) isCalled(name string) bool {
	return name == u.name || u.port != nil && name != "" && (name == u.port.String() || name == u.port.Adapter || name == u.port.Interface)
}

func (c *Case) kernelFlaps(u uplink) []complaint {
	if c.Kernel == nil {
		return nil
	}
	since, period := c.jobStarted(), prose.Either(c.Job != nil, "since the job started", "in the last hour")
	if settled := c.Kernel.Booted.Add(settling); c.Job == nil && settled.After(since) {
		since = settled
	}
	for _, history := range slices.Backward(c.Kernel.Links) {
		ours := u.isCalled(history.Device)
		if u.bus != "" && history.Bus != "" {
			ours = u.bus == history.Bus && (ours || len(c.adapterOf(*u.port).Ports) == 1)
		} else if u.port == nil && c.InOtherNamespace() && u.link.PCIID == "" {
			ours = false // a container's eth0 is not the node's
		}
		downs := filter(history.Downs, since.Before)
		stayedDown := len(downs) == 1 && !history.Back
		if !ours || len(downs) == 0 || stayedDown || c.Job == nil && len(downs) < repeatedFlaps {
			continue
		}
		last := downs[len(downs)-1]
		one := complaint{
			uplink: u, confidence: sureIf(c.Job != nil && len(downs) > 1), lookAt: lookAtFlaps,
			says:   fmt.Sprintf("%s lost its link %s %s, last %s ago.", u.name, times(len(downs)), period, span(c.Now.Sub(last))),
			quotes: []verdict.Evidence{reading("the kernel log", "%s: %s", inUTC(last), history.Text)},
		}
		for _, down := range downs[max(0, len(downs)-4) : len(downs)-1] {
			one.readings = append(one.readings, "went down at "+inUTC(down))
		}
		if c.Now.Sub(last) > recentWithoutJob {
			one.confidence = verdict.Possible // it cannot be what slows the job now
		}
		return []complaint{one}
	}
	return nil
}

// upAfter pairs the signature of a link that goes down with that of its return.
var upAfter = map[string]string{"port-went-down": "port-came-up", "link-went-down": "link-came-up", "carrier-lost": "carrier-gained"}

// fabricName matches the names that only RDMA ports and their interfaces have.
var fabricName = regexp.MustCompile(`^(?:ib|mlx\d|rdma|roce|bnxt_re)`)

func linkIn(m facts.Match) (host, name string) {
	return cmp.Or(string(m.Host), m.Values["host"]), cmp.Or(m.Values["device"], m.Values["link"])
}

// loggedFlaps reads NCCL's events, and a kernel log that the user gave. Every rank of a node repeats an event.
func (c *Case) loggedFlaps(all []uplink) (complaints []complaint) {
	type place struct {
		host, name, signature string
	}
	events, seen := map[place][]facts.Match{}, map[place]bool{}
	var downs []facts.Match
	for _, m := range c.matches {
		if host, name := linkIn(m); upAfter[m.Signature] != "" && m.Values["booting"] == "" {
			downs = append(downs, m)
		} else if name != "" || m.Signature == "port-came-up" {
			events[place{host, name, m.Signature}] = append(events[place{host, name, m.Signature}], m)
		}
	}
	for _, down := range downs {
		host, name := linkIn(down)
		ups, byNCCL := events[place{host, name, upAfter[down.Signature]}], down.Signature == "port-went-down"
		back := slices.IndexFunc(ups, func(up facts.Match) bool { return up.Line.File == down.Line.File && up.Last > down.Line.Number })
		// A driver also says "down" before a link first comes up.
		wasUp := down.Signature != "link-went-down" || back >= 0 && (ups[back].Line.Number < down.Last || uptimeStamp.MatchString(down.Line.Text))
		if back < 0 || !wasUp || seen[place{host, name, ""}] || !byNCCL && !c.Logs.Supplied {
			continue
		}
		seen[place{host, name, ""}] = true
		one := complaint{
			uplink: uplink{name: name}, host: host, confidence: verdict.Likely, lookAt: lookAtFlaps,
			quotes: []verdict.Evidence{c.quoteMatch(down), c.quoteMatch(ups[back])}, values: map[string]string{"interface": name},
			says: fmt.Sprintf("%s lost its link %s, and got it back.", cmp.Or(name, "An RDMA port"), times(down.Count)),
		}
		switch {
		case name == "":
			one.values = map[string]string{"unnamed": "yes", "rdma": "yes"}
		case byNCCL:
			one.values = map[string]string{"device": name, "rdma": "yes"}
		case !fabricName.MatchString(name) && !c.loggedSocketsUse(name):
			one.confidence = verdict.Possible
		}
		// NCCL hears of every port that it opened. On this node, it is known which of them matter.
		if name != "" && len(all) > 0 && c.isThisNode(facts.Host(host)) {
			i := slices.IndexFunc(all, func(u uplink) bool { return u.isCalled(name) })
			if i < 0 {
				continue
			}
			one.uplink, one.confidence = all[i], verdict.Likely
		}
		complaints = append(complaints, one)
	}
	return complaints
}

// isThisNode allows for the job's container, which has a name of its own.
func (c *Case) isThisNode(host facts.Host) bool {
	return c.Job != nil && (host.Short() == c.Subject.Host.Short() || c.liveRankLogsAs(host))
}

func (c *Case) liveRankLogsAs(host facts.Host) bool {
	return c.anyRank(func(r rank) bool { return r.live != nil && r.logged != nil && r.logged.Host == host })
}

func (c *Case) loggedSocketsUse(name string) bool {
	return slices.ContainsFunc(c.processes, func(p facts.LogProcess) bool {
		return slices.ContainsFunc(p.Sockets, func(i facts.LoggedInterface) bool { return i.Name == name })
	})
}

// uptimeStamp is dmesg's. The signature has already set apart the lines of the first minutes.
var uptimeStamp = regexp.MustCompile(`\[ *\d+\.\d{6}\]`)

// withoutReturned drops, from the lines of one signature, those of links that went down and came back.
func (c *Case) withoutReturned(lines []facts.Match) []facts.Match {
	type link struct {
		file       int
		host, name string
	}
	linkOf := func(m facts.Match) link {
		host, name := linkIn(m)
		return link{m.Line.File, host, name}
	}
	up, lastUp := upAfter[lines[0].Signature], map[link]int{}
	if up == "" {
		return lines
	}
	for _, m := range c.matches {
		if m.Signature == up {
			lastUp[linkOf(m)] = max(lastUp[linkOf(m)], m.Last)
		}
	}
	return filter(lines, func(m facts.Match) bool { return lastUp[linkOf(m)] < m.Line.Number })
}
