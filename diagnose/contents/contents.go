// Package contents says in words what a bundle holds, so that its owner can decide whether to send it.
package contents

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/verdict"
	"unstick/probes/bundle"
	"unstick/probes/facts"
)

// factsInWords says what an owner gives away with each kind of a node's facts.
var factsInWords = map[facts.Kind]string{
	facts.KindJobs:       "GPU jobs: users, command lines, processes and variables",
	facts.KindSettings:   "NCCL's version and its configuration files",
	facts.KindLinks:      "network interfaces, addresses and routes",
	facts.KindSockets:    "the job's connections and listeners",
	facts.KindFirewall:   "firewall rules",
	facts.KindRendezvous: "the master's name and what it resolves to",
	facts.KindRDMA:       "RDMA adapters, ports and libraries",
	facts.KindGPUs:       "GPUs, their driver, health and links",
	facts.KindKernel:     "kernel messages about GPUs, links, storage and memory",
	facts.KindPCIe:       "the PCIe tree",
	facts.KindSystem:     "the software stack, shared memory and limits",
	facts.KindCounters:   "counters of traffic and errors",
	facts.KindLoad:       "the GPUs' load, clocks and temperatures",
	facts.KindUsage:      "the job's use of processors and mounts",
	facts.KindGDS:        "GPUDirect Storage: driver, libraries and cufile.json",
	facts.KindStorage:    "mounts, drives and the job's directories",
	facts.KindRAS:        "what NCCL's RAS reported",
	facts.KindBuilds:     "the locks of PyTorch's extension builds",
}

// InBrief completes the sentence "It holds".
func InBrief(snapshot facts.Snapshot) string {
	var parts []string
	if len(snapshot.Nodes) > 0 {
		parts = append(parts, "the facts of "+verdict.Count(len(snapshot.Nodes), "node"))
	}
	if found := snapshot.AllLogs().Latest(); found != nil && len(found.Files) > 0 {
		parts = append(parts, "excerpts of "+verdict.Count(len(found.Files), "file"))
	}
	if lost := unreached(snapshot); len(lost) > 0 {
		parts = append(parts, "why "+verdict.Count(len(lost), "node")+" did not answer")
	}
	if len(snapshot.Answers) > 0 {
		parts = append(parts, verdict.Count(len(snapshot.Answers), "answer"))
	}
	return cmp.Or(strings.Join(parts, " and "), "nothing, since nothing could be read")
}

func unreached(snapshot facts.Snapshot) (hosts []string) {
	for name, contact := range snapshot.Contacts {
		if contact.State != facts.ContactDone {
			hosts = append(hosts, string(name))
		}
	}
	return hosts
}

// List gives all that the bundle holds, as labelled rows.
func List(saved *bundle.Bundle) string {
	var text listing
	text.row("Bundle", fmt.Sprintf("format %d, saved %s by unstick %s", saved.Format, saved.Saved.UTC().Format(time.DateTime+" MST"), saved.Version))
	if saved.Snapshot.Aliased {
		text.row("Names", "Aliases stand for hosts, addresses, users and private paths. A name in free text stays if it has no recognisable form and no fact gives it.")
	} else {
		text.row("Names", "REAL: it has no aliases for hosts, addresses, users or paths.")
	}
	if saved.Table != "" {
		text.row("Table", saved.Table+": bundles with this fingerprint can be opened together.")
	}
	text.row("Secrets", "Those of a recognisable form were masked as they were read.")
	text.row("Symptom", cmp.Or(saved.Symptom, "none stated"))
	text.job(saved.Snapshot)
	text.nodes(saved.Snapshot)
	text.row("Variables", cmp.Or(strings.Join(saved.Variables(), " "), "none"))
	text.logs(saved.Snapshot)
	var answers []string
	for _, id := range slices.Sorted(maps.Keys(saved.Snapshot.Answers)) {
		answers = append(answers, id+"="+saved.Snapshot.Answers[id])
	}
	text.row("Answers", cmp.Or(strings.Join(answers, " "), "none"))
	text.row("Tried", verdict.Count(len(saved.Snapshot.Tried), "attempt")+" at a fix")
	return text.String()
}

type listing struct{ strings.Builder }

func (l *listing) row(label, text string) {
	const labelWidth, width = 11, 80
	for line := range strings.SplitSeq(ansi.Wrap(text, width-labelWidth, ""), "\n") {
		fmt.Fprintf(l, "%-*s%s\n", labelWidth, label, line)
		label = ""
	}
}

func (l *listing) job(snapshot facts.Snapshot) {
	switch cluster := cmp.Or(snapshot.Cluster.Latest(), &facts.Cluster{}); {
	case cluster.Slurm != nil:
		l.row("Job", "what Slurm says of it: its state, nodes, steps and output files")
	case cluster.Kube != nil:
		l.row("Job", "what Kubernetes says of "+verdict.Count(len(cluster.Kube.Pods), "pod")+": states, warnings and network policies")
	}
	if lost := unreached(snapshot); len(lost) > 0 {
		l.row("No answer", verdict.FoldHosts(lost)+", with the launcher's words")
	}
}

func (l *listing) nodes(snapshot facts.Snapshot) {
	var hosts []string
	held := map[facts.Kind]bool{}
	for _, node := range snapshot.Nodes {
		hosts = append(hosts, string(node.Host))
		alone := facts.Snapshot{Nodes: []facts.Node{node}}
		for _, namespace := range append(slices.Collect(maps.Keys(node.Networks)), 0) {
			for kind := range factsInWords {
				state := alone.Status(facts.Subject{Host: node.Host, Namespace: namespace}, kind).State
				held[kind] = held[kind] || state == facts.OK || state == facts.Pending
			}
		}
	}
	if len(hosts) == 0 {
		l.row("Nodes", "none: no machine was probed")
		return
	}
	l.row("Nodes", fmt.Sprintf("%d: %s", len(hosts), verdict.FoldHosts(hosts)))
	for _, kind := range facts.Kinds {
		if held[kind] {
			l.row("", "- "+factsInWords[kind])
		}
	}
}

// logs lists each node's own too, and not the joined ones: those leave out a second copy of a file, which is in the bundle.
func (l *listing) logs(snapshot facts.Snapshot) {
	var rows []string
	dumps, stacks := 0, 0
	add := func(prefix facts.Host, found *facts.Logs) {
		if found == nil {
			return
		}
		for i, quoted := range bundle.QuotedLines(found) {
			rows = append(rows, fmt.Sprintf("- %s%s: %d of %s", prefix, found.Files[i].Name, quoted, verdict.Count(found.Files[i].Lines, "line")))
		}
		dumps, stacks = dumps+len(found.Recorders.Dumps), stacks+len(found.Recorders.Stacks)+len(found.Stacks.Distinct)
	}
	add("", snapshot.Logs.Latest())
	for _, node := range snapshot.Nodes {
		add(node.Host+":", node.Logs.Latest())
	}
	if len(rows) == 0 {
		l.row("Logs", "none")
		return
	}
	l.row("Logs", verdict.Count(len(rows), "file")+": what was recognised in them, and some of their lines")
	for _, row := range rows {
		l.row("", row)
	}
	if dumps+stacks > 0 {
		l.row("Dumps", fmt.Sprintf("%s in summary, and %s with the names of files and functions",
			verdict.Count(dumps, "flight recorder dump"), verdict.Count(stacks, "Python stack")))
	}
}
