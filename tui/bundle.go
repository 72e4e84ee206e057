package tui

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/bundle"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// saveBundle always uses aliases, whatever the screen shows: a bundle is made to be sent.
func (m *model) saveBundle() tea.Cmd {
	if m.probing {
		m.notice = "Not everything has been read yet. Press B again once it has."
		return nil
	}
	m.notice = "Saving a bundle..."
	ctx, options, known, result := m.ctx, m.Options, m.known, m.result
	if known.Whole() {
		result = m.walker.result
	}
	return m.save(func() tea.Msg {
		data, err := bundle.Encode(options.Aliases.Snapshot(WithExcerpts(ctx, options.Source, known, result)), options.Symptom, bundle.TableOf(options.Source, options.Aliases.Fingerprint()))
		if err != nil {
			return savedMsg{err: err}
		}
		name := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]) + ".unstick"
		return saveSomewhere(", with aliases", func(dir string) (string, error) {
			path := filepath.Join(dir, name)
			return path, bundle.Save(context.WithoutCancel(ctx), path, data, false)
		})
	})
}

// WithExcerpts adds what the log view would have read from the files, for whoever will not have them.
func WithExcerpts(ctx context.Context, source Source, snapshot facts.Snapshot, result verdict.Result) facts.Snapshot {
	// A live capture is to end within 3 s. Whoever names large logs expects to wait for them.
	const forFoundLogs, forNamedLogs = time.Second, 20 * time.Second
	found := snapshot.Logs.Latest()
	if found == nil {
		return snapshot
	}
	limit := forFoundLogs
	if found.Supplied {
		limit = forNamedLogs
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The Source is asked first: a bundle's paths are another machine's, and a mount may have hung.
	first := slices.IndexFunc(found.Files, logs.CanReadAgain)
	if first < 0 {
		return snapshot
	}
	if _, err := source.Excerpt(ctx, found.Files[first], 1); err != nil {
		return snapshot
	}
	snapshot.Logs.Samples = slices.Clone(snapshot.Logs.Samples)
	for i := range snapshot.Logs.Samples {
		snapshot.Logs.Samples[i].Value.Excerpts = nil // only the latest are ever shown
	}
	snapshot.Logs.Latest().Excerpts = slices.Concat(found.Excerpts, logs.Digest(ctx, found, interestOf(result)))
	return snapshot
}

func interestOf(result verdict.Result) (interest logs.Interest) {
	cite := func(evidence []verdict.Evidence) {
		for _, item := range evidence {
			if item.Line > 0 {
				interest.Cited = append(interest.Cited, logs.Place{File: item.File, Line: item.Line})
			}
		}
	}
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		cite(cause.Evidence)
		interest.Culprits = append(interest.Culprits, cause.Ranks...)
	}
	for _, step := range result.Steps {
		cite(step.Evidence)
	}
	return interest
}

func (m *model) fromBundle() bool {
	_, is := m.Source.(*bundle.Source)
	return is
}
