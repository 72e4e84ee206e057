package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Go starts a thread for each core, and dies when one is refused. Threads count against "ulimit -u", which the workers
// and the user's job share with us, so a low limit gets fewer cores.
func init() {
	const allowedPerCore = 64
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil && limit.Cur/allowedPerCore < uint64(runtime.GOMAXPROCS(0)) {
		runtime.GOMAXPROCS(max(1, int(limit.Cur/allowedPerCore)))
	}
}
