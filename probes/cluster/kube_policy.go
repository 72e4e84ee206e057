package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"unstick/probes/facts"
)

type labels map[string]string

type labelSelector struct {
	MatchLabels      labels
	MatchExpressions []labelRequirement
}

type labelRequirement struct {
	Key, Operator string
	Values        []string
}

func (s *labelSelector) matches(set labels) bool {
	for key, want := range s.MatchLabels {
		if value, has := set[key]; !has || value != want {
			return false
		}
	}
	return !slices.ContainsFunc(s.MatchExpressions, func(r labelRequirement) bool {
		value, has := set[r.Key]
		switch listed := has && slices.Contains(r.Values, value); r.Operator {
		case "In":
			return !listed
		case "NotIn":
			return listed
		case "Exists":
			return !has
		}
		return has // DoesNotExist
	})
}

// matchesNamespace asks for the namespace's labels only if its name does not settle it. If they cannot be read, it matches:
// a policy is not blamed on a guess.
func (s *labelSelector) matchesNamespace(name string, all func() labels) bool {
	const nameLabel = "kubernetes.io/metadata.name"
	keys := slices.Collect(maps.Keys(s.MatchLabels))
	for _, requirement := range s.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	if !slices.ContainsFunc(keys, func(key string) bool { return key != nameLabel }) {
		return s.matches(labels{nameLabel: name})
	}
	return all() == nil || s.matches(all())
}

type kubePolicy struct {
	Metadata struct{ Name string }
	Spec     struct {
		PodSelector     labelSelector
		PolicyTypes     []string
		Ingress, Egress []policyRule
	}
}

type policyRule struct {
	From, To []policyPeer
	Ports    []struct {
		Protocol string
		Port     json.RawMessage // a number or a name
		EndPort  uint16
	}
}

type policyPeer struct {
	PodSelector, NamespaceSelector *labelSelector
	IPBlock                        *struct {
		CIDR   string
		Except []string
	}
}

// rules gives those of one direction, and whether the policy limits that direction at all.
func (p *kubePolicy) rules(egress bool) (rules []policyRule, limits bool) {
	types := p.Spec.PolicyTypes
	if egress {
		return p.Spec.Egress, slices.Contains(types, "Egress") || len(types) == 0 && len(p.Spec.Egress) > 0
	}
	return p.Spec.Ingress, slices.Contains(types, "Ingress") || len(types) == 0
}

// podNetwork is the job's pods that policies apply to.
type podNetwork struct {
	pods            []*kubePod
	namedPorts      map[string]uint16
	namespaceLabels func() labels
}

// fences finds where the policies leave the job's pods less than all unprivileged TCP ports to each other.
func fences(pods []kubePod, policies []kubePolicy, namespaceLabels func() labels) []facts.Fence {
	network := podNetwork{namedPorts: map[string]uint16{}, namespaceLabels: namespaceLabels}
	for i := range pods {
		if pod := &pods[i]; !pod.Spec.HostNetwork && !pod.finished() && pod.Status.PodIP != "" {
			network.pods = append(network.pods, pod)
			for _, container := range pod.Spec.Containers {
				for _, port := range container.Ports {
					network.namedPorts[port.Name] = port.ContainerPort
				}
			}
		}
	}
	return append(network.fences(policies, false), network.fences(policies, true)...)
}

// fences judges together all pods that the same policies select, so the work does not grow with the square of the pods.
func (n podNetwork) fences(policies []kubePolicy, egress bool) (found []facts.Fence) {
	type group struct {
		facts.Fence
		rules []policyRule
	}
	groups := map[string]*group{}
	for _, pod := range n.pods {
		own := &group{Fence: facts.Fence{Egress: egress}}
		for i := range policies {
			if rules, limits := policies[i].rules(egress); limits && policies[i].Spec.PodSelector.matches(pod.Metadata.Labels) {
				own.Policies, own.rules = append(own.Policies, kubeName(policies[i].Metadata.Name)), append(own.rules, rules...)
			}
		}
		if key := fmt.Sprint(own.Policies); len(own.Policies) > 0 {
			groups[key] = cmp.Or(groups[key], own)
			groups[key].Pods = append(groups[key].Pods, facts.Host(pod.Metadata.Name))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		selected, first := groups[key], len(found)
		for _, peer := range n.pods {
			name, open := facts.Host(peer.Metadata.Name), n.open(selected.rules, peer)
			if open.Cover(1024, math.MaxUint16) || slices.Equal(selected.Pods, []facts.Host{name}) {
				continue
			}
			i := slices.IndexFunc(found[first:], func(f facts.Fence) bool { return slices.Equal(f.Open, open) })
			if i < 0 {
				i, found = len(found)-first, append(found, selected.Fence)
			}
			found[first+i].Open, found[first+i].Peers = open, append(found[first+i].Peers, name)
		}
	}
	return found
}

// open gives the TCP ports that the rules, which add up, allow with one peer.
func (n podNetwork) open(rules []policyRule, peer *kubePod) facts.OpenPorts {
	every := facts.OpenPorts{{First: 1, Last: math.MaxUint16}}
	var spans []facts.PortSpan
	for _, rule := range rules {
		if peers := slices.Concat(rule.From, rule.To); len(peers) > 0 && !slices.ContainsFunc(peers, func(p policyPeer) bool { return n.admits(p, peer) }) {
			continue
		}
		if len(rule.Ports) == 0 {
			return every
		}
		for _, port := range rule.Ports {
			var number uint16
			var name string
			if json.Unmarshal(port.Port, &name) == nil {
				number = n.namedPorts[name]
			}
			switch {
			case cmp.Or(port.Protocol, "TCP") != "TCP":
			case port.Port == nil:
				return every
			case number > 0, json.Unmarshal(port.Port, &number) == nil:
				spans = append(spans, facts.PortSpan{First: number, Last: max(number, port.EndPort)})
			}
		}
	}
	return joinSpans(spans)
}

func (n podNetwork) admits(peer policyPeer, pod *kubePod) bool {
	if block := peer.IPBlock; block != nil {
		return slices.ContainsFunc(append([]struct{ IP string }{{pod.Status.PodIP}}, pod.Status.PodIPs...), func(own struct{ IP string }) bool {
			holds := func(cidr string) bool { return cidrHolds(cidr, facts.ParseAddress(own.IP)) }
			return holds(block.CIDR) && !slices.ContainsFunc(block.Except, holds)
		})
	}
	return (peer.PodSelector == nil || peer.PodSelector.matches(pod.Metadata.Labels)) &&
		(peer.NamespaceSelector == nil || peer.NamespaceSelector.matchesNamespace(pod.Metadata.Namespace, n.namespaceLabels))
}

func joinSpans(spans []facts.PortSpan) (joined facts.OpenPorts) {
	slices.SortFunc(spans, func(a, b facts.PortSpan) int { return cmp.Compare(a.First, b.First) })
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && int(span.First) <= int(joined[last].Last)+1 {
			joined[last].Last = max(joined[last].Last, span.Last)
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}
