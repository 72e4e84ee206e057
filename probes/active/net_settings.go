package active

import (
	"maps"
	"os"
	"slices"
	"time"

	"unstick/probes/facts"
)

// NetSettings gives this process's network settings in the form of a file with that name.
func NetSettings(name facts.Path, limit time.Duration) facts.ConfFile {
	values := FromShell(os.Environ(), limit).Settings
	maps.DeleteFunc(values, func(name, _ string) bool { return !slices.Contains(netVariables, name) })
	for name, value := range values {
		values[name] = facts.Clean(value)
	}
	return facts.ConfFile{Path: name, Values: values}
}

// netVariables decide which interface, adapters and GID NCCL takes.
var netVariables = []string{
	"NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY", "NCCL_IB_HCA", "NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE", "NCCL_IB_ROCE_VERSION_NUM",
}
