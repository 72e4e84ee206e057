//go:build !linux

package cluster

import "syscall"

// tiedToUs gives a launcher no terminal to prompt on. If we are killed, the end of its input ends it.
func tiedToUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
