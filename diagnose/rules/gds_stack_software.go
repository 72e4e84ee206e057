package rules

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

const (
	gdsTorchTooOld   = "gds.torch-too-old"
	gdsNotInstalled  = "gds.not-installed"
	gdsConfigInvalid = "gds.config-invalid"
)

// gdsStack is never nil, so that a rule need only test the part that it wants.
func (c *Case) gdsStack() *facts.GDS { return cmp.Or(c.GDS, &facts.GDS{}) }

// withoutGDS is the outcome of a rule whose part of the fact is not there.
func (c *Case) withoutGDS(what string) Outcome {
	switch {
	case c.GDS == nil:
		return c.without(facts.KindGDS, what)
	case c.Job != nil && c.Job.Denied:
		return unknown("Reading " + what + " needs root")
	}
	return unknown("Reading " + what + " timed out")
}

// lackIsFault says how sure it is that software which was not found is what stops the job. A log of cuFile's shows
// that some program has it.
func (c *Case) lackIsFault() verdict.Confidence {
	if c.Logs != nil && c.Logs.GDS.Any() {
		return verdict.Possible
	}
	return verdict.Likely
}

func gdsTorch(c *Case) Outcome {
	software := c.gdsStack().Software
	if software == nil {
		return c.withoutGDS("the job's libraries")
	}
	torch, lack := software.Torch, ""
	if torch != nil {
		lack = torchLacks(torch)
	}
	switch {
	case torch != nil && lack == "" && torch.CuFile == nil && !software.Library.Loaded:
		return unknown("The build of PyTorch " + torch.Version + " could not be read")
	case torch != nil && lack == "":
		return pass("PyTorch "+torch.Version+" has cuFile", gdsTorchTooOld)
	case len(software.Callers) > 0:
		return pass(software.Callers[0]+" calls cuFile without PyTorch", gdsTorchTooOld)
	case software.Library.Loaded:
		return pass("The job calls cuFile without PyTorch", gdsTorchTooOld)
	case torch == nil:
		return skipped("no PyTorch was found, and cuFile needs none")
	}
	confidence := c.lackIsFault()
	if c.Job != nil && torch.CuFile == nil && confidence == verdict.Likely {
		confidence = verdict.Confirmed
	}
	return found(c.onNode(gdsTorchTooOld, confidence, fmt.Sprintf("PyTorch %s %s.", torch.Version, lack),
		reading(string(torch.Dir)+"/version.py", "version %s, CUDA %s", torch.Version, cmp.Or(torch.CUDA, "none"))))
}

func torchLacks(torch *facts.Torch) string {
	var version facts.Version
	_, _ = fmt.Sscanf(torch.Version, "%d.%d", &version.Major, &version.Minor) // what does not parse stays unknown
	switch {
	case version.Before(2, 7):
		return "is older than 2.7, which brought torch.cuda.gds"
	case torch.CUDA == "":
		return "was built without CUDA, and so without cuFile"
	case torch.CuFile != nil && !*torch.CuFile:
		return "was built without cuFile"
	}
	return ""
}

func gdsLibrary(c *Case) Outcome {
	software := c.gdsStack().Software
	if software == nil {
		return c.withoutGDS("the job's libraries")
	}
	name, torch := "libcufile", software.Torch
	if software.Version.Known() {
		name += " " + software.Version.String()
	}
	switch library := software.Library; {
	case library.Path != "":
		state := prose.Either(library.Loaded, " is loaded", " is installed")
		return pass(name+state, gdsNotInstalled).showing(reading("libcufile", "%s", library.Path))
	case software.Partial:
		return unknown("The capture holds no libcufile")
	case torch != nil && torchLacks(torch) != "" && len(software.Callers) == 0:
		return skipped("a PyTorch that has cuFile brings the library")
	case c.Job != nil && torch != nil && torch.CuFile != nil && *torch.CuFile:
		return pass("libcufile is linked into PyTorch", gdsNotInstalled)
	}
	whose := prose.Either(c.Job != nil, "the job's", "this shell's")
	finding := c.onNode(gdsNotInstalled, c.lackIsFault(), "libcufile.so.0 is not on "+whose+" library path.",
		reading("searched", "Python's packages, LD_LIBRARY_PATH, the loader's cache and the system's folders"))
	if torch != nil && strings.HasPrefix(torch.CUDA, "13") {
		finding.Values["cuda_thirteen"] = "yes"
	}
	if software.Stray != "" {
		// A program may have that folder built in.
		if torch == nil && len(software.Callers) == 0 {
			finding.Confidence = verdict.Possible
		}
		dir := path.Dir(string(software.Stray))
		finding.Values["library_dir"], finding.Values["library_path"] = dir, strings.TrimSuffix(dir+":"+c.variable("LD_LIBRARY_PATH"), ":")
		finding.Evidence = append(finding.Evidence, reading("not searched", "%s", software.Stray))
	}
	return found(finding)
}

func (c *Case) cuFileVersion() facts.Version {
	return cmp.Or(c.gdsStack().Software, &facts.GDSSoftware{}).Version
}
