package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// inNode lists the causes that stay with a node whatever job runs on it, and that another node would not have.
var inNode = []string{
	gpuFault, gpuDriverMismatch, gpuNVLinkDown, gpuThrottled, "gpu.fabric-manager", "gpu.p2p-off", "gpu.mig", "gpu.imex", "collective.wrong-values",
	topology.CauseDegraded, topology.CauseOversubscribed, "pcie.acs", "pcie.iommu", "pcie.p2p-broken",
	rdmaPortDown, rdmaNoDevice, linkDegraded, "rdma.link-flap", "rdma.no-subnet-manager", "rdma.gpudirect-broken",
	"net.interface-down", "net.link-errors", firewall, noRoute, mtuMismatch,
	Unresponsive, "storage.hung", "gds.driver-not-loaded", "gds.io-errors",
}

// KeepOut advises how to drain or exclude the nodes of a cause, if that would help. It would not for a guess, for the
// job's own bug or setting, or for what most of the nodes have.
func (f *Fleet) KeepOut(cause verdict.Cause) []verdict.Advice {
	out, rest := f.launcherNames(cause.Hosts)
	if cause.Confidence == verdict.Possible || !slices.Contains(inNode, cause.ID) || len(out) == 0 || len(out) > len(rest) {
		return nil
	}
	switch cluster := f.Snapshot.Cluster.Latest(); {
	case cluster != nil && cluster.Kube != nil:
		return cordon(cluster.Kube, out)
	case cluster != nil && cluster.Via == facts.ViaSlurm:
		return drain(out, cause.ID)
	case slices.ContainsFunc(f.Nodes, func(c *Case) bool { return c.Job != nil && c.Job.SlurmJob != "" }):
		// Slurm knows a node by its short host name, and not by the login that led to it.
		for i, name := range out {
			if host := f.Snapshot.Contacts[facts.Host(name)].Host; host != "" {
				out[i] = string(host.Short())
			}
		}
		return drain(out, cause.ID)
	}
	return []verdict.Advice{{
		Kind: verdict.Workaround, Text: "Start the job without " + verdict.FoldHosts(out) + ". This tests the other hosts first.",
		Command: "unstick test net --ssh " + shellescape.Quote(hostList(rest)),
	}}
}

// launcherNames parts the job's nodes into these and the others. A log may name a host without its domain.
func (f *Fleet) launcherNames(hosts []string) (these, others []string) {
	wanted := map[facts.Host]bool{}
	for _, host := range hosts {
		wanted[facts.Host(host)] = true
	}
	for name, contact := range f.Snapshot.Contacts {
		if wanted[name] || contact.Host != "" && (wanted[contact.Host] || wanted[contact.Host.Short()]) {
			these = append(these, string(name))
		} else {
			others = append(others, string(name))
		}
	}
	return sortedSet(these), others
}

func drain(nodes []string, cause string) []verdict.Advice {
	list, them := shellescape.Quote(hostList(nodes)), verdict.FoldHosts(nodes)
	return []verdict.Advice{
		{Kind: verdict.Workaround, Text: "Keep the next run off " + them + ".", Command: "sbatch --exclude=" + list + " ..."},
		{
			Kind: verdict.Workaround, Text: "As the admin, keep all new jobs off " + them + ". Those that run there go on, and state=resume undoes it.",
			Command: "sudo scontrol update nodename=" + list + " state=drain reason=" + shellescape.Quote("unstick: "+cause),
		},
	}
}

func cordon(job *facts.KubeJob, pods []string) []verdict.Advice {
	var machines []string
	for _, pod := range job.Pods {
		if _, out := slices.BinarySearch(pods, string(pod.Name)); out && pod.NodeName != "" && pod.NodeName[0] != '-' {
			machines = append(machines, string(pod.NodeName))
		}
	}
	if machines = sortedSet(machines); len(machines) == 0 {
		return nil
	}
	command := []string{"kubectl", "cordon"}
	if job.Context != "" {
		command = append(command, "--context="+string(job.Context))
	}
	return []verdict.Advice{{
		Kind: verdict.Workaround, Text: "As the admin, keep new pods off " + verdict.FoldHosts(machines) + ", then restart the job. Running pods stay, and uncordon undoes it.",
		Command: shellescape.QuoteCommand(append(command, machines...)),
	}}
}

// hostList gives "gpu[01-16,18],login" for a command. Unlike verdict.FoldHosts, it never leaves a name out.
func hostList(hosts []string) string {
	type numbered struct {
		stem, digits string
		number       int
	}
	all := make([]numbered, len(hosts))
	for i, host := range hosts {
		stem := strings.TrimRight(host, "0123456789")
		if number, err := strconv.Atoi(host[len(stem):]); err == nil && !strings.Contains(host, ":") {
			all[i] = numbered{stem, host[len(stem):], number}
		} else {
			all[i].stem = host
		}
	}
	slices.SortFunc(all, func(a, b numbered) int {
		return cmp.Or(strings.Compare(a.stem, b.stem), len(a.digits)-len(b.digits), a.number-b.number)
	})
	all = slices.Compact(all)
	var names []string
	for len(all) > 0 {
		first := all[0]
		if len(all) == 1 || first.digits == "" || all[1].stem != first.stem {
			names, all = append(names, first.stem+first.digits), all[1:]
			continue
		}
		var ranges []string
		for len(all) > 0 && all[0].stem == first.stem {
			n := 1
			for n < len(all) && all[n].stem == first.stem && all[n].digits == fmt.Sprintf("%0*d", len(all[0].digits), all[0].number+n) {
				n++
			}
			text := all[0].digits
			if n > 1 {
				text += "-" + all[n-1].digits
			}
			ranges, all = append(ranges, text), all[n:]
		}
		names = append(names, first.stem+"["+strings.Join(ranges, ",")+"]")
	}
	return strings.Join(names, ",")
}
