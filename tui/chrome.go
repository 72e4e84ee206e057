package tui

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

func (m *model) header() string {
	if s := m.aside(); s != nil {
		return heading.Reverse(true).Render(" unstick ") + " " + s.subject()
	}
	left := heading.Reverse(true).Render(" unstick ") + " " + m.result.Subject
	right := quiet.Render("as of " + m.snapshot.Now.Local().Format(time.TimeOnly))
	switch {
	case m.probing && m.Guided:
		right = "checking"
	case m.probing:
		right = accent.Render(m.spinner.View() + " probing")
	case m.whole.focus != "":
		right = quiet.Render("esc: back to the whole job")
	case m.whole.walking && !m.Guided:
		right = accent.Render("comparing the nodes")
	case m.host != nil:
		right = quiet.Render("esc: back to the drill")
	case m.Demos != nil:
		right = quiet.Render("demo: " + m.Demos[m.Demo].Name)
	case m.snapshot.Dictated:
		right = quiet.Render(m.Symptom)
	}
	if badge := m.privacyBadge(); badge != "" {
		right = badge + " " + right
	}
	return spread(left, right, m.width-1)
}

// footer drops the least needed keys first, and always keeps help and quit.
func (m *model) footer() string {
	if m.notice != "" {
		return " " + strong.Render(m.notice)
	}
	hints, always := m.top().hints(m), []key.Binding{relabel(keys.help, "help"), keys.quit}
	if m.typing() {
		always = []key.Binding{bind("ctrl+c", "quit")}
	}
	if m.aside() != nil {
		hints = slices.DeleteFunc(hints, func(hint key.Binding) bool { return slices.Equal(hint.Keys(), keys.save.Keys()) })
	}
	for {
		var parts []string
		for _, binding := range slices.Concat(hints, always) {
			parts = append(parts, strong.Render(binding.Help().Key)+" "+quiet.Render(binding.Help().Desc))
		}
		if line := " " + strings.Join(parts, "  "); ansi.StringWidth(line) <= m.width || len(hints) == 0 {
			return line
		}
		hints = hints[:len(hints)-1]
	}
}

func (m *model) copy(text string) tea.Cmd {
	if text == "" {
		m.notice = "There is no command to copy here."
		return nil
	}
	lead := "Copied: "
	if m.snapshot.Aliased {
		lead = "Copied, with any aliases to replace: "
	}
	m.notice = lead + strings.ReplaceAll(text, "\n", " ")
	return tea.SetClipboard(text)
}

// saveReport never overwrites a file. On a node the working directory is often read-only, so it has a second place.
func saveReport(result verdict.Result) tea.Cmd {
	return func() tea.Msg {
		var err error
		for _, dir := range []string{".", os.TempDir()} {
			var file *os.File
			if file, err = os.CreateTemp(dir, time.Now().Format("unstick-report-20060102-150405")+"-*.md"); err != nil {
				continue
			}
			if err = errors.Join(report.Markdown(file, result), file.Close()); err == nil {
				return savedMsg{path: file.Name()}
			}
			_ = os.Remove(file.Name()) // half a report is worse than none
		}
		return savedMsg{err: err}
	}
}

// savedMsg tells where a report or a bundle went, or why it could not be saved.
type savedMsg struct {
	path, remark string
	err          error
}

// deliver leaves the file's own name as it is, so that it can be found.
func (msg savedMsg) deliver(m *model) tea.Cmd { //nolint:unparam // as screenMsg has it
	if dir, name := filepath.Split(filepath.Clean(msg.path)); msg.err == nil {
		m.notice = "Saved " + m.aliased(dir) + name + msg.remark
	} else {
		m.notice = "Could not save: " + m.aliased(msg.err.Error())
	}
	return nil
}
