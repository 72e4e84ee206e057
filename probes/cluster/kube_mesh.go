package cluster

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

const (
	istioProxy   = "istio-proxy"
	linkerdProxy = "linkerd-proxy"
)

// meshAnnotations say which connections a mesh takes. An empty list means none, and an absent one all.
type meshAnnotations struct {
	Ambient          string  `json:"ambient.istio.io/redirection"`
	InterceptionMode string  `json:"sidecar.istio.io/interceptionMode"`
	InboundPorts     *string `json:"traffic.sidecar.istio.io/includeInboundPorts"`
	OutboundRanges   *string `json:"traffic.sidecar.istio.io/includeOutboundIPRanges"`
	ExcludedRanges   string  `json:"traffic.sidecar.istio.io/excludeOutboundIPRanges"`
	SkipInbound      string  `json:"config.linkerd.io/skip-inbound-ports"`
	SkipOutbound     string  `json:"config.linkerd.io/skip-outbound-ports"`
}

// mesh is empty too when the pod has told its mesh to leave calls between pods on ephemeral ports alone.
func (p *kubePod) mesh() facts.Mesh {
	has := func(name string) bool {
		return slices.ContainsFunc(slices.Concat(p.Spec.Containers, p.Spec.InitContainers), func(c kubeContainer) bool { return c.Name == name })
	}
	switch told := p.Metadata.Annotations.meshAnnotations; {
	case has(istioProxy) && !told.bypassIstio(facts.ParseAddress(p.Status.PodIP)):
		return facts.Istio
	case has(linkerdProxy) && (!skipsEphemeral(told.SkipInbound) || !skipsEphemeral(told.SkipOutbound)):
		return facts.Linkerd
	case told.Ambient == "enabled":
		return facts.IstioAmbient
	}
	return ""
}

// bypassIstio takes the pod's own address to stand for its peers'.
func (a meshAnnotations) bypassIstio(own facts.Address) bool {
	holds := func(ranges string) bool {
		return slices.ContainsFunc(strings.Split(ranges, ","), func(cidr string) bool {
			return strings.TrimSpace(cidr) == "*" || cidrHolds(cidr, own)
		})
	}
	inbound := a.InboundPorts == nil || strings.Contains(*a.InboundPorts, "*")
	outbound := (a.OutboundRanges == nil || holds(*a.OutboundRanges)) && !holds(a.ExcludedRanges)
	return a.InterceptionMode == "NONE" || !inbound && !outbound
}

func cidrHolds(cidr string, address facts.Address) bool {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr))
	return err == nil && prefix.Contains(address.Addr)
}

// skipsEphemeral reads Linkerd's "25,1024-65535".
func skipsEphemeral(list string) bool {
	var spans []facts.PortSpan
	for item := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(strings.TrimSpace(item), "-")
		first, _ := strconv.ParseUint(from, 10, 16)
		last, _ := strconv.ParseUint(to, 10, 16)
		spans = append(spans, facts.PortSpan{First: uint16(first), Last: uint16(max(first, last))})
	}
	return joinSpans(spans).CoverEphemeral()
}
