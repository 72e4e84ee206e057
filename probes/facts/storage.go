package facts

import (
	"io/fs"
	"slices"
	"strings"
)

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
	Layers    []Layer   `json:"layers,omitempty"` // between the file system and its drives, the top one first
	Device    string    `json:"device,omitempty"` // the kernel's name for the one that is mounted, such as "dm-0"
	Journal   *Journal  `json:"journal,omitempty"`

	// Reach says how touching the directory went. It is absent for one that does not exist yet, and not collected
	// in a capture. The rest is known only after that, and is about Reached.
	Reach   State  `json:"reach,omitempty"`
	Problem string `json:"problem,omitempty"` // why Reach is failed
	Invalid bool   `json:"invalid,omitempty"` // the problem is in the name, such as a loop of links
	// Reached is Path without its links, or as much of that as exists, answered or could be entered.
	Reached    Path        `json:"reached,omitempty"`
	Attributes []string    `json:"attributes,omitempty"` // as in OpenFile
	Permission *Permission `json:"permission,omitempty"`
	Space      *DiskSpace  `json:"space,omitempty"`
	Quotas     []DiskQuota `json:"quotas,omitempty"`
	QuotaState State       `json:"quota_state,omitempty"` // not collected where only a server knows them

	Freeze    Freeze     `json:"freeze,omitzero"`
	Files     []OpenFile `json:"files,omitempty"`      // the job's checkpoints and direct files in it
	FileState State      `json:"file_state,omitempty"` // not collected without a job
}

// Journal is what ext4 itself says of its journal, which the mount table may not show.
type Journal struct {
	Mode string `json:"mode,omitempty"` // "ordered", "writeback" or "journal"; empty without a journal
	// Default is the superblock's mode, or "none". It is empty when that cannot be read, which needs root.
	Default string `json:"default,omitempty"`
}

// Permission says whether the job's user, or without a job our own, may write.
type Permission struct {
	User     User        `json:"user"`
	UID      uint32      `json:"uid"`
	Refused  bool        `json:"refused,omitempty"`
	Sure     bool        `json:"sure,omitempty"`     // the kernel was asked as that user; otherwise it goes by the mode alone
	Doubtful bool        `json:"doubtful,omitempty"` // an access list, a server or a capability may let the user in all the same
	Mode     fs.FileMode `json:"mode"`
	Owner    uint32      `json:"owner"`
	Group    uint32      `json:"group"`
}

// DiskSpace is in bytes and inodes. A total of 0 means that the file system does not count them.
type DiskSpace struct {
	Size       uint64 `json:"size"`
	Available  uint64 `json:"available"`
	Reserved   uint64 `json:"reserved,omitempty"` // free as well, but only for root
	Inodes     uint64 `json:"inodes"`
	FreeInodes uint64 `json:"free_inodes"`
}

// DiskQuota is the limit in force on a user or a group: the hard one, or the soft one once its grace has run out.
// A limit of 0 is none.
type DiskQuota struct {
	Group     bool   `json:"group,omitempty"`
	ID        uint32 `json:"id"`
	Bytes     uint64 `json:"bytes"`
	MaxBytes  uint64 `json:"max_bytes,omitempty"`
	Inodes    uint64 `json:"inodes"`
	MaxInodes uint64 `json:"max_inodes,omitempty"`
}

// Freeze holds the signs of a frozen file system. The kernel has no file that says so.
type Freeze struct {
	// Known is set when the superblock of ext4 was read, which settles Frozen.
	Known   bool           `json:"known,omitempty"`
	Frozen  bool           `json:"frozen,omitempty"`
	Waiters []FreezeWaiter `json:"waiters,omitempty"`
}

// FreezeWaiter is a process that waits for some file system to thaw, and not one that is known to be another.
type FreezeWaiter struct {
	PID    int    `json:"pid"`
	Name   string `json:"name"`
	Waits  string `json:"waits"`
	Writes bool   `json:"writes,omitempty"` // its system call names a file on this one
	Near   bool   `json:"near,omitempty"`   // it is a rank, or its working directory is on this one
}

// OpenFile is a file that a rank holds open.
type OpenFile struct {
	Path       Path     `json:"path"`
	PID        int      `json:"pid"`
	FD         int      `json:"fd"`
	Writes     bool     `json:"writes,omitempty"`
	Direct     bool     `json:"direct,omitempty"`
	Flags      []string `json:"flags,omitempty"`      // those of O_APPEND, O_NONBLOCK, O_NOFOLLOW and O_TMPFILE
	Attributes []string `json:"attributes,omitempty"` // "compressed", "encrypted", "append-only", "immutable"
}

// Mount is a line of the job's mount table.
type Mount struct {
	Point   Path     `json:"point"`
	Type    string   `json:"type"`
	Source  Path     `json:"source"`
	Options []string `json:"options,omitempty"` // of the mount and then of its superblock, less those that hold names
	// OnHost is where the whole file system is mounted outside any container, if that can be seen.
	OnHost Path `json:"on_host,omitempty"`
}

// Has reports whether an option is there, such as "ro" or "data=ordered".
func (m Mount) Has(option string) bool { return slices.Contains(m.Options, option) }

// Option gives the value of one such as "data", or nothing.
func (m Mount) Option(name string) string {
	for _, option := range m.Options {
		if value, ok := strings.CutPrefix(option, name+"="); ok {
			return value
		}
	}
	return ""
}

// Layer is a block device that is made of others, or of a file.
type Layer struct {
	Name      string    `json:"name"`
	Kind      LayerKind `json:"kind"`
	Level     string    `json:"level,omitempty"` // of a RAID
	Suspended bool      `json:"suspended,omitempty"`
}

// LayerKind says what makes a layer.
type LayerKind string

// The kinds of layer, named as in a sentence.
const (
	Partition    LayerKind = "partition"
	RAIDArray    LayerKind = "RAID"
	LVMVolume    LayerKind = "LVM"
	Encryption   LayerKind = "dm-crypt"
	DMMultipath  LayerKind = "dm-multipath"
	DeviceMapper LayerKind = "device-mapper"
	LoopDevice   LayerKind = "loop"
)

// Transport is how data reaches a file system. It is empty when unknown.
type Transport string

// The transports.
const (
	LocalNVMe    Transport = "nvme"
	NVMeOverRDMA Transport = "nvme-rdma"
	NVMeOverTCP  Transport = "nvme-tcp"
	NVMeOverFC   Transport = "nvme-fc"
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

	Transport Transport `json:"transport,omitempty"`
	Integrity string    `json:"integrity,omitempty"` // its format, such as "none" or "nop"; empty if the kernel has no such thing
	Metadata  int       `json:"metadata,omitempty"`  // bytes a block, which only newer kernels show
	// Controllers are the ways to it. Under NVMe multipath there are several.
	Controllers []Controller `json:"controllers,omitempty"`
}

// Controller is an NVMe controller or a SCSI device. Its temperatures are in degrees Celsius, and 0 when unknown.
type Controller struct {
	Name        string `json:"name"`
	State       string `json:"state"` // such as "live", "connecting" or "dead"; for SCSI "running" or "offline"
	Temperature int    `json:"temperature,omitempty"`
	Warning     int    `json:"warning,omitempty"` // the temperature from which the drive calls itself too hot
}

// Live reports whether it takes commands.
func (c Controller) Live() bool { return c.State == "live" || c.State == "running" }
