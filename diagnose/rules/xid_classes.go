package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"unstick/probes/facts"
)

// xidClass is what a message of the GPU driver calls for. The classes follow the actions in NVIDIA's Xid catalogue.
// Those that come later are graver.
type xidClass int

const (
	xidHarmless xidClass = iota
	xidApplication
	xidUnlisted
	xidWatch // the job must restart, and the GPU is suspect if it recurs
	xidDrain // work that runs may finish, and then the GPU needs a reset
	xidReset
	xidReboot
)

const (
	xidOffTheBus      = 79
	xidRecoveryAction = 154
)

type codeRange struct{ first, last int }

func codeIn(code int, single []int, ranges ...codeRange) bool {
	return slices.Contains(single, code) || slices.ContainsFunc(ranges, func(r codeRange) bool { return r.first <= code && code <= r.last })
}

func classOfGPUMessage(m facts.GPUMessage) xidClass {
	fatal := strings.EqualFold(m.Severity, "fatal")
	switch m.Kind {
	case facts.OffTheBus:
		return xidReboot
	case facts.InitFailed:
		return xidReset
	case facts.SXid:
		return classOfSXid(m.Code, fatal, m.Severity != "")
	}
	switch code := m.Code; {
	case code == xidRecoveryAction:
		return classOfRecovery(m.Action)
	case codeIn(code, []int{xidOffTheBus, 151}):
		return xidReboot
	case codeIn(code, []int{46, 48, 62, 64, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158}):
		return xidReset
	case codeIn(code, []int{74}, codeRange{144, 150}): // NVLink, where the line itself says
		if fatal {
			return xidReset
		} else if m.Severity != "" {
			return xidHarmless
		}
		return xidWatch
	case codeIn(code, []int{11, 13, 25, 31, 32, 69, 80}):
		return xidApplication
	case codeIn(code, []int{8, 54, 60, 68, 78, 88, 89, 94, 139, 142, 159},
		codeRange{39, 41}, codeRange{70, 72}, codeRange{75, 77}, codeRange{82, 86}, codeRange{96, 105}, codeRange{126, 135}):
		return xidWatch
	case codeIn(code, []int{14, 37, 38, 43, 44, 63, 66, 67, 92, 93, 121, 137, 141, 152, 153, 157, 160, 161}, codeRange{106, 108}),
		codeIn(code, nil, codeRange{162, 165}), // power smoothing, which stops no work
		codeIn(code, []int{45, 171, 172}):      // these only follow another
		return xidHarmless
	}
	return xidUnlisted
}

func classOfRecovery(action facts.Recovery) xidClass {
	switch recovery, known := recoveries[action]; {
	case action == facts.RecoveryNone:
		return xidHarmless
	case !known:
		return xidUnlisted
	case recovery.remedy == byReboot:
		return xidReboot
	case recovery.stopsWork:
		return xidReset
	}
	return xidDrain
}

func classOfSXid(code int, fatal, worded bool) xidClass {
	switch {
	case fatal, codeIn(code, []int{12020, 22003, 22011}, codeRange{23001, 23017}):
		return xidReboot
	case worded, codeIn(code, []int{
		10005, 11004, 11012, 12021, 12023, 12028, 15008, 15011, 19049, 19055, 19057, 19059, 19062, 19065, 19068, 19071, 19084, 20001, 20009, 20012, 22013,
	}, codeRange{11021, 11023}, codeRange{24001, 24003}):
		return xidHarmless
	}
	return xidUnlisted
}

// xidMeanings has the codes that are met most.
var xidMeanings = map[int]string{
	13: "an exception in a kernel", 31: "a bad memory access", 43: "a channel stopped after an error", 45: "clean-up after an error or a kill",
	46: "a timeout of the GPU", 48: "an uncorrectable memory error", 54: "a power cable that is not connected", 62: "a halt of its microcontroller",
	63: "a row of memory marked for remapping", 64: "a failure to remap bad memory", 74: "an NVLink error", 79: "a fall off the bus",
	94: "a contained memory error", 95: "an uncontained memory error", 109: "a timeout in a context switch",
	119: "a timeout of its firmware (GSP)", 120: "an error in its firmware (GSP)", 140: "an unrecovered memory error", 143: "a failure to initialise",
}

// describeGPUMessage says what happened and where, in a sentence without its full stop.
func describeGPUMessage(m facts.GPUMessage) string {
	gpu := "GPU " + m.Bus
	if m.Bus == "" {
		gpu = "A GPU"
	}
	switch {
	case m.Kind == facts.OffTheBus:
		return gpu + " has fallen off the bus"
	case m.Kind == facts.InitFailed:
		return gpu + " could not be initialised by its driver"
	case m.Kind == facts.SXid:
		return fmt.Sprintf("SXid %d on NVSwitch %s", m.Code, m.Bus)
	case m.Code == xidRecoveryAction:
		return fmt.Sprintf("Xid %d: %s %s", m.Code, gpu, cmp.Or(recoveries[m.Action].says, "has a new recovery action"))
	case xidMeanings[m.Code] != "":
		return fmt.Sprintf("Xid %d on %s, %s", m.Code, gpu, xidMeanings[m.Code])
	}
	return fmt.Sprintf("Xid %d on %s", m.Code, gpu)
}
