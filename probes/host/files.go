package host

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxPlainText is more than any one driver's or process's small file holds.
	maxPlainText = 64 << 10
	// maxLoaderCache is far more than any ld.so.cache.
	maxLoaderCache = 16 << 20
)

// PlainText is Text for a small file in whose place a capture may have anything, such as a FIFO.
func PlainText(path string) string {
	data, _ := Head(path, maxPlainText)
	return strings.TrimSpace(string(data))
}

// LinkName gives the last element of a link's target, such as a device's driver, or "" if there is no link.
func LinkName(path string) string {
	target, err := os.Readlink(path)
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

// OpenPaths yields what each descriptor of a process leads to, in no order. It touches none of the files.
func (m Machine) OpenPaths(pid int) iter.Seq[string] {
	return func(yield func(string) bool) {
		descriptors, _ := Names(m.Proc(pid, "fd"))
		for _, fd := range descriptors {
			if target, err := os.Readlink(m.Proc(pid, "fd", fd)); err == nil && !yield(target) {
				return
			}
		}
	}
}

// CachedLibraries lists the paths in the loader's cache.
func (m Machine) CachedLibraries() (paths []string) {
	cache, _ := Head(m.Resolve("etc/ld.so.cache"), maxLoaderCache)
	for name := range bytes.SplitSeq(cache, []byte{0}) {
		if bytes.HasPrefix(name, []byte("/")) {
			paths = append(paths, string(name))
		}
	}
	return paths
}
