//go:build linux && cgo

package gpu

import (
	"encoding/binary"
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"unstick/probes/facts"
)

// laneSpeeds gives the GT/s of each generation of PCIe.
var laneSpeeds = map[int]float64{1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64}

// readLoads keeps a GPU only if it gets through every call: a total that is left at 0 would seem to leap next time.
func (r *reader) readLoads(opened []device) {
	for _, d := range opened {
		d.session = &session{r, d.library}
		if load := d.readLoad(); d.gpu().Error == 0 {
			r.loads = append(r.loads, load)
		}
	}
}

func (d device) readLoad() facts.GPULoad {
	figure := func(function string, get func() (uint32, nvml.Return)) int {
		value, _ := query(d, function, get)
		return int(value)
	}
	watts := func(function string, get func() (uint32, nvml.Return)) int {
		return (figure(function, get) + 500) / 1000
	}
	load := facts.GPULoad{Bus: d.gpu().Bus, Busy: facts.Unknown, MemoryBusy: facts.Unknown}
	if use, ok := query(d, "nvmlDeviceGetUtilizationRates", d.handle.GetUtilizationRates); ok {
		load.Busy, load.MemoryBusy = int(use.Gpu), int(use.Memory)
	}
	load.Watts = watts("nvmlDeviceGetPowerUsage", d.handle.GetPowerUsage)
	load.LimitWatts = watts("nvmlDeviceGetEnforcedPowerLimit", d.handle.GetEnforcedPowerLimit)
	load.DefaultWatts = watts("nvmlDeviceGetPowerManagementDefaultLimit", d.handle.GetPowerManagementDefaultLimit)
	load.Celsius = figure("nvmlDeviceGetTemperature", func() (uint32, nvml.Return) { return d.handle.GetTemperature(nvml.TEMPERATURE_GPU) })
	load.Clock = figure("nvmlDeviceGetClockInfo", func() (uint32, nvml.Return) { return d.handle.GetClockInfo(nvml.CLOCK_SM) })
	load.MaxClock = figure("nvmlDeviceGetMaxClockInfo", func() (uint32, nvml.Return) { return d.handle.GetMaxClockInfo(nvml.CLOCK_SM) })
	reasons, ok := query(d, "nvmlDeviceGetCurrentClocksEventReasons", d.handle.GetCurrentClocksEventReasons)
	if !ok {
		reasons, _ = query(d, "nvmlDeviceGetCurrentClocksThrottleReasons", d.handle.GetCurrentClocksThrottleReasons)
	}
	load.Reasons, load.Link = facts.ClockReasons(reasons), d.readLink()
	d.countNVLinks(&load)
	return load
}

func (d device) readLink() (link facts.PCILink) {
	generation, _ := query(d, "nvmlDeviceGetCurrPcieLinkGeneration", d.handle.GetCurrPcieLinkGeneration)
	highest, _ := query(d, "nvmlDeviceGetMaxPcieLinkGeneration", d.handle.GetMaxPcieLinkGeneration)
	link.Speed, link.MaxSpeed = laneSpeeds[generation], laneSpeeds[highest]
	link.Width, _ = query(d, "nvmlDeviceGetCurrPcieLinkWidth", d.handle.GetCurrPcieLinkWidth)
	link.MaxWidth, _ = query(d, "nvmlDeviceGetMaxPcieLinkWidth", d.handle.GetMaxPcieLinkWidth)
	return link
}

// countNVLinks asks for all counters in one call. NVLink 5 has others than its forerunners, and a GPU answers for its own.
func (d device) countNVLinks(load *facts.GPULoad) {
	const allLinks, kibibyte = math.MaxUint32, 1024
	links := d.gpu().NVLinks.Up + len(d.gpu().NVLinks.Down)
	if links == 0 {
		return
	}
	fields := []nvml.FieldValue{{FieldId: nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX, ScopeId: allLinks}}
	for link := range uint32(links) {
		for _, id := range []uint32{
			nvml.FI_DEV_NVLINK_ERROR_DL_REPLAY, nvml.FI_DEV_NVLINK_ERROR_DL_CRC, nvml.FI_DEV_NVLINK_ERROR_DL_RECOVERY,
			nvml.FI_DEV_NVLINK_COUNT_RCV_ERRORS, nvml.FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS,
		} {
			fields = append(fields, nvml.FieldValue{FieldId: id, ScopeId: link})
		}
	}
	fields, _ = query(d, "nvmlDeviceGetFieldValues", func() ([]nvml.FieldValue, nvml.Return) { return fields, d.handle.GetFieldValues(fields) })
	load.NVLinkUncounted = true
	for _, field := range fields {
		if nvml.Return(field.NvmlReturn) != nvml.SUCCESS {
			continue
		}
		count := binary.NativeEndian.Uint64(field.Value[:])
		if nvml.ValueType(field.ValueType) == nvml.VALUE_TYPE_UNSIGNED_INT {
			count = uint64(binary.NativeEndian.Uint32(field.Value[:]))
		}
		switch field.FieldId {
		case nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX:
			load.NVLinkSent = count * kibibyte
		case nvml.FI_DEV_NVLINK_ERROR_DL_RECOVERY, nvml.FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS:
			load.NVLinkRecoveries, load.NVLinkUncounted = load.NVLinkRecoveries+count, false
		default:
			load.NVLinkErrors, load.NVLinkUncounted = load.NVLinkErrors+count, false
		}
	}
}
