package redact

import (
	"net/netip"
	"slices"

	"unstick/probes/facts"
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

var (
	// universal addresses mean the same at every site, and stay: unspecified, loopback, multicast and netmasks,
	// an empty GID, and the bridges of Docker and libvirt.
	universal = prefixes("0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3", "::/127", "ff00::/8", "fe80::/127",
		"172.17.0.0/24", "172.18.0.0/31", "172.19.0.0/31", "192.168.122.0/31")
	// An alias is in one of these ranges exactly when its address is.
	pinned = append(prefixes("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16",
		"fe80::/64", "fc00::/7", "2000::/3", "::ffff:0:0/96"), universal...)
)

// permute flips each bit by a keyed function of the bits before it, as Crypto-PAn does. Two aliases therefore share
// exactly as many leading bits as their addresses. No bit flips on the way to a pinned range, and the first after that always does.
func (t *Table) permute(address netip.Addr) netip.Addr {
	if slices.ContainsFunc(universal, func(p netip.Prefix) bool { return p.Contains(address) }) {
		return address
	}
	fixed := 0
	for _, p := range pinned {
		if p.Addr().BitLen() == address.BitLen() {
			for fixed < p.Bits() && netip.PrefixFrom(p.Addr(), fixed).Contains(address) {
				fixed++
			}
		}
	}
	original, alias := address.AsSlice(), address.AsSlice()
	var before, noise [16]byte
	for bit := range address.BitLen() {
		mask := byte(0x80) >> (bit % 8)
		before[bit/8] |= mask // marks the length
		t.cipher.Encrypt(noise[:], before[:])
		if bit == fixed || bit > fixed && noise[len(original)-1]&1 != 0 {
			alias[bit/8] ^= mask
		}
		before[bit/8] &^= mask &^ original[bit/8]
	}
	permuted, _ := netip.AddrFromSlice(alias)
	return permuted
}

func (t *Table) address(address netip.Addr) netip.Addr {
	switch {
	case !address.IsValid():
		return address
	case address.Is4In6():
		return netip.AddrFrom16(t.address(address.Unmap()).As16())
	}
	address = address.WithZone("")
	alias, known := t.addresses[address]
	if !known {
		alias = t.permute(address)
		t.addresses[address] = alias
	}
	if alias != address {
		t.record(Address, address.String(), alias.String())
	}
	return alias
}

// subnet keeps a subnet's own address at its start. One with an interface's address, as in 10.1.2.3/24, keeps that.
func (t *Table) subnet(subnet netip.Prefix) netip.Prefix {
	if !subnet.IsValid() || subnet != subnet.Masked() || subnet.IsSingleIP() || subnet.Addr().Is4In6() {
		return netip.PrefixFrom(t.address(subnet.Addr()), subnet.Bits())
	}
	alias := netip.PrefixFrom(t.permute(subnet.Addr()), subnet.Bits()).Masked()
	if alias != subnet {
		t.record(Address, subnet.String(), alias.String())
	}
	return alias
}

// ranges cuts each range into whole subnets, because aliases keep subnets and not order.
func (t *Table) ranges(ranges []facts.AddressRange) (aliases []facts.AddressRange) {
	for _, r := range ranges {
		if !r.First.IsValid() || r.First.BitLen() != r.Last.BitLen() {
			aliases = append(aliases, facts.AddressRange{First: facts.Address{Addr: t.address(r.First.Addr)}, Last: facts.Address{Addr: t.address(r.Last.Addr)}})
			continue
		}
		for first := r.First.Addr; first.IsValid() && !r.Last.Less(first); {
			block := netip.PrefixFrom(first, first.BitLen())
			for block.Bits() > 0 {
				wider := netip.PrefixFrom(first, block.Bits()-1)
				if wider != wider.Masked() || r.Last.Less(lastOf(wider)) {
					break
				}
				block = wider
			}
			aliases, first = append(aliases, facts.RangeOf(t.subnet(block))), lastOf(block).Next()
		}
	}
	return aliases
}

// lastOf never changes the family, which RangeOf does for a block that ends among the IPv4-mapped addresses.
func lastOf(block netip.Prefix) netip.Addr {
	last := facts.RangeOf(block).Last.Addr
	if block.Addr().Is6() {
		return netip.AddrFrom16(last.As16())
	}
	return last
}
