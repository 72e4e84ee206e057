package topology

import (
	"fmt"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// Mode is a speed and a width at which a link can run. A figure is 0 when unknown.
type Mode struct {
	Speed float64 `json:"gt_per_s,omitempty"` // on each lane
	Width int     `json:"width,omitempty"`
}

// generations lists the speeds from Gen1 on.
var generations = []float64{2.5, 5, 8, 16, 32, 64, 128}

// Rate is the most that the link carries each way, in bytes a second, before the packets' headers. It is 0 when unknown.
func (m Mode) Rate() float64 {
	coding := 128.0 / 130
	if m.Speed < 8 {
		coding = 8.0 / 10
	} else if m.Speed > 32 {
		coding = 242.0 / 256
	}
	return m.Speed * 1e9 * coding * float64(m.Width) / 8
}

// String gives "Gen5 x16", or as much of it as is known.
func (m Mode) String() string {
	var parts []string
	if i := slices.Index(generations, m.Speed); i >= 0 {
		parts = append(parts, fmt.Sprint("Gen", i+1))
	}
	if m.Width > 0 {
		parts = append(parts, fmt.Sprint("x", m.Width))
	}
	return strings.Join(parts, " ")
}

// Link joins a device to the switch or CPU above it.
type Link struct {
	Now  Mode `json:"now,omitzero"`
	Best Mode `json:"best,omitzero"` // the lesser of both ends' maxima; unknown unless both are known
}

func newLink(device, port facts.PCILink) Link {
	return Link{Mode{device.Speed, device.Width}, Mode{min(device.MaxSpeed, port.MaxSpeed), min(device.MaxWidth, port.MaxWidth)}}
}

// Reduced reports whether the link runs below its best, for whatever reason.
func (l Link) Reduced() bool { return l.Now.Rate() > 0 && l.Now.Rate() < l.Best.Rate() }

// busyPercent is enough work to keep a GPU out of the power states that slow its link.
const busyPercent = 30

// takeLoad prefers NVML's account of the link, which was taken together with the load, and the best that it saw.
func (d *Device) takeLoad(load facts.Fact[facts.Load]) {
	var best Mode
	for _, sample := range load.Samples {
		for _, gpu := range sample.Value.GPUs {
			if gpu.Bus != d.BusID || gpu.Busy < busyPercent {
				continue
			}
			d.Busy = true
			if mode := (Mode{gpu.Link.Speed, gpu.Link.Width}); mode.Rate() > best.Rate() {
				best, d.Uplink.Now = mode, mode
			}
		}
	}
}

// Resting reports whether a link may be slowed on purpose: that of an idle GPU, or of a switch on its card.
func (d *Device) Resting() bool {
	return !slices.ContainsFunc(d.Leaves(), func(leaf *Device) bool { return leaf.Role != facts.PCIGPU || leaf.Busy || leaf.Vendor != d.Vendor })
}

// Bypassed reports whether a device's data takes another way than its PCIe link, which is then tiny by design.
func (t *Tree) Bypassed(d *Device) bool {
	return !slices.ContainsFunc(d.Leaves(), func(leaf *Device) bool { return leaf.Role != facts.PCINVSwitch && !t.onC2C(leaf) })
}

// onC2C tells a GPU of a Grace superchip from a card in one of its slots, whose link is wide.
func (t *Tree) onC2C(d *Device) bool {
	return t.Platform == facts.PlatformGrace && d.Role == facts.PCIGPU && (d.Uplink.Now.Width < 8 || d.Uplink.Best.Width < 8)
}

// Degraded reports whether a link runs below what both its ends can do, and has no reason to.
func (t *Tree) Degraded(d *Device) bool {
	return d.Uplink.Reduced() && t.Platform != facts.PlatformVM && !d.Resting() && !t.Bypassed(d)
}

// Rate is the most that a device's link would carry under load. It is 0 when unknown, invented or beside the point.
func (t *Tree) Rate(d *Device) float64 {
	if t.Degraded(d) {
		return d.Uplink.Now.Rate()
	}
	return t.BestRate(d)
}

// BestRate is Rate, were the link not degraded.
func (t *Tree) BestRate(d *Device) float64 {
	if t.Platform == facts.PlatformVM || t.Bypassed(d) {
		return 0
	}
	return d.Uplink.Best.Rate()
}

// slot is the same for the functions of one card, which share a link.
func (d *Device) slot() string {
	if d.Role == facts.PCIBridge {
		return d.BusID
	}
	slot, _, _ := strings.Cut(d.BusID, ".")
	return slot
}

// SharesLink reports whether two devices are one, or functions of one card.
func (d *Device) SharesLink(other *Device) bool { return d.slot() == other.slot() }

// DegradedAbove lists the degraded links between the devices and their CPUs, one for each card.
func (t *Tree) DegradedAbove(devices []*Device) (degraded []*Device) {
	seen := map[string]bool{}
	for _, device := range devices {
		for _, d := range device.chain() {
			if !seen[d.slot()] && t.Degraded(d) {
				seen[d.slot()], degraded = true, append(degraded, d)
			}
		}
	}
	return degraded
}

// Twins lists the other cards of the same model, or for a switch the others at its level.
func (t *Tree) Twins(d *Device) (twins []*Device) {
	for _, device := range t.Devices {
		for _, other := range device.chain() {
			same := other.Role == d.Role && other.Vendor == d.Vendor && other.Device == d.Device && len(other.chain()) == len(d.chain())
			if same && !other.SharesLink(d) && other.Uplink.Best == d.Uplink.Best && !other.Resting() && !slices.Contains(twins, other) {
				twins = append(twins, other)
			}
		}
	}
	return twins
}

// WiredNarrow reports whether a link lacks only lanes, as all its twins do. A port does not know how many reach its slot.
func (t *Tree) WiredNarrow(d *Device) bool {
	twins := t.Twins(d)
	return d.Uplink.Now.Speed == d.Uplink.Best.Speed && len(twins) > 0 &&
		!slices.ContainsFunc(twins, func(twin *Device) bool { return twin.Uplink.Now != d.Uplink.Now })
}
