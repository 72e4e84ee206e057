package facts

import (
	"fmt"
	"strconv"
	"time"
)

// GPUs is what the PCI bus, the driver and NVML say about a node's NVIDIA GPUs.
type GPUs struct {
	List     []GPU `json:"list,omitempty"`     // by bus id
	Switches int   `json:"switches,omitempty"` // NVSwitches on the PCI bus

	Module  string      `json:"module,omitempty"`  // the version of the loaded kernel module
	Library string      `json:"library,omitempty"` // the driver release that the NVML library belongs to
	CUDA    CUDAVersion `json:"cuda,omitzero"`     // the newest that the driver supports

	NVML  NVMLState `json:"nvml,omitempty"`
	Start NVMLError `json:"start,omitempty"` // why NVML did not start
	// Lacks lists the functions that the library does not have, and that were therefore not called.
	Lacks []string   `json:"lacks,omitempty"`
	Stuck *StuckCall `json:"stuck,omitempty"`

	// FabricManager says whether its process runs. It is nil without switches, or when the host's processes are hidden.
	FabricManager *bool `json:"fabric_manager,omitempty"`
	Virtual       bool  `json:"virtual,omitempty"` // a guest, whose host may run Fabric Manager; only read with switches

	Job JobCUDA `json:"job,omitzero"`
}

// NVMLState says how far NVML could be used.
type NVMLState string

// The states of NVML.
const (
	NVMLCapture   NVMLState = ""           // the files are not those of the running machine
	NVMLNoDriver  NVMLState = "no-driver"  // not asked, since it would try to load the kernel module
	NVMLLeftOut   NVMLState = "left-out"   // of this build
	NVMLNoLibrary NVMLState = "no-library" // where unstick runs; a job's container may have one
	NVMLFailed    NVMLState = "failed"
	NVMLStarted   NVMLState = "started"
)

// NVMLError is an nvmlReturn_t.
type NVMLError int

// The errors that say something about the node.
const (
	NVMLNotSupported    NVMLError = 3
	NVMLNoPermission    NVMLError = 4
	NVMLNoPower         NVMLError = 8
	NVMLDriverNotLoaded NVMLError = 9
	NVMLInterrupts      NVMLError = 11
	NVMLNoFunction      NVMLError = 13
	NVMLGPULost         NVMLError = 15
	NVMLResetRequired   NVMLError = 16
	NVMLVersionMismatch NVMLError = 18
	NVMLUnknownError    NVMLError = 999
)

// StuckCall is the call into the driver that was under way when time ran out.
type StuckCall struct {
	Name   string        `json:"name"`
	GPU    string        `json:"gpu,omitempty"` // a bus id, or NVML's index while that is all that is known
	Waited time.Duration `json:"waited"`
}

// GPU is one device. Whatever NVML did not tell has its zero value.
type GPU struct {
	Bus    string `json:"bus"`              // empty for one that NVML counts and cannot open
	Model  int    `json:"model,omitempty"`  // the PCI device id; 0 when sysfs does not list it
	Driver string `json:"driver,omitempty"` // that it is bound to
	Silent bool   `json:"silent,omitempty"` // its PCI configuration reads as all ones
	Minor  int    `json:"minor"`            // of /dev/nvidiaN, or Unknown
	Name   string `json:"name,omitempty"`
	UUID   string `json:"uuid,omitempty"`

	Seen       bool        `json:"seen,omitempty"`  // by NVML, from which containers and Slurm hide GPUs
	Error      NVMLError   `json:"error,omitempty"` // the first answer that blamed the GPU itself
	FailedCall string      `json:"failed_call,omitempty"`
	Capability CUDAVersion `json:"capability,omitzero"`
	MIG        bool        `json:"mig,omitempty"`
	Memory     uint64      `json:"memory,omitempty"` // in bytes
	BAR1       *BAR1       `json:"bar1,omitempty"`
	Processes  []int       `json:"processes,omitempty"` // that have a CUDA context on it
	Transient  bool        `json:"transient,omitempty"` // persistence mode is off, so the driver starts it anew for each first user

	Uncorrected  uint64    `json:"uncorrected,omitempty"` // ECC errors since the driver was loaded
	SRAMWornOut  bool      `json:"sram_worn_out,omitempty"`
	RemapPending bool      `json:"remap_pending,omitempty"` // of rows, or before Ampere of retired pages
	RemapFailed  bool      `json:"remap_failed,omitempty"`
	Recovery     *Recovery `json:"recovery,omitempty"`

	Fabric  Fabric   `json:"fabric,omitzero"`
	NVLinks NVLinks  `json:"nvlinks,omitzero"`
	NoP2P   []string `json:"no_p2p,omitempty"` // the GPUs whose memory it may not read, which without NVLink is often by design
}

// BAR1 is the window through which other devices reach a GPU's memory, in bytes. Only NVML tells how much is used.
type BAR1 struct {
	Total uint64 `json:"total"`
	Used  uint64 `json:"used,omitempty"`
}

// Recovery is what the driver asks for after a fault, as NVML and Xid 154 number it.
type Recovery int

// The recovery actions.
const (
	RecoveryNone Recovery = iota
	RecoveryReset
	RecoveryReboot
	RecoveryDrainP2P
	RecoveryDrainAndReset
	RecoveryIMEX
	RecoveryBusReset
	RecoverySystemReboot
)

// FabricState is how far a GPU has come in registering with Fabric Manager.
type FabricState int

// The states of registration. GPUs before Hopper, and those without a switch, have none.
const (
	FabricNone FabricState = iota
	FabricNotStarted
	FabricInProgress
	FabricCompleted
)

// Fabric is a GPU's place in an NVSwitch fabric.
type Fabric struct {
	State     FabricState `json:"state,omitempty"`
	Error     NVMLError   `json:"error,omitempty"`     // with which registration ended
	Unhealthy bool        `json:"unhealthy,omitempty"` // its routes have failed
	Clustered bool        `json:"clustered,omitempty"` // the fabric has a cluster id, as one that spans nodes does
}

// NVLinks counts a GPU's links. One that sleeps to save power is up.
type NVLinks struct {
	Up       int      `json:"up,omitempty"`
	Down     []int    `json:"down,omitempty"`
	ToSwitch bool     `json:"to_switch,omitempty"`
	Peers    []string `json:"peers,omitempty"` // the bus ids at the other end of direct links
}

// JobCUDA is what the job has of CUDA.
type JobCUDA struct {
	Runtime     CUDAVersion `json:"runtime,omitzero"` // its Minor is Unknown when only the major release shows
	RuntimeFile Path        `json:"runtime_file,omitempty"`
	Driver      string      `json:"driver,omitempty"` // the release of the mapped libcuda
	DriverFile  Path        `json:"driver_file,omitempty"`
	// IMEXChannels counts those in the job's /dev. It is nil when that cannot be read.
	IMEXChannels *int `json:"imex_channels,omitempty"`
}

// CUDAVersion is a CUDA release or a compute capability. The zero value is unknown.
type CUDAVersion struct{ Major, Minor int }

// Before is false when either is unknown, or the answer depends on a minor number that is.
func (v CUDAVersion) Before(other CUDAVersion) bool {
	return v.Major > 0 && (v.Major < other.Major || v.Major == other.Major && v.Minor != Unknown && v.Minor < other.Minor)
}

func (v CUDAVersion) String() string {
	if v.Minor == Unknown {
		return strconv.Itoa(v.Major)
	}
	return fmt.Sprintf("%d.%d", v.Major, v.Minor)
}

// GPUBusID writes a PCI address as sysfs does. NVML pads the domain to eight digits, and an Xid line leaves the
// function out. Anything else gives "".
func GPUBusID(text string) string {
	var domain uint32
	var bus, device, function uint8
	if n, _ := fmt.Sscanf(text, "%x:%x:%x.%x", &domain, &bus, &device, &function); n < 3 {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function)
}
