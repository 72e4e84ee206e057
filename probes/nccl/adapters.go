package nccl

import (
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// AdapterList is a value of NCCL_IB_HCA.
type AdapterList struct {
	Exclude bool
	Exact   bool
	Entries []AdapterEntry
	limit   int
}

// AdapterEntry is "name" or "name:port".
type AdapterEntry struct {
	Name string
	Port int // anyPort if none is given
}

const anyPort = -1

// ParseAdapterList reads "^" and then "=" at the very start only, and trims nothing.
// An unknown version is taken to be a recent one.
func ParseAdapterList(text string, version facts.Version) AdapterList {
	list := AdapterList{limit: 32}
	if version.Before(2, 18) || version.Before(2, 19) && version.Patch < 5 {
		list.limit = 16
	}
	text, list.Exclude = strings.CutPrefix(text, "^")
	text, list.Exact = strings.CutPrefix(text, "=")
	for item := range strings.SplitSeq(text, ",") {
		// A rail and a plane may follow the port. They select nothing.
		fields := strings.Split(item, ":")
		entry := AdapterEntry{Name: fields[0], Port: anyPort}
		if len(fields) > 1 && fields[1] != "" {
			entry.Port = atoi(fields[1])
		}
		if entry.Name != "" && len(list.Entries) < list.limit {
			list.Entries = append(list.Entries, entry)
		}
	}
	return list
}

// atoi is C's: it reads the number that the text starts with, or else gives 0.
func atoi(text string) int {
	text = strings.TrimLeft(text, " ")
	rest := strings.TrimLeft(strings.TrimLeft(text, "+-"), "0123456789")
	n, _ := strconv.Atoi(text[:len(text)-len(rest)])
	return n
}

// Covers reports whether an entry of the list applies to the port.
func (l AdapterList) Covers(entry AdapterEntry, port facts.Port) bool {
	named := port.Adapter == entry.Name || !l.Exact && strings.HasPrefix(port.Adapter, entry.Name)
	return named && (entry.Port == anyPort || entry.Port == port.Number)
}

// Allows reports whether the list lets NCCL take the port.
func (l AdapterList) Allows(port facts.Port) bool {
	listed := len(l.Entries) == 0 || slices.ContainsFunc(l.Entries, func(e AdapterEntry) bool { return l.Covers(e, port) })
	return listed != l.Exclude
}

// Names reports whether the list asks for the port by its adapter's full name.
func (l AdapterList) Names(port facts.Port) bool {
	return !l.Exclude && slices.ContainsFunc(l.Entries, func(e AdapterEntry) bool { return e.Name == port.Adapter && l.Covers(e, port) })
}

// Choose gives the ports that NCCL's IB transport takes, out of those that it can open.
func (l AdapterList) Choose(ports []facts.Port) []facts.Port {
	var chosen []facts.Port
	for _, port := range ports {
		usable := port.State == facts.PortActive && (port.LinkLayer == facts.InfiniBand || port.LinkLayer == facts.Ethernet)
		if usable && l.Allows(port) && len(chosen) < l.limit {
			chosen = append(chosen, port)
		}
	}
	return chosen
}

// Integer reads a numeric variable as NCCL does, with strtoll in any base. Text that starts with no number gives the default.
func Integer(text string, byDefault int) int {
	text = strings.TrimLeft(text, " ")
	text = text[:min(len(text), 24)]
	for end := len(text); end > 0; end-- {
		// Go also knows 0b, 0o and underscores, at which C stops.
		if n, err := strconv.ParseInt(text[:end], 0, 64); err == nil && !strings.ContainsAny(text[:end], "_oO") && !isBinary(text[:end]) {
			return int(n)
		}
	}
	return byDefault
}

func isBinary(number string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimLeft(number, "+-")), "0b")
}
