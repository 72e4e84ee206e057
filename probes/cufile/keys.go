package cufile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"unstick/probes/facts"
)

// shape says what a key takes. It was found by trial against libcufile 1.17.
type shape struct {
	kind kind
	item *shape // of a list

	least, most, step float64
	signed            bool // any other number may also be written true or false
	zero              bool // is allowed besides, and means the default

	choices []string
	hex     bool
	path    pathKind // of a string, or of an object's names
}

// pathKind is what a path in the file has to be. The library refuses to start if it is not.
type pathKind int

const (
	noPath pathKind = iota
	anyFile
	directory
)

const (
	directSize = "properties.max_direct_io_size_kb"
	bufferSize = "properties.per_buffer_cache_size_kb"
	pinnedSize = "properties.max_device_pinned_mem_size_kb"
	slabSizes  = "properties.posix_pool_slab_size_kb"
	slabCounts = "properties.posix_pool_slab_count"

	largestChunkKiB, defaultBufferKiB, defaultSlabs = 16384, 1024, 3
)

// keys holds every key that the library reads, by its dotted name.
var keys = func() map[string]shape {
	const int32s, uint32s, int64s = math.MaxInt32, math.MaxUint32, 1<<63 - 1024
	all := map[string]shape{}
	add := func(s shape, sections, names string) {
		for section := range strings.FieldsSeq(sections) {
			for name := range strings.FieldsSeq(names) {
				all[section+"."+name] = s
			}
		}
	}
	between := func(least, most, step float64) shape {
		return shape{kind: number, least: least, most: most, step: step}
	}
	orZero := func(s shape) shape { s.zero = true; return s }
	listOf := func(s shape) shape { return shape{kind: list, item: &s} }
	onOff, anyText := shape{kind: boolean}, shape{kind: text}
	const networked = "fs.lustre fs.beegfs fs.scatefs fs.nfs fs.gpfs"

	add(anyText, "logging", "level")
	add(shape{kind: text, path: directory}, "logging", "dir")
	add(between(0, uint32s, 0), "profile", "cufile_stats")

	add(onOff, "execution", "parallel_io")
	add(between(1, 256, 0), "execution", "max_io_queue_depth")
	add(between(0, 128, 0), "execution", "max_io_threads")
	add(between(0, 8, 0), "execution", "max_request_parallelism")
	add(between(4, uint32s, 0), "execution", "min_io_threshold_size_kb")

	add(onOff, "properties", `allow_compat_mode force_compat_mode use_pci_p2pdma use_poll_mode allow_system_memory
		force_odirect_mode prefer_iouring gds_rdma_write_support rdma_dynamic_routing`)
	add(anyText, "properties", "io_priority rdma_load_balancing_policy")
	add(between(64, largestChunkKiB, 64), "properties", "max_direct_io_size_kb")
	add(between(0, largestChunkKiB, 64), "properties", "per_buffer_cache_size_kb")
	add(between(0, int64s, 4), "properties", "max_device_cache_size_kb")
	add(orZero(between(64, int64s, 4)), "properties", "max_device_pinned_mem_size_kb")
	add(between(4, int64s, 4), "properties", "poll_mode_max_size_kb")
	add(between(1, 256, 0), "properties", "io_batchsize")
	add(between(1, 1000, 0), "properties", "max_batch_io_timeout_msecs")
	add(shape{kind: number, most: 15, signed: true}, "properties", "rdma_service_level")
	add(shape{kind: number, least: -int32s, most: int32s, signed: true}, "properties", "rdma_topN_ranks")
	add(listOf(between(0, uint32s, 4)), "properties", "posix_pool_slab_size_kb")
	add(listOf(between(0, uint32s, 0)), "properties", "posix_pool_slab_count")
	add(shape{kind: object}, "properties", "gpu_bounce_buffer_slab_config")
	add(shape{kind: text, hex: true}, "properties", "rdma_dc_key rdma_access_mask")
	add(shape{kind: text, choices: []string{"nvidia_peermem", "dmabuf"}}, "properties", "rdma_peer_type")
	add(listOf(shape{kind: text, choices: []string{"GPU_MEM_NVLINKS", "GPU_MEM", "SYS_MEM", "P2P"}}), "properties", "rdma_dynamic_routing_order")

	add(onOff, networked+" fs.virtiofs block.nvme block.nvmeof block.raid", "use_pci_p2pdma")
	add(listOf(anyText), networked+" fs.weka properties", "rdma_dev_addr_list")
	add(shape{kind: object, path: directory}, networked+" fs.weka", "mount_table")
	add(between(0, 1024, 0), "fs.lustre fs.beegfs fs.scatefs", "posix_gds_min_kb")
	add(onOff, "fs.generic", "posix_unaligned_writes")
	add(onOff, "fs.weka", "rdma_write_support")
	add(onOff, "fs.gpfs", "gds_write_support gds_async_support")

	add(listOf(anyText), "denylist", "drivers filesystems")
	add(listOf(shape{kind: text, path: anyFile}), "denylist", "devices mounts")

	add(onOff, "miscellaneous", "api_check_aggressive enable_static_routing skip_topology_detection stream_memops_bypass")
	add(anyText, "miscellaneous", "rcu_library_used static_routing_filepath")
	return all
}()

// Reads reports whether a release of the library reads a key. Those from 1.13 on differ only in these.
func Reads(library facts.Version, key string) bool {
	switch {
	case strings.Contains(key, "static_routing"):
		return !library.Before(1, 17)
	case strings.HasSuffix(key, ".use_pci_p2pdma") && key != facts.CuFileP2PDMA:
		return !library.Before(1, 16)
	case strings.HasPrefix(key, "fs.scatefs"):
		return !library.Before(1, 15)
	}
	return true
}

// onByDefault lists the switches that are on unless the file says otherwise.
var onByDefault = []string{facts.CuFileAllowCompat, "properties.gds_rdma_write_support", "execution.parallel_io", "fs.gpfs.gds_async_support"}

var kindNames = map[kind]string{boolean: "true or false", number: "a number", text: "a string", list: "a list in [ ]", object: "a section in { }"}

// wants says what the value would have to be, or nothing if it suits.
func (s shape) wants(v value) string {
	switch whole := math.Trunc(v.number); {
	case v.kind != s.kind && v.kind == text && s.kind <= number:
		return kindNames[s.kind] + " without quotes"
	case v.kind != s.kind && (v.kind != boolean || s.kind != number || s.signed):
		return kindNames[s.kind]
	case s.kind == number && (whole != 0 || !s.zero) && (whole < s.least || whole > s.most):
		if s.most >= math.MaxInt32 && whole < s.least {
			return fmt.Sprintf("%.0f or more", s.least)
		}
		return fmt.Sprintf("from %.0f to %.0f", s.least, s.most)
	case s.step > 0 && math.Mod(whole, s.step) != 0:
		return fmt.Sprintf("a multiple of %.0f", s.step)
	case s.choices != nil && !slices.Contains(s.choices, v.token):
		return "one of " + strings.Join(s.choices, ", ")
	case s.hex:
		if _, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(v.token), "0x"), 16, 32); err != nil {
			return "up to 8 hexadecimal digits"
		}
	}
	return ""
}

func isSection(name string) bool {
	for key := range keys {
		if strings.HasPrefix(key, name+".") {
			return true
		}
	}
	return false
}

// formerNames are what gdscheck prints, or older files used, for a key.
var formerNames = strings.NewReplacer("use_compat_mode", "allow_compat_mode", "blacklist.", "denylist.", "max_batch_io_size", "io_batchsize")

// meant gives the key that an unknown name was most likely written for, or nothing.
func meant(name string) string {
	parts := strings.Split(formerNames.Replace(strings.ToLower(name)), ".")
	if len(parts) == 3 && (parts[0] == "fs" || parts[0] == "block") &&
		keys["block."+parts[1]+"."+parts[2]].kind == null && keys["fs."+parts[1]+"."+parts[2]].kind == null {
		return "" // a setting of one kind of storage, which another release may know
	}
	for start := range parts {
		tail := "." + strings.Join(parts[start:], ".")
		var matches []string
		for key := range keys {
			if strings.HasSuffix("."+strings.ToLower(key), tail) {
				matches = append(matches, key)
			}
		}
		switch {
		case len(matches) == 1:
			return matches[0]
		case slices.Contains(matches, facts.CuFileP2PDMA):
			return facts.CuFileP2PDMA
		}
	}
	return ""
}
