package logs

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"unstick/probes/facts"
)

type checkForms struct{ module, minimum, storage, gpu, switchedOn *regexp.Regexp }

// Up to 1.15 a kind of storage is Supported or Unsupported. Later releases list its paths.
var checkRows = sync.OnceValue(func() checkForms {
	return checkForms{
		module:  regexp.MustCompile(`nvidia_fs version: +(\d+\.\d+)`),
		minimum: regexp.MustCompile(`nvidia_fs minimum version: +(\d+\.\d+)`),
		storage: regexp.MustCompile(`\b(NVMe P2PDMA|NVMeOF|NVMesh|NVMe|SCSI|ScaleFlux CSD|DDN EXAScaler|LUSTRE|IBM Spectrum Scale|GPFS|NFS|BeeGFS|BEEGFS|ScaTeFS|WekaFS|VIRTIOFS)` +
			`\s*: (Unsupported|compat|Supported|p2pdma|nvfs|dmabuf|nvidia_peermem|c2c)\b`),
		gpu:        regexp.MustCompile(`GPU index \d+ (.+?)(?:: Model Not Supported| bar:\d.*?(supports GDS|$))`),
		switchedOn: regexp.MustCompile(`(force_compat_mode|use_pci_p2pdma) +: true`),
	}
})

// readCheck takes a line of gdscheck -p, which the library also logs at INFO.
func (r *gdsReader) readCheck(text []byte, line func() facts.Line, writer *cufileWriter) (recognised bool) {
	has := func(literal string) bool { return bytes.Contains(text, []byte(literal)) }
	find := func(literal string, pattern *regexp.Regexp) [][]byte {
		if !has(literal) {
			return nil
		}
		return pattern.FindSubmatch(text)
	}
	forms, check := checkRows(), &r.check
	switch {
	case has("GDS release version"):
		*check = facts.GDSCheck{Release: line()}
	case has("nvidia_fs version:"), has("nvidia_fs minimum version:"), has("libcufile version:"):
		check.Versions = line()
		if match := forms.module.FindSubmatch(text); match != nil {
			check.Module = facts.ParseVersion(string(match[1]) + ".0")
		}
		if match := forms.minimum.FindSubmatch(text); match != nil {
			check.Minimum = facts.ParseVersion(string(match[1]) + ".0")
		}
	case has("Supported only on (nvidia-fs version"):
		check.ClosedDriver = line()
	case has("IOMMU: Pass-through"), has("IOMMU: enabled"):
		check.IOMMU = line()
	case has("Found ACS enabled for switch") && check.ACS.Number == 0:
		check.ACS = line()
	default:
		if match := find("GPU index ", forms.gpu); match != nil {
			row := facts.CheckRow{Name: facts.Clean(string(match[1])), Good: len(match[2]) > 0, Line: line()}
			check.GPUs = append(check.GPUs[max(0, len(check.GPUs)+1-maxCheckRows):], row)
		} else if match := find(": true", forms.switchedOn); match != nil && match[1][0] == 'f' {
			check.ForcedCompat = line()
		} else if match != nil {
			check.WantsP2PDMA = line()
		} else if match := find(" : ", forms.storage); match != nil {
			// A direct path is listed before compat.
			row := facts.CheckRow{Name: string(match[1]), Good: string(match[2]) != "Unsupported" && string(match[2]) != "compat", Line: line()}
			check.Storage = append(slices.DeleteFunc(check.Storage, func(old facts.CheckRow) bool { return old.Name == row.Name }), row)
		} else {
			return false
		}
	}
	r.checker = writer
	return true
}
