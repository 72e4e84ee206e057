package nccl

import (
	"net/netip"

	"unstick/probes/facts"
)

// GIDSettings holds what decides NCCL's choice of GID on a RoCE port. An unknown version is taken to be a recent one.
type GIDSettings struct {
	Version facts.Version
	Index   string // NCCL_IB_GID_INDEX
	Family  string // NCCL_IB_ADDR_FAMILY
	Range   string // NCCL_IB_ADDR_RANGE
	RoCE    string // NCCL_IB_ROCE_VERSION_NUM
}

// Forced reports whether NCCL_IB_GID_INDEX decides.
func (s GIDSettings) Forced() bool { return Integer(s.Index, -1) >= 0 }

// GID gives the entry that NCCL takes, which may be an empty slot.
func GID(port facts.Port, settings GIDSettings) facts.GID {
	if settings.Forced() || settings.Version.Before(2, 21) {
		return port.GID(max(0, Integer(settings.Index, 0)))
	}
	wantIPv4, wantVersion := settings.Family != "AF_INET6", Integer(settings.RoCE, 2)
	subnet, err := netip.ParsePrefix(settings.Range)
	anySubnet := err != nil || subnet.Addr().Is4() != wantIPv4

	chosen := port.GID(0)
	for _, next := range port.GIDs {
		if next.Address.Is4() != wantIPv4 || !anySubnet && !subnet.Contains(next.Address.Addr) {
			continue
		}
		better := Global(next) && next.Version == wantVersion && (chosen.Version != next.Version || !Global(chosen))
		if better || chosen.Address.Is4() != wantIPv4 {
			chosen = next
		}
	}
	return chosen
}

// Global reports whether a GID is one that NCCL calls valid: set, and not IPv6 link-local.
func Global(gid facts.GID) bool {
	return gid.Address.Is4() || gid.Address.IsValid() && !gid.Address.IsLinkLocalUnicast()
}
