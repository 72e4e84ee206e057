package logs

// marker is a line by which NCCL shows how far a process has come, or how it is set up.
type marker int

const (
	markVersion marker = iota
	markSetting
	markBootstrap
	markSockets
	markNetwork
	markStart
	markRAS
	markJoined
	markLayout
	markChannel
	markPlainChannel
	markConnected
	markComplete
	markEnded
	markWarning
	markDeduplicated
	markRestart
	markLastError
	markRecord
	// These say only which way data takes.
	markSend
	markReceive
	markPorts
	markNoPorts
	markProvider
	markReach
	markRing
	markRingCopied
	markOneNode
	markTyped
	markerCount
)

// standsAlone is true of the markers that count without NCCL's prefix.
func (m marker) standsAlone() bool { return m == markVersion || m >= markWarning || m.remarks() }

// remarks is true of the markers that may say which way data takes.
func (m marker) remarks() bool {
	return m >= markSend || m == markSetting || m == markSockets || m == markNetwork || m == markChannel || m == markPlainChannel
}

// lastError is how PyTorch introduces the last of NCCL's warnings, which it repeats without a prefix.
const lastError = "Last error:"

var markerLiterals = [markerCount][]string{
	markVersion:      {"NCCL version "},
	markSetting:      {" set by environment to ", "NCCL_IB_HCA set to "},
	markBootstrap:    {"Bootstrap: Using ", "Bootstrap : Using "},
	markSockets:      {"NET/Socket : Using "},
	markNetwork:      {"INFO Using network "},
	markStart:        {" Init START"},
	markRAS:          {"RAS client listening socket"},
	markJoined:       {"Bootstrap timings total", "Trees [0] -1"}, // each node has a leaf, and one rank of it is enough
	markLayout:       {" localRank 0 MNNVL"},                      // one rank of each node is enough
	markChannel:      {"Channel 00/0 : "},
	markPlainChannel: {"Channel 00 : ", "INFO Ring 00 : "}, // of old releases, and of shared memory
	markConnected:    {"INFO Connected "},
	markComplete:     {" Init COMPLETE"},
	markEnded:        {" Destroy COMPLETE", " Abort COMPLETE"},
	markWarning:      {" NCCL WARN "},
	markDeduplicated: {"x across cluster]"},
	markRestart:      {"will restart worker group", "DUE TO JOB REQUEUE"},
	markLastError:    {lastError},
	markRecord:       append([]string{dockerEnd}, criPieces...),
	markSend:         {sendsVia},
	markReceive:      {receivesVia},
	markPorts:        {"NET/IB : Using "},
	markNoPorts:      {"NET/IB : No device found"},
	markProvider:     {"Selected Provider is ", "Selected provider is "},
	markReach:        {"GPU Direct RDMA Enabled", "GPU Direct RDMA Disabled", "(nvidia-peermem) enabled", "(DMABUF) enabled"},
	markRing:         {"Pattern 4, crossNic"},
	markRingCopied:   {"PXN 0 GDR 0", "PXN 1 GDR 0"},
	markOneNode:      {"nNodes 1 localRanks"},
	markTyped: {
		"NCCL_IB_DISABLE=", "NCCL_P2P_DISABLE=", "NCCL_P2P_LEVEL=", "NCCL_NET_GDR_LEVEL=", "NCCL_IB_HCA=", "NCCL_NET=So", "NCCL_PROTO=", "NCCL_MAX_NCHANNELS=",
		"NCCL_MAX_CTAS=", "NCCL_ALGO=T", "NCCL_ALGO=t", `NCCL_ALGO="`, "NCCL_ALGO='", "NCCL_ALGO=^", "CUDA_LAUNCH_BLOCKING=",
	},
}
