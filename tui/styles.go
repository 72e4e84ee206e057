package tui

import (
	"charm.land/lipgloss/v2"

	"unstick/diagnose/verdict"
)

// Only the terminal's own palette is used. It suits a light theme and a dark one, and needs no query to the terminal.
var (
	plain    = lipgloss.NewStyle()
	strong   = plain.Bold(true)
	quiet    = plain.Faint(true)
	selected = plain.Reverse(true)
	accent   = plain.Foreground(lipgloss.Cyan)
	good     = plain.Foreground(lipgloss.Green)
	bad      = plain.Foreground(lipgloss.Red)
	doubtful = plain.Foreground(lipgloss.Yellow)
	heading  = accent.Bold(true)
	command  = accent
)

// look is how a status shows. The mark and the word carry it without the colour.
type look struct {
	mark, word string
	style      lipgloss.Style
}

var statusLooks = map[verdict.Status]look{
	verdict.Pass:    {"✓", "pass", good},
	verdict.Fail:    {"✗", "FAIL", bad.Bold(true)},
	verdict.Suspect: {"!", "suspect", doubtful},
	verdict.Unknown: {"?", "unknown", plain},
	verdict.Skipped: {"┊", "skipped", quiet},
	verdict.Pending: {"·", "checking", quiet},
}

var rankLooks = map[verdict.RankState]look{
	verdict.Culprit: {"✗", "culprit", bad.Bold(true)},
	verdict.Waiting: {"o", "waiting", doubtful},
	verdict.Silent:  {"·", "silent", plain},
	verdict.Done:    {"✓", "done", good},
}

var verdictLooks = map[verdict.Verdict]look{
	verdict.Clear:        {"✓", "CLEAR", good},
	verdict.Fault:        {"✗", "FAULT", bad},
	verdict.Inconclusive: {"?", "INCONCLUSIVE", doubtful},
}
