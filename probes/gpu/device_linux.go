//go:build linux && cgo

package gpu

import (
	"encoding/binary"
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"unstick/probes/facts"
)

func (d device) readIdentity() {
	if minor, ok := query(d, "nvmlDeviceGetMinorNumber", d.handle.GetMinorNumber); ok {
		d.gpu().Minor = minor
	}
	name, _ := query(d, "nvmlDeviceGetName", d.handle.GetName)
	uuid, _ := query(d, "nvmlDeviceGetUUID", d.handle.GetUUID)
	g := d.gpu()
	g.Name, g.UUID, g.Seen = facts.Clean(name), facts.Clean(uuid), g.Error == 0
}

func (d device) readUse() {
	g := d.gpu()
	g.Capability, _ = query(d, "nvmlDeviceGetCudaComputeCapability", func() (facts.CUDAVersion, nvml.Return) {
		major, minor, status := d.handle.GetCudaComputeCapability()
		return facts.CUDAVersion{Major: major, Minor: minor}, status
	})
	g.MIG, _ = query(d, "nvmlDeviceGetMigMode", func() (bool, nvml.Return) {
		current, _, status := d.handle.GetMigMode()
		return current == nvml.DEVICE_MIG_ENABLE, status
	})
	persistence, ok := query(d, "nvmlDeviceGetPersistenceMode", d.handle.GetPersistenceMode)
	g.Transient = ok && persistence == nvml.FEATURE_DISABLED
	memory, _ := query(d, "nvmlDeviceGetMemoryInfo", d.handle.GetMemoryInfo)
	g.Memory = memory.Total
	if window, ok := query(d, "nvmlDeviceGetBAR1MemoryInfo", d.handle.GetBAR1MemoryInfo); ok {
		g.BAR1 = &facts.BAR1{Total: window.Bar1Total, Used: window.Bar1Used}
	}
	processes, _ := query(d, "nvmlDeviceGetComputeRunningProcesses", d.handle.GetComputeRunningProcesses)
	for _, process := range processes {
		g.Processes = append(g.Processes, int(process.Pid))
	}
}

// field reads one of NVML's numbered values, each of which has a status of its own.
func (d device) field(id uint32, scope int) (int, bool) {
	return query(d, "nvmlDeviceGetFieldValues", func() (int, nvml.Return) {
		values := []nvml.FieldValue{{FieldId: id, ScopeId: uint32(scope)}}
		if status := d.handle.GetFieldValues(values); status != nvml.SUCCESS {
			return 0, status
		}
		return int(binary.NativeEndian.Uint32(values[0].Value[:])), nvml.Return(values[0].NvmlReturn)
	})
}

func (d device) readHealth() {
	g := d.gpu()
	if action, ok := d.field(nvml.FI_DEV_GET_GPU_RECOVERY_ACTION, 0); ok {
		g.Recovery = new(facts.Recovery(action))
	}
	g.Uncorrected, _ = query(d, "nvmlDeviceGetTotalEccErrors", func() (uint64, nvml.Return) {
		return d.handle.GetTotalEccErrors(nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC)
	})
	type remapping struct{ pending, failed bool }
	rows, ok := query(d, "nvmlDeviceGetRemappedRows", func() (remapping, nvml.Return) {
		_, _, pending, failed, status := d.handle.GetRemappedRows()
		return remapping{pending, failed}, status
	})
	g.RemapPending, g.RemapFailed = rows.pending, rows.failed
	if !ok {
		pages, _ := query(d, "nvmlDeviceGetRetiredPagesPendingStatus", d.handle.GetRetiredPagesPendingStatus)
		g.RemapPending = pages == nvml.FEATURE_ENABLED
	}
	sram, _ := query(d, "nvmlDeviceGetSramEccErrorStatus", d.handle.GetSramEccErrorStatus)
	g.SRAMWornOut = sram.BThresholdExceeded != 0
}

func (d device) readFabric() {
	info, ok := query(d, "nvmlDeviceGetGpuFabricInfoV", d.handle.GetGpuFabricInfoV().V2)
	if !ok {
		old, _ := query(d, "nvmlDeviceGetGpuFabricInfo", d.handle.GetGpuFabricInfoV().V1)
		info = nvml.GpuFabricInfo_v2{ClusterUuid: old.ClusterUuid, Status: old.Status, State: old.State}
	}
	fabric := facts.Fabric{State: facts.FabricState(info.State)}
	// The rest means nothing until registration has ended.
	if fabric.State == facts.FabricCompleted {
		routes := info.HealthMask >> nvml.GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY & nvml.GPU_FABRIC_HEALTH_MASK_WIDTH_ROUTE_UNHEALTHY
		fabric.Unhealthy = routes == nvml.GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE
		fabric.Error, fabric.Clustered = facts.NVMLError(info.Status), info.ClusterUuid != [16]uint8{}
	}
	d.gpu().Fabric = fabric
}

// readNVLinks keeps nothing unless it gets through every link: a part would look like links that are missing.
func (d device) readNVLinks() {
	const maxLinks = 36 // in recent drivers; the header of our go-nvml has 18
	count, ok := d.field(nvml.FI_DEV_NVLINK_LINK_COUNT, 0)
	if !ok || count > maxLinks {
		count = maxLinks
	}
	var links facts.NVLinks
	for link := range count {
		state, ok := query(d, "nvmlDeviceGetNvLinkState", func() (nvml.EnableState, nvml.Return) { return d.handle.GetNvLinkState(link) })
		if !ok {
			continue
		}
		if state != nvml.FEATURE_ENABLED {
			if detail, _ := d.field(nvml.FI_DEV_NVLINK_GET_STATE, link); detail != nvml.NVLINK_STATE_SLEEP {
				links.Down = append(links.Down, link)
				continue
			}
		}
		links.Up++
		if !links.ToSwitch {
			d.follow(link, &links)
		}
	}
	if d.gpu().Error == 0 {
		d.gpu().NVLinks = links
	}
}

// follow finds what is at the other end of a link.
func (d device) follow(link int, links *facts.NVLinks) {
	kind, _ := query(d, "nvmlDeviceGetNvLinkRemoteDeviceType", func() (nvml.IntNvLinkDeviceType, nvml.Return) {
		return d.handle.GetNvLinkRemoteDeviceType(link)
	})
	if kind == nvml.NVLINK_DEVICE_TYPE_SWITCH {
		links.ToSwitch = true
		return
	}
	pci, _ := query(d, "nvmlDeviceGetNvLinkRemotePciInfo", func() (nvml.PciInfo, nvml.Return) { return d.handle.GetNvLinkRemotePciInfo(link) })
	if peer := busID(pci); peer != "" && !slices.Contains(links.Peers, peer) {
		links.Peers = append(links.Peers, peer)
	}
}

func readP2P(devices []device) {
	for i, d := range devices {
		for _, peer := range devices[i+1:] {
			// An error may be either GPU's, so it blames neither.
			p2p, status := ask(d.session, "nvmlDeviceGetP2PStatus", d.gpu().Bus, func() (nvml.GpuP2PStatus, nvml.Return) {
				return d.handle.GetP2PStatus(peer.handle, nvml.P2P_CAPS_INDEX_READ)
			})
			if status == nvml.SUCCESS && p2p != nvml.P2P_STATUS_OK && p2p != nvml.P2P_STATUS_UNKNOWN {
				d.gpu().NoP2P = append(d.gpu().NoP2P, peer.gpu().Bus)
			}
		}
	}
}
