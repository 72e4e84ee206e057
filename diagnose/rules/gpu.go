package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gpuFault          = "gpu.fault"
	gpuDriverMismatch = "gpu.driver-mismatch"
	gpuTooOldOrNew    = "gpu.arch-unsupported"
	gpuMIG            = "gpu.mig"
)

// gpuStartOpen reports whether the GPUs could be what keeps a job from starting: this one, or with none, the next.
// It waits for the facts that could show the job to be running.
func (c *Case) gpuStartOpen() bool {
	if c.Job == nil {
		return c.NodeCheck()
	}
	return !c.running() && c.Sockets != nil && !c.Job.Denied && !c.logsOnTheirWay()
}

func (c *Case) logsOnTheirWay() bool {
	return c.Logs == nil && c.Status(facts.KindLogs).State == facts.Pending
}

// waitsPastBootstrap reports whether a rank of this node is held in the part of start-up that connects its transports.
func (c *Case) waitsPastBootstrap() bool {
	return c.anyRank(func(r rank) bool { return r.live != nil && r.waiting() && !r.inBootstrap() })
}

// cudaInDoubt is gpuStartOpen, for what would have kept CUDA itself from starting.
func (c *Case) cudaInDoubt() bool {
	return c.gpuStartOpen() && !c.anyRank(func(r rank) bool {
		return r.live != nil && (r.phase >= facts.PhaseBootstrap ||
			slices.ContainsFunc(c.gpus(), func(g facts.GPU) bool { return slices.Contains(g.Processes, r.live.PID) }))
	})
}

// gpuPathsInDoubt is gpuStartOpen, for what NCCL meets only once every rank has joined.
func (c *Case) gpuPathsInDoubt() bool {
	return c.gpuStartOpen() && (c.Job == nil || c.waitsPastBootstrap())
}

// aboutGPUs makes a finding about this node. It is likely if it explains the symptom, and otherwise possible.
func (c *Case) aboutGPUs(cause string, explains bool, summary string, evidence ...verdict.Evidence) verdict.Finding {
	finding := c.onNode(cause, likelyIf(explains), summary, evidence...)
	finding.Values["module"] = c.GPUs.Module
	return finding
}

// withoutGPUs is the outcome when there are none to judge.
func (c *Case) withoutGPUs() Outcome {
	if c.GPUs == nil {
		return c.without(facts.KindGPUs, "the GPUs")
	}
	return skipped("the node has no GPU")
}

// whyNoNVML says why NVML told nothing, or gives "" if it did.
func (c *Case) whyNoNVML() string {
	switch gpus := c.GPUs; {
	case slices.ContainsFunc(gpus.List, func(g facts.GPU) bool { return g.Seen }):
		return ""
	case gpus.Stuck != nil:
		return "NVML did not answer in time"
	case gpus.NVML == facts.NVMLCapture:
		return "NVML needs the running node"
	case gpus.NVML == facts.NVMLLeftOut:
		return "NVML is left out of this build"
	case gpus.NVML == facts.NVMLNoLibrary:
		return "libnvidia-ml.so.1 was not found"
	case gpus.NVML == facts.NVMLNoDriver:
		return "The driver is not loaded"
	case len(gpus.Lacks) > 0 && (gpus.Start == 0 || gpus.Start == facts.NVMLNoFunction):
		return "NVML lacks " + gpus.Lacks[len(gpus.Lacks)-1]
	case gpus.NVML == facts.NVMLFailed:
		return "NVML did not start: " + nvmlErrorName(gpus.Start)
	}
	return "NVML shows no GPU to this process"
}

func nvmlErrorName(status facts.NVMLError) string {
	return cmp.Or(map[facts.NVMLError]string{
		facts.NVMLNoPower: "insufficient external power", facts.NVMLDriverNotLoaded: "driver not loaded", facts.NVMLInterrupts: "interrupt problem",
		facts.NVMLGPULost: "GPU is lost", facts.NVMLResetRequired: "GPU requires reset", facts.NVMLVersionMismatch: "driver/library version mismatch",
		facts.NVMLUnknownError: "unknown error", facts.NVMLNoPermission: "insufficient permissions", facts.NVMLNotSupported: "not supported",
	}[status], fmt.Sprint("error ", int(status)))
}

func gpuDriver(c *Case) Outcome {
	if c.GPUs == nil {
		return c.withoutGPUs()
	}
	findings := slices.Concat(c.driverMissing(), c.driverPartsDiffer(), c.runtimeTooNew(), c.unsupportedArchitecture(), c.migInstances())
	gpus, blind := c.gpus(), c.whyNoNVML()
	seen := filter(gpus, func(g facts.GPU) bool { return g.Seen })
	switch {
	case len(findings) > 0:
		return found(findings...)
	case len(gpus) == 0 && (c.GPUs.Stuck != nil || c.GPUs.Start == facts.NVMLGPULost):
		return unknown(blind)
	case len(gpus) == 0:
		return skipped("no NVIDIA GPU is in sight").branch("no-gpus")
	case blind != "":
		return unknown(blind + ". " + strings.Join(c.gpuStack(), ". "))
	case len(seen) < len(gpus) && c.GPUs.Stuck != nil:
		return unknown(fmt.Sprintf("NVML showed %d of %d GPUs in time. %s", len(seen), len(gpus), strings.Join(c.gpuStack(), ". ")))
	case len(seen) < len(gpus):
		return pass(fmt.Sprintf("%d of %d GPUs are visible from here. %s", len(seen), len(gpus), strings.Join(c.gpuStack(), ". ")))
	}
	return pass(strings.Join(c.gpuStack(), ". "))
}

// driverMissing judges only a live node without a job: a job has a driver, and captures leave its files out.
func (c *Case) driverMissing() []verdict.Finding {
	gpus := filter(c.gpus(), func(g facts.GPU) bool { return g.Model != 0 && !g.Silent })
	if c.Job != nil || c.GPUs.NVML == facts.NVMLCapture || len(gpus) == 0 {
		return nil
	}
	if c.GPUs.NVML != facts.NVMLStarted && c.GPUs.Module == "" && !slices.ContainsFunc(gpus, func(g facts.GPU) bool { return g.Driver == "nvidia" }) {
		finding := c.aboutGPUs(gpuDriverMismatch, c.NodeCheck(),
			fmt.Sprintf("NVIDIA's kernel module is not loaded, so %s cannot be used.", count(len(gpus), "GPU")), evidenceFor(gpus, 3, describeBinding)...)
		finding.Values["not_loaded"] = "yes"
		return []verdict.Finding{finding}
	}
	if c.GPUs.Start == facts.NVMLDriverNotLoaded {
		finding := c.aboutGPUs(gpuDriverMismatch, c.NodeCheck(), "NVML cannot reach NVIDIA's driver.", reading("NVML", "nvmlInit: %s", nvmlErrorName(c.GPUs.Start)))
		finding.Values["not_loaded"] = "yes"
		return []verdict.Finding{finding}
	}
	if c.GPUs.NVML == facts.NVMLNoLibrary {
		finding := c.aboutGPUs(gpuDriverMismatch, false, "libnvidia-ml.so.1 was not found, and NCCL needs it. A container may bring its own.",
			reading("NVML", "the loader finds no libnvidia-ml.so.1"))
		finding.Values["no_library"] = "yes"
		return []verdict.Finding{finding}
	}
	return nil
}

func describeBinding(g facts.GPU) verdict.Evidence {
	return reading("/sys/bus/pci/devices/"+g.Bus, "10de:%04x, bound to %s", g.Model, cmp.Or(g.Driver, "no driver"))
}

func (c *Case) moduleEvidence() verdict.Evidence {
	return reading("/sys/module/nvidia/version", "%s", cmp.Or(c.GPUs.Module, "unknown"))
}

// branchOf gives the 575 of 575.57.08. Branches have three digits, and so sort as text.
func branchOf(release string) string {
	branch, _, _ := strings.Cut(release, ".")
	return branch
}

// forwardCompatible reports whether the job brings a libcuda that is made to run on an older kernel module.
func (c *Case) forwardCompatible() bool {
	job := c.GPUs.Job
	return strings.Contains(string(job.DriverFile), "compat") && branchOf(job.Driver) >= branchOf(c.GPUs.Module)
}

func (c *Case) driverPartsDiffer() []verdict.Finding {
	gpus, job := c.GPUs, c.GPUs.Job
	mapped := reading("the job's memory map", "%s", job.DriverFile)
	switch {
	case c.cudaInDoubt() && strings.Contains(string(job.DriverFile), "/stubs/"):
		finding := c.aboutGPUs(gpuDriverMismatch, true, "The job has loaded the toolkit's stub of libcuda, and not the driver's.", mapped)
		finding.Values["wrong_library"] = string(job.DriverFile)
		return []verdict.Finding{finding}
	case c.cudaInDoubt() && job.Driver != "" && gpus.Module != "" && job.Driver != gpus.Module && !c.forwardCompatible():
		finding := c.aboutGPUs(gpuDriverMismatch, true,
			fmt.Sprintf("The job's libcuda is %s, but the kernel module is %s.", job.Driver, gpus.Module), mapped, c.moduleEvidence())
		if job.Driver == gpus.Library {
			finding.Values["library"] = gpus.Library
		} else {
			finding.Values["wrong_library"] = string(job.DriverFile)
		}
		return []verdict.Finding{finding}
	case gpus.Start != facts.NVMLVersionMismatch:
		return nil
	}
	// A job may have started before the upgrade, or have libraries of its own.
	summary := "The driver's libraries and its kernel module are of different releases."
	if gpus.Library != "" && gpus.Module != "" {
		summary = fmt.Sprintf("The driver's libraries are %s, but its kernel module is %s.", gpus.Library, gpus.Module)
	}
	finding := c.aboutGPUs(gpuDriverMismatch, false, summary+" No new process can use the GPUs through them.",
		reading("NVML", "nvmlInit: %s", nvmlErrorName(gpus.Start)), c.moduleEvidence())
	finding.Values["library"] = cmp.Or(gpus.Library, "another release")
	if c.NodeCheck() {
		finding.Confidence = verdict.Confirmed
	}
	return []verdict.Finding{finding}
}

// runtimeTooNew compares major releases only. From CUDA 11 on, a driver runs later minor releases too.
func (c *Case) runtimeTooNew() []verdict.Finding {
	runtime := c.GPUs.Job.Runtime
	if major := c.GPUs.CUDA.Major; major == 0 || runtime.Major <= major || c.forwardCompatible() || !c.cudaInDoubt() {
		return nil
	}
	finding := c.aboutGPUs(gpuDriverMismatch, true,
		fmt.Sprintf("The job needs CUDA %s, but driver %s goes only up to CUDA %s.", runtime, c.GPUs.Module, c.GPUs.CUDA),
		reading("the job's memory map", "%s", c.GPUs.Job.RuntimeFile), reading("NVML", "%s", c.driverVersions()))
	finding.Values["job_cuda"], finding.Values["driver_cuda"] = fmt.Sprint(runtime.Major), c.GPUs.CUDA.String()
	return []verdict.Finding{finding}
}

var (
	// oldestGPUFor gives the lowest compute capability that a major release of CUDA runs on.
	oldestGPUFor = map[int]facts.CUDAVersion{11: {Major: 3, Minor: 5}, 12: {Major: 5}, 13: {Major: 7, Minor: 5}}
	// firstCUDAFor gives the first release that builds code for a major compute capability.
	firstCUDAFor = map[int]facts.CUDAVersion{8: {Major: 11}, 9: {Major: 11, Minor: 8}, 10: {Major: 12, Minor: 8}, 12: {Major: 12, Minor: 8}}
)

func (c *Case) unsupportedArchitecture() []verdict.Finding {
	runtime := c.GPUs.Job.Runtime
	if runtime.Major == 0 || !c.gpuStartOpen() {
		return nil
	}
	for _, g := range c.gpusInUse() {
		first := firstCUDAFor[g.Capability.Major]
		dropped := g.Capability.Before(oldestGPUFor[runtime.Major])
		if !dropped && !runtime.Before(first) {
			continue
		}
		// The driver can compile an old build's PTX for a newer GPU, which takes minutes but may work.
		summary := fmt.Sprintf("The job's CUDA %s is older than the %s, which needs %s.", runtime, c.gpuModel(g), first)
		if dropped {
			summary = fmt.Sprintf("The job's CUDA %s no longer supports the %s.", runtime, c.gpuModel(g))
		}
		finding := c.aboutGPUs(gpuTooOldOrNew, dropped && !c.anyRank(rank.inBootstrap), summary,
			reading("NVML", "GPU %s has compute capability %s", g.Bus, g.Capability), reading("the job's memory map", "%s", c.GPUs.Job.RuntimeFile))
		finding.Values["capability"], finding.Values["model"] = g.Capability.String(), c.gpuModel(g)
		return []verdict.Finding{finding}
	}
	return nil
}

func (c *Case) migInstances() []verdict.Finding {
	split := filter(c.gpusInUse(), func(g facts.GPU) bool { return g.MIG })
	evidence := evidenceFor(split, 3, func(g facts.GPU) verdict.Evidence { return reading("NVML", "GPU %s has MIG enabled", g.Bus) })
	summary := "The job's ranks run on MIG instances, which have no peer access and which NCCL may take for one GPU."
	if c.Job == nil {
		whole := filter(c.gpus(), func(g facts.GPU) bool { return g.Seen && !g.MIG })
		if len(split) == 0 || len(whole) == 0 {
			return nil // a node that is split throughout is meant to be
		}
		summary = fmt.Sprintf("MIG is on for %d of %d GPUs, and a job of several ranks cannot use those.", len(split), len(split)+len(whole))
	} else {
		for _, p := range c.Job.Ranks {
			if list := p.Env["CUDA_VISIBLE_DEVICES"]; strings.HasPrefix(list, "MIG-") && len(evidence) < 4 {
				evidence = append(evidence, reading(fmt.Sprintf("/proc/%d/environ", p.PID), "CUDA_VISIBLE_DEVICES=%s", list))
			}
		}
		if len(evidence) == 0 || len(c.Job.Ranks) < 2 || !c.gpuStartOpen() {
			return nil
		}
	}
	finding := c.aboutGPUs(gpuMIG, c.Job != nil && c.gpuPathsInDoubt(), summary, evidence...)
	if len(split) > 0 {
		finding.Values["bus"] = split[0].Bus
	}
	return []verdict.Finding{finding}
}
