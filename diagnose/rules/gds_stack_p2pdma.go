package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// p2pdmaGap is a condition of P2PDMA that is not met.
type p2pdmaGap struct {
	lack, remedy string
	evidence     verdict.Evidence
	key          string // of cufile.json, if that is all it takes
}

// p2pdmaState is how near the stock kernel's direct path is.
type p2pdmaState struct {
	fits   bool // the directory is on drives that it can serve, or is not known
	asked  bool
	proven bool // the GPUs offer their memory, which vouches for the kernel and their driver
	gaps   []p2pdmaGap
	unseen string // a condition that could not be read
}

func (p p2pdmaState) open() bool { return p.fits && p.asked && len(p.gaps) == 0 }

// nearest gives the condition to meet next, if P2PDMA is what was meant or only settings stand in its way.
func (p p2pdmaState) nearest() *p2pdmaGap {
	onlySettings := p.proven && !slices.ContainsFunc(p.gaps, func(g p2pdmaGap) bool { return g.key == "" })
	if p.fits && len(p.gaps) > 0 && (p.asked || onlySettings) {
		return &p.gaps[0]
	}
	return nil
}

func (c *Case) p2pdma() (p p2pdmaState) {
	host, config, library := c.gdsStack().Host, c.cuFileConfig(), c.cuFileVersion()
	if host == nil {
		return p
	}
	p.fits, p.asked = true, config.Switches[facts.CuFileP2PDMA].On
	if d := c.directory(); d != nil && d.Mount.Type != "" {
		p.fits = d.Transport == facts.LocalNVMe && (d.RAID == "" || config.Switches["block.raid.use_pci_p2pdma"].On && !library.Before(1, 16))
	}
	buses := c.usedGPUs()
	without := filter(buses, func(bus string) bool { return !slices.Contains(host.P2PMemory, bus) })
	p.proven = len(buses) > 0 && len(without) == 0

	if library.Before(1, 13) {
		p.add("libcufile "+library.String()+" is older than 1.13", "Install libcufile 1.13 or later, which came with CUDA 12.8.",
			reading("libcufile", "version %s", library))
	}
	c.addSettingGaps(&p)
	if !p.proven {
		c.addDriverGaps(&p)
	}
	if host.Multipath && !host.ARM {
		p.add("NVMe multipath is on", "This needs a drain and a reboot. Add nvme_core.multipath=N to the kernel's command line, unless a drive depends on it.",
			reading("/sys/module/nvme_core/parameters/multipath", "Y"))
	}
	// The driver may set that memory up only once a GPU is in use.
	if len(p.gaps) == 0 && len(without) > 0 && c.Job != nil {
		p.add("GPU "+without[0]+" offers no peer memory",
			"See whether NVIDIA lists this GPU for P2PDMA. If it does, add nokaslr to the kernel's command line, which needs a drain and a reboot.",
			reading("/sys/bus/pci/devices/"+without[0]+"/p2pmem", "none available"))
	}
	return p
}

func (p *p2pdmaState) add(lack, remedy string, evidence verdict.Evidence) {
	p.gaps = append(p.gaps, p2pdmaGap{lack: lack, remedy: remedy, evidence: evidence})
}

func (c *Case) addSettingGaps(p *p2pdmaState) {
	const nvmeKey = "block.nvme.use_pci_p2pdma"
	config, keys := c.cuFileConfig(), []string{facts.CuFileP2PDMA}
	_, nvmeSet := config.Switches[nvmeKey]
	switch library := c.cuFileVersion(); {
	case library.Before(1, 16):
	case !nvmeSet && (!library.Known() || config.Switches[facts.CuFileP2PDMA].Variable != ""):
		p.unseen = "whether it needs " + nvmeKey
	default:
		keys = append(keys, nvmeKey)
	}
	off := filter(keys, func(key string) bool { return !config.Switches[key].On })
	for _, key := range off {
		gap := p2pdmaGap{
			key: key, lack: key + " is not true", evidence: reading(string(config.Path), "%s is not set", key),
			remedy: fmt.Sprintf("In %s, set %s to true. Then start the job again.", config.Path, strings.Join(off, " and ")),
		}
		if setting, set := config.Switches[key]; set {
			gap.evidence = c.quoteConfig(setting.CuFileOrigin)
			if setting.Variable != "" {
				gap.remedy = "Set " + setting.Variable + " to true. Then start the job again."
			}
		}
		p.gaps = append(p.gaps, gap)
	}
}

func (c *Case) addDriverGaps(p *p2pdmaState) {
	const reboot, firstDriver, hopper = "This needs a drain and a reboot. ", 565, 9
	host, module := c.GDS.Host, cmp.Or(c.GPUs, &facts.GPUs{}).Module
	if !host.SymbolsRead {
		p.unseen = "the kernel's symbols"
	} else if !host.Exports(facts.P2PDMASymbols...) {
		p.add("the kernel was built without it", reboot+"Boot a kernel that has CONFIG_PCI_P2PDMA, such as Ubuntu's 6.2 or later.",
			reading("/proc/kallsyms", "no %s", facts.P2PDMASymbols[0]))
	}
	if number, err := strconv.Atoi(branchOf(module)); err == nil && number < firstDriver {
		p.add("the GPU driver is older than 565", reboot+"Install the open GPU driver, 565 or later.", reading("/proc/driver/nvidia/version", "%s", module))
	} else if host.OpenDriver != nil && !*host.OpenDriver {
		p.add("the GPU driver is the proprietary one", reboot+"Install the open GPU driver (the nvidia-open packages).", closedDriver())
	}
	if host.ARM {
		return
	}
	wanted := []string{"RMForceStaticBar1=1", "RmForceDisableIomapWC=1"}
	if slices.ContainsFunc(c.gpusInUse(), func(g facts.GPU) bool { return g.Capability.Before(facts.CUDAVersion{Major: hopper}) }) {
		wanted = append(wanted, "ForceP2P=0")
	}
	if host.Registry == nil {
		p.unseen = "the GPU driver's parameters"
	} else if missing := missingKeys(*host.Registry, wanted); len(missing) > 0 {
		p.add("the GPU driver lacks "+strings.Join(missing, " and "),
			fmt.Sprintf(`%sIn a file of /etc/modprobe.d, have options nvidia NVreg_RegistryDwords="%s;" beside any keys that it has now, and rebuild the initramfs.`, reboot, strings.Join(wanted, ";")),
			reading("/proc/driver/nvidia/params", "RegistryDwords: %q", *host.Registry))
	}
	for _, g := range c.gpusInUse() {
		if g.BAR1 != nil && g.BAR1.Total < g.Memory {
			p.add("the BAR1 of GPU "+g.Bus+" is smaller than its memory", reboot+"Turn on Resizable BAR in the firmware's settings, or put the GPU in its compute mode.",
				reading("NVML", "BAR1 %s, memory %s", mebibytes(g.BAR1.Total), mebibytes(g.Memory)))
			break
		}
	}
}

// missingKeys reads names in either case, and numbers in any base.
func missingKeys(registry string, wanted []string) []string {
	var set []string
	for entry := range strings.SplitSeq(strings.ToLower(registry), ";") {
		name, value, _ := strings.Cut(entry, "=")
		if number, err := strconv.ParseUint(strings.TrimSpace(value), 0, 32); err == nil {
			set = append(set, fmt.Sprintf("%s=%d", strings.TrimSpace(name), number))
		}
	}
	return filter(wanted, func(key string) bool { return !slices.Contains(set, strings.ToLower(key)) })
}

func closedDriver() verdict.Evidence {
	return reading("/proc/driver/nvidia/version", `does not say "Open Kernel Module"`)
}

// needsSwitch reports whether the job has no direct path, and P2PDMA lacks that key.
func (c *Case) needsSwitch(key string) bool {
	p := c.p2pdma()
	return p.fits && !c.nvfsServes() && slices.ContainsFunc(p.gaps, func(g p2pdmaGap) bool { return g.key == key })
}
