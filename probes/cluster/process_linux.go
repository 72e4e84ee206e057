package cluster

import "syscall"

// tiedToUs gives a launcher no terminal to prompt on, and ends it even if we are killed.
func tiedToUs() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
