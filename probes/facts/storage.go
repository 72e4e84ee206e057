package facts

// Storage describes the directories that the job keeps its checkpoints or data in.
type Storage struct {
	Directories []Directory `json:"directories,omitempty"` // the one to judge comes first
	// Candidates are mount points to offer when no directory is known.
	Candidates []Path `json:"candidates,omitempty"`
}

// Directory is one directory as the job sees it, with what lies below it.
type Directory struct {
	Path      Path      `json:"path"`
	Named     bool      `json:"named,omitempty"` // by the user, rather than found through the job's open files
	Mount     Mount     `json:"mount,omitzero"`
	Transport Transport `json:"transport,omitempty"`
	RAID      string    `json:"raid,omitempty"` // its level, such as "raid0"
	Drives    []Drive   `json:"drives,omitempty"`
}

// Mount is a line of the job's mount table.
type Mount struct {
	Point   Path     `json:"point"`
	Type    string   `json:"type"`
	Source  Path     `json:"source"`
	Options []string `json:"options,omitempty"`
}

// Transport is how data reaches a file system. It is empty when unknown.
type Transport string

// The transports.
const (
	LocalNVMe    Transport = "nvme"
	NVMeOverRDMA Transport = "nvme-rdma"
	NVMeOverTCP  Transport = "nvme-tcp"
	SCSI         Transport = "scsi"
	NFSOverRDMA  Transport = "nfs-rdma"
	NFSOverTCP   Transport = "nfs-tcp"
	Lustre       Transport = "lustre"
	BeeGFS       Transport = "beegfs"
	ScaTeFS      Transport = "scatefs"
	GPFS         Transport = "gpfs"
	Weka         Transport = "weka"
)

// Drive is a whole disk at the bottom of a file system.
type Drive struct {
	Name  string `json:"name"`             // such as "nvme0n1"
	BusID string `json:"bus_id,omitempty"` // of its controller, if that is on this node
}
