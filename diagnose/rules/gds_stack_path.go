package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gdsPlatformUnfit    = "gds.platform-unsupported"
	gdsGPUUnfit         = "gds.gpu-unsupported"
	gdsDriverNotLoaded  = "gds.driver-not-loaded"
	gdsVersionMismatch  = "gds.version-mismatch"
	gdsCompatMode       = "gds.compat-mode"
	gdsContainerBlind   = "gds.container"
	gdsTransportMissing = "gds.transport-missing"

	nvfsStats = "/proc/driver/nvidia-fs/stats"
)

// brokenNVFS is the release of nvidia-fs that fails every transfer.
var brokenNVFS = facts.Version{Major: 2, Minor: 25, Patch: 6}

func gdsPlatform(c *Case) Outcome {
	host := c.gdsStack().Host
	if host != nil && host.Unfit != "" {
		return found(c.onNode(gdsPlatformUnfit, verdict.Confirmed, "This is "+host.Unfit+", which has no direct path between a drive and a GPU.",
			reading("platform", "%s", host.Unfit)))
	}
	if c.GPUs == nil {
		return c.without(facts.KindGPUs, "the GPUs")
	}
	gpus := c.gpusAtStake()
	if len(gpus) == 0 {
		return unknown("No NVIDIA GPU was seen")
	}
	var unfit []verdict.Finding
	for _, g := range gpus {
		if why, sure := c.gpuLacks(g); why != "" {
			unfit = append(unfit, c.onNode(gdsGPUUnfit, sureIf(sure), fmt.Sprintf("GPU %s %s, so cuFile can only copy through host memory.", g.Bus, why),
				reading("GPU "+g.Bus, "%s", describeWindow(g))))
		}
	}
	// Without a job, a card that drives a screen says nothing of the others.
	if len(unfit) > 0 && (c.Job != nil || len(unfit) == len(gpus)) {
		return found(unfit...)
	}
	g := gpus[slices.IndexFunc(gpus, func(g facts.GPU) bool { why, _ := c.gpuLacks(g); return why == "" })]
	if g.Name == "" && g.BAR1 == nil {
		return unknown("The GPU's model could not be read")
	}
	return pass(describeWindow(g), gdsPlatformUnfit, gdsGPUUnfit)
}

func (c *Case) gpuLacks(g facts.GPU) (why string, sure bool) {
	switch {
	case g.Capability.Before(facts.CUDAVersion{Major: 6}):
		return "has compute capability " + g.Capability.String() + ", below 6", true
	case isGeForce(g.Name), strings.Contains(g.Name, "TITAN"):
		return "is a consumer card", false
	case g.BAR1 != nil && g.BAR1.Total == 0 && (c.PCIe == nil || c.PCIe.Platform != facts.PlatformGrace):
		return "has no BAR1 window", false
	}
	return "", false
}

func describeWindow(g facts.GPU) string {
	var parts []string
	if g.Name != "" {
		parts = append(parts, strings.TrimPrefix(g.Name, "NVIDIA "))
	}
	if g.BAR1 != nil {
		parts = append(parts, "BAR1 "+mebibytes(g.BAR1.Total))
	}
	return strings.Join(parts, ", ")
}

// mebibytes is for sizes that are powers of two, and that NVIDIA's tools give so.
func mebibytes(bytes uint64) string {
	if bytes >= 1<<30 && bytes%(1<<30) == 0 {
		return fmt.Sprintf("%d GiB", bytes>>30)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func gdsPath(c *Case) Outcome {
	host, config := c.gdsStack().Host, c.cuFileConfig()
	if host == nil {
		return c.withoutGDS("the drivers")
	}
	p2p := c.p2pdma()
	switch forced := config.Switches[facts.CuFileForceCompat]; {
	case forced.On:
		finding := c.onNode(gdsCompatMode, sureIf(c.configInForce()), "Compat mode is forced, so cuFile never takes a direct path.", c.quoteConfig(forced.CuFileOrigin))
		finding.Values["remedy"] = "Unset " + forced.Variable
		if forced.Variable == "" {
			finding.Values["remedy"] = c.correction(forced.CuFileOrigin, "set force_compat_mode to false")
		}
		return found(finding)
	case p2p.open() && p2p.unseen != "" && host.NVFS == nil:
		return unknown("P2PDMA is on; could not see " + p2p.unseen)
	case p2p.open() && p2p.unseen == "":
		return pass("P2PDMA, which needs no nvidia-fs", gdsDriverNotLoaded, gdsVersionMismatch)
	case host.NVFS != nil:
		return c.nvfsVersion(host.NVFS)
	case config.Fault != nil && p2p.fits:
		return skipped("cufile.json decides the path, and is refused")
	case c.GDS.Config == nil && p2p.fits, config.State == facts.Denied && p2p.fits:
		return unknown("No nvidia-fs; P2PDMA's settings are unseen")
	}
	return found(c.noDirectPath(p2p))
}

func (c *Case) nvfsVersion(nvfs *facts.NVFS) Outcome {
	problem := ""
	switch version := nvfs.Version; {
	case !version.Known():
		return pass("nvidia-fs is loaded", gdsDriverNotLoaded)
	case version.Before(2, 12):
		problem = "is older than 2.12, the least that cuFile takes"
	case version == brokenNVFS:
		problem = "fails every transfer with error -14"
	default:
		return pass("nvidia-fs "+version.String()+" is loaded", gdsDriverNotLoaded, gdsVersionMismatch)
	}
	works := nvfs.Stats != nil && nvfs.Stats.Reads.Done+nvfs.Stats.Writes.Done > 0
	finding := c.onNode(gdsVersionMismatch, verdict.Confirmed, fmt.Sprintf("nvidia-fs %s %s.", nvfs.Version, problem), reading("nvidia_fs", "version %s", nvfs.Version))
	if works {
		finding.Confidence, finding.Summary = verdict.Possible, finding.Summary+" Yet some transfers have succeeded here."
	}
	return found(finding)
}

// noDirectPath is only likely while cuFile falls back, so that whatever makes it fail outright ranks first.
func (c *Case) noDirectPath(p2p p2pdmaState) verdict.Finding {
	host, config := c.GDS.Host, c.cuFileConfig()
	outcome, why := "cuFile cannot start", "it is off"
	finding := c.onNode(gdsDriverNotLoaded, sureIf(!config.FallsBack() && c.configInForce()), "", reading("/proc/driver/nvidia-fs", "not there"))
	if config.FallsBack() {
		outcome, finding.Values["falls_back"] = "cuFile copies through host memory", "yes"
		finding.FallsBack = true
	} else {
		finding.Evidence = append(finding.Evidence, c.quoteConfig(config.Switches[facts.CuFileAllowCompat].CuFileOrigin))
	}
	if !p2p.fits {
		why = "it cannot serve " + string(c.directory().Path)
	}
	module := "nvidia-fs is not loaded"
	switch installed := host.NVFSInstalled; {
	case host.OpenDriver != nil && !*host.OpenDriver:
		module, finding.Values["closed_driver"] = "nvidia-fs needs the open GPU driver and is not loaded", "yes"
		finding.Evidence = append(finding.Evidence, closedDriver())
	case installed != nil && *installed:
		module = "nvidia-fs is installed but not loaded"
	case installed != nil:
		module, finding.Values["no_module"] = "nvidia-fs is not installed for this kernel", "yes"
	}
	if gap := p2p.nearest(); gap != nil {
		why, finding.Values["peer_remedy"] = gap.lack, gap.remedy
		finding.Evidence = append([]verdict.Evidence{gap.evidence}, finding.Evidence...)
	}
	// Weka's own RDMA may do without the module.
	if d := c.directory(); d != nil && d.Transport == facts.Weka && config.FallsBack() {
		finding.Confidence = verdict.Possible
	}
	if c.GDS.Config == nil || config.Fault != nil {
		outcome = "cuFile can at best copy through host memory"
	}
	finding.Summary = fmt.Sprintf("%s, so %s. P2PDMA is no way round, since %s.", module, outcome, why)
	return finding
}
