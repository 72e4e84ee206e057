package redact

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"unstick/probes/facts"
)

const (
	fileVersion = 1
	maxFileSize = 256 << 20 // some millions of names
)

type savedTable struct {
	Version int           `json:"unstick_aliases"`
	Key     string        `json:"key"`
	Aliases []Replacement `json:"aliases"`
}

// IsTable reports whether a file that begins so is one that Save wrote.
func IsTable(head []byte) bool { return bytes.HasPrefix(head, []byte(`{"unstick_aliases":`)) }

// Load reads a table that Save wrote. A file that does not exist gives an empty one.
func Load(path string) (*Table, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return New(), nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is not an alias table", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var saved savedTable
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &saved)
	key, keyErr := hex.DecodeString(saved.Key)
	switch {
	case saved.Version > fileVersion:
		return nil, fmt.Errorf("the alias table %s has format %d and this unstick reads up to %d: use a newer unstick", path, saved.Version, fileVersion)
	case err != nil || saved.Version < 1 || keyErr != nil || len(key) != keySize:
		return nil, fmt.Errorf("%s is not an alias table, or is damaged", path)
	}
	t := withKey(key)
	for _, r := range saved.Aliases {
		if r.Name == "" || r.Alias == "" {
			return nil, fmt.Errorf("the alias table %s is damaged: an entry lacks its name or its alias", path)
		}
		if r.Alias != facts.Printable(r.Alias) {
			return nil, fmt.Errorf("the alias table %s is damaged: the alias %q holds a control character", path, r.Alias)
		}
		switch e := t.add(r); r.Kind {
		case Host, Domain, User, Job, Serial, Container, GUID, MAC:
			t.known.learn(r.Name, e)
		case Address:
			if address, err := netip.ParseAddr(r.Name); err == nil {
				t.addresses[address] = t.permute(address)
			}
		}
	}
	return t, nil
}

// Save writes the table for its owner's eyes only, with a name on each line so that grep finds an alias.
func (t *Table) Save(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot save the alias table: %s is not a file", path)
	}
	text := fmt.Appendf(nil, `{"unstick_aliases":%d,"key":"%x","aliases":[`, fileVersion, t.key)
	for i, r := range t.list(func(*entry) bool { return true }) {
		if i > 0 {
			text = append(text, ',')
		}
		line, _ := json.Marshal(r) // of strings alone
		text = append(append(text, '\n'), line...)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".unstick-aliases-*")
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.Write(append(text, "\n]}\n"...))
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot save the alias table %s: %w", path, err)
	}
	return nil
}
