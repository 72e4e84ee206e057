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
	rdmaDisabled  = "rdma.disabled"
	rdmaNoDevice  = "rdma.no-device"
	rdmaNoLibrary = "rdma.no-library"
	rdmaPlugin    = "net.plugin"

	adaptersSource = "/sys/class/infiniband"
)

func rdmaAccess(c *Case) Outcome {
	switch {
	case c.RDMA == nil:
		return c.accessInLogs()
	case c.nodeAlone():
		return c.accessOfNode()
	}
	if obstacle := c.rdmaObstacle(); obstacle != nil {
		return c.withoutRDMA(*obstacle).branch("no-rdma")
	}
	open, inReach := filter(c.adapters(), adapterIsOpen), filter(c.adapters(), adapterInReach)
	switch {
	case c.oneNode() && !c.demandsNetwork():
		return skipped("the job runs on one node").branch("no-rdma")
	case len(inReach) == 0:
		return skipped("no RDMA adapter is in sight").branch("no-rdma")
	case len(open) > 0:
		return pass("It has "+nameAdapters(open)+" open", rdmaNoDevice, rdmaNoLibrary)
	case c.Job != nil && c.RDMA.Libraries == nil:
		return unknown("The job's devices and libraries could not be seen")
	}
	return pass("It can open " + nameAdapters(inReach))
}

func (c *Case) accessInLogs() Outcome {
	var networks []string
	for _, process := range c.processes {
		if process.Network != "" {
			networks = append(networks, process.Network)
		}
	}
	networks = sortedSet(networks)
	switch {
	case len(networks) != 1 || c.Job != nil:
		return c.without(facts.KindRDMA, "the RDMA devices")
	case networks[0] == "Socket":
		return skipped("NCCL sends its data over TCP").branch("no-rdma")
	}
	return pass("NCCL uses the network " + networks[0])
}

// efaAdapters is how many each type of instance can have.
var efaAdapters = map[string]int{"p4d": 4, "p4de": 4, "p5": 32, "p5e": 32, "p5en": 16, "p6-b200": 8}

// accessOfNode says nothing of libraries, which a job's container brings along.
func (c *Case) accessOfNode() Outcome {
	adapters := c.adapters()
	switch {
	case len(adapters) == 0:
		return skipped("the node has no RDMA adapter").branch("no-rdma")
	case !slices.ContainsFunc(adapters, adapterInReach):
		return found(c.barredAdapters(adapters))
	}
	if finding, _ := c.efaUnattached(); finding != nil {
		return found(*finding)
	}
	return pass("The node has "+count(len(adapters), "RDMA adapter"), rdmaNoDevice)
}

// efaUnattached also gives how many adapters the instance could have.
func (c *Case) efaUnattached() (finding *verdict.Finding, most int) {
	family, _, _ := strings.Cut(c.RDMA.Instance, ".")
	efa, most := filter(c.adapters(), facts.Adapter.EFA), efaAdapters[family]
	if len(efa) == 0 || len(efa) >= most {
		return nil, most
	}
	summary := fmt.Sprintf("Only %d of %d EFA adapters are attached to this %s. That costs speed, and may be meant.", len(efa), most, c.RDMA.Instance)
	return new(c.oddity(rdmaNoDevice, summary, []verdict.Evidence{reading(adaptersSource, "%s", nameAdapters(efa))},
		map[string]string{"instance": c.RDMA.Instance, "slow": "yes"})), most
}

// demandsNetwork reports whether NCCL_NET forbids the fall back to TCP.
func (c *Case) demandsNetwork() bool {
	name := c.variable("NCCL_NET")
	return name != "" && !strings.EqualFold(name, "Socket")
}

func (c *Case) demandsVerbs() bool { return isVerbs(c.variable("NCCL_NET")) }

// isVerbs is true of NCCL's own RDMA transport, and of the plugin that is built from it.
func isVerbs(network string) bool {
	return strings.EqualFold(network, "IB") || strings.HasPrefix(strings.ToUpper(network), "IBEXT")
}

// onOtherPlugin reports whether the job's network is one that has its own way of choosing ports.
func (c *Case) onOtherPlugin() bool {
	network := cmp.Or(c.loggedNetwork(), c.variable("NCCL_NET"))
	return network != "" && !isVerbs(network) && !strings.EqualFold(network, "Socket")
}

// provenOnRDMA reports whether NCCL has said, or shown, that it got some network other than TCP.
func (c *Case) provenOnRDMA() bool {
	if network := c.loggedNetwork(); network != "" {
		return network != "Socket"
	}
	return c.networkChosen() && (c.demandsNetwork() || slices.ContainsFunc(c.adapters(), adapterIsOpen))
}

// rdmaObstacle finds the first thing that keeps the job from every adapter.
func (c *Case) rdmaObstacle() *verdict.Finding {
	if c.provenOnRDMA() {
		return nil
	}
	adapters, libraries := c.adapters(), c.RDMA.Libraries
	hasEFA := slices.ContainsFunc(adapters, facts.Adapter.EFA)
	// Once NCCL has looked for a library, only having loaded it counts.
	looked := c.networkChosen() || len(c.errorsHere(networkRefused)) > 0
	var finding verdict.Finding
	switch off := c.rdmaSwitch(); {
	case c.demandsNetwork() && !strings.EqualFold(c.variable("NCCL_NET"), "IB") && libraries != nil && libraries.Plugin.Path == "":
		finding = c.missingLibrary(rdmaPlugin, "libnccl-net.so", "The job has no network plugin, and NCCL itself knows only IB and Socket.")
	case c.onOtherPlugin() && !hasEFA:
		return nil // what that plugin needs is not known
	case len(adapters) == 0:
		finding = c.oddity(rdmaNoDevice, "This node has no RDMA adapter.", []verdict.Evidence{reading(adaptersSource, "no adapter")},
			map[string]string{"no_adapter": "yes"})
	case off != "":
		summary := fmt.Sprintf("%s=%s keeps the job off %s.", off, c.variable(off), nameAdapters(adapters))
		_, file := c.setting(off)
		finding = c.oddity(rdmaDisabled, summary, c.settingEvidence(off), map[string]string{"variable": off, "setting_file": string(file)})
	case !slices.ContainsFunc(adapters, adapterInReach):
		finding = c.barredAdapters(adapters)
	case libraries == nil:
		return nil
	case libraries.Verbs.Path == "":
		finding = c.missingLibrary(rdmaNoLibrary, "libibverbs.so.1", "The job has no libibverbs, so it cannot use "+nameAdapters(adapters)+".")
	case hasEFA && len(portsOf(adapters)) == 0:
		return c.efaObstacle(*libraries, looked)
	case looked && libraries.Verbs.Loaded && !libraries.Provider.Loaded && len(c.chosenPorts()) > 0 && !slices.ContainsFunc(adapters, adapterIsOpen):
		adapter := c.adapterOf(c.chosenPorts()[0])
		finding = c.missingLibrary(rdmaNoLibrary, "verbs driver", "The job's libibverbs has no driver for "+adapter.Name+".")
	default:
		return nil
	}
	return &finding
}

func (c *Case) efaObstacle(libraries facts.RDMALibraries, looked bool) *verdict.Finding {
	var finding verdict.Finding
	switch {
	case c.demandsVerbs():
		finding = c.oddity(rdmaNoDevice, "This node has only EFA, which NCCL's IB transport cannot drive.",
			[]verdict.Evidence{reading(adaptersSource, "%s: driver efa", nameAdapters(c.adapters()))}, map[string]string{"no_adapter": "yes"})
	case libraries.Plugin.Path == "":
		finding = c.missingLibrary(rdmaPlugin, "libnccl-net.so", "EFA needs the aws-ofi-nccl plugin, which the job lacks.")
		finding.Values["efa"] = "yes"
	case looked && !libraries.Plugin.Loaded:
		// It is unloaded again when it finds no provider, so a library that it lacks is only one reason.
		finding = c.oddity(rdmaPlugin, "The EFA plugin is installed, but NCCL could not start it.",
			[]verdict.Evidence{reading("the job's libraries", "%s is not loaded; libfabric: %s", libraries.Plugin.Path, cmp.Or(libraries.Libfabric.Path, "not found"))},
			map[string]string{"efa": "yes", "plugin": string(libraries.Plugin.Path)})
	default:
		return nil
	}
	return &finding
}

func (c *Case) missingLibrary(cause, name, summary string) verdict.Finding {
	evidence := reading("the job's libraries", "no %s is loaded, or on its search path", name)
	return c.oddity(cause, summary, []verdict.Evidence{evidence}, map[string]string{"device": c.firstAdapter()})
}

func (c *Case) firstAdapter() string {
	if adapters := c.adapters(); len(adapters) > 0 {
		return adapters[0].Name
	}
	return ""
}

func (c *Case) barredAdapters(adapters []facts.Adapter) verdict.Finding {
	first := adapters[0]
	values := map[string]string{"device": first.Name}
	var reason string
	switch {
	case first.Access == facts.DeviceHidden:
		reason = "the job's sysfs does not show it"
	case first.Access == facts.DeviceForbidden:
		reason, values["closed_file"] = "the job's user may not open "+string(first.File), string(first.File)
	case first.File == "":
		reason, values["module"] = "it has no device file, which the module ib_uverbs makes", "ib_uverbs"
	default:
		reason, values["device_file"] = string(first.File)+" is missing", string(first.File)
	}
	summary := fmt.Sprintf("No RDMA adapter can be opened. The node has %s, but %s.", first.Name, reason)
	return c.oddity(rdmaNoDevice, summary, []verdict.Evidence{reading(adaptersSource, "%s: %s", first.Name, reason)}, values)
}

// withoutRDMA weighs a reason why this node's ranks get no RDMA. That stops a job only if NCCL_NET forbids TCP,
// or if other nodes do get it.
func (c *Case) withoutRDMA(finding verdict.Finding) Outcome {
	if c.demandsNetwork() {
		finding.Summary += " NCCL_NET=" + c.variable("NCCL_NET") + " forbids falling back to TCP."
		finding.Evidence = slices.Concat(finding.Evidence, c.settingEvidence("NCCL_NET"))
		if refusals := c.errorsHere(networkRefused); len(refusals) > 0 {
			// No source at hand confirms that the state INIT means only this.
			return found(c.provenBy(finding, refusals, finding.Cause != rdmaNoManager))
		}
		// The program may yet change its own environment, and a lone rank may never call NCCL.
		if c.still() && c.Sockets != nil && c.settingsKnown() && max(c.world(), len(c.Job.Ranks)) > 1 && !c.networkChosen() {
			finding.Confidence = verdict.Likely
		}
		return found(finding)
	}
	clashes := c.errorsLike(networksDiffer)
	peersOnRDMA := slices.ContainsFunc(c.processes, func(p facts.LogProcess) bool { return p.Network != "" && p.Network != "Socket" })
	switch {
	case c.Job != nil && !c.running() && (len(clashes) > 0 || peersOnRDMA && c.stuckInTransports()):
		finding.Summary += " Its ranks use TCP while others use RDMA, so they cannot connect."
		return found(c.provenBy(finding, clashes, false))
	case len(c.adapters()) == 0:
		return skipped("the node has no RDMA adapter")
	case c.oneNode():
		return skipped("the job runs on one node")
	case c.running():
		finding.Summary += " Data goes over TCP, which costs only speed."
	case !peersOnRDMA && c.anyRank(func(r rank) bool { return r.live == nil && r.logged.Network == "Socket" }):
		return skipped("every node in sight uses TCP")
	default:
		finding.Summary += " Its ranks use TCP, and cannot connect to any that use RDMA."
	}
	return c.weighed([]verdict.Finding{finding}, Outcome{})
}

func nameAdapters(adapters []facts.Adapter) string {
	names := make([]string, len(adapters))
	for i, adapter := range adapters {
		names[i] = adapter.Name
	}
	return foldDevices(names)
}
