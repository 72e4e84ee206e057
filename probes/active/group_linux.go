package active

import "syscall"

// ownGroup lets one signal reach the program's children too. If unstick itself is killed, so is the program.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
