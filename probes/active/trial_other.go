//go:build !linux

package active

import (
	"errors"
	"io"
	"os"
)

// ServeStorage needs Linux.
func ServeStorage(io.Reader, io.Writer) error { return errors.ErrUnsupported }

func scratchLog() (*os.File, error) { return nil, errors.ErrUnsupported }
