package topology

import (
	"cmp"
	"fmt"
	"slices"

	"unstick/probes/facts"
)

// The causes that the wiring of a node can show.
const (
	CauseDistance       = "pcie.gpu-nic-distance"
	CauseDegraded       = "pcie.link-degraded"
	CauseOversubscribed = "pcie.oversubscribed"
)

// Report is a node's wiring, judged as for a job on every GPU.
type Report struct {
	Traffic
	Host  facts.Host
	Marks []Mark
	Notes []string // what was not judged, and what is a limit of the design
}

// Mark is something wrong at one device.
type Mark struct {
	Device *Device `json:"-"`
	BusID  string  `json:"bus_id"`
	Cause  string  `json:"cause"`
	Text   string  `json:"text"`
}

// Survey judges the first node of a Snapshot.
func Survey(snapshot facts.Snapshot) Report {
	var node facts.Node
	if len(snapshot.Nodes) > 0 {
		node = snapshot.Nodes[0]
	}
	links := node.Networks[cmp.Or(node.Jobs.Latest().Job(), &facts.Job{}).Namespace].Links.Latest()
	r := Report{Traffic: New(node, links).Whole(), Host: node.Host}
	if len(r.Devices) == 0 {
		if node.PCIe.Latest() != nil {
			r.note("sysfs lists no GPU, NIC or NVMe drive on a PCI bus.")
		} else {
			r.note("PCI devices were not read: " + cmp.Or(node.PCIe.Reason, "it needs the live node, a capture or NCCL's topology XML") + ".")
		}
		return r
	}
	for _, d := range r.DegradedAbove(slices.Concat(r.GPUs, r.NICs, r.Having(facts.PCINVMe))) {
		if r.WiredNarrow(d) {
			r.note("Some links have fewer lanes than their ends allow. All of their kind do, so the board may be wired that way.")
		} else {
			r.mark(d, CauseDegraded, d.Shortfall())
		}
	}
	for _, overload := range r.Oversubscribed() {
		r.mark(overload.Switch, CauseOversubscribed, overload.String())
	}
	for _, p := range r.Stranded() {
		r.mark(p.GPU, CauseDistance, p.Stranding())
	}
	r.noteLimits()
	for _, unread := range []struct {
		what string
		facts.Status
	}{{"RDMA devices", node.RDMA.Status}, {"GPU names and NVLinks", node.GPUs.Status}} {
		if unread.Reason != "" {
			r.note(fmt.Sprintf("%s could not be read: %s.", unread.what, unread.Reason))
		}
	}
	return r
}

// Judged reports whether any GPU's path or link was in sight, without which the lack of marks means nothing.
func (r Report) Judged() bool {
	return slices.ContainsFunc(r.GPUs, func(gpu *Device) bool { return r.NearnessMatters() || !r.Described && r.BestRate(gpu) > 0 })
}

func (r *Report) mark(d *Device, cause, text string) {
	r.Marks = append(r.Marks, Mark{d, d.BusID, cause, text})
}

func (r *Report) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func (r *Report) noteLimits() {
	switch {
	case r.Described:
		r.note("The file gives each link's rating, so a degraded link cannot show. Run unstick topology on the node to see those.")
	case r.Hidden() && len(r.GPUs) > 0:
		r.note("This virtual machine shows no PCIe switch above its GPUs, and may invent link speeds. Neither paths nor links are judged.")
	case r.Platform == facts.PlatformVM:
		r.note("A virtual machine may invent link speeds, so they are not judged.")
	case !slices.ContainsFunc(r.Devices, func(d *Device) bool { return d.Uplink.Best.Rate() > 0 }):
		r.note("No link could be judged: none has the limits of both its ends in sysfs.")
	case slices.ContainsFunc(r.GPUs, func(gpu *Device) bool { return gpu.Uplink.Reduced() && gpu.Resting() && !r.Bypassed(gpu) }):
		r.note("An idle GPU slows its link on purpose, so a GPU's link is judged only under load.")
	}
	if slices.ContainsFunc(r.GPUs, r.onC2C) {
		r.note("Grace GPUs reach their CPU and its NICs over C2C, not over their small PCIe link.")
	}
	if unnamed := r.Having(""); len(unnamed) > 0 {
		r.note("The file does not say what some devices are. NCCL looks those up on the node.")
	}
	far := slices.ContainsFunc(r.Placements(), func(p Placement) bool { return p.Reach == Far })
	switch {
	case !far || !r.NearnessMatters() || len(r.Marks) > 0:
	case r.Described && !slices.ContainsFunc(r.Devices, func(d *Device) bool { return d.Switch != nil }):
		r.note("The file shows no switch. If it is of a virtual machine, the real paths may be shorter.")
	default:
		r.note("By default NCCL uses no GPUDirect RDMA from a far GPU. That is how many nodes are built, and no fault.")
	}
}
