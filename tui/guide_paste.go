package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Paster is a Source that reads text from a chat.
type Paster interface {
	// SetPastes gives all the texts for the rounds to come.
	SetPastes(pastes []string)
}

// maxPaste is far more than a chat carries.
const maxPaste = 16 << 20

func (g *guide) pasted() []string {
	if len(g.pastes) == 0 {
		return nil
	}
	return g.pastes[len(g.pastes)-1]
}

func (g *guide) paste(m *model, text string) tea.Cmd {
	paster, can := m.Source.(Paster)
	// A terminal sends each line end of a paste as a return, which in a log would redraw a progress bar.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	switch {
	case !can && m.dictating():
		m.notice = "The paste was ignored: a bundle takes answers, but no more text."
		return nil
	case !can:
		m.notice = "The paste was ignored. Only dictation (--manual) reads pasted text."
		return nil
	case strings.TrimSpace(text) == "":
		m.notice = "The paste was empty."
		return nil
	case len(text) > maxPaste:
		m.notice = fmt.Sprintf("A paste may have %d MiB. Save this as a file, and give unstick that.", maxPaste>>20)
		return nil
	}
	text = strings.TrimRight(text, "\n") + "\n"
	made, kept := g.fix, g.pasted()
	if made != nil {
		kept = nil
	}
	g.pastes = append(g.pastes, append(slices.Clone(kept), text))
	paster.SetPastes(g.pasted())
	return g.round(m, func(before view, err error) {
		if err != nil {
			g.pastes = g.pastes[:len(g.pastes)-1]
			paster.SetPastes(g.pasted())
			g.tell(m, "PASTE", "It could not be read", row{text: m.aliased(err.Error())})
			return
		}
		if made != nil {
			before.snapshot.Logs = facts.Fact[facts.Logs]{}
		}
		g.tellRecognised(m, before, made, strings.Count(text, "\n"))
	})
}

func (g *guide) tellRecognised(m *model, before view, made *fix, lines int) {
	recognised := news(before.snapshot.Logs.Latest(), m.snapshot.Logs.Latest())
	rows := []row{{label: "Read", text: verdict.Count(lines, "line") + "."}, {label: "Found", text: strings.Join(recognised, ", ") + ".", kind: loud}}
	title, changed := "Text was recognised", gist(before.result) != gist(m.result)
	if len(recognised) == 0 && (!changed || made != nil) {
		title = "Nothing new was recognised"
		rows[1] = row{text: "unstick reads job logs, dmesg, cufile.log, gdscheck, stack dumps, RAS reports and nccl-tests. Read any other output yourself, and choose the answer that fits."}
	} else if len(recognised) == 0 {
		rows = rows[:1]
	}
	if changed || made != nil {
		g.move(m, g.onwards(m, "", onThePath))
	}
	if made != nil {
		g.tellChanges(m, before, made)
		g.news.rows = append(rows, g.news.rows...)
		return
	}
	if changed {
		rows = append(rows, row{label: "Verdict", text: gist(m.result), kind: loud}, row{label: "Because", text: m.result.Summary, spare: true})
	} else {
		rows = append(rows, row{label: "Verdict", text: "The same as before."})
	}
	g.tell(m, "PASTE", title, rows...)
	g.news.undoable = true
}

func (g *guide) undoPaste(m *model) tea.Cmd {
	if len(g.pastes) == 0 {
		m.notice = "There is no paste to undo. To take an answer back, type 0 at its step."
		return nil
	}
	g.pastes = g.pastes[:len(g.pastes)-1]
	m.Source.(Paster).SetPastes(g.pasted())
	return g.round(m, func(_ view, err error) {
		if err != nil {
			g.tell(m, "PASTE", "The rest could not be read", row{text: m.aliased(err.Error())})
			return
		}
		g.move(m, g.onwards(m, "", onThePath))
		m.notice = "The last paste is undone."
	})
}

// news names what the scanner has found that it had not before.
func news(before, now *facts.Logs) (found []string) {
	old := tally(before)
	for i, kind := range tally(now) {
		if more := kind.count - old[i].count; more > 0 {
			found = append(found, verdict.Count(more, kind.noun))
		}
	}
	return found
}

type tallied struct {
	noun  string
	count int
}

func tally(found *facts.Logs) []tallied {
	if found == nil {
		found = &facts.Logs{}
	}
	known := map[facts.Line]int{} // several signatures may know one line
	for _, match := range found.Matches {
		if match.Signature != "" {
			known[match.Line] = max(known[match.Line], match.Count)
		}
	}
	messages := 0
	for _, count := range known {
		messages += count
	}
	return []tallied{
		{"known message", messages},
		{"logged rank", len(found.Processes)},
		{"NCCL set-up line", len(found.Remarks)},
		{"watchdog report", len(found.Watchdogs.Alarms) + len(found.Watchdogs.RollCalls) + len(found.Watchdogs.Fingerprints)},
		{"exception", len(found.Deaths.Exceptions)},
		{"exit report", len(found.Deaths.Exits)},
		{"stack dump", len(found.Stacks.Processes)},
		{"flight recorder dump", len(found.Recorders.Dumps)},
		{"RAS report", len(found.RAS.Reports) + len(found.RAS.Dead)},
		{"benchmark run", len(found.Benchmarks)},
		{"cuFile line", found.GDS.Lines},
		{"gdscheck report", len(found.GDS.Checks)},
		{"nvidia-fs report", len(found.GDS.Stats)},
	}
}
