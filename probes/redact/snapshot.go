package redact

import (
	"maps"
	"reflect"
	"slices"

	"unstick/probes/facts"
)

// Snapshot learns the names in s, and gives a copy with aliases. One that has them already is returned as it is.
// Copies share their Logs for as long as those of s stay the same, so neither may be changed afterwards.
func (t *Table) Snapshot(s facts.Snapshot) facts.Snapshot {
	if s.Aliased {
		return s
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	samples := s.Logs.Samples
	s.Logs.Samples = nil

	w := walker{rewriter: rewriter{Table: t, original: true}}
	w.learnFrom(reflect.ValueOf(&s).Elem())
	for i := range samples {
		if t.logs.find(&samples[i]) < 0 {
			w.learnFrom(reflect.ValueOf(&samples[i]).Elem())
		}
	}
	var aliased facts.Snapshot
	w.untilNothingIsLearnt(func(learnt int) {
		w.earlier = nil
		if t.logs.learnt == learnt {
			w.earlier = t.logs.texts
		}
		aliased = s
		w.rewrite(reflect.ValueOf(&aliased).Elem(), prose)
		aliased.Logs.Samples, aliased.Aliased = w.logSamples(samples, learnt), true
	})
	return aliased
}

// Copy is Table.Snapshot for facts that are no part of a Snapshot, such as those of a test.
func Copy[Facts any](t *Table, value Facts) (aliased Facts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := walker{rewriter: rewriter{Table: t, original: true}}
	w.learnFrom(reflect.ValueOf(&value).Elem())
	w.untilNothingIsLearnt(func(int) {
		aliased = value
		w.rewrite(reflect.ValueOf(&aliased).Elem(), prose)
	})
	return aliased
}

// untilNothingIsLearnt repeats a rewriting, since text may teach a name that earlier text holds too.
func (w *walker) untilNothingIsLearnt(rewrite func(learnt int)) {
	w.done = map[roleText]rewritten{}
	for {
		learnt := w.known.learnt
		// What was rewritten after the table last grew stands.
		maps.DeleteFunc(w.done, func(_ roleText, r rewritten) bool { return r.tableSize != w.size() })
		rewrite(learnt)
		if w.known.learnt == learnt {
			return
		}
	}
}

type logSample = facts.Sample[facts.Logs]

// cachedLogs spares a screen the largest fact, which seldom changes.
type cachedLogs struct {
	learnt            int
	original, aliased []logSample
	texts             map[roleText]rewritten // for a log that grows, most of whose lines stay
}

// find is quick, because DeepEqual does not look into a slice that both sides share.
func (c cachedLogs) find(sample *logSample) int {
	return slices.IndexFunc(c.original, func(old logSample) bool { return reflect.DeepEqual(&old, sample) })
}

func (w *walker) logSamples(samples []logSample, learnt int) []logSample {
	next := cachedLogs{learnt, slices.Clone(samples), slices.Clone(samples), w.earlier}
	for i := range samples {
		if at := w.logs.find(&samples[i]); at >= 0 && w.logs.learnt == next.learnt {
			next.aliased[i] = w.logs.aliased[at]
		} else {
			w.rewrite(reflect.ValueOf(&next.aliased[i]).Elem(), prose)
			next.texts = w.done
		}
	}
	if len(samples) > 0 {
		w.logs = next
	}
	return slices.Clone(next.aliased)
}
