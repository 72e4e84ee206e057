package topology

import (
	"fmt"
	"strings"

	"unstick/probes/facts"
)

// Names lists a few devices, or the first and last of many.
func Names(devices []*Device) string {
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.Name
	}
	switch n := len(names); {
	case n > 4:
		return fmt.Sprintf("%s, %s and %d others", names[0], names[1], n-2)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

// Way puts a distance into words.
func (d Distance) Way() string {
	return [...]string{"nowhere", "through one PCIe switch", "through several switches", "through a CPU", "across NUMA nodes"}[d]
}

// Shortfall says how a link falls short.
func (d *Device) Shortfall() string {
	subject := d.Label()
	if d.Role == facts.PCIBridge {
		subject = "The uplink of " + subject + ", above " + Names(d.Leaves()) + ","
	}
	text := fmt.Sprintf("%s runs at %s", subject, d.Uplink.Now)
	if d.Busy {
		text += " under load"
	}
	return fmt.Sprintf("%s, though both ends of its PCIe link can do %s.", text, d.Uplink.Best)
}

func (o Overload) String() string {
	best := o.Switch.Uplink.Best
	return fmt.Sprintf("Up to %.3g GB/s between GPUs and NICs must cross the uplink of %s, above %s, which carries at most %.3g (%s).",
		o.Demand/1e9, o.Switch.Label(), Names(o.Switch.Leaves()), best.Rate()/1e9, best)
}

// Stranding says what sets a stranded GPU apart.
func (p Placement) Stranding() string {
	return fmt.Sprintf("%s has no NIC near it, as the other GPUs do. The nearest, %s, is %s (%s).", p.GPU.Label(), p.NICs[0].Name, p.Distance.Way(), p.Distance)
}
