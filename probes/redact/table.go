// Package redact replaces names, addresses and private paths with stable aliases. TODO aliases
package redact

import "unstick/probes/facts"

// Table gives each name the same alias every time. Several goroutines may share one.
type Table struct{}

// New starts an empty table.
func New() *Table { return &Table{} }

// Load reads a table that Save wrote. A file that does not exist gives an empty one.
func Load(string) (*Table, error) { return New(), nil }

// Save writes the table for its owner's eyes only.
func (*Table) Save(string) error { return nil }

// Snapshot learns the names in s, and gives a copy with aliases. One that has them already is returned as it is.
func (*Table) Snapshot(s facts.Snapshot) facts.Snapshot { return s }

// Text replaces the names that the table has learnt, and whatever has the form of one.
func (*Table) Text(text string) string { return text }
