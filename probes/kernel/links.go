package kernel

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"unstick/probes/facts"
)

const (
	maxLinks = 128
	maxDowns = 16
)

// linkChange matches an Ethernet driver's line, and the one that the RDMA core of recent kernels writes for a port.
var linkChange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+ ([0-9a-f:.]{12})|infiniband) ([\w.-]+): (?:.*NIC |Port: (\d+) )?Link (?:is )?((?i:down|up|active))\b`)
})

func (r *ring) addLinkChange(text string, at time.Time) {
	if !strings.Contains(text, " Link ") {
		return
	}
	match := linkChange().FindStringSubmatch(text)
	if match == nil {
		return
	}
	link, down := facts.LinkHistory{Bus: match[1], Device: strings.TrimSuffix(match[2]+":"+match[3], ":")}, strings.EqualFold(match[4], "down")
	i := slices.IndexFunc(r.Links, func(l facts.LinkHistory) bool { return l.Device == link.Device && l.Bus == link.Bus })
	switch {
	case i >= 0 && !down:
		r.Links[i].Back = true
	case i >= 0 && r.Links[i].Back:
		link.Downs = r.Links[i].Downs[max(0, len(r.Links[i].Downs)+1-maxDowns):]
		r.Links = slices.Delete(r.Links, i, i+1)
		fallthrough
	case i < 0 && down:
		link.Downs, link.Text = append(link.Downs, at), facts.Clean(text)
		r.Links = append(r.Links[max(0, len(r.Links)+1-maxLinks):], link)
	}
}
