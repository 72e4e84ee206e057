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
	return regexp.MustCompile(`^(?:\w+ ([0-9a-f:.]{12,16})|infiniband) ([\w.-]+): (?:.*NIC |Port: (\d+) )?Link (?:is )?((?i:down|up|active))\b`)
})

func (r *ring) addLinkChange(text string, at time.Time) {
	if !strings.Contains(text, " Link ") {
		return
	}
	match := linkChange().FindStringSubmatch(text)
	if match == nil {
		return
	}
	link := facts.LinkHistory{Bus: match[1], Device: strings.TrimSuffix(match[2]+":"+match[3], ":"), Text: facts.Clean(text)}
	down := strings.EqualFold(match[4], "down")
	if i := slices.IndexFunc(r.Links, func(l facts.LinkHistory) bool { return l.Device == link.Device && l.Bus == link.Bus }); i >= 0 {
		if !down || !r.Links[i].Back { // a link that is still down has not gone down again
			r.Links[i].Back = !down
			return
		}
		link.Downs = r.Links[i].Downs
		r.Links = slices.Delete(r.Links, i, i+1)
	}
	if down {
		link.Downs = appendWithin(maxDowns, link.Downs, at)
		r.Links = appendWithin(maxLinks, r.Links, link)
	}
}
