package redact

import "reflect"

// Copy is Table.Snapshot for facts that are no part of a Snapshot, such as those of a test.
func Copy[Facts any](t *Table, value Facts) Facts {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := walker{rewriter: rewriter{Table: t, original: true}}
	w.learnFrom(reflect.ValueOf(&value).Elem())
	for {
		learnt, aliased := t.known.learnt, value
		w.done = map[roleText]rewritten{}
		if w.rewrite(reflect.ValueOf(&aliased).Elem(), prose); t.known.learnt == learnt {
			return aliased
		}
	}
}
