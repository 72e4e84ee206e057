package nodetest

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"reflect"
	"sync"
	"testing"

	"unstick/probes/facts"
)

// fleetFiles keeps what the readers make of the first node of each kind, since writing its files is slow.
var fleetFiles sync.Map

// Fleet gives the Snapshots of so many such nodes under one healthy job, for facts.Join. They are called gpu0001 and so
// on, and each has its own addresses, ranks, PIDs and counters. The caller may change any part of any of them.
func Fleet(t testing.TB, name string, size int) []facts.Snapshot {
	t.Helper()
	first := describe(t, name)
	first.Job.Nodes = size
	for i, d := range first.interfaces() {
		if d.Address.IsValid() {
			if d.Address.Contains(first.NFS) {
				first.NFS = netip.AddrFrom4([4]byte{10, byte(i), 255, 1})
			}
			d.Address = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i), 0, 1}), 16)
		}
	}
	files, known := fleetFiles.Load(name)
	if !known {
		files = readFiles(write(t, first))
		fleetFiles.Store(name, files)
	}
	snapshots := make([]facts.Snapshot, size)
	for i := range snapshots {
		own := files.(facts.Node)
		unshare(reflect.ValueOf(&own).Elem())
		n := first.sibling(i)
		n.renumber(own)
		snapshots[i] = n.running(own, 0)
	}
	return snapshots
}

func (n node) sibling(index int) *node {
	n.index, n.Host = index, facts.Host(fmt.Sprintf("gpu%04d", index+1))
	devices := make([]*device, len(n.devices))
	for i, d := range n.devices {
		devices[i] = new(*d)
		if devices[i].salt = string(n.Host); d.Address.IsValid() {
			devices[i].Address = netip.PrefixFrom(shifted(d.Address.Addr(), index), d.Address.Bits())
		}
	}
	n.devices = devices
	return &n
}

// renumber gives the first node's ports and GPUs this one's addresses.
func (n *node) renumber(files facts.Node) {
	if rdma := files.RDMA.Latest(); rdma != nil {
		for i, adapter := range rdma.Adapters {
			port := &adapter.Ports[0]
			if port.LID != 0 {
				port.LID += n.index * len(rdma.Adapters)
			}
			if port.GUID != "" {
				port.GUID = facts.HardwareAddress(fmt.Sprintf("0200:5e00:%04x:%04x", n.index, i))
			}
			for slot, gid := range port.GIDs {
				if gid.Address.Is4() {
					port.GIDs[slot].Address.Addr = shifted(gid.Address.Addr, n.index)
				}
			}
		}
	}
	if gpus := files.GPUs.Latest(); gpus != nil {
		for i := range gpus.List {
			gpus.List[i].UUID = fmt.Sprintf("GPU-%04x%04x-0000-4000-8000-00000000cafe", n.index, i)
		}
	}
}

func shifted(address netip.Addr, by int) netip.Addr {
	bytes := address.As4()
	binary.BigEndian.PutUint32(bytes[:], binary.BigEndian.Uint32(bytes[:])+uint32(by))
	return netip.AddrFrom4(bytes)
}

// unshare replaces all that a value points to with copies.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		unshare(own.Elem())
		v.Set(own)
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		own := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			own.SetMapIndex(key, value)
		}
		v.Set(own)
	}
}
