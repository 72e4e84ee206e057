//go:build !linux

package active

import (
	"errors"
	"io"
)

// ServeNet needs Linux.
func ServeNet(io.Reader, io.Writer) error { return errors.ErrUnsupported }
