package gds

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"unstick/probes/cufile"
	"unstick/probes/facts"
	"unstick/probes/host"
)

var (
	registryLine = regexp.MustCompile(`(?m)^RegistryDwords: *"(.*)"`)
	hookSymbol   = regexp.MustCompile(`^[a-z][a-z0-9_]+_register_(?:nvfs_dma|dma_scsi)_ops$`)
)

func (v viewer) text(name string) string { return host.PlainText(v.m.Path(name)) }

func (v viewer) readHost(p2pdmaAsked bool) facts.GDSHost {
	driver, kernel := v.text("proc/driver/nvidia/version"), v.text("proc/sys/kernel/osrelease")
	found := facts.GDSHost{
		Unfit: v.unfitPlatform(kernel), NVFS: v.readNVFS(),
		ARM:       strings.Contains(driver, "aarch64") || v.text("proc/sys/kernel/arch") == "aarch64",
		Multipath: v.text("sys/module/nvme_core/parameters/multipath") == "Y",
	}
	if driver != "" {
		found.OpenDriver = new(strings.Contains(driver, "Open Kernel Module"))
	}
	if match := registryLine.FindStringSubmatch(v.text("proc/driver/nvidia/params")); match != nil {
		found.Registry = new(facts.Clean(match[1]))
	}
	pools, _ := filepath.Glob(v.m.Path("sys/bus/pci/devices/*/p2pmem"))
	for _, pool := range pools {
		if host.Number(pool+"/available") > 0 {
			found.P2PMemory = append(found.P2PMemory, facts.GPUBusID(path.Base(path.Dir(pool))))
		}
	}
	if found.NVFS == nil {
		if modules, err := host.Head(v.m.Resolve(path.Join("lib/modules", kernel, "modules.dep")), maxList); err == nil {
			found.NVFSInstalled = new(bytes.Contains(modules, []byte("/nvidia-fs.ko")) || bytes.Contains(modules, []byte("/nvidia_fs.ko")))
		}
	}
	if found.NVFS != nil || p2pdmaAsked {
		found.Symbols, found.SymbolsRead = readSymbols(v.m.Path("proc/kallsyms"))
	}
	return found
}

func (v viewer) unfitPlatform(kernel string) string {
	switch product := v.text("sys/class/dmi/id/product_name"); {
	case strings.Contains(strings.ToLower(cmp.Or(kernel, v.text("proc/version"))), "microsoft"):
		return "WSL"
	case strings.Contains(strings.ReplaceAll(product, "_", " "), "DGX Spark"):
		return "DGX Spark"
	}
	return ""
}

func (v viewer) readNVFS() *facts.NVFS {
	const dir = "proc/driver/nvidia-fs/"
	if _, err := os.Stat(v.m.Path(dir)); err != nil && !strings.Contains("\n"+v.text("proc/modules"), "\nnvidia_fs ") {
		return nil
	}
	// The version file has no patch number, and one release is told from the next by it alone.
	nvfs := &facts.NVFS{Version: facts.ParseVersion(v.text("sys/module/nvidia_fs/version")), Devices: host.Number(v.m.Path(dir, "devcount"))}
	if stats, ok := cufile.ParseStats(v.text(dir + "stats")); ok {
		nvfs.Stats, nvfs.Version = &stats, cmp.Or(stats.Version, nvfs.Version)
	}
	nvfs.Version = cmp.Or(nvfs.Version, facts.ParseVersion(strings.TrimPrefix(v.text(dir+"version"), "version: ")+".0"))
	for line := range strings.Lines(v.text(dir + "modules")) {
		// wekafsio is always listed.
		if name, _, ok := strings.Cut(line, ":"); ok && name != "wekafsio" {
			nvfs.Hooks = append(nvfs.Hooks, facts.Clean(name))
		}
	}
	nvfs.HeldByJob = v.job != nil && slices.ContainsFunc(v.job.Ranks, v.holdsNVFS)
	return nvfs
}

func (v viewer) holdsNVFS(rank facts.Process) bool {
	for target := range v.m.OpenPaths(rank.PID) {
		if strings.HasPrefix(target, "/dev/nvidia-fs") {
			return true
		}
	}
	return false
}

// readSymbols needs no root: only the addresses are hidden from other users.
func readSymbols(name string) (symbols []string, read bool) {
	file, err := host.OpenRegular(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		read = true
		if !bytes.Contains(lines.Bytes(), []byte("dma_")) {
			continue
		}
		if fields := strings.Fields(lines.Text()); len(fields) > 2 && (hookSymbol.MatchString(fields[2]) || slices.Contains(facts.P2PDMASymbols, fields[2])) {
			symbols = append(symbols, fields[2])
		}
	}
	return symbols, read && lines.Err() == nil
}
