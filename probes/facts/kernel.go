package facts

import (
	"strconv"
	"strings"
	"time"
)

// Kernel is what the kernel's log says about links and nvidia-fs, and about GPUs since their driver was last loaded.
type Kernel struct {
	Records int           `json:"records,omitempty"` // that were read, about anything
	Events  []KernelEvent `json:"events,omitempty"`  // in the order of their last repeat
	Booted  time.Time     `json:"booted,omitzero"`
	Links   []LinkHistory `json:"links,omitempty"` // of those that have gone down, the latest last
	NVFS    []KernelLine  `json:"nvfs,omitempty"`  // what nvidia-fs has said since it last loaded, the latest last

	OOMKills []OOMKill `json:"oom_kills,omitempty"` // the last few, the latest last
}

// OOMKill is a process that the kernel killed for lack of memory, on the node or in a cgroup.
type OOMKill struct {
	PID  int       `json:"pid"` // in the host's namespace
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// KernelLine is the last of a message's repeats.
type KernelLine struct {
	Text string    `json:"text"`
	Last time.Time `json:"last"`
}

// NVFSLoaded is what nvidia-fs says once it has loaded.
const NVFSLoaded = "nvidia_fs: registered correctly"

// FromNVFS reports whether a line of the kernel's is from nvidia-fs, or about loading it.
func FromNVFS(text string) bool {
	_, rest, found := strings.Cut(text, "nvidia-fs:")
	return found && !strings.HasPrefix(rest, " ") || strings.Contains(text, "nvidia_fs: ")
}

// LinkHistory is what a network driver has said of one link.
type LinkHistory struct {
	Device string      `json:"device"`         // an interface, or an RDMA port such as mlx5_0:1
	Bus    string      `json:"bus,omitempty"`  // which stays the same when a container renames the interface
	Downs  []time.Time `json:"downs"`          // the last few, oldest first
	Text   string      `json:"text"`           // of the last of them
	Back   bool        `json:"back,omitempty"` // it has come up since
}

// KernelEvent is a message of the GPU driver, with its repeats.
type KernelEvent struct {
	GPUMessage
	Text  string    `json:"text"`
	Last  time.Time `json:"last"`
	Count int       `json:"count"`
}

// GPUMessageKind names a form of message. A supplied log's signatures have ids that start with it.
type GPUMessageKind string

// The forms of message.
const (
	Xid        GPUMessageKind = "xid"
	SXid       GPUMessageKind = "sxid"
	OffTheBus  GPUMessageKind = "gpu-off-the-bus"
	InitFailed GPUMessageKind = "gpu-init-failed"
)

// GPUMessage is the part of a message that decides its meaning.
type GPUMessage struct {
	Kind     GPUMessageKind `json:"kind"`
	Bus      string         `json:"bus,omitempty"` // of the GPU, or for an SXid of the switch
	Code     int            `json:"code,omitempty"`
	Severity string         `json:"severity,omitempty"` // the line's own word, such as "Fatal" or "Non-fatal"
	Action   Recovery       `json:"action,omitempty"`   // that Xid 154 asks for
}

// NewGPUMessage takes the named groups of a message's pattern: gpu, code, severity and action.
func NewGPUMessage(kind GPUMessageKind, groups map[string]string) GPUMessage {
	code, _ := strconv.Atoi(groups["code"])
	action, _ := strconv.Atoi(groups["action"])
	return GPUMessage{Kind: kind, Bus: GPUBusID(groups["gpu"]), Code: code, Severity: groups["severity"], Action: Recovery(action)}
}
