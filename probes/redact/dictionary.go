package redact

import "strings"

// dictionary finds learnt names in text, at a cost that does not depend on how many there are.
// It also holds the aliases, so that they are passed over whole.
type dictionary struct {
	names   map[string]*entry
	longest map[string]int // of the names that begin with a segment
	// learnt counts the names. Text that was rewritten at a lower count may still hold one.
	learnt int
}

const (
	maxName = 255
	// foldedFrom is the length from which a name is known in any case. "gpu0" may be a host, while "GPU0" is not.
	foldedFrom = 6
)

func newDictionary() dictionary {
	return dictionary{names: map[string]*entry{}, longest: map[string]int{}}
}

func (d *dictionary) learn(name string, e *entry) {
	// A host's name says more than a folder's that is spelt the same.
	if old := d.names[name]; old != nil && (old.Kind != Path || e.Kind == Path) || len(name) > maxName || isCommon(name) {
		return
	}
	d.learnt++
	d.insert(strings.Clone(name), e)
	if len(name) >= foldedFrom && e.Kind != Path {
		d.insert(strings.ToLower(strings.Clone(name)), e)
	}
}

func (d *dictionary) insert(name string, e *entry) {
	head := name[:span(name, 0, alnum)]
	d.names[name], d.longest[head] = e, max(d.longest[head], len(name))
}

// find gives the longest name that text begins with, and that ends where a segment does.
func (d *dictionary) find(text string) (e *entry, size int) {
	head := text[:span(text, 0, alnum)]
	if e, size = d.findExactly(text, d.longest[head]); e != nil || !hasAny(head, upper) || len(text) < foldedFrom {
		return e, size
	}
	var buffer [maxName]byte
	longest := d.longest[string(appendLower(buffer[:0], head))]
	if longest < foldedFrom {
		return nil, 0
	}
	e, size = d.findExactly(string(appendLower(buffer[:0], text[:min(len(text), longest+1)])), longest)
	if size < foldedFrom || e.Kind == Path {
		return nil, 0
	}
	return e, size
}

func (d *dictionary) findExactly(text string, longest int) (*entry, int) {
	for size := min(longest, len(text)); size > 0; size-- {
		if !is(text, size, alnum) {
			if e := d.names[text[:size]]; e != nil {
				return e, size
			}
		}
	}
	return nil, 0
}
