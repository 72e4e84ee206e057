package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// requestedPorts keeps a request short enough to be read.
const requestedPorts = 8

// complaint is one thing wrong with one uplink.
type complaint struct {
	uplink
	host       string // when it is not this node
	confidence verdict.Confidence
	says       string             // a sentence that names the uplink
	readings   []string           // for the evidence and the request
	quotes     []verdict.Evidence // lines of a log, likewise
	sampledAt  string             // when the readings were taken
	lookAt     string             // on the switch
	values     map[string]string
	cost       *verdict.Cost
}

// complaintsFinding makes one finding, so that one request has every port. The first of the strongest speaks for it.
func (c *Case) complaintsFinding(cause string, all []complaint) []verdict.Finding {
	all = filter(all, func(one complaint) bool { return !c.isOthers(one.uplink) })
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b complaint) int { return b.confidence.Strength() - a.confidence.Strength() })
	first := all[0]
	all = filter(all, func(one complaint) bool {
		return one.confidence != verdict.Possible || first.confidence == verdict.Possible
	})
	finding := verdict.Finding{
		Cause: cause, Confidence: first.confidence, Summary: first.says, Cost: first.cost, Values: first.adviceValues(),
	}
	var others []string
	for i := range all {
		one := &all[i]
		if one.isHere() {
			one.host = string(c.Subject.Host)
		}
		if one.host != "" {
			finding.Hosts = append(finding.Hosts, one.host)
		}
		if one.name != first.name && one.name != "" {
			others = append(others, one.name)
		}
		finding.Evidence = append(finding.Evidence, one.quotes...)
		for _, text := range one.readings {
			finding.Evidence = append(finding.Evidence, reading(one.source(), "%s: %s", one.name, text))
		}
	}
	others = sortedSet(others)
	if len(others) > 0 {
		finding.Summary += fmt.Sprintf(" %s %s affected too.", verdict.FoldHosts(others), verb(len(others), "is", "are"))
	}
	finding.Hosts, finding.Request, finding.Values["fabric_host"] = sortedSet(finding.Hosts), c.networkRequest(all), all[0].host
	return []verdict.Finding{finding}
}

// isHere is false of an uplink that only a log names.
func (u uplink) isHere() bool { return u.port != nil || u.link != nil }

func (u uplink) source() string {
	if u.port != nil {
		return portSource(*u.port)
	}
	return "network interfaces"
}

func (one complaint) adviceValues() map[string]string {
	values := map[string]string{"port_name": one.name}
	switch {
	case one.port == nil && one.link != nil:
		values["interface"] = one.name
	case one.port != nil:
		values["device"] = one.port.Adapter
		if one.family != efaFamily {
			values["rdma"] = "yes"
		}
		if one.onEthernet() {
			values["roce"] = one.port.Interface
		}
	}
	maps.Copy(values, one.values)
	return values
}

// networkRequest can be pasted as it stands: it names each port as its switch knows it.
func (c *Case) networkRequest(all []complaint) []string {
	var ports, asks []string
	for _, one := range all {
		ports = append(ports, one.heading())
	}
	ports = distinctInOrder(ports)
	harm := "is slowed by"
	if c.Job == nil || all[0].confidence == verdict.Possible {
		harm = "may be slowed by"
	}
	lines := []string{fmt.Sprintf("A GPU job %s the network behind %s.", harm, verb(len(ports), "this port", "these ports"))}
	for _, heading := range ports[:min(len(ports), requestedPorts)] {
		var block []string
		for _, one := range filter(all, func(one complaint) bool { return one.heading() == heading }) {
			block = slices.Concat(block, one.identity(), []string{one.sampledAt}, one.readings)
			for _, quote := range one.quotes {
				block = append(block, quote.Text)
			}
			asks = append(asks, one.lookAt)
		}
		lines = append(lines, heading)
		for _, line := range distinctInOrder(block) {
			lines = append(lines, "  "+line)
		}
	}
	if more := len(ports) - requestedPorts; more > 0 {
		lines = append(lines, "The same holds for "+count(more, "more port")+".")
	}
	lines = append(lines, "On the switch, please look at:")
	for _, ask := range distinctInOrder(asks) {
		lines = append(lines, "  "+ask)
	}
	return lines
}

func (one complaint) heading() string {
	name := cmp.Or(one.name, "not named in the log")
	if one.port != nil {
		name = one.port.String()
		if one.port.Interface != "" {
			name += " (" + one.port.Interface + ")"
		}
	}
	return fmt.Sprintf("Host %s, port %s", cmp.Or(one.host, "not named in the log"), name)
}

func (u uplink) identity() []string {
	var words []string
	add := func(known bool, format string, value any) {
		if known {
			words = append(words, fmt.Sprintf(format, value))
		}
	}
	var addresses []facts.Address
	if u.port != nil {
		add(u.port.LID != 0, "LID %d", u.port.LID)
		add(u.port.GUID != "", "GUID %s", u.port.GUID)
		for _, gid := range u.port.GIDs {
			addresses = append(addresses, gid.Address)
		}
	}
	if u.link != nil && u.onEthernet() {
		add(u.link.MAC != "", "MAC %s", u.link.MAC)
		for _, address := range u.link.Addresses {
			addresses = append(addresses, address.Address)
		}
	}
	if routable := filter(addresses, func(a facts.Address) bool { return !a.IsLinkLocalUnicast() }); len(routable) > 0 {
		add(true, "address %s", routable[0])
	}
	add(u.bus != "", "PCI %s", u.bus)
	return []string{strings.Join(words, ", ")}
}

func inUTC(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// counterTimes needs two samples.
func (c *Case) counterTimes() string {
	samples := c.counters.Samples
	return fmt.Sprintf("from %s to %s (%.1f s)",
		samples[0].At.UTC().Format(time.DateTime), samples[len(samples)-1].At.UTC().Format(time.TimeOnly)+" UTC", c.counterInterval().Seconds())
}
