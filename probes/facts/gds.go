package facts

import (
	"slices"
	"time"
)

// GDS is the software that GPUDirect Storage needs, as the job sees it. Without a job, the view is this shell's.
// A part is nil when its files did not answer, or are another user's.
type GDS struct {
	Software *GDSSoftware  `json:"software,omitempty"`
	Config   *CuFileConfig `json:"config,omitempty"`
	View     *GDSView      `json:"view,omitempty"`
	Host     *GDSHost      `json:"host,omitempty"`
}

// GDSSoftware is cuFile and those who call it.
type GDSSoftware struct {
	Torch   *Torch   `json:"torch,omitempty"`
	Callers []string `json:"callers,omitempty"` // other than PyTorch, such as "KvikIO"

	Library Library `json:"library,omitzero"`
	Version Version `json:"version,omitzero"` // of the library
	// Stray is a libcufile where the loader does not look. It is only sought when there is no other.
	Stray Path `json:"stray,omitempty"`
	// Partial is set for a capture, whose lack of a library says nothing.
	Partial bool `json:"partial,omitempty"`
}

// Torch is an installation of PyTorch.
type Torch struct {
	Dir     Path   `json:"dir"`
	Version string `json:"version"`          // such as "2.7.0+cu126"
	CUDA    string `json:"cuda,omitempty"`   // that it was built for
	CuFile  *bool  `json:"cufile,omitempty"` // whether it was built with it; nil when its library was not read
}

// CuFileConfig is what libcufile makes of cufile.json and the CUFILE_ variables.
type CuFileConfig struct {
	Path     Path      `json:"path"`
	Chosen   bool      `json:"chosen,omitempty"` // by CUFILE_ENV_PATH_JSON
	State    State     `json:"state"`            // of reading it. When it is absent, the defaults apply
	Modified time.Time `json:"modified,omitzero"`
	// NoEnv is set when the variables are unknown, so that another file and other settings may be in force.
	NoEnv bool `json:"no_env,omitempty"`

	Fault   *CuFileFlaw  `json:"fault,omitempty"`   // for which the library refuses to start
	Ignored []CuFileFlaw `json:"ignored,omitempty"` // settings that have no effect

	// Switches holds the true-or-false keys that are set, by their dotted names.
	Switches map[string]CuFileSwitch `json:"switches,omitempty"`
	// PinnedLimitKiB is for each GPU. It is 0 when the default applies.
	PinnedLimitKiB uint64       `json:"pinned_limit_kib,omitempty"`
	Addressed      []string     `json:"addressed,omitempty"` // the sections that list RDMA addresses, such as "fs.weka"
	Denied         []CuFileDeny `json:"denied,omitempty"`
}

// The keys of cufile.json that decide the path.
const (
	CuFileAllowCompat = "properties.allow_compat_mode"
	CuFileForceCompat = "properties.force_compat_mode"
	CuFileP2PDMA      = "properties.use_pci_p2pdma"
)

// CuFileVariables are those that bear on a diagnosis. CUFILE_RDMA_DC_KEY is a secret, so there is no prefix.
var CuFileVariables = []string{
	"CUFILE_ENV_PATH_JSON", "CUFILE_FORCE_COMPAT_MODE", "CUFILE_ALLOW_COMPAT_MODE", "CUFILE_USE_PCIP2PDMA",
	"CUFILE_LOGFILE_PATH", "CUFILE_LOGGING_LEVEL",
}

// FallsBack reports whether cuFile may copy through host memory, as it does by default.
func (c *CuFileConfig) FallsBack() bool {
	allow, set := c.Switches[CuFileAllowCompat]
	return !set || allow.On || c.Switches[CuFileForceCompat].On
}

// CuFileOrigin is where something is set: on a line of the file, or else by a variable.
type CuFileOrigin struct {
	Line     int    `json:"line,omitempty"`
	Variable string `json:"variable,omitempty"`
	Text     string `json:"text,omitempty"`
}

// CuFileSwitch is a key that is true or false.
type CuFileSwitch struct {
	CuFileOrigin
	On bool `json:"on,omitempty"`
}

// CuFileFlaw is a mistake in the configuration.
type CuFileFlaw struct {
	CuFileOrigin
	Key        string `json:"key,omitempty"` // that was meant; empty for a mistake of syntax
	Problem    string `json:"problem"`       // a clause, such as "a comma stands before the closing }"
	Correction string `json:"correction"`    // an order, such as "remove that comma"
}

// CuFileDeny is an entry of a deny list.
type CuFileDeny struct {
	CuFileOrigin
	List  string `json:"list"` // "drivers", "devices", "mounts" or "filesystems"
	Entry Path   `json:"entry"`
}

// GDSView is what the job's own mounts hold. A pointer is nil when a capture leaves that part out.
type GDSView struct {
	Contained bool  `json:"contained,omitempty"`
	Udev      *bool `json:"udev,omitempty"`      // /run/udev has records of disks
	HostUdev  bool  `json:"host_udev,omitempty"` // the same, outside the job

	Nodes       *int `json:"nodes,omitempty"` // of nvidia-fs
	HostNodes   int  `json:"host_nodes,omitempty"`
	ClosedNodes int  `json:"closed_nodes,omitempty"` // that the job's user may not open
	RDMACM      bool `json:"rdma_cm,omitempty"`
}

// GDSHost is the kernel's side, which is the same for every job.
type GDSHost struct {
	Unfit      string `json:"unfit,omitempty"` // names a platform that has no direct path, such as "WSL"
	ARM        bool   `json:"arm,omitempty"`
	OpenDriver *bool  `json:"open_driver,omitempty"` // nil when no GPU driver is loaded

	NVFS *NVFS `json:"nvfs,omitempty"` // nil when it is not loaded
	// NVFSInstalled is only sought when it is not loaded, and is nil when the kernel's modules cannot be listed.
	NVFSInstalled *bool `json:"nvfs_installed,omitempty"`

	// Symbols holds those of the kernel's that GDS looks for. They are only read when a direct path is in question.
	Symbols     []string `json:"symbols,omitempty"`
	SymbolsRead bool     `json:"symbols_read,omitempty"`

	Registry  *string  `json:"registry,omitempty"` // the GPU driver's RegistryDwords
	Multipath bool     `json:"multipath,omitempty"`
	P2PMemory []string `json:"p2p_memory,omitempty"` // the bus ids of devices that offer some
}

// P2PDMASymbols show a kernel with P2PDMA. libcufile looks for the first, and NVIDIA's guide for the second.
var P2PDMASymbols = []string{"pci_p2pdma_add_resource", "p2pdma_pgmap_ops"}

// Exports reports whether the kernel has any of the symbols.
func (h *GDSHost) Exports(symbols ...string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return slices.Contains(h.Symbols, symbol) })
}

// NVFS is the loaded nvidia-fs module.
type NVFS struct {
	Version Version `json:"version,omitzero"`
	Devices int     `json:"devices,omitempty"`
	// Hooks lists the storage drivers that it has taken up. It does so only while some process holds it open.
	Hooks     []string   `json:"hooks,omitempty"`
	Stats     *NVFSStats `json:"stats,omitempty"`
	HeldByJob bool       `json:"held_by_job,omitempty"`
}
