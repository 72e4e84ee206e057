// A stand-in libnvidia-ml.so.1: an HGX board with eight H100s behind NVSwitches, on the buses 10, 20, ... 80.
// Build it against go-nvml's nvml.h. It is healthy unless one of these is set:
//   NVML_INIT=N      nvmlInit returns N
//   NVML_VISIBLE=N   only the first N GPUs show, as in a container
//   NVML_OLD=1       there are no field values, and only the first form of fabric information
//   NVML_STUCK=NAME  that function never returns, for the sick GPU or if it takes none
//   NVML_FABRIC=N    every GPU's fabric state
//   NVML_SLOW=NAME   that function takes 2 s the first time, for the sick GPU
//   NVML_FAULT=WORD  what ails the sick GPU, which is the fourth: see the calls of has()
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <limits.h>
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GPUS = 8, SICK = 3, LINKS = 18, BAD_LINK = 5 };
static char gpus[GPUS]; // a handle is a real address: Go's runtime rejects small integers in pointers

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static int is(const char *name, const char *value) { return getenv(name) && !strcmp(getenv(name), value); }
static int indexOf(nvmlDevice_t gpu) { return (char *)gpu.handle - gpus; }
static int has(nvmlDevice_t gpu, const char *fault) { return indexOf(gpu) == SICK && is("NVML_FAULT", fault); }

// The probe must start the library once, and make no call while another is under way.
static int starts, waiting, delayed;
static void mayStick(const char *function) {
  waiting = 1;
  while (is("NVML_STUCK", function)) pause();
  if (is("NVML_SLOW", function) && !delayed++)
    for (int i = 0; i < 20; i++) usleep(100000);
  waiting = 0;
}

#define QUERY(gpu) \
  if (waiting) abort(); \
  if (indexOf(gpu) == SICK) mayStick(__func__); \
  if (has(gpu, "lost-later")) return NVML_ERROR_GPU_IS_LOST

nvmlReturn_t nvmlInit_v2(void) {
  if (starts++) abort();
  mayStick(__func__);
  return setting("NVML_INIT", 0);
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *text, unsigned room) { snprintf(text, room, "575.57.08"); return 0; }
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) { *version = 12090; return 0; }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { *count = setting("NVML_VISIBLE", GPUS); return 0; }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *gpu) {
  gpu->handle = (void *)(gpus + index);
  return has(*gpu, "lost") ? NVML_ERROR_GPU_IS_LOST : 0;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t gpu, nvmlPciInfo_t *pci) {
  snprintf(pci->busId, sizeof pci->busId, "00000000:%X0:00.0", indexOf(gpu) + 1);
  return 0;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t gpu, unsigned *minor) { *minor = GPUS - 1 - indexOf(gpu); return 0; }
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t gpu, char *text, unsigned room) { snprintf(text, room, "NVIDIA H100 80GB HBM3"); return 0; }
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t gpu, char *text, unsigned room) { snprintf(text, room, "GPU-%08d", indexOf(gpu)); return 0; }
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t gpu, int *major, int *minor) { *major = 9, *minor = 0; return 0; }

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t gpu, unsigned *current, unsigned *pending) {
  QUERY(gpu);
  *current = *pending = has(gpu, "mig");
  return 0;
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t gpu, nvmlEnableState_t *mode) {
  QUERY(gpu);
  *mode = NVML_FEATURE_ENABLED;
  return 0;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t gpu, nvmlMemory_t *memory) {
  QUERY(gpu);
  memory->total = 81559ULL << 20;
  return 0;
}

nvmlReturn_t nvmlDeviceGetBAR1MemoryInfo(nvmlDevice_t gpu, nvmlBAR1Memory_t *window) {
  QUERY(gpu);
  window->bar1Total = 128ULL << 30, window->bar1Free = 127ULL << 30;
  window->bar1Used = window->bar1Total - window->bar1Free;
  return 0;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t gpu, unsigned *count, nvmlProcessInfo_t *list) {
  QUERY(gpu);
  *count = 1, list->pid = 1000 + indexOf(gpu);
  return 0;
}

static void total(nvmlFieldValue_t *field, unsigned long long count) { field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG, field->value.ullVal = count; }

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t gpu, int count, nvmlFieldValue_t *fields) {
  QUERY(gpu);
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
    field->nvmlReturn = setting("NVML_OLD", 0) ? NVML_ERROR_NOT_SUPPORTED : 0;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    switch (field->fieldId) {
    case NVML_FI_DEV_NVLINK_LINK_COUNT: field->value.uiVal = LINKS; break;
    case NVML_FI_DEV_NVLINK_GET_STATE: field->value.uiVal = has(gpu, "link-asleep") && field->scopeId == BAD_LINK ? NVML_NVLINK_STATE_SLEEP : 0; break;
    case NVML_FI_DEV_GET_GPU_RECOVERY_ACTION: field->value.uiVal = has(gpu, "reset") ? 1 : has(gpu, "imex") ? 5 : 0; break;
    case NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX: total(field, field->scopeId == UINT_MAX ? 5ULL << 32 : 0); break;
    case NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY: total(field, 2); break;
    case NVML_FI_DEV_NVLINK_ERROR_DL_CRC: total(field, 1); break;
    case NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY: total(field, field->scopeId == 0); break;
    default: field->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
    }
  }
  return 0;
}

// Every GPU has corrected errors, and uncorrected ones from long ago, as healthy ones do.
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t gpu, nvmlMemoryErrorType_t type, nvmlEccCounterType_t period, unsigned long long *count) {
  QUERY(gpu);
  *count = type == NVML_MEMORY_ERROR_TYPE_CORRECTED || period == NVML_AGGREGATE_ECC ? 40 : 2 * has(gpu, "ecc");
  return 0;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t gpu, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
  QUERY(gpu);
  *corrected = *uncorrected = 1, *pending = has(gpu, "ecc"), *failed = has(gpu, "remap-failed");
  return 0;
}

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t gpu, nvmlEccSramErrorStatus_t *status) {
  QUERY(gpu);
  status->bThresholdExceeded = has(gpu, "sram");
  return 0;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t gpu, nvmlGpuFabricInfo_t *info) {
  info->state = setting("NVML_FABRIC", NVML_GPU_FABRIC_STATE_COMPLETED);
  return 0;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t gpu, nvmlGpuFabricInfoV_t *out) {
  nvmlGpuFabricInfo_v2_t *info = (void *)out;
  QUERY(gpu);
  if (setting("NVML_OLD", 0) || info->version != nvmlGpuFabricInfo_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  info->state = setting("NVML_FABRIC", NVML_GPU_FABRIC_STATE_COMPLETED);
  info->status = has(gpu, "fabric") ? NVML_ERROR_UNKNOWN : 0;
  info->healthMask = (has(gpu, "routes") ? NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE : NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_FALSE)
                     << NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY;
  return 0;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t gpu, unsigned link, nvmlEnableState_t *active) {
  QUERY(gpu);
  *active = !has(gpu, "mig") && !(link == BAD_LINK && (has(gpu, "link-down") || has(gpu, "link-asleep")));
  return link < LINKS ? 0 : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t gpu, unsigned link, nvmlIntNvLinkDeviceType_t *type) {
  *type = NVML_NVLINK_DEVICE_TYPE_SWITCH;
  return 0;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t gpu, unsigned link, nvmlPciInfo_t *pci) {
  snprintf(pci->busId, sizeof pci->busId, "00000000:A%u:00.0", link % 4);
  return 0;
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t gpu, nvmlDevice_t peer, nvmlGpuP2PCapsIndex_t kind, nvmlGpuP2PStatus_t *status) {
  *status = has(gpu, "p2p") || has(peer, "p2p") ? NVML_P2P_STATUS_NOT_SUPPORTED : NVML_P2P_STATUS_OK;
  return 0;
}

// The load is that of a real H100 which multiplies matrices: at its power cap, and so well below its highest clock.
#define ANSWER(gpu, out, value) QUERY(gpu); *out = value; return 0
static unsigned long long reasons(nvmlDevice_t gpu) { return has(gpu, "hot") ? 0x48 : 0x04; }

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t gpu, nvmlUtilization_t *use) {
  QUERY(gpu);
  use->gpu = 100, use->memory = 29;
  return has(gpu, "mig") ? NVML_ERROR_NOT_SUPPORTED : 0;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t gpu, unsigned *milliwatts) { ANSWER(gpu, milliwatts, has(gpu, "hot") ? 310000 : 703497); }
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t gpu, unsigned *milliwatts) { ANSWER(gpu, milliwatts, 700000); }
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t gpu, unsigned *milliwatts) { ANSWER(gpu, milliwatts, 700000); }
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t gpu, nvmlTemperatureSensors_t sensor, unsigned *celsius) { ANSWER(gpu, celsius, has(gpu, "hot") ? 92 : 66); }
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned *mhz) { ANSWER(gpu, mhz, type != NVML_CLOCK_SM ? 2619 : has(gpu, "hot") ? 495 : 1335); }
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned *mhz) { ANSWER(gpu, mhz, type != NVML_CLOCK_SM ? 2619 : 1980); }
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t gpu, unsigned long long *mask) { ANSWER(gpu, mask, reasons(gpu)); }
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t gpu, unsigned long long *mask) { ANSWER(gpu, mask, reasons(gpu)); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t gpu, unsigned *generation) { ANSWER(gpu, generation, 5); }
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t gpu, unsigned *generation) { ANSWER(gpu, generation, 5); }
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t gpu, unsigned *lanes) { ANSWER(gpu, lanes, 16); }
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t gpu, unsigned *lanes) { ANSWER(gpu, lanes, 16); }
