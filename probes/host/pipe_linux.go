package host

import (
	"os"

	"golang.org/x/sys/unix"
)

// WidenPipe lets a writer run further ahead of us, where that is allowed. With the usual 64 KiB, the two take turns.
func WidenPipe(pipe *os.File) {
	const mostForAnyUser = 1 << 20
	_, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, mostForAnyUser)
}
