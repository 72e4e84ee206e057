package rules

import (
	"fmt"
	"slices"
	"strings"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// storageHook is how a storage driver joins nvidia-fs. The names are those of the table in its nvfs-dma.c.
type storageHook struct {
	name, module string
	symbols      []string
	section      string // of cufile.json, for a file system that cuFile reaches by RDMA itself
	remedy       string
}

var storageHooks = func() map[facts.Transport]storageHook {
	const (
		suffix = "_register_nvfs_dma_ops"
		doca   = "This needs a drain and a reboot. Install %s from DOCA or MLNX_OFED, and rebuild the initramfs"
		vendor = "This needs an unmount. Install the vendor's client that is built for GDS"
	)
	nvme := fmt.Sprintf(doca, "mlnx-nvme-dkms (or kmod-mlnx-nvme)")
	return map[facts.Transport]storageHook{
		facts.LocalNVMe:    {"NVMe", "nvme", []string{"nvme_v1" + suffix, "nvme_v2" + suffix}, "", nvme},
		facts.NVMeOverRDMA: {"NVMe over RDMA", "nvme_rdma", []string{"nvme_rdma_v1" + suffix}, "", nvme},
		facts.NFSOverRDMA:  {"NFS over RDMA", "rpcrdma", []string{"rpcrdma" + suffix}, "", fmt.Sprintf(doca, "mlnx-nfsrdma-dkms")},
		facts.SCSI: {"SCSI", "scsi_mod", []string{"scsi_v1_register_dma_scsi_ops"}, "",
			"Use a directory on NVMe, unless the drives' vendor has a SCSI driver for GDS"},
		facts.Lustre:  {"Lustre", "lnet", []string{"lustre_v1" + suffix}, "", vendor},
		facts.BeeGFS:  {"BeeGFS", "beegfs", []string{"beegfs_v1" + suffix}, "", vendor},
		facts.ScaTeFS: {"ScaTeFS", "scatefs", []string{"scatefs" + suffix}, "", vendor},
		facts.GPFS:    {"GPFS", "mmfslinux", []string{"ibm_scale_v1" + suffix}, "fs.gpfs", vendor},
		facts.Weka:    {"Weka", "", nil, "fs.weka", ""},
	}
}()

// hooked tells whether a driver has joined nvidia-fs, or would. The module lists them only while a process holds it
// open, so at other times the kernel's symbols must do.
func hooked(host *facts.GDSHost, hook storageHook) (yes, known bool) {
	switch nvfs := host.NVFS; {
	case hook.module == "", slices.Contains(nvfs.Hooks, hook.module):
		return true, true
	case len(nvfs.Hooks) > 0, nvfs.HeldByJob, nvfs.Stats != nil && nvfs.Stats.Processes > 0:
		return false, true
	}
	return host.Exports(hook.symbols...), host.SymbolsRead
}

// nvfsServes reports whether nvidia-fs is there for the directory, or without one for local drives.
func (c *Case) nvfsServes() bool {
	host, transport := c.gdsStack().Host, facts.LocalNVMe
	if host == nil || host.NVFS == nil {
		return false
	}
	if d := c.directory(); d != nil {
		transport = d.Transport
	}
	hook, direct := storageHooks[transport]
	yes, known := hooked(host, hook)
	return direct && (yes || !known)
}

func gdsTransport(c *Case) Outcome {
	host, d := c.gdsStack().Host, c.directory()
	switch {
	case host == nil:
		return c.withoutGDS("the drivers")
	case c.p2pdma().open():
		return pass("P2PDMA uses the kernel's own driver", gdsTransportMissing)
	case host.NVFS == nil:
		return skipped("nvidia-fs is not loaded")
	case d == nil:
		return skipped("no directory is known")
	}
	hook, direct := storageHooks[d.Transport]
	if !direct {
		return skipped("no driver offers direct I/O to this storage")
	}
	yes, known := hooked(host, hook)
	addressed := c.cuFileConfig().Addressed
	switch {
	case !known:
		return unknown("nvidia-fs is idle, and kallsyms unread")
	case !yes:
		return found(c.hookMissing(host, hook))
	case hook.section == "":
		return pass("The "+hook.name+" driver has GDS hooks", gdsTransportMissing)
	case slices.Contains(addressed, hook.section), slices.Contains(addressed, "properties"):
		return pass(hook.name+" has its RDMA addresses", gdsTransportMissing)
	case !c.configInForce() || c.GDS.Config.Fault != nil:
		return unknown("cuFile's RDMA addresses are unseen")
	}
	finding := c.onNode(gdsTransportMissing, verdict.Likely, "cuFile reaches "+hook.name+" by RDMA, and has been given no address to do so from.",
		reading(string(c.GDS.Config.Path), "rdma_dev_addr_list is empty"))
	finding.Values["remedy"] = fmt.Sprintf("In %s, list this node's RDMA addresses in properties.rdma_dev_addr_list, and start the job again", c.GDS.Config.Path)
	return found(finding)
}

func (c *Case) hookMissing(host *facts.GDSHost, hook storageHook) verdict.Finding {
	summary := fmt.Sprintf("The %s driver has no hooks for nvidia-fs, so I/O to %s cannot go direct.", hook.name, c.directory().Path)
	finding := c.onNode(gdsTransportMissing, sureIf(c.configInForce() || !c.p2pdma().fits), summary, reading("/proc/driver/nvidia-fs/modules", "lacks %s", hook.module))
	finding.Values["remedy"] = hook.remedy
	if exported := filter(hook.symbols, func(symbol string) bool { return host.Exports(symbol) }); len(exported) > 0 {
		finding.Summary = fmt.Sprintf("The %s driver has hooks that nvidia-fs has not taken up. One of the two was built for another kernel, or loaded too late.", hook.name)
		finding.Evidence = append(finding.Evidence, reading("/proc/kallsyms", "has %s", exported[0]))
		finding.Values["remedy"] = "This needs a drain and a reboot. Update both nvidia-fs and the storage driver, and build them for the running kernel"
	} else if host.SymbolsRead {
		finding.Evidence = append(finding.Evidence, reading("/proc/kallsyms", "lacks %s", strings.Join(hook.symbols, " and ")))
	}
	if gap := c.p2pdma().nearest(); gap != nil {
		finding.Summary += " P2PDMA is no way round, since " + gap.lack + "."
		finding.Values["peer_remedy"], finding.Evidence = gap.remedy, append(finding.Evidence, gap.evidence)
	}
	return finding
}
