package main

import (
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"unstick/probes/facts"
)

// released gives the one file of dist that matches.
func released(t *testing.T, pattern string) string {
	t.Helper()
	needLab(t)
	if !exists("../..", "dist/checksums.txt") {
		t.Skip("needs the packages: run .ci/release")
	}
	dist, _ := filepath.Abs("../../dist")
	paths, _ := filepath.Glob(dist + "/" + pattern)
	if len(paths) != 1 {
		t.Fatalf("dist has %q for %s", paths, pattern)
	}
	return paths[0]
}

// unpacked gives the program of an archive.
func unpacked(t *testing.T, platform string) string {
	t.Helper()
	archive, dir := released(t, "*_"+platform+".tar.gz"), t.TempDir()
	says(t, "tar", "-xf", archive, "-C", dir, "--strip-components=1")
	for _, name := range []string{"README.md", "man/unstick.1.gz", "completions/_unstick", "docs/result.schema.json", "docs/examples/debug-pod.yaml"} {
		if !exists(dir, name) {
			t.Errorf("%s lacks %s", archive, name)
		}
	}
	return dir + "/unstick"
}

func TestReleaseChecksumsCoverEveryFile(t *testing.T) {
	sums := released(t, "checksums.txt")
	checked := says(t, "env", "-C", filepath.Dir(sums), "sha256sum", "--strict", "-c", sums)
	for suffix, want := range map[string]int{".tar.gz": 4, ".deb": 2, ".rpm": 2} {
		if strings.Count(checked, suffix+": OK") != want {
			t.Errorf("want %d of %s:\n%s", want, suffix, checked)
		}
	}
}

// oldGlibc gives the compiler with which .ci/release builds for a processor, and the folder of its glibc 2.17.
func oldGlibc(t *testing.T, processor string) (compiler, sysroot string) {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	tools, target := cache+"/unstick-ci/release/", processor+"-conda-linux-gnu"
	return tools + "bin/" + target + "-gcc", tools + target + "/sysroot"
}

func checkLinking(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.ImportedSymbols()
	if err != nil || len(symbols) == 0 {
		t.Fatalf("it imports nothing: %v", err)
	}
	for _, symbol := range symbols {
		minor, _, _ := strings.Cut(strings.TrimPrefix(symbol.Version, "GLIBC_2."), ".")
		if n, err := strconv.Atoi(minor); symbol.Version != "" && (err != nil || n > 17) {
			t.Errorf("%s needs %s", symbol.Name, symbol.Version)
		}
	}
	libraries, _ := file.ImportedLibraries()
	for _, library := range libraries {
		if !slices.Contains([]string{"libc.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2"}, library) {
			t.Errorf("it needs %s, which is not of glibc", library)
		}
	}
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		if paths, _ := file.DynString(tag); len(paths) > 0 {
			t.Errorf("%v is %q", tag, paths)
		}
	}
	if file.Section(".symtab") != nil {
		t.Error("it is not stripped")
	}
	for _, segment := range file.Progs {
		if file.Machine == elf.EM_AARCH64 && segment.Type == elf.PT_LOAD && segment.Align < 64<<10 {
			t.Errorf("a segment aligned to %d would not load with Grace's pages of 64 KiB", segment.Align)
		}
	}
	checkout, _ := filepath.Abs("../..")
	content := nodeFile(t, filepath.Dir(program), filepath.Base(program))
	if strings.Contains(content, checkout+"/cmd") || strings.Contains(content, "unstick-ci/") {
		t.Error("it names a folder of the machine that built it")
	}
}

func TestReleaseRunsOnGlibc217(t *testing.T) {
	t.Parallel()
	for arch, processor := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			program, dir := unpacked(t, "linux_"+arch), t.TempDir()
			checkLinking(t, program)
			compiler, sysroot := oldGlibc(t, processor)
			run := []string{sysroot + "/lib64/ld-2.17.so", "--library-path", sysroot + "/lib64:" + dir, program}
			if arch == "arm64" {
				run = append([]string{"qemu-aarch64"}, run...)
			}
			run = slices.Clip(run)

			version := says(t, append(run, "--version")...)
			if expectIn(t, version, "(linux/"+arch+", commit "); strings.Contains(version, "NVML") || strings.Contains(version, "development") {
				t.Error(version)
			}
			expectIn(t, says(t, append(run, "demo")...), "net.firewall")

			putFile(t, dir+"/dmesg.txt", "Mar 03 10:00:01 gpu17 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=4242, GPU has fallen off the bus.")
			check := exec.Command(run[0], append(run[1:], "check", "--offline", dir+"/dmesg.txt")...)
			printed, _ := check.CombinedOutput()
			if expectIn(t, string(printed), "gpu.fault"); check.ProcessState.ExitCode() != 1 {
				t.Errorf("a log: %v", check.ProcessState)
			}

			headers := goSays(t, "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml")
			says(t, compiler, "-shared", "-fPIC", "-I", headers, "-o", dir+"/libnvidia-ml.so.1", standInSource)
			read := func(n facts.Node) bool { return n.GPUs.State == facts.OK }
			gpus := askWorkerOf(t, run, `{"kinds": ["gpus"], "root": %q}`, hgxRoot(t), read).GPUs.Latest()
			if gpus.NVML != facts.NVMLStarted || len(gpus.List) != 8 || gpus.List[7].Name != "NVIDIA H100 80GB HBM3" {
				t.Errorf("NVML gave %+v", gpus)
			}
		})
	}
}

// No Mac is at hand to run them on.
func TestReleaseHasProgramsForMacOS(t *testing.T) {
	t.Parallel()
	for arch, processor := range map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64} {
		program := unpacked(t, "darwin_"+arch)
		file, err := macho.Open(program)
		if err != nil {
			t.Fatal(err)
		}
		file.Close()
		if info, err := buildinfo.ReadFile(program); err != nil || info.Path != "unstick/cmd/unstick" || file.Cpu != processor {
			t.Errorf("%s: for %v: %v, %v", arch, file.Cpu, info, err)
		}
	}
}

func TestReleaseRPMsInstall(t *testing.T) {
	t.Parallel()
	for arch, processor := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		rpm, root := released(t, "*."+processor+".rpm"), t.TempDir()
		says(t, "rpm", "--root", root, "--install", "--nodeps", "--ignorearch", rpm)
		says(t, "cmp", root+"/usr/bin/unstick", unpacked(t, "linux_"+arch))
		expectIn(t, says(t, "rpm", "--root", root, "-q", "--requires", "--list", "unstick"), "glibc >= 2.17", "/usr/share/man/man1/unstick-check.1.gz",
			"/usr/share/bash-completion/completions/unstick", "/usr/share/zsh/site-functions/_unstick",
			"/usr/share/fish/vendor_completions.d/unstick.fish", "/usr/share/doc/unstick/docs/examples/slurm-prolog-epilog.sh")
		if says(t, "rpm", "--root", root, "--erase", "unstick"); exists(root, "usr/bin/unstick") || exists(root, "usr/share/doc/unstick") {
			t.Errorf("%s leaves files behind", rpm)
		}
	}
}

// A program cannot be copied to a node of another architecture, but that node's own package serves.
func TestReleaseReachesANodeOfAnotherArchitecture(t *testing.T) {
	t.Parallel()
	_, sysroot := oldGlibc(t, "aarch64")
	fromARM := "qemu-aarch64 -L " + sysroot + " " + unpacked(t, "linux_arm64")
	out := runCluster(t, "missing-rank", fromARM+" check --format json --ssh node-a,node-b", "LAB_LIMIT=120",
		"LAB_BINARY="+unpacked(t, "linux_amd64"), "LAB_INSTALLED=1", `LAB_PREPARE=[ $(hostname) = node-b ] || rm /usr/local/bin/unstick`)
	if result := nodeResult(t, out, "login"); !strings.Contains(answerOf(result, false), "launch.missing-ranks 3") {
		t.Errorf("got %s: %s", answerOf(result, false), result.Summary)
	}
	expectIn(t, nodeFile(t, out, "login.out"), "it is linux/amd64, and this unstick is built for linux/arm64")
}
