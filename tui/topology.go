package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/topology"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Topology draws the first node of a Snapshot, in lines no wider than width.
func Topology(snapshot facts.Snapshot, width int) []string {
	return DrawTopology(topology.Survey(snapshot), width)
}

// DrawTopology draws the tree, then the matrix, and last what is wrong, which is what stays on a terminal.
func DrawTopology(report topology.Report, width int) []string {
	// Beyond this, the eye loses its way from a name to its link.
	const widest = 100
	d := wiring{Report: report, width: min(width, widest)}
	d.say("", strong, string(cmp.Or(d.Host, "This node"))+": "+d.inventory())
	d.sockets()
	d.matrix()
	d.conclusion()
	for i, line := range d.lines {
		d.lines[i] = strings.TrimRight(clip(line, width), " ")
	}
	return d.lines
}

// wiring is a drawing under way.
type wiring struct {
	topology.Report
	width int
	lines []string
}

var deviceNouns = map[facts.PCIRole]string{
	facts.PCIGPU: "GPU", facts.PCINIC: "NIC", facts.PCINVMe: "NVMe drive", facts.PCINVSwitch: "NVSwitch", facts.PCIBridge: "switch", "": "device",
}

var markWords = map[string]string{
	topology.CauseDegraded: "degraded link", topology.CauseOversubscribed: "oversubscribed", topology.CauseDistance: "no NIC near",
}

func (d *wiring) inventory() string {
	var parts []string
	for _, role := range []facts.PCIRole{facts.PCIGPU, facts.PCINIC, facts.PCINVMe, facts.PCINVSwitch, ""} {
		if n := len(d.Having(role)); n > 0 {
			parts = append(parts, verdict.Count(n, deviceNouns[role]))
		} else if role == facts.PCIGPU && len(d.Having("")) == 0 {
			parts = append(parts, "no GPU")
		}
	}
	if len(d.Devices) == 0 {
		return "nothing to draw"
	}
	return strings.Join(parts, ", ")
}

func (d *wiring) sockets() {
	top := slices.Clone(d.Top)
	slices.SortStableFunc(top, func(a, b *topology.Device) int { return cmp.Compare(numaOf(a).NUMA, numaOf(b).NUMA) })
	for _, group := range runsOf(top, func(device *topology.Device) int { return numaOf(device).NUMA }) {
		first, title := numaOf(group[0]), "NUMA node unknown"
		if socket, known := d.Sockets[first.NUMA]; known {
			title = fmt.Sprintf("Socket %d, NUMA node %d", socket, first.NUMA)
		} else if first.NUMA != facts.Unknown {
			title = fmt.Sprint("NUMA node ", first.NUMA)
		}
		if title = heading.Render(title); first.CPUs != "" {
			title += quiet.Render("  CPUs " + string(first.CPUs))
		}
		d.lines = append(d.lines, "", title)
		d.branches(group, "")
	}
}

// numaOf stands for a switch, whose own NUMA node some firmware leaves out.
func numaOf(device *topology.Device) *topology.Device { return device.Leaves()[0] }

// runsOf splits a list wherever the key changes.
func runsOf[K comparable](devices []*topology.Device, key func(*topology.Device) K) (runs [][]*topology.Device) {
	for i, device := range devices {
		if i == 0 || key(device) != key(devices[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], device)
	}
	return runs
}

// folded joins neighbours that look alike, where there are enough to save room.
func folded[K comparable](devices []*topology.Device, key func(*topology.Device) K) (rows [][]*topology.Device) {
	for _, run := range runsOf(devices, key) {
		if len(run) >= 3 {
			rows = append(rows, run)
		} else {
			rows = slices.AppendSeq(rows, slices.Chunk(run, 1))
		}
	}
	return rows
}

func (d *wiring) branches(devices []*topology.Device, indent string) {
	rows := folded(devices, func(device *topology.Device) string {
		if device.Role == facts.PCIGPU || device.Role == facts.PCIBridge || device.Role == "" || d.marksAt(device) != nil {
			return device.BusID
		}
		return fmt.Sprint(device.Role, device.Vendor, device.Device, device.Uplink, d.remarks(device))
	})
	for i, row := range rows {
		branch, onward := "├─ ", "│  "
		if i == len(rows)-1 {
			branch, onward = "└─ ", "   "
		}
		d.row(row, indent+branch, indent+onward)
		d.branches(row[0].Below, indent+onward)
	}
}

func (d *wiring) marksAt(device *topology.Device) (words []string) {
	for _, mark := range d.Marks {
		if mark.Device != device {
			continue
		}
		if words = append(words, markWords[mark.Cause]); mark.Cause == topology.CauseDegraded {
			words[len(words)-1] += ", should be " + device.Uplink.Best.String()
		}
	}
	return words
}

// row draws one device, or several that are alike. What does not fit beside the link goes below it.
func (d *wiring) row(devices []*topology.Device, branch, onward string) {
	const roomForBusID = 64
	device, marks := devices[0], d.marksAt(devices[0])
	mode, style := cmp.Or(device.Uplink.Now, device.Uplink.Best), plain
	if marks != nil {
		style = bad.Bold(true)
	}
	right := mode.String()
	if rate := mode.Rate() / 1e9; rate > 0 {
		right = fmt.Sprintf("%-8s%5.*f GB/s", mode, decimalsFor(rate), rate)
	}
	right = pad(style.Render(right), 18)
	if busID := device.BusID; d.width >= roomForBusID && strings.Contains(busID, ":") {
		if len(devices) > 1 {
			busID += "+"
		}
		right = pad(quiet.Render(busID), 14) + right
	}
	if device.Role == facts.PCIGPU && marks == nil {
		style = strong
	}
	left := quiet.Render(branch) + style.Render(rowName(devices))
	if device.Below != nil {
		onward += "│"
	}
	onward = quiet.Render(pad(onward, len([]rune(branch))+2))
	remarks := d.remarks(device)
	for gap := "  "; len(remarks) > 0 && fits(left+gap+remarks[0]+" "+right, d.width); gap = ", " {
		left, remarks = left+gap+remarks[0], remarks[1:]
	}
	if d.lines = append(d.lines, spread(left, right, d.width)); len(remarks) > 0 {
		d.lines = append(d.lines, onward+strings.Join(remarks, ", "))
	}
	for _, mark := range marks {
		d.lines = append(d.lines, onward+style.Render(statusLooks[verdict.Fail].mark+" "+mark))
	}
}

func decimalsFor(rate float64) int {
	if rate < 10 {
		return 1
	}
	return 0
}

func rowName(devices []*topology.Device) string {
	first, last := devices[0], devices[len(devices)-1]
	noun, unnamed := deviceNouns[first.Role], first.Name == first.BusID && strings.Contains(first.Name, ":")
	switch {
	case len(devices) > 1 && unnamed:
		return verdict.Count(len(devices), noun)
	case len(devices) > 1:
		return fmt.Sprintf("%d× %s…%s", len(devices), first.Name, last.Name)
	case unnamed:
		return noun
	}
	others := slices.DeleteFunc(slices.Clone(first.Names), func(name string) bool { return name == first.Name })
	return strings.Join(append([]string{first.Name}, others...), " ")
}

// remarks say what a device is, and why its link is less than one might expect.
func (d *wiring) remarks(device *topology.Device) (remarks []string) {
	switch device.Role {
	case facts.PCIGPU:
		if remarks = append(remarks, device.Model()); device.GPU.NVLinks.Up > 0 {
			remarks = append(remarks, verdict.Count(device.GPU.NVLinks.Up, "NVLink"))
		}
	case facts.PCINIC:
		remarks = append(remarks, portRemark(device))
	}
	switch own := (topology.Mode{Speed: device.Link.MaxSpeed, Width: device.Link.MaxWidth}); {
	case d.Platform == facts.PlatformVM || d.Bypassed(device) || d.marksAt(device) != nil:
	case device.Uplink.Reduced() && device.Resting():
		remarks = append(remarks, "up to "+device.Uplink.Best.String()+" under load")
	case device.Uplink.Reduced():
		remarks = append(remarks, "rated "+device.Uplink.Best.String())
	case d.BestRate(device) > 0 && device.LineRate > d.BestRate(device) && own.Rate() > d.BestRate(device):
		remarks = append(remarks, "held back by its slot")
	}
	return slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" })
}

func portRemark(nic *topology.Device) string {
	switch {
	case nic.LineRate > 0 && nic.RDMA:
		kind := cmp.Or(map[string]string{facts.InfiniBand: "IB", facts.Ethernet: "RoCE"}[nic.LinkLayer()], "RDMA")
		return fmt.Sprintf("%g Gb/s %s", nic.LineRate*8/1e9, kind)
	case nic.LineRate > 0:
		return fmt.Sprintf("%g Gb/s", nic.LineRate*8/1e9)
	case !nic.Usable && len(nic.Ports) > 0 && nic.Ports[0].State != facts.PortActive:
		return "port " + strings.ToLower(cmp.Or(nic.Ports[0].State, "unread"))
	}
	return ""
}

func (d *wiring) conclusion() {
	d.lines = append(d.lines, "")
	for _, note := range d.Notes {
		d.say("· ", quiet, note)
	}
	for _, mark := range d.Marks {
		d.say(bad.Render(statusLooks[verdict.Fail].mark+" "), bad, mark.Text+" ("+mark.Cause+")")
	}
	switch {
	case !d.Described && slices.ContainsFunc(d.Marks, func(m topology.Mark) bool { return m.Device.Role != facts.PCINVMe }):
		d.lines = append(d.lines, "  For the cost and the fix, on the node: "+command.Render("unstick --symptom slow"))
	case len(d.Marks) == 0 && d.Judged():
		d.say(good.Render(statusLooks[verdict.Pass].mark+" "), good, "No bad path in what could be judged.")
	}
}

func topologyPage() *pageScreen {
	return newPage(func(m *model, width int) page {
		node, lead := m.ofOneNode(width)
		p := page{title: "Topology", lines: lead}
		if node != nil {
			p.add(Topology(node.snapshot, width)...)
		}
		return p
	})
}
