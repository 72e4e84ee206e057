package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"unstick/diagnose/prose"
	"unstick/diagnose/verdict"
	"unstick/probes/cufile"
	"unstick/probes/facts"
)

func gdsConfig(c *Case) Outcome {
	config := c.gdsStack().Config
	if config == nil {
		return c.withoutGDS("cufile.json")
	}
	if config.Fault != nil {
		return found(c.configRefused(*config.Fault))
	}
	outcome := configSeen(config)
	for _, flaw := range config.Ignored {
		if finding := c.configFinding(flaw, ""); strings.HasSuffix(flaw.Key, ".use_pci_p2pdma") && c.needsSwitch(flaw.Key) {
			outcome.Findings = append(outcome.Findings, finding)
		} else {
			outcome.Notes = append(outcome.Notes, finding)
		}
	}
	if config.Chosen && config.State == facts.Absent {
		finding := c.onNode(gdsConfigInvalid, verdict.Likely,
			fmt.Sprintf("CUFILE_ENV_PATH_JSON names %s, which is not there, so cuFile takes its defaults.", config.Path),
			reading("environment", "CUFILE_ENV_PATH_JSON=%s", config.Path))
		finding.Values["remedy"] = "Correct CUFILE_ENV_PATH_JSON, or give the job that file"
		outcome.Notes = append(outcome.Notes, finding)
	}
	outcome.Findings = slices.Concat(c.deniedByConfig(), outcome.Findings, c.p2pdmaOverFabric())
	if len(outcome.Findings) > 0 {
		return Outcome{Findings: outcome.Findings, Notes: outcome.Notes}
	}
	return outcome
}

func (c *Case) configRefused(fault facts.CuFileFlaw) verdict.Finding {
	finding, library := c.configFinding(fault, "cuFile refuses its configuration, since "), c.cuFileVersion()
	// The keys were tried against releases from 1.13 on.
	finding.Confidence = sureIf(c.configInForce() && (fault.Key == "" || !library.Before(1, 13)))
	if !cufile.Reads(library, fault.Key) {
		finding.Confidence, finding.Summary = verdict.Possible, "A newer libcufile would refuse the configuration, since "+fault.Problem+"."
	}
	if c.configChanged() {
		finding.Summary += " The file has changed since the job started."
	}
	return finding
}

// configChanged allows for the kernel, which gives a process's start only to the second.
func (c *Case) configChanged() bool {
	return c.Job != nil && c.cuFileConfig().Modified.After(c.Job.Lead().Started.Add(2*time.Second))
}

func configSeen(config *facts.CuFileConfig) Outcome {
	name := path.Base(string(config.Path))
	switch {
	case config.State == facts.Denied:
		return unknown("Reading " + name + " needs root")
	case config.State != facts.OK && config.State != facts.Absent:
		return unknown(name + " is no plain file of up to 1 MiB")
	case config.NoEnv:
		return unknown("The job's CUFILE_ variables are unknown")
	case config.State == facts.Absent:
		return pass("No "+name+": the defaults apply", gdsConfigInvalid)
	case len(config.Ignored) > 0:
		return pass("Valid, with "+count(len(config.Ignored), "ignored setting"), gdsConfigInvalid)
	}
	return pass(string(config.Path)+" is valid", gdsConfigInvalid)
}

// configInForce reports whether what was read is what cuFile has read, or would.
func (c *Case) configInForce() bool {
	config := c.gdsStack().Config
	return config != nil && !config.NoEnv && (config.State == facts.OK || config.State == facts.Absent) && !c.configChanged()
}

func (c *Case) cuFileConfig() *facts.CuFileConfig {
	return cmp.Or(c.gdsStack().Config, &facts.CuFileConfig{Path: "cufile.json"})
}

func (c *Case) quoteConfig(origin facts.CuFileOrigin) verdict.Evidence {
	switch file := string(c.cuFileConfig().Path); {
	case origin.Variable != "":
		return reading("environment", "%s", origin.Text)
	case origin.Line == 0:
		return reading(file, "not a file")
	default:
		return reading(fmt.Sprintf("%s:%d", file, origin.Line), "%s", cmp.Or(origin.Text, "(empty)"))
	}
}

func (c *Case) configFinding(flaw facts.CuFileFlaw, opening string) verdict.Finding {
	finding := c.onNode(gdsConfigInvalid, verdict.Likely, opening+flaw.Problem+".", c.quoteConfig(flaw.CuFileOrigin))
	finding.Values["remedy"] = c.correction(flaw.CuFileOrigin, flaw.Correction)
	return finding
}

func (c *Case) correction(origin facts.CuFileOrigin, order string) string {
	switch file := c.cuFileConfig().Path; {
	case origin.Variable != "":
		return prose.Capitalised(order)
	case origin.Line == 0:
		return fmt.Sprintf("For %s, %s", file, order)
	default:
		return fmt.Sprintf("In line %d of %s, %s", origin.Line, file, order)
	}
}

func (c *Case) deniedByConfig() (findings []verdict.Finding) {
	directory := c.directory()
	for _, deny := range c.cuFileConfig().Denied {
		if directory != nil && denies(deny, directory) {
			finding := c.configFinding(facts.CuFileFlaw{
				CuFileOrigin: deny.CuFileOrigin, Problem: fmt.Sprintf("denylist.%s holds %s, which bars direct I/O to %s", deny.List, deny.Entry, directory.Path),
				Correction: "take that entry off the list, unless it is there for a reason",
			}, "In cufile.json, ")
			finding.Confidence = sureIf(c.configInForce())
			findings = append(findings, finding)
		}
	}
	return findings
}

func denies(deny facts.CuFileDeny, directory *facts.Directory) bool {
	entry := string(deny.Entry)
	switch deny.List {
	case "filesystems":
		return entry != "" && (entry == directory.Mount.Type || entry == "nfs" && directory.Mount.Type == "nfs4")
	case "mounts":
		return path.Clean(entry) == string(directory.Mount.Point) || path.Clean(entry) == string(directory.Path)
	case "devices":
		return deny.Entry == directory.Mount.Source || slices.ContainsFunc(directory.Drives, func(d facts.Drive) bool { return entry == "/dev/"+d.Name })
	}
	return entry != "" && entry == storageHooks[directory.Transport].module
}

// p2pdmaOverFabric is only a guess, from one report of writes that failed with EIO.
func (c *Case) p2pdmaOverFabric() []verdict.Finding {
	config, directory := c.cuFileConfig(), c.directory()
	asked := config.Switches[facts.CuFileP2PDMA]
	if directory == nil || directory.Transport != facts.NVMeOverRDMA || !asked.On ||
		c.cuFileVersion().Since(1, 16) && !config.Switches["block.nvmeof.use_pci_p2pdma"].On {
		return nil
	}
	finding := c.configFinding(facts.CuFileFlaw{
		CuFileOrigin: asked.CuFileOrigin, Problem: "P2PDMA is on for NVMe over Fabrics, where it has made writes fail", Correction: "set it to false",
	}, "")
	finding.Confidence = verdict.Possible
	return []verdict.Finding{finding}
}
