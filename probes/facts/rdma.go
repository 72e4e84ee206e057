package facts

import "strconv"

// RDMA holds a node's RDMA adapters, and what the job has of them.
type RDMA struct {
	Adapters []Adapter `json:"adapters,omitempty"` // by name, with mlx5_2 before mlx5_10
	OFED     string    `json:"ofed,omitempty"`     // empty with the kernel's own drivers
	// Instance is the cloud's name for this type of machine. It is read only beside EFA.
	Instance string `json:"instance,omitempty"`
	// PeerMemory is set when a module lets adapters reach GPU memory, and DMABuf when the GPU driver may do without.
	PeerMemory bool `json:"peer_memory,omitempty"`
	DMABuf     bool `json:"dma_buf,omitempty"`
	// RoutesKnown is set when the ports' Routed can be trusted.
	RoutesKnown bool           `json:"routes_known,omitempty"`
	Libraries   *RDMALibraries `json:"libraries,omitempty"` // nil without a job, or if they could not be read
	Memlock     *Memlock       `json:"memlock,omitempty"`   // likewise; of the rank that may pin least
}

// Adapter is one entry of /sys/class/infiniband.
type Adapter struct {
	Name     string `json:"name"`
	Driver   string `json:"driver,omitempty"`
	Model    string `json:"model,omitempty"`  // such as MT4129
	Board    string `json:"board,omitempty"`  // such as MT_0000000838
	PCIID    string `json:"pci_id,omitempty"` // vendor:device
	Firmware string `json:"firmware,omitempty"`
	BusID    string `json:"bus_id,omitempty"` // empty for a software device
	// Virtual marks an SR-IOV function on the machine that also has its parent.
	Virtual bool `json:"virtual,omitempty"`
	// Management marks a port that leads to the node's NVSwitches. Without root it is told by its shape.
	Management bool `json:"management,omitempty"`

	File   Path         `json:"file,omitempty"` // below /dev/infiniband
	Access DeviceAccess `json:"access,omitempty"`
	Ports  []Port       `json:"ports,omitempty"`
}

// EFA reports whether this is AWS's adapter, which NCCL drives only through a plugin.
func (a Adapter) EFA() bool { return a.Driver == "efa" }

// DeviceAccess is how far the job, or without one the node, gets with an adapter. It is empty when unknown.
type DeviceAccess string

// The degrees of access.
const (
	DeviceHidden    DeviceAccess = "hidden" // not in the job's sysfs
	DeviceNoFile    DeviceAccess = "no-file"
	DeviceForbidden DeviceAccess = "forbidden" // by the file's mode
	DevicePresent   DeviceAccess = "present"
	DeviceOpen      DeviceAccess = "open"
)

// Barred reports whether the adapter is known to be out of reach.
func (d DeviceAccess) Barred() bool {
	return d == DeviceHidden || d == DeviceNoFile || d == DeviceForbidden
}

// The link layers and states that rules tell apart, as sysfs spells them.
const (
	InfiniBand = "InfiniBand"
	Ethernet   = "Ethernet"

	PortDown   = "DOWN"
	PortInit   = "INIT"
	PortActive = "ACTIVE"

	LinkUp = "LinkUp"
)

// Port is one port of an adapter. A text is empty if it could not be read.
type Port struct {
	Adapter   string `json:"adapter"`
	Number    int    `json:"number"`
	State     string `json:"state,omitempty"`
	Physical  string `json:"physical,omitempty"` // "LinkUp", "Polling", "Disabled", ...
	LinkLayer string `json:"link_layer,omitempty"`
	Rate      string `json:"rate,omitempty"`
	Interface string `json:"interface,omitempty"`

	// These belong to InfiniBand.
	GUID       HardwareAddress `json:"guid,omitempty"`
	LID        int             `json:"lid,omitempty"`
	ManagerLID int             `json:"manager_lid,omitempty"`
	Partitions []uint16        `json:"partitions,omitempty"` // the keys, by index, up to the last one in use

	// These belong to RoCE, and are read only for an active port.
	GIDs     []GID `json:"gids,omitempty"`      // the slots in use, by rising index
	GIDSlots int   `json:"gid_slots,omitempty"` // 0 when the table was not read
}

func (p Port) String() string { return p.Adapter + ":" + strconv.Itoa(p.Number) }

// GID gives the entry at an index. An empty slot has no valid address.
func (p Port) GID(index int) GID {
	for _, gid := range p.GIDs {
		if gid.Index == index {
			return gid
		}
	}
	return GID{Index: index}
}

// GID is an address of a RoCE port.
type GID struct {
	Index     int     `json:"index"`
	Address   Address `json:"address"`
	Version   int     `json:"version,omitempty"` // of RoCE; 0 when unknown
	Interface string  `json:"interface,omitempty"`
	Routed    bool    `json:"routed,omitempty"` // some route leads from that interface through a gateway
}

// RDMALibraries says which of the libraries that RDMA needs the job has.
type RDMALibraries struct {
	Verbs     Library `json:"verbs,omitzero"`
	Provider  Library `json:"provider,omitzero"` // the verbs driver of some adapter; only looked for among those loaded
	Plugin    Library `json:"plugin,omitzero"`   // an NCCL network plugin
	Libfabric Library `json:"libfabric,omitzero"`
}

// Library is a shared library. Its Path is empty when the job has neither loaded it nor has it on its search path.
type Library struct {
	Path   Path `json:"path,omitempty"`
	Loaded bool `json:"loaded,omitempty"`
}

// Memlock is a rank's limit on pinned memory.
type Memlock struct {
	PID       int   `json:"pid"`
	Unlimited bool  `json:"unlimited,omitempty"`
	Limit     int64 `json:"limit"` // bytes
	Pinned    int64 `json:"pinned,omitempty"`
	// Exempt is set by CAP_IPC_LOCK, which counts only outside a user namespace.
	Exempt bool `json:"exempt,omitempty"`
}
