// Package rules judges facts. A rule sees only a Case, does no I/O, and returns an Outcome.
package rules

import (
	"slices"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
)

// Rule is one check that a step of a tree can name.
type Rule struct {
	Name     string
	Branches []string // that its outcome may take
	Run      func(*Case) Outcome
}

// Outcome is what a rule concluded.
type Outcome struct {
	// Status may be left empty when there are findings: the strongest decides it.
	Status   verdict.Status
	Detail   string // one line; the first finding's summary if empty
	Evidence []verdict.Evidence
	Findings []verdict.Finding
	Notes    []verdict.Finding // worth knowing, but no explanation of any symptom
	RulesOut []string
	Branch   string
	Symptom  string // that the facts show
	// States gives what the rule knows of each global rank, for the rank map. Culprits come from the findings.
	States map[int]verdict.RankState
}

// All lists the rules.
var All = []Rule{
	{"job", []string{"nothing"}, findJob},
	{Activity, []string{"busy"}, activity},
	{"start-up-activity", []string{"busy"}, activityAtStartUp},
	{"ranks", nil, ranksStarted},
	{"progress", nil, progress},
	{"interface-found", []string{"none", "one-node"}, interfaceFound},
	{"interface-reachable", []string{"unreachable"}, interfaceReachable},
	{"interface-speed", nil, interfaceSpeed},
	{"link", []string{"down"}, linkUp},
	{"connections", []string{"quiet", "stalled", "offline"}, connections},
	{"path", []string{"no-path"}, pathToPeers},
	{"firewall", []string{"blocked"}, firewallRules},
	{"mtu", []string{"settled"}, largePackets},
	{"master-name", nil, masterName},
	{"master", []string{"unreachable"}, masterListens},
	{"agreement", nil, ranksAgree},
	{"settings", nil, settingsValid},
	{"addressing", nil, addressing},
	{"rdma-access", []string{"no-rdma"}, rdmaAccess},
	{"rdma-ports", nil, rdmaPorts},
	{"rdma-addressing", nil, rdmaAddressing},
	{"memlock", nil, memlock},
	{"shared-memory", nil, sharedMemory},
	{"limits", nil, limits},
	{"gpu-driver", []string{"no-gpus"}, gpuDriver},
	{"gpu-health", nil, gpuHealth},
	{"gpu-fabric", nil, gpuFabric},
	{"pcie", nil, peerTraffic},
	{"stack", nil, stack},
	{"default-interface", nil, defaultInterface},
	{"started", []string{"starting"}, started},
	{Benchmark, nil, benchmark},
	{"transport", []string{"one-node"}, transport},
	{"tcp-interface", nil, tcpInterface},
	{"rails", nil, rails},
	{"gpudirect", nil, gpuDirect},
	{"inside-node", nil, insideNode},
	{"costly-settings", nil, costlySettings},
	{"nic-distance", nil, nicDistance},
	{"pcie-links", nil, pcieLinks},
	{"pcie-redirect", nil, pcieRedirect},
	{"cpu-placement", nil, cpuPlacement},
	{"port-rates", nil, portRates},
	{"link-errors", nil, linkErrors},
	{"congestion", nil, congestion},
	{"throttling", nil, throttling},
	{"nvlinks", nil, nvlinks},
	{"straggler", nil, straggler},
	{"message-size", nil, messageSize},
	{"storage", nil, storage},
	{"gds-subject", []string{"nothing"}, gdsSubject},
	{GDSReports, nil, gdsReports},
	{"gds-torch", nil, gdsTorch},
	{"gds-library", nil, gdsLibrary},
	{"gds-config", nil, gdsConfig},
	{"gds-platform", nil, gdsPlatform},
	{"gds-path", nil, gdsPath},
	{"gds-container", nil, gdsContainer},
	{"directory", []string{"unknown"}, whichDirectory},
	{"gds-filesystem", nil, gdsFilesystem},
	{"gds-drives", nil, gdsDrives},
	{"gds-transport", nil, gdsTransport},
	{"checkpoint", nil, checkpointSound},
	{"writable", nil, writable},
	{"drive-health", nil, driveHealth},
	{"open-flags", nil, openFlags},
	{"gds-buffers", nil, gdsBuffers},
	{"gds-traffic", nil, gdsTraffic},
	{"gds-topology", nil, gdsTopology},
	{"deaths", nil, deaths},
	{"watchdogs", nil, watchdogs},
	{"recorders", nil, recorders},
	{"ras", nil, rasStatus},
	{"calls", nil, lastCalls},
	{"processes", nil, processStates},
	{"stacks", nil, stacks},
	{"hang-path", nil, hangPath},
	{"bypass", nil, bypass},
	{CatchAll, nil, logErrors},
}

// Run gives a rule's outcome, whose findings the caller may change. Trees share rules, so each is run only once.
func (c *Case) Run(name string) Outcome {
	outcome, ran := c.outcomes[name]
	if !ran {
		outcome = All[slices.IndexFunc(All, func(r Rule) bool { return r.Name == name })].Run(c)
		c.outcomes[name] = outcome
	}
	outcome.Findings = slices.Clone(outcome.Findings)
	return outcome
}

// CatchAll names the rule whose step also shows the causes that no step declares.
const CatchAll = "log-errors"

// Activity names the rule that tells a job at work from one that stands still.
const Activity = "activity"

// Benchmark names the rule that judges the output of nccl-tests.
const Benchmark = "benchmark"

// Branches gives what the playbooks' validator needs to know of the rules.
func Branches() map[string][]string {
	branches := map[string][]string{}
	for _, rule := range All {
		branches[rule.Name] = rule.Branches
	}
	for name := range FleetRules {
		branches[playbooks.FleetRule(name)] = nil
	}
	return branches
}

const (
	initHang      = "init-hang"
	runHang       = "run-hang"
	slow          = "slow"
	gdsInit       = "gds-init"
	gdsCheckpoint = "gds-checkpoint"
)

func pass(detail string, rulesOut ...string) Outcome {
	return Outcome{Status: verdict.Pass, Detail: detail, RulesOut: rulesOut}
}

func unknown(detail string) Outcome { return Outcome{Status: verdict.Unknown, Detail: detail} }

// skipped is for a step that has nothing to look at in this kind of input, or on this kind of node.
func skipped(because string) Outcome {
	return Outcome{Status: verdict.Skipped, Detail: "Skipped: " + because}
}

func found(findings ...verdict.Finding) Outcome { return Outcome{Findings: findings} }

func (o Outcome) branch(name string) Outcome {
	o.Branch = name
	return o
}

func (o Outcome) showing(evidence ...verdict.Evidence) Outcome {
	o.Evidence = evidence
	return o
}

// suspects makes each cause possible, on the same grounds.
func suspects(summary string, evidence []verdict.Evidence, values map[string]string, causes ...string) []verdict.Finding {
	findings := make([]verdict.Finding, len(causes))
	for i, cause := range causes {
		findings[i] = verdict.Finding{Cause: cause, Confidence: verdict.Possible, Summary: summary, Evidence: evidence, Values: values}
	}
	return findings
}

func isProven(f verdict.Finding) bool { return f.Confidence != verdict.Possible }

func anyProven(findings []verdict.Finding) bool { return slices.ContainsFunc(findings, isProven) }

func sureIf(sure bool) verdict.Confidence {
	if sure {
		return verdict.Confirmed
	}
	return verdict.Likely
}
