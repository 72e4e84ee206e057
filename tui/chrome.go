package tui

import (
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/probes/facts"
)

// The smallest window in which the screens mean anything.
const minWidth, minHeight = 40, 10

func tiny(width, height int) bool { return width > 0 && (width < minWidth || height < minHeight) }

// tinyLines has as much of the texts as fits above the way out.
func tinyLines(width, height int, texts ...string) (lines []string) {
	for _, text := range texts {
		if room := max(1, height-1) - len(lines); text != "" && room > 0 {
			lines = append(lines, field("", text, plain, width, room)...)
		}
	}
	return append(lines, quiet.Render("q quit, or enlarge"))
}

// cropped joins as much of the lines as the window has room for.
func cropped(lines []string, width, height int) string {
	lines = lines[:min(len(lines), height)]
	for i, line := range lines {
		lines[i] = clip(line, width)
	}
	return strings.Join(lines, "\n")
}

func fullScreen(frame string, ascii bool) tea.View {
	view := tea.NewView(forTerminal(frame, ascii))
	view.AltScreen = true
	return view
}

func (m *model) View() tea.View { return fullScreen(m.render(), m.ASCII) }

// faint is how the quiet style begins. A video call washes such text out.
var faint = ansi.Style{}.Faint().String()

func (m *model) render() string {
	if m.width == 0 || m.height == 0 {
		return ""
	}
	if g, is := m.top().(*guest); is {
		g.inner.width, g.inner.height = m.width, m.height
		return g.inner.render()
	}
	frame := cropped(m.lines(), m.width, m.height)
	if m.Guided {
		return strings.ReplaceAll(frame, faint, "")
	}
	return frame
}

func (m *model) lines() []string {
	switch small, aside := tiny(m.width, m.height), m.aside(); {
	case small && aside != nil:
		return tinyLines(m.width, m.height, m.notice, aside.subject())
	case small:
		culprit := ""
		if cause := report.Leading(m.result); cause != nil {
			culprit = cause.Where()
		}
		return tinyLines(m.width, m.height, m.notice, m.badge()+" "+m.result.Title, culprit)
	case m.walker.veiled:
		return slices.Concat([]string{m.header()}, fit([]string{"", " Changing the names. Your keys are kept until that is done."}, m.height-2), []string{footer("", nil, []key.Binding{keys.quit}, m.width)})
	}
	top := []string{m.header()}
	if !m.Guided {
		top = append(top, progressLines(m.snapshot)...)
	}
	room := m.height - len(top) - 1
	return slices.Concat(top, fit(m.top().view(m, m.width, room), room), []string{m.footer()})
}

// progressLines go under the header. Logs that are pending give their progress as the reason.
func progressLines(snapshot facts.Snapshot) []string {
	if snapshot.Logs.State == facts.Pending && snapshot.Logs.Reason != "" {
		return []string{" " + accent.Render(snapshot.Logs.Reason)}
	}
	if found := snapshot.Logs.Latest(); found != nil && found.Following != "" {
		return []string{" " + quiet.Render(found.Following)}
	}
	return nil
}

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
	case m.walker.walking && !m.Guided && m.known.Whole():
		right = accent.Render("comparing the nodes")
	case m.walker.walking:
		right = "checking"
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

func (m *model) footer() string {
	hints, always := m.top().hints(m), []key.Binding{relabel(keys.help, "help"), keys.quit}
	if m.typing() {
		always = []key.Binding{keys.interrupt}
	}
	if m.aside() != nil {
		hints = slices.DeleteFunc(hints, func(hint key.Binding) bool { return slices.Equal(hint.Keys(), keys.save.Keys()) })
	}
	return footer(m.notice, hints, always, m.width)
}

// footer shows the notice, or else the keys. It drops the last of the hints first.
func footer(notice string, hints, always []key.Binding, width int) string {
	if notice != "" {
		return " " + strong.Render(notice)
	}
	var parts []string
	for _, binding := range slices.Concat(hints, always) {
		parts = append(parts, strong.Render(binding.Help().Key)+" "+quiet.Render(binding.Help().Desc))
	}
	for kept := len(hints); ; kept-- {
		if line := " " + strings.Join(slices.Concat(parts[:kept], parts[len(hints):]), "  "); fits(line, width) || kept == 0 {
			return line
		}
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
