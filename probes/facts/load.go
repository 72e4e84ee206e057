package facts

// Load is one reading of what the GPUs are doing.
type Load struct {
	GPUs []GPULoad `json:"gpus,omitempty"` // by bus id
	// Stuck is the call that kept some or all of them from being read.
	Stuck *StuckCall `json:"stuck,omitempty"`
}

// GPULoad is NVML's account of one GPU. A figure that it did not give is 0, and a percentage Unknown.
type GPULoad struct {
	Bus string `json:"bus"`
	// Busy is the percentage of time in which a kernel ran, even one that only waits for other ranks.
	Busy       int `json:"busy"`
	MemoryBusy int `json:"memory_busy"`

	Watts        int `json:"watts,omitempty"`
	LimitWatts   int `json:"limit_watts,omitempty"`
	DefaultWatts int `json:"default_watts,omitempty"` // the limit that it came with
	Celsius      int `json:"celsius,omitempty"`

	Clock    int          `json:"clock,omitempty"` // of its multiprocessors, in MHz
	MaxClock int          `json:"max_clock,omitempty"`
	Reasons  ClockReasons `json:"reasons,omitempty"`

	Link PCILink `json:"link,omitzero"`

	// These are running totals over all its NVLinks.
	NVLinkSent       uint64 `json:"nvlink_sent,omitempty"` // bytes
	NVLinkErrors     uint64 `json:"nvlink_errors,omitempty"`
	NVLinkRecoveries uint64 `json:"nvlink_recoveries,omitempty"`
	// NVLinkUncounted is set when it has links, and NVML did not count their errors.
	NVLinkUncounted bool `json:"nvlink_uncounted,omitempty"`
}

// ClockReasons are NVML's reasons for a clock below the highest.
type ClockReasons uint64

// The reasons that say something about speed.
const (
	ClockIdle            ClockReasons = 0x01
	ClockSetByUser       ClockReasons = 0x02
	ClockPowerCap        ClockReasons = 0x04
	ClockHardwareSlow    ClockReasons = 0x08
	ClockSoftwareThermal ClockReasons = 0x20
	ClockHardwareThermal ClockReasons = 0x40
	ClockPowerBrake      ClockReasons = 0x80
)
