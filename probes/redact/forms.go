package redact

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// addressIn replaces the address of the given size that text begins with, and its mask if it has one.
func (w rewriter) addressIn(text string, size int, address netip.Addr) (string, int) {
	_, isReal := w.addresses[address.Unmap()]
	if mask := shaped(text[size:], "/9"); mask > 0 {
		if subnet, err := netip.ParsePrefix(text[:size+mask]); err == nil && subnet == subnet.Masked() && !subnet.IsSingleIP() {
			if !w.original && w.given[subnet.String()] != nil && w.entries[kindedName{Address, subnet.String()}] == nil {
				return text[:size+mask], size + mask
			}
			return w.subnet(subnet).String(), size + mask
		}
	}
	if !w.original && !isReal && w.given[address.Unmap().String()] != nil {
		return text[:size], size
	}
	switch alias := w.address(address); {
	case alias == address:
		return text[:size], size
	case size == len(alias.StringExpanded()) && alias.Is6():
		return alias.StringExpanded(), size
	default:
		return alias.String(), size
	}
}

func (w rewriter) ipv4(c *cursor, at int) (string, int) {
	text := c.text[at:]
	size := shaped(text, "9.9.9.9")
	if size == 0 || is(text, size, letter) {
		return "", 0
	}
	address, err := netip.ParseAddr(text[:size])
	if err != nil {
		return "", 0
	}
	if _, known := w.addresses[address]; !known && isVersion(c, at, size, address) {
		return text[:size], size
	}
	return w.addressIn(text, size, address)
}

// isVersion tells 2.26.5.1 from an address by the words around it.
func isVersion(c *cursor, at, size int, address netip.Addr) bool {
	joined, after := c.text[c.start:at], c.text[at+size:]
	switch {
	case shaped(after, "<9>") > 0, shaped(after, ":9") > 0, shaped(after, "]:9") > 0, strings.HasPrefix(after, ":/"), strings.HasPrefix(after, "@"):
		return false
	case strings.HasSuffix(joined, ".") && (is(joined, len(joined)-2, digit) || strings.HasSuffix(joined, ".so.")), strings.HasSuffix(c.gap, "=="):
		return true
	case address.As4()[0] < 10 && strings.HasPrefix(after, "-") && is(after, 1, letter): // a kernel's release
		return true
	case joined == "" && (lookUp(addressWords, c.previous) || cueOf(c.previous) == hostName || strings.HasSuffix(c.previous, "ffff") || c.gap == "@"):
		return false
	case address.As4()[0] < 10:
		return shaped(after, "/9") == 0
	}
	about := strings.ToLower(c.previous + " " + joined)
	if address.IsPrivate() { // only cuRAND has such versions
		return strings.Contains(about, "version") || strings.Contains(about, "curand")
	}
	return shaped(after, ".9") > 0 || slices.ContainsFunc(versionWords, func(word string) bool { return strings.Contains(about, word) })
}

// colonForm replaces IPv6 addresses, MACs, GUIDs and the sockets of /proc/net/tcp.
func (w rewriter) colonForm(c *cursor) (string, int) {
	text := c.rest()
	if !strings.HasPrefix(c.after(), ":") || span(text, 0, hexDigit) != c.end-c.start {
		return "", 0
	}
	const longest = 64
	run := text[:span(text[:min(len(text), longest)], 0, hexDigit|colon)]
	if v4 := strings.LastIndexByte(run, ':') + 1; strings.HasSuffix(strings.ToLower(run[:v4]), ":ffff:") && shaped(text[v4:], "9.9.9.9") > 0 {
		run = text[:v4+shaped(text[v4:], "9.9.9.9")]
	}
	if is(text, len(run), letter) {
		run = run[:max(0, strings.LastIndexByte(run, ':')-1)+1]
	}
	if !strings.HasSuffix(run, "::") {
		run = strings.TrimSuffix(run, ":")
	}
	switch groups := strings.Count(run, ":") + 1; {
	case groups == 2 && len(run) == shaped(run, "xxxxxxxx:xxxx") && run == strings.ToUpper(run) && hasAny(run, letter):
		return w.kernelSocket(run), len(run)
	case groups < 3:
		return "", 0
	case shaped(run, "xx:xx:xx:xx:xx:xx") > 0, len(run) == shaped(run, "xxxx:xxxx:xxxx:xxxx"):
		return w.hardware(run), len(run)
	}
	// C++ has names such as c10d::add, so an address must start as those in use do.
	usualStart := run[0] == ':' || run[0] == '0' || strings.IndexByte(run, ':') == 4 && strings.ContainsAny(run[:1], "23fF")
	if !usualStart || is(text, len(run), letter) {
		return "", 0
	}
	// A port may follow without brackets.
	for _, candidate := range []string{run, run[:strings.LastIndexByte(run, ':')]} {
		if address, err := netip.ParseAddr(candidate); err == nil {
			return w.addressIn(text, len(candidate), address)
		}
	}
	return "", 0
}

// kernelSocket replaces the address in "0100007F:1F90", whose bytes are in reverse.
func (w rewriter) kernelSocket(text string) string {
	digits, port, _ := strings.Cut(text, ":")
	number, _ := strconv.ParseUint(digits, 16, 32)
	alias := w.binaryAddress(binary.LittleEndian.AppendUint32(nil, uint32(number)))
	return fmt.Sprintf("%08X:%s", binary.LittleEndian.Uint32(alias), port)
}

// splitGID replaces NCCL's "(80FE/1A2B3CFEFF4D5E6F)": the two halves of a GID, each with its bytes in reverse.
func (w rewriter) splitGID(text string) (string, int) {
	slash := span(text, 0, hexDigit)
	end := span(text, slash+1, hexDigit)
	if end >= len(text) || text[slash] != '/' || text[end] != ')' {
		return "", 0
	}
	subnet, subnetErr := strconv.ParseUint(text[:slash], 16, 64)
	port, portErr := strconv.ParseUint(text[slash+1:end], 16, 64)
	if subnetErr != nil || portErr != nil || bits.Len64(port) <= 32 {
		return "", 0
	}
	alias := w.binaryAddress(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, subnet), port))
	return fmt.Sprintf("%X/%X", binary.LittleEndian.Uint64(alias), binary.LittleEndian.Uint64(alias[8:])), end
}

func (w rewriter) binaryAddress(raw []byte) []byte {
	address, _ := netip.AddrFromSlice(raw)
	alias, _ := w.addressIn(address.String(), len(address.String()), address)
	return netip.MustParseAddr(alias).AsSlice()
}

// hardware gives a MAC or a GUID one alias, however it is written.
func (w rewriter) hardware(text string) string {
	digits := strings.NewReplacer(":", "", "-", "", "0x", "").Replace(strings.ToLower(text))
	const macDigits = 12
	switch {
	case strings.Trim(digits, "0") == "", strings.Trim(digits, "f") == "", w.given[text] != nil:
		return text
	case len(digits) == macDigits:
		return w.learn(MAC, digits)
	}
	return w.learn(GUID, digits)
}

const shortContainerID = 12

// container gives the short and the long form of an id one alias.
func (w rewriter) container(id string) string {
	if isAll(id, hexDigit) {
		id = id[:min(len(id), shortContainerID)]
	}
	return w.learn(Container, id)
}

// identifier replaces the id that a part of a word begins with.
func (w rewriter) identifier(text string) (string, int) {
	const (
		uuid            = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
		fullContainerID = 64
		shortestID      = len("GPU-a")
	)
	if len(text) < shortestID {
		return "", 0
	}
	whole := func(shape string) int {
		if size := shaped(text, shape); !is(text, size, alnum) {
			return size
		}
		return 0
	}
	switch start, end := text[:3], span(text, 0, alnum); {
	case (start == "GPU" || start == "MIG") && text[3] == '-' && startsUUID(text[4:]):
		// CUDA takes any beginning of a UUID.
		id := text[4:]
		size := 4 + max(span(id, 0, hexDigit), shaped(id, uuid[:13]), shaped(id, uuid[:18]), shaped(id, uuid))
		if !is(text, size, alnum) {
			return w.scrambled(GPU, text[:size], 4), size
		}
	case (start == "enx" || start == "wlx") && end >= len("enx00") && isAll(text[3:end], hexDigit):
		return w.scrambled(MAC, text[:end], 3), end
	case whole(uuid) > 0:
		return w.alias(ID, strings.ToLower(text[:len(uuid)])), len(uuid)
	case whole("xx-xx-xx-xx-xx-xx") > 0 && hasAny(text[:17], letter):
		return w.hardware(text[:17]), 17
	case whole("ip-9-9-9-9") > 0:
		size := whole("ip-9-9-9-9")
		return w.learn(Host, text[:size]), size
	case end == fullContainerID && isAll(text[:end], hexDigit):
		return w.container(text[:end]), end
	case strings.HasPrefix(text, "0x") && end > shortContainerID:
		if e := w.entries[kindedName{GUID, fmt.Sprintf("%016s", strings.ToLower(text[2:end]))}]; e != nil {
			return e.use(), end
		}
	}
	return "", 0
}

// startsUUID tells what follows "GPU-" from the GPU's index.
func startsUUID(text string) bool {
	digits := text[:span(text, 0, hexDigit)]
	return len(digits) > len("127") || hasAny(digits, lower)
}

// scrambled changes each hex digit by those before it, so that a beginning of the name stays a beginning of the alias.
func (w rewriter) scrambled(kind Kind, name string, kept int) string {
	if w.given[name] != nil {
		return name
	}
	if e := w.entries[kindedName{kind, name}]; e != nil {
		return e.use()
	}
	const digits = "0123456789abcdef"
	folded, alias := strings.ToLower(name), []byte(name)
	for i := kept; i < len(name); i++ {
		if value := strings.IndexByte(digits, folded[i]); value >= 0 {
			alias[i] = digits[(value+int(w.digest(kind, folded[:i])[0]))%len(digits)]
		}
	}
	return w.record(kind, name, string(alias))
}
