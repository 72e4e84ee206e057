package playbooks

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"io/fs"
)

// Three tests hold what is made from the YAML: book.gob, the manual's pages, and the names that bundles store.
//go:generate go test . ../diagnose/runbook ../probes/bundle -run CompiledBook|ManualIsCurrent|WhatBundlesStore -update

// compiled is the book after a checksum of its YAML. It decodes ten times faster than the YAML parses.
//
//go:embed book.gob
var compiled []byte

// Load reads the embedded playbooks. An edit counts at once, and go generate only makes it quick to load.
func Load() (*Book, error) {
	encoded, current := bytes.CutPrefix(compiled, checksum())
	if !current {
		return LoadFS(embedded)
	}
	var book Book
	return &book, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&book)
}

func checksum() []byte {
	names, _ := fs.Glob(embedded, "*/*.yaml") // the pattern is valid, and embedded files can be read
	var sum uint32
	for _, name := range names {
		text, _ := embedded.ReadFile(name)
		sum = crc32.Update(sum, crc32.IEEETable, text)
	}
	return binary.BigEndian.AppendUint32(nil, sum)
}
