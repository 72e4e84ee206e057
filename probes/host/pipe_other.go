//go:build !linux

package host

import "os"

// WidenPipe does nothing, since only Linux can.
func WidenPipe(*os.File) {}
