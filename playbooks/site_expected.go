package playbooks

import (
	"maps"
	"strings"
)

// The causes that only a site's expectations can show.
const (
	ExpectedGPUs      = "expected.gpus"
	ExpectedPorts     = "expected.ports"
	ExpectedLinkRate  = "expected.link-rate"
	ExpectedVersion   = "expected.version"
	ExpectedBandwidth = "expected.bandwidth"
)

// Stated is a value with the FILE:LINE that gives it. Source is empty if none does.
type Stated[T any] struct {
	Value  T
	Source string
}

// Expected is what a site says one node should have.
type Expected struct {
	Interfaces  Stated[[]string]
	GPUs, Ports Stated[int]
	Gigabits    Stated[float64]
	// The floors of an all-reduce's bus bandwidth, in GB/s.
	OneNode, AcrossNodes Stated[float64]
	Versions             map[string]Stated[[]VersionRule] // by their keys in the file
	// ByHost and ByModel say that some entry picked this node out, so that it is no login node or laptop.
	ByHost, ByModel bool
}

type expectation struct {
	Expected
	hosts hostPatterns
	model string
}

// Expects lays each entry that fits over those before it. Where the host or the GPU model is not known, an entry that
// depends on it might fit, so whatever it states becomes unknown.
func (s *Site) Expects(host, model string) Expected {
	all := Expected{Versions: map[string]Stated[[]VersionRule]{}}
	for _, e := range s.expectations {
		otherHost := e.hosts != nil && host != "" && !e.hosts.match(host)
		otherModel := e.model != "" && model != "" && !holdsWord(strings.ToLower(model), strings.ToLower(e.model))
		if otherHost || otherModel {
			continue
		}
		sure := (e.hosts == nil || host != "") && (e.model == "" || model != "")
		all.ByHost, all.ByModel = all.ByHost || sure && e.hosts != nil, all.ByModel || sure && e.model != ""
		all.Interfaces = overlay(all.Interfaces, e.Interfaces, sure)
		all.GPUs, all.Ports = overlay(all.GPUs, e.GPUs, sure), overlay(all.Ports, e.Ports, sure)
		all.Gigabits = overlay(all.Gigabits, e.Gigabits, sure)
		all.OneNode, all.AcrossNodes = overlay(all.OneNode, e.OneNode, sure), overlay(all.AcrossNodes, e.AcrossNodes, sure)
		for key, rules := range e.Versions {
			all.Versions[key] = overlay(all.Versions[key], rules, sure)
		}
	}
	maps.DeleteFunc(all.Versions, func(_ string, rules Stated[[]VersionRule]) bool { return rules.Source == "" })
	return all
}

func overlay[T any](under, over Stated[T], sure bool) Stated[T] {
	switch {
	case over.Source == "":
		return under
	case sure:
		return over
	}
	return Stated[T]{}
}

// holdsWord keeps A10 from matching A100, and mlx5_1 from matching mlx5_10.
func holdsWord(text, word string) bool {
	inWord := func(s string, i int) bool {
		return i >= 0 && i < len(s) && (s[i] >= '0' && s[i] <= '9' || s[i]|0x20 >= 'a' && s[i]|0x20 <= 'z')
	}
	for from := 0; from < len(text); from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		from += at
		joinedBefore := inWord(word, 0) && inWord(text, from-1)
		joinedAfter := inWord(word, len(word)-1) && inWord(text, from+len(word))
		if !joinedBefore && !joinedAfter {
			return true
		}
	}
	return false
}
