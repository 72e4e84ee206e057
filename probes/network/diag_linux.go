package network

import (
	"encoding/binary"
	"errors"
	"net"
	"time"
	"unsafe"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

// This file asks the kernel for TCP sockets. The library's own call decodes and keeps every socket of the namespace.

// diagRequest is struct inet_diag_req_v2.
type diagRequest struct {
	family, protocol, extensions, _ uint8
	states                          uint32
	_                               [48]byte
}

// diagAnswer is struct inet_diag_msg.
type diagAnswer struct {
	family, state, _, resends        uint8
	localPort, remotePort            [2]byte
	local, remote                    [16]byte
	_                                [16]byte
	recvQueue, sendQueue, uid, inode uint32
}

func portOf(raw [2]byte) uint16 { return binary.BigEndian.Uint16(raw[:]) }

// bytesOf gives the memory of one of the kernel's structs.
func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// tcpFromNetlink visits the sockets of the calling thread's namespace that are in one of the states.
func tcpFromNetlink(states []uint8, visit func(tcpEntry)) error {
	var answer diagAnswer
	var attributes []byte
	describe := func() facts.Socket { return answer.socket(attributes) }
	// PyTorch reaches IPv4 peers through IPv6 sockets too.
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		query := diagRequest{family: family, protocol: unix.IPPROTO_TCP, extensions: 1 << (netlink.INET_DIAG_INFO - 1)}
		for _, state := range states {
			query.states |= 1 << state
		}
		request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP)
		request.AddRawData(bytesOf(&query))
		err := request.ExecuteIter(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY, func(message []byte) bool {
			attributes = message[copy(bytesOf(&answer), message):]
			visit(tcpEntry{uint64(answer.inode), answer.uid, portOf(answer.localPort), portOf(answer.remotePort), describe})
			return true
		})
		// A kernel without IPv6 has no handler for it.
		if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) && (family == unix.AF_INET || !errors.Is(err, unix.ENOENT)) {
			return err
		}
	}
	return nil
}

func (a *diagAnswer) socket(attributes []byte) facts.Socket {
	size := net.IPv6len
	if a.family == unix.AF_INET {
		size = net.IPv4len
	}
	socket := facts.Socket{
		State: socketStates[a.state], RecvQueue: int(a.recvQueue), Resends: int(a.resends),
		Local:  facts.Endpoint{Address: facts.AddressOf(a.local[:size]), Port: portOf(a.localPort)},
		Remote: facts.Endpoint{Address: facts.AddressOf(a.remote[:size]), Port: portOf(a.remotePort)},
	}
	if socket.State != facts.Established {
		return socket
	}
	var info unix.TCPInfo // an older kernel fills only its start
	list, _ := nl.ParseRouteAttr(attributes)
	for _, attribute := range list {
		if attribute.Attr.Type == netlink.INET_DIAG_INFO {
			copy(bytesOf(&info), attribute.Value)
		}
	}
	socket.SendQueue, socket.MSS, socket.SinceAck = int(a.sendQueue), int(info.Snd_mss), time.Duration(info.Last_ack_recv)*time.Millisecond
	socket.Traffic = facts.Traffic{
		Sent: info.Bytes_acked, Received: info.Bytes_received, SentPackets: uint64(info.Data_segs_out), ReceivedPackets: uint64(info.Data_segs_in),
	}
	socket.Resent = uint64(info.Total_retrans)
	return socket
}
