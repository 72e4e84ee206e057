package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// interfaceUse is an interface that NCCL took on one host, beside those that the site states for it.
type interfaceUse struct {
	host     string
	name     string
	address  facts.Address
	evidence verdict.Evidence
	want     playbooks.Stated[[]string]
}

func (u interfaceUse) astray() bool { return !slices.Contains(u.want.Value, u.name) }

// interfaceUses gives where bootstrap listens or, for data, what TCP goes over, on the hosts that have a stated interface.
func (c *Case) interfaceUses(data bool) (uses []interfaceUse) {
	if c.Job != nil {
		want := c.statedInterfaces()
		if chosen := c.bootstrap; !data && chosen != nil && !chosen.doubtful {
			uses = append(uses, interfaceUse{string(c.Subject.Host), chosen.name, chosen.address, chosen.evidence, want})
		}
		for _, link := range c.dataLinks() {
			if data {
				uses = append(uses, interfaceUse{host: string(c.Subject.Host), name: link.Name, want: want,
					evidence: reading("TCP sockets", "the job's data goes over %s", link.Name)})
			}
		}
		return filter(uses, func(u interfaceUse) bool { return u.want.Source != "" })
	}
	for _, p := range c.loggedByHost(func(p *facts.LogProcess) bool { return p.Bootstrap != nil || len(p.Sockets) > 0 }) {
		logged, want := p.Sockets, c.expectedOf(p.Host).Interfaces
		if !data && p.Bootstrap != nil {
			logged = []facts.LoggedInterface{*p.Bootstrap}
		}
		for _, i := range logged {
			if want.Source != "" && (data || p.Bootstrap != nil) {
				uses = append(uses, interfaceUse{string(p.Host), i.Name, i.Address, c.quote(i.Line), want})
			}
		}
	}
	return uses
}

// statedInterfaces gives this node's. A container that has none of them has its own names, of which the site says nothing.
func (c *Case) statedInterfaces() playbooks.Stated[[]string] {
	want, _ := c.expectedHere()
	if c.Links == nil {
		return want.Interfaces
	}
	if present := filter(want.Interfaces.Value, func(name string) bool { return c.Links.Named(name) != nil }); present != nil {
		want.Interfaces.Value = present
	} else if c.InOtherNamespace() || !want.ByHost && !want.ByModel {
		return playbooks.Stated[[]string]{}
	}
	return want.Interfaces
}

// StatedInterface gives the interfaces that advice should name, if the site states any.
func (c *Case) StatedInterface() string {
	if c.site == nil {
		return ""
	}
	if c.isLive() {
		return strings.Join(filter(c.statedInterfaces().Value, func(name string) bool { return c.Links == nil || c.Links.Named(name) != nil }), ",")
	}
	if astray := filter(c.interfaceUses(false), interfaceUse.astray); astray != nil {
		return strings.Join(astray[0].want.Value, ",")
	}
	var host facts.Host
	if p := c.firstLogged(); p != nil {
		host = p.Host
	}
	return strings.Join(c.expectedOf(host).Interfaces.Value, ",")
}

func quoteInterfaces(want playbooks.Stated[[]string]) verdict.Evidence {
	return reading(want.Source, "interface: %s", strings.Join(want.Value, ", "))
}

func (c *Case) astrayFinding(cause, does string, uses []interfaceUse) verdict.Finding {
	astray := filter(uses, interfaceUse.astray)
	finding := verdict.Finding{
		Cause: cause, Confidence: verdict.Likely,
		Summary:  fmt.Sprintf("%s %s, but the site's training interface is %s.", does, astray[0].name, strings.Join(astray[0].want.Value, " or ")),
		Evidence: append(evidenceFor(astray, 3, func(u interfaceUse) verdict.Evidence { return u.evidence }), quoteInterfaces(astray[0].want)),
	}
	hosts := func(uses []interfaceUse) (names []string) {
		for _, u := range uses {
			names = append(names, u.host)
		}
		return sortedSet(names)
	}
	if c.Job != nil || len(hosts(astray)) < len(hosts(uses)) {
		finding.Hosts = hosts(astray)
	}
	return finding
}

func (c *Case) expectInterface(t *tally) {
	if c.NodeCheck() {
		c.expectInterfaceOfNode(t)
		return
	}
	if c.oneNode() {
		return // any interface will do
	}
	if data := c.interfaceUses(true); c.overTCP() && c.AnyStarted() && slices.ContainsFunc(data, c.maySlow) {
		t.miss(c.astrayFinding(slowInterface, "Data goes over", data), t.tree == slow)
		return
	}
	uses := c.interfaceUses(false)
	if !slices.ContainsFunc(uses, interfaceUse.astray) {
		if len(uses) > 0 {
			t.met = append(t.met, "interface "+uses[0].name)
		}
		return
	}
	finding, failures := c.astrayFinding(wrongInterface, "NCCL listens on", uses), filter(c.matches, isConnectFailure)
	answered := c.Job != nil && c.talksFrom(uses[0].address) && len(c.unanswered()) == 0
	worked := answered || c.AnyStarted() || c.anyRank(func(r rank) bool { return r.phase > facts.PhaseLinked })
	switch {
	case c.Job != nil && !c.bootstrap.seen: // the program may yet choose for itself
		finding.Summary, finding.Confidence = strings.Replace(finding.Summary, "listens", "will listen", 1), verdict.Possible
	case worked:
		finding.Summary += " Bootstrap got through all the same."
	}
	finding.Evidence = append(finding.Evidence, evidenceFor(failures, 1, c.quoteMatch)...)
	// Many jobs start on another interface, so without a call that failed, any other fault says more.
	finding.LastResort = len(failures) == 0 && finding.Hosts == nil || c.Job != nil && len(failures)+len(c.unanswered()) == 0
	t.miss(finding, t.tree == initHang && !worked && c.troubled() && (c.severalNodes() || len(failures) > 0 || c.Stated))
}

// maySlow is false of another interface that is known to be as fast as the stated one.
func (c *Case) maySlow(u interfaceUse) bool {
	if c.Job == nil || !u.astray() {
		return u.astray()
	}
	used, stated := c.Links.Named(u.name), c.Links.Named(u.want.Value[0])
	return stated == nil || stated.Speed == 0 || hasNoLine(used) || used.Speed < stated.Speed
}

// expectInterfaceOfNode gives only a note for NCCL's default, since a job may name its interface.
func (c *Case) expectInterfaceOfNode(t *tally) {
	want := c.statedInterfaces()
	if _, member := c.expectedHere(); !member || want.Source == "" {
		return
	}
	if c.Links == nil {
		t.unread = append(t.unread, "the interfaces")
		return
	}
	names := strings.Join(want.Value, " or ")
	finding := verdict.Finding{Cause: wrongInterface, Confidence: verdict.Possible, Hosts: c.here(), Evidence: []verdict.Evidence{quoteInterfaces(want)}}
	switch link := c.Links.Named(want.Value[0]); {
	case link == nil: // as in a container, when unstick itself runs in one
		finding.Cause, finding.Summary = noInterface, "The site's training interface, "+names+", is not in sight."
		t.miss(finding, false)
	case !slices.ContainsFunc(want.Value, func(name string) bool { return c.Links.Named(name).Running }):
		finding.Cause, finding.Confidence, finding.Summary = "net.interface-down", verdict.Confirmed, "The site's training interface, "+names+", is down."
		finding.Evidence = append(finding.Evidence, reading("network interfaces", "%s is not running", link.Name))
		finding.Values = map[string]string{"interface": link.Name, prose.Either(link.Up, "no_carrier", "disabled"): "yes"}
		t.miss(finding, t.tree == playbooks.NodeCheck)
	case c.bootstrap != nil && !slices.Contains(want.Value, c.bootstrap.name):
		finding.Summary = fmt.Sprintf("NCCL would take %s, but the site's training interface is %s. A job that spans nodes must name it.", c.bootstrap.name, names)
		finding.Evidence = append(finding.Evidence, c.bootstrap.evidence)
		t.miss(finding, false)
	default:
		t.met = append(t.met, "interface "+link.Name)
	}
}
