package rules

import (
	"fmt"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

func gdsContainer(c *Case) Outcome {
	view := c.gdsStack().View
	if view == nil {
		return c.withoutGDS("the job's /run and /dev")
	}
	var findings []verdict.Finding
	var seen, unseen []string
	judge := func(what string, needed, known bool, lack func() *verdict.Finding) {
		switch {
		case !needed:
		case !known:
			unseen = append(unseen, what)
		default:
			if finding := lack(); finding != nil {
				findings = append(findings, *finding)
			} else {
				seen = append(seen, what)
			}
		}
	}
	d, host := c.directory(), c.GDS.Host
	direct := host != nil && host.NVFS != nil && !c.p2pdma().open() && !c.cuFileConfig().Switches[facts.CuFileForceCompat].On
	judge("/run/udev", d == nil || d.Mount.Type == "" || onBlockDevice(d), view.Udev != nil, c.lackOfUdev)
	judge("/dev/nvidia-fs*", direct, view.Nodes != nil, c.lackOfNodes)
	judge("rdma_cm", direct && d != nil && (d.Transport == facts.Weka || d.Transport == facts.GPFS) && view.Contained, view.Nodes != nil, c.lackOfRDMA)
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(unseen) > 0:
		return unknown("The capture leaves out " + strings.Join(unseen, " and "))
	case len(seen) == 0:
		return skipped("this path needs neither udev nor device nodes")
	}
	return pass("It sees "+strings.Join(seen, " and "), gdsContainerBlind)
}

func onBlockDevice(d *facts.Directory) bool {
	return len(d.Drives) > 0 || strings.HasPrefix(string(d.Mount.Source), "/dev/")
}

func (c *Case) viewer() string {
	if c.Job == nil {
		return "This shell"
	}
	return "The job"
}

func (c *Case) lackOfUdev() *verdict.Finding {
	view, d := c.GDS.View, c.directory()
	if *view.Udev {
		return nil
	}
	finding := c.onNode(gdsContainerBlind, sureIf(d != nil && onBlockDevice(d)),
		c.viewer()+" has no /run/udev. Without it cuFile registers no file on a disk, even in compat mode.", reading("/run/udev/data", "no record of any disk"))
	if !view.HostUdev && !view.Contained {
		finding.Values["no_udev_on_host"], finding.Values["on_host"] = "yes", "yes"
	}
	return &finding
}

func (c *Case) lackOfNodes() *verdict.Finding {
	view, wanted := c.GDS.View, max(1, c.GDS.Host.NVFS.Devices)
	finding := c.onNode(gdsContainerBlind, sureIf(*view.Nodes == 0), "", reading("/dev/nvidia-fs*", "%d of %d", *view.Nodes, wanted))
	switch {
	case *view.Nodes < wanted:
		finding.Summary = fmt.Sprintf("%s has %d of the %s of nvidia-fs, so cuFile cannot open the driver.", c.viewer(), *view.Nodes, count(wanted, "device node"))
		if view.HostNodes < wanted && !view.Contained {
			finding.Values["no_nodes_on_host"], finding.Values["on_host"], finding.Values["last_node"] = "yes", "yes", strconv.Itoa(wanted-1)
		}
	case view.ClosedNodes > 0:
		finding.Summary = c.viewer() + " may not open the device nodes of nvidia-fs."
		finding.Evidence[0].Text, finding.Values["nodes_closed"], finding.Values["on_host"] = strconv.Itoa(view.ClosedNodes)+" closed to its user", "yes", "yes"
	default:
		return nil
	}
	return &finding
}

func (c *Case) lackOfRDMA() *verdict.Finding {
	if c.GDS.View.RDMACM {
		return nil
	}
	finding := c.onNode(gdsContainerBlind, verdict.Likely,
		c.viewer()+" has no /dev/infiniband/rdma_cm, which cuFile needs for "+storageHooks[c.directory().Transport].name+".",
		reading("/dev/infiniband/rdma_cm", "not there"))
	finding.Values["no_rdma"], finding.Values["on_host"] = "yes", "yes"
	return &finding
}
