package facts

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Host is the name of a node. Like Address, Path and User, it has its own type so that redaction can find it.
type Host string

// Short cuts the name at its first dot, as NCCL does in its log lines.
func (h Host) Short() Host {
	short, _, _ := strings.Cut(string(h), ".")
	return Host(short)
}

// Path is the name of a file.
type Path string

// AsArgument gives it so that no command takes it for an option.
func (p Path) AsArgument() string {
	if strings.HasPrefix(string(p), "-") {
		return "./" + string(p)
	}
	return string(p)
}

// User is the name of an account.
type User string

// Address is an IP address, never IPv4-mapped and without a zone.
type Address struct{ netip.Addr }

// AddressOf converts the bytes that the kernel reports.
func AddressOf(ip []byte) Address {
	addr, _ := netip.AddrFromSlice(ip)
	return Address{addr.Unmap()}
}

// ParseAddress returns the zero Address when text is not an IP address.
func ParseAddress(text string) Address {
	addr, _ := netip.ParseAddr(text)
	return Address{addr.Unmap().WithZone("")}
}

// Endpoint is one end of a TCP connection.
type Endpoint struct {
	Address Address `json:"address"`
	Port    uint16  `json:"port"`
}

func (e Endpoint) String() string { return netip.AddrPortFrom(e.Address.Addr, e.Port).String() }

// Version is an NCCL release. The zero Version is unknown.
type Version struct{ Major, Minor, Patch int }

// ParseVersion reads "2.21.5", and returns the zero Version for anything else.
func ParseVersion(text string) Version {
	var numbers [3]int
	parts := strings.Split(text, ".")
	if len(parts) != len(numbers) {
		return Version{}
	}
	for i, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil {
			return Version{}
		}
		numbers[i] = n
	}
	return Version{numbers[0], numbers[1], numbers[2]}
}

// Known reports whether the version was read.
func (v Version) Known() bool { return v != Version{} }

// Before reports whether the version is known to be older than major.minor.
func (v Version) Before(major, minor int) bool {
	return v.Known() && cmp.Or(cmp.Compare(v.Major, major), cmp.Compare(v.Minor, minor)) < 0
}

// Since reports whether the version is known to be major.minor or newer.
func (v Version) Since(major, minor int) bool { return v.Known() && !v.Before(major, minor) }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) error {
	*v = ParseVersion(string(text))
	return nil
}
