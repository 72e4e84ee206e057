// Package usage reads what a job gets of the processors and of storage. It reads only /proc and /sys, and never
// touches a mount, which a dead server would hold for ever.
package usage

import (
	"strconv"
	"strings"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// Read takes one reading. job is nil when the node runs none. Nearly all of it is open to every user.
func Read(m host.Machine, job *facts.Job) (facts.Usage, error) {
	usage := facts.Usage{Online: cpuSet(text(m.Path("sys/devices/system/cpu/online")))}
	readNUMA(m, &usage)
	if job != nil {
		usage.Ranks, usage.Mounts = readRanks(m, job), readMounts(m, job.PID)
		usage.Quota, usage.QuotaHidden = readQuota(m, job.PID)
	}
	return usage, nil
}

// maxText holds the statistics of some thousand mounts.
const maxText = 16 << 20

func text(path string) string {
	data, _ := host.Head(path, maxText)
	return strings.TrimSpace(string(data))
}

func number(word string) uint64 {
	n, _ := strconv.ParseUint(word, 10, 64)
	return n
}

// wordsAfter gives the rest of the first line that starts with a name.
func wordsAfter(name, lines string) []string {
	for line := range strings.Lines(lines) {
		if !strings.Contains(line, name) {
			continue
		}
		if words := strings.Fields(line); words[0] == name {
			return words[1:]
		}
	}
	return nil
}

// wordAt is empty past the end.
func wordAt(words []string, i int) string {
	if i >= len(words) {
		return ""
	}
	return words[i]
}

// cpuSet is empty for anything but a list of processors.
func cpuSet(list string) facts.CPUSet { return facts.CPUSetOf(facts.CPUSet(list).List()) }

// readNUMA leaves out nodes without processors, such as the memory of a Grace superchip's GPU.
func readNUMA(m host.Machine, usage *facts.Usage) {
	const dir = "sys/devices/system/node"
	names, _ := host.Names(m.Path(dir))
	for _, name := range names {
		node, err := strconv.Atoi(strings.TrimPrefix(name, "node"))
		cpus := cpuSet(text(m.Path(dir, name, "cpulist")))
		if err != nil || cpus == "" {
			continue
		}
		if usage.NUMA == nil {
			usage.NUMA, usage.Sockets = map[int]facts.CPUSet{}, map[int]int{}
		}
		usage.NUMA[node] = cpus
		if socket, err := strconv.Atoi(topologyOf(m, cpus, "physical_package_id")); err == nil && socket >= 0 {
			usage.Sockets[node] = socket
		}
	}
}

// topologyOf reads a file about the first processor of a set that is not empty.
func topologyOf(m host.Machine, cpus facts.CPUSet, name string) string {
	return text(m.Path("sys/devices/system/cpu", "cpu"+strconv.Itoa(cpus.List()[0]), "topology", name))
}
