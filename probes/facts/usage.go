package facts

import "time"

// Usage is one reading of what the job gets of the processors and of storage.
type Usage struct {
	Ranks []RankUsage `json:"ranks,omitempty"`
	Quota *CPUQuota   `json:"quota,omitempty"` // the tightest above the job, or nil
	// QuotaHidden is set when the job's control group is out of sight, so that a nil Quota says nothing.
	QuotaHidden bool         `json:"quota_hidden,omitempty"`
	Mounts      []MountUsage `json:"mounts,omitempty"`
	// Online lists the node's processors, and NUMA those of each of its memory nodes.
	Online CPUSet         `json:"online,omitempty"`
	NUMA   map[int]CPUSet `json:"numa,omitempty"`
	// Sockets gives the socket of each memory node. One socket may have several.
	Sockets map[int]int `json:"sockets,omitempty"`
}

// RankUsage describes one rank. Its times are running totals over its threads.
type RankUsage struct {
	PID     int           `json:"pid"`
	CPUs    CPUSet        `json:"cpus,omitempty"`     // that any of its threads may run on
	OneCore bool          `json:"one_core,omitempty"` // those are the hardware threads of a single core
	Written uint64        `json:"written,omitempty"`  // bytes, to files and pipes; only the owner may see them
	Ran     time.Duration `json:"ran,omitempty"`
	Queued  time.Duration `json:"queued,omitempty"` // ready to run, and waiting for a processor
	// Blocked counts the rank and its helpers that wait for I/O at this moment.
	Blocked   int    `json:"blocked,omitempty"`
	BlockedIn string `json:"blocked_in,omitempty"` // the kernel function, which only the owner may see
}

// CPUQuota is a control group's limit on processor time, with running totals of its periods.
type CPUQuota struct {
	Group     Path    `json:"group"`
	CPUs      float64 `json:"cpus"`
	Periods   uint64  `json:"periods"`
	Throttled uint64  `json:"throttled"`
}

// MountUsage is a network file system that the job has mounted, with running totals of its bytes.
type MountUsage struct {
	Point  Path    `json:"point"`
	Type   string  `json:"type"`
	Server Address `json:"server,omitzero"`
	Client Address `json:"client,omitzero"` // this node's end, where the mount names it
	RDMA   bool    `json:"rdma,omitempty"`
	// Uncounted is set when its bytes cannot be read.
	Uncounted bool   `json:"uncounted,omitempty"`
	Read      uint64 `json:"read"`
	Written   uint64 `json:"written"`
}
