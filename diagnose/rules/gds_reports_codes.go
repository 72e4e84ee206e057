package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// cufileResult is a CUfileOpError of cufile.h, or an errno that a read or a write leaves.
type cufileResult struct {
	number     int
	name, text string
	confidence verdict.Confidence // of the first cause; the others are possible
	causes     string             // the most usual first, without "gds."
}

const (
	firstCufileCode = 5001

	refusedFile  = "container ext4-journal-mode transport-missing fs-unsupported device-unsupported block-integrity"
	unknownFile  = "container fs-unsupported device-unsupported ext4-journal-mode transport-missing"
	failedOpen   = "driver-not-loaded container config-invalid version-mismatch"
	failedPin    = "buffer gpu-unsupported version-mismatch"
	failedIO     = "io-errors buffer gpu-unsupported block-integrity"
	callersFault = "" // nothing on the node causes it
)

var cufileResults = []cufileResult{
	{5001, "DRIVER_NOT_INITIALIZED", "nvidia-fs driver is not loaded", verdict.Likely, "driver-not-loaded container"},
	{5002, "DRIVER_INVALID_PROPS", "invalid property", verdict.Likely, "config-invalid"},
	{5003, "DRIVER_UNSUPPORTED_LIMIT", "property range error", verdict.Likely, "config-invalid"},
	{5004, "DRIVER_VERSION_MISMATCH", "nvidia-fs driver version mismatch", verdict.Confirmed, "version-mismatch"},
	{5005, "DRIVER_VERSION_READ_ERROR", "nvidia-fs driver version read error", verdict.Possible, "version-mismatch driver-not-loaded container"},
	{5006, "DRIVER_CLOSING", "driver shutdown in progress", verdict.Possible, callersFault},
	{5007, "PLATFORM_NOT_SUPPORTED", "GPUDirect Storage not supported on current platform", verdict.Likely, "platform-unsupported gpu-unsupported"},
	{5008, "IO_NOT_SUPPORTED", "GPUDirect Storage not supported on current file", verdict.Possible,
		"ext4-journal-mode transport-missing container fs-unsupported device-unsupported block-integrity"},
	{5009, "DEVICE_NOT_SUPPORTED", "GPUDirect Storage not supported on current GPU", verdict.Confirmed, "gpu-unsupported"},
	{5010, "NVFS_DRIVER_ERROR", "nvidia-fs driver ioctl error", verdict.Possible, "io-errors gpu-unsupported version-mismatch buffer"},
	{5011, "CUDA_DRIVER_ERROR", "CUDA Driver API error", verdict.Possible, "buffer gpu.driver-mismatch gpu-unsupported"},
	{5012, "CUDA_POINTER_INVALID", "invalid device pointer", verdict.Likely, "buffer"},
	{5013, "CUDA_MEMORY_TYPE_INVALID", "invalid pointer memory type", verdict.Likely, "buffer"},
	{5014, "CUDA_POINTER_RANGE_ERROR", "pointer range exceeds allocated address range", verdict.Likely, "buffer"},
	{5015, "CUDA_CONTEXT_MISMATCH", "cuda context mismatch", verdict.Likely, "buffer"},
	{5016, "INVALID_MAPPING_SIZE", "access beyond maximum pinned size", verdict.Likely, "buffer"},
	{5017, "INVALID_MAPPING_RANGE", "access beyond mapped size", verdict.Likely, "buffer"},
	{5018, "INVALID_FILE_TYPE", "unsupported file type", verdict.Possible, "fs-unsupported open-flags device-unsupported"},
	{5019, "INVALID_FILE_OPEN_FLAG", "unsupported file open flags", verdict.Confirmed, "open-flags"},
	{5020, "DIO_NOT_SET", "fd direct IO not set", verdict.Confirmed, "open-flags"},
	{5022, "INVALID_VALUE", "invalid arguments", verdict.Possible, "buffer open-flags unaligned"},
	{5023, "MEMORY_ALREADY_REGISTERED", "device pointer already registered", verdict.Likely, "buffer"},
	{5024, "MEMORY_NOT_REGISTERED", "device pointer lookup failure", verdict.Possible, failedPin},
	{5025, "PERMISSION_DENIED", "driver or file access error", verdict.Possible, "storage.permission container open-flags"},
	{5026, "DRIVER_ALREADY_OPEN", "driver is already open", verdict.Possible, callersFault},
	{5027, "HANDLE_NOT_REGISTERED", "file descriptor is not registered", verdict.Possible, unknownFile},
	{5028, "HANDLE_ALREADY_REGISTERED", "file descriptor is already registered", verdict.Possible, callersFault},
	{5029, "DEVICE_NOT_FOUND", "GPU device not found", verdict.Possible, "gpu-unsupported container"},
	{5030, "INTERNAL_ERROR", "internal error", verdict.Possible, unknownFile},
	{5031, "GETNEWFD_FAILED", "failed to obtain new file descriptor", verdict.Possible, "host.fd-limit fs-unsupported storage.permission"},
	{5033, "NVFS_SETUP_ERROR", "NVFS driver initialization error", verdict.Possible, failedOpen},
	{5034, "IO_DISABLED", "GPUDirect Storage disabled by config on current file", verdict.Likely, "config-invalid"},
	{5035, "BATCH_SUBMIT_FAILED", "failed to submit batch operation", verdict.Possible, "io-errors unaligned buffer"},
	{5036, "GPU_MEMORY_PINNING_FAILED", "failed to allocate pinned GPU Memory", verdict.Possible, failedPin},
	{5037, "BATCH_FULL", "queue full for batch operation", verdict.Possible, callersFault},
	{5038, "ASYNC_NOT_SUPPORTED", "cuFile stream operation not supported", verdict.Possible, "config-invalid version-mismatch unaligned"},
	{5039, "INTERNAL_BATCH_SETUP_ERROR", "batch setup internal error", verdict.Possible, "buffer config-invalid io-errors"},
	{5040, "INTERNAL_BATCH_SUBMIT_ERROR", "batch submit internal error", verdict.Possible, "io-errors unaligned buffer"},
	{5041, "INTERNAL_BATCH_GETSTATUS_ERROR", "batch get status internal error", verdict.Possible, "io-errors"},
	{5042, "INTERNAL_BATCH_CANCEL_ERROR", "batch cancel internal error", verdict.Possible, "io-errors"},
	{5043, "NOMEM_ERROR", "cufile no memory error", verdict.Possible, "buffer job.gpu-oom"},
	{5044, "IO_ERROR", "cufile io error", verdict.Possible, failedIO},
	{5045, "INTERNAL_BUF_REGISTER_ERROR", "cufile buf registration error", verdict.Possible, failedPin},
	{5046, "HASH_OPR_ERROR", "cufile hash operation error", verdict.Possible, callersFault},
	{5047, "INVALID_CONTEXT_ERROR", "cufile invalid context error", verdict.Possible, "buffer"},
	{5048, "NVFS_INTERNAL_DRIVER_ERROR", "nvfs internal driver error", verdict.Possible, "io-errors version-mismatch gpu-unsupported"},
	{5049, "BATCH_NOCOMPAT_ERROR", "compat mode off error", verdict.Possible, "driver-not-loaded transport-missing fs-unsupported"},
	{5050, "IO_MAX_ERROR", "GPUDirect Storage Max Error", verdict.Possible, callersFault},

	{5, "EIO", "Input/output error", verdict.Possible, "io-errors block-integrity config-invalid pcie.iommu"},
	{9, "EBADF", "Bad file descriptor", verdict.Possible, "open-flags"},
	{12, "ENOMEM", "Cannot allocate memory", verdict.Possible, failedPin},
	{13, "EACCES", "Permission denied", verdict.Likely, "storage.permission container"},
	{14, "EFAULT", "Bad address", verdict.Possible, "version-mismatch buffer transport-missing"},
	{22, "EINVAL", "Invalid argument", verdict.Possible, "unaligned open-flags fs-unsupported gpu-unsupported"},
	{24, "EMFILE", "Too many open files", verdict.Likely, "host.fd-limit"},
	{27, "EFBIG", "File too large", verdict.Likely, "storage.full"},
	{28, "ENOSPC", "No space left on device", verdict.Confirmed, "storage.full"},
	{30, "EROFS", "Read-only file system", verdict.Confirmed, "storage.permission"},
	{95, "EOPNOTSUPP", "Operation not supported", verdict.Possible, "fs-unsupported transport-missing device-unsupported"},
	{116, "ESTALE", "Stale file handle", verdict.Likely, "storage.hung"},
	{122, "EDQUOT", "Disk quota exceeded", verdict.Confirmed, "storage.full"},
}

// resultNumber takes a number only where it is called a result, since a size or a line of source can be 5008 too.
var resultNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:err(?:or|no)?|code|ret(?:val|urned|urn)?|status|result|failed(?: with)?)[ :=(\[]{1,4}-?(\d{1,4})\b`)
})

// resultIn goes by name, then by number, then by the longest text, since one text holds another.
func resultIn(said string) (best cufileResult, byNumber bool) {
	if i := slices.IndexFunc(cufileResults, func(r cufileResult) bool { return strings.Contains(said, "CU_FILE_"+r.name) }); i >= 0 {
		return cufileResults[i], false
	}
	for _, r := range cufileResults {
		if strings.Contains(said, r.text) && len(r.text) > len(best.text) {
			best = r
		}
	}
	for _, match := range resultNumber().FindAllStringSubmatch(said, -1) {
		number, _ := strconv.Atoi(match[1])
		i := slices.IndexFunc(cufileResults, func(r cufileResult) bool { return r.number == number })
		if i >= 0 && number != best.number && (best.number == 0 || number >= firstCufileCode) {
			return cufileResults[i], true
		}
	}
	return best, false
}

// errorCodes judges the call that says most, and of those the first: later ones fail because it did.
func (c *Case) errorCodes(lines []facts.Match) (best []verdict.Finding) {
	var earlier []verdict.Finding
	bestWeight := -1
	for _, m := range filter(lines, func(m facts.Match) bool { return isKind(m, codeKind) }) {
		if findings, weight := c.judgeResult(m); weight > bestWeight {
			earlier, best, bestWeight = best, findings, weight
		}
	}
	// Flags belong to one file, so they do not explain a call that had failed before with another result.
	if len(earlier) > 0 && best[0].Cause == "gds.open-flags" && earlier[0].Cause != best[0].Cause {
		best[0].Summary += " An earlier call failed for another reason, which cufile.log should name."
		best[0].Evidence = append(best[0].Evidence, earlier[0].Evidence...)
	}
	return best
}

func (c *Case) judgeResult(m facts.Match) (findings []verdict.Finding, weight int) {
	said := m.Values["said"]
	result, byNumber := resultIn(said)
	during := func(call string) bool {
		return strings.Contains(strings.ToLower(strings.ReplaceAll(said, " ", "")), call)
	}
	summary := fmt.Sprintf("cuFile returned %d, CU_FILE_%s: %s.", result.number, result.name, result.text)
	if result.number < firstCufileCode {
		summary = fmt.Sprintf("A call of cuFile's failed with %s: %s.", result.name, result.text)
	}
	switch vague := result.number == 0 || result.name == "INTERNAL_ERROR"; {
	case result.name == "EINVAL" && during("driveropen"):
		result.confidence, result.causes = verdict.Likely, "config-invalid"
	case vague && during("driveropen"):
		result.causes = failedOpen
	case vague && (during("bufregister") || during("bufferregister")):
		result.causes = failedPin
	case vague && c.signatures[m.Signature].Symptom == gdsCheckpoint:
		result.causes = failedIO
	case result.number == 0:
		result.causes = refusedFile
	case byNumber && result.number < firstCufileCode && result.confidence == verdict.Confirmed:
		result.confidence = verdict.Likely // a small number may be a count of bytes
	}
	if result.number == 0 {
		result.confidence, summary = verdict.Possible, c.meaning(m)
	}
	if result.confidence == verdict.Possible && m.PID == 0 {
		summary += " That does not name the cause: give unstick the job's cufile.log, from its working directory."
	}
	findings = suspects(summary, []verdict.Evidence{c.quoteMatch(m)}, nil, causesOfResult(result.causes)...)
	if len(findings) == 0 {
		return nil, 0
	}
	findings[0].Confidence = result.confidence
	return findings, 2*result.confidence.Strength() + min(result.number, 1)
}

func causesOfResult(list string) []string {
	causes := strings.Fields(list)
	for i, cause := range causes {
		if !strings.Contains(cause, ".") {
			causes[i] = "gds." + cause
		}
	}
	return causes
}
