package active

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"unstick/probes/facts"
)

// On the wire, a caller sends the token and gets its digest back. Each message that follows begins with its own
// length, in two bytes, and is answered with one byte.
const (
	// connectWait covers three SYNs, and the 3 s after which the kernel gives up on ARP.
	connectWait = 3500 * time.Millisecond
	// answerWait covers three resends of a segment.
	answerWait = 2 * time.Second
	// callLimit and maxCallBytes bound what a caller with the token can ask of a listener.
	callLimit    = 15 * time.Second
	maxCallBytes = 256 << 10
	maxCallers   = 64
	lengthSize   = 2
)

// packetSizes are tried in turn, up to the largest that the connection allows: the least of IPv4 and IPv6, and the
// usual MTUs of tunnels, Ethernet, IPoIB and clouds.
var packetSizes = []int{576, 1280, 1400, 1450, 1500, 2044, 4092, 8896, 1<<16 - 1}

func greeting(token string) []byte {
	digest := sha256.Sum256([]byte(token))
	return digest[:]
}

func answerCalls(listener net.Listener, token string) {
	callers := make(chan struct{}, maxCallers)
	for {
		callers <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			answerCall(conn, token)
			_ = conn.Close()
			<-callers
		}()
	}
}

// answerCall says nothing to a caller without the token.
func answerCall(conn net.Conn, token string) {
	_ = conn.SetDeadline(time.Now().Add(connectWait))
	given := make([]byte, len(token))
	if _, err := io.ReadFull(conn, given); err != nil || subtle.ConstantTimeCompare(given, []byte(token)) != 1 {
		return
	}
	_ = conn.SetDeadline(time.Now().Add(callLimit))
	in := io.LimitReader(conn, maxCallBytes)
	for answer := greeting(token); ; answer = answer[:1] {
		var length uint16
		if _, err := conn.Write(answer); err != nil || binary.Read(in, binary.BigEndian, &length) != nil {
			return
		}
		if _, err := io.CopyN(io.Discard, in, int64(length)); err != nil {
			return
		}
	}
}

// placeCall believes a failure on an open connection only if a second one fails too.
func placeCall(ctx context.Context, address, token string) facts.NetCall {
	first := tryCall(ctx, address, token)
	if first.Outcome != facts.CallLostLarge && first.Outcome != facts.CallCut {
		return first
	}
	second := tryCall(ctx, address, token)
	if second.Outcome != facts.CallPassed && (second.Outcome != first.Outcome || second.Lost != first.Lost) {
		return facts.NetCall{Outcome: facts.CallUnknown, Error: "two tries failed in different ways, so packets may be lost at random"}
	}
	return second
}

func tryCall(ctx context.Context, address, token string) facts.NetCall {
	dialer := net.Dialer{Timeout: connectWait}
	opened, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return facts.NetCall{Outcome: outcomeOf(err), Error: reasonOf(err)}
	}
	conn := opened.(*net.TCPConn)
	defer func() { _ = conn.Close() }()
	_ = conn.SetLinger(0) // or the kernel would go on resending a lost segment for minutes
	answer := greeting(token)
	if err := exchange(conn, []byte(token), answer); err != nil {
		return facts.NetCall{Outcome: facts.CallCut, Error: reasonOf(err)}
	}
	return sendSizes(conn, answer[:1])
}

// sendSizes writes one segment at a time, so that neither offloads nor TCP can hide its size from the path.
func sendSizes(conn *net.TCPConn, answer []byte) facts.NetCall {
	call := facts.NetCall{Outcome: facts.CallPassed}
	for _, size := range packetSizes {
		before, headers, err := stateOf(conn)
		if err != nil {
			return facts.NetCall{Outcome: facts.CallUnknown, Error: reasonOf(err)}
		}
		message := make([]byte, max(lengthSize, min(size-headers, int(before.Snd_mss))))
		if len(message)+headers <= call.Passed {
			break
		}
		binary.BigEndian.PutUint16(message, uint16(len(message)-lengthSize))
		err = exchange(conn, message, answer)
		after, _, _ := stateOf(conn)
		switch {
		case err == nil:
		case errors.Is(err, os.ErrDeadlineExceeded) && after.Unacked == 0 && after.Notsent_bytes == 0:
			return facts.NetCall{Outcome: facts.CallUnknown, Error: "the packets arrived, but the other node was too busy to answer"}
		case errors.Is(err, os.ErrDeadlineExceeded) && call.Passed > 0:
			call.Outcome, call.Lost = facts.CallLostLarge, len(message)+headers
			return call
		default:
			return facts.NetCall{Outcome: facts.CallCut, Error: reasonOf(err)}
		}
		// A router that objected has made the kernel send it again in pieces.
		call.Passed, call.PathMTU = min(len(message), int(after.Snd_mss))+headers, int(after.Pmtu)
		call.RoundTrip = time.Duration(max(1, after.Min_rtt)) * time.Microsecond
	}
	return call
}

func exchange(conn net.Conn, message, want []byte) error {
	_ = conn.SetDeadline(time.Now().Add(answerWait))
	if _, err := conn.Write(message); err != nil {
		return err
	}
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return errors.New("something else answered")
	}
	return nil
}

// stateOf also gives the size of the headers that each segment has.
func stateOf(conn *net.TCPConn) (info unix.TCPInfo, headers int, err error) {
	const ipv4, ipv6, tcp, timestamps, hasTimestamps = 20, 40, 20, 12, 1
	raw, err := conn.SyscallConn()
	if err != nil {
		return info, 0, err
	}
	var got *unix.TCPInfo
	closed := raw.Control(func(fd uintptr) { got, err = unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO) })
	if err = errors.Join(closed, err); err != nil {
		return info, 0, err
	}
	headers = ipv4 + tcp
	if conn.RemoteAddr().(*net.TCPAddr).IP.To4() == nil {
		headers = ipv6 + tcp
	}
	if got.Options&hasTimestamps != 0 {
		headers += timestamps
	}
	return *got, headers, nil
}

func outcomeOf(err error) facts.CallOutcome {
	switch {
	case isTimeout(err):
		return facts.CallSilent
	case errors.Is(err, unix.ECONNREFUSED), errors.Is(err, unix.ECONNRESET), errors.Is(err, os.ErrPermission):
		return facts.CallRefused
	case errors.Is(err, unix.EHOSTUNREACH), errors.Is(err, unix.ENETUNREACH), errors.Is(err, unix.EINVAL): // the last from a blackhole route
		return facts.CallUnreachable
	}
	return facts.CallUnknown
}

func isTimeout(err error) bool {
	failure, is := errors.AsType[net.Error](err)
	return is && failure.Timeout()
}

// reasonOf leaves out the ports, which mean nothing once the test is over.
func reasonOf(err error) string {
	errno, is := errors.AsType[unix.Errno](err)
	switch {
	case isTimeout(err):
		return "no answer"
	case is:
		return errno.Error()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "closed without an answer"
	}
	return facts.Clean(err.Error())
}
