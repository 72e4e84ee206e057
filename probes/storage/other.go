//go:build !linux

package storage

import (
	"errors"
	"io/fs"

	"unstick/probes/facts"
)

// Only captures are read here, and nothing in them is touched.

func (user) become() bool                                             { return false }
func examine(*facts.Directory, string, fs.FileInfo, user, bool) error { return errors.ErrUnsupported }
func attributesOf(string) []string                                    { return nil }
func isDirectory(uint64) bool                                         { return false }
func openedWith(uint64) facts.OpenFile                                { return facts.OpenFile{} }
func (*reader) readQuotas(*facts.Directory, string)                   {}

var writeCalls []int
