package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/verdict"
	"unstick/probes/facts"
)

// Aimer is a Source that can be told which directory to judge.
type Aimer interface {
	Aim(directory string)
}

// chainLine draws the links from PyTorch to the drive. The line is cut at the first that is broken.
func chainLine(links []verdict.Link, width int) []string {
	if len(links) == 0 {
		return nil
	}
	for _, joint := range []string{" ── ", " ─ ", "─", " "} {
		var line strings.Builder
		broken := false
		for i, link := range links {
			switch {
			case i == 0:
			case broken:
				line.WriteString(quiet.Render(strings.ReplaceAll(joint, "─", "╌")))
			default:
				line.WriteString(quiet.Render(joint))
			}
			l := statusLooks[link.Status]
			if link.Status == verdict.Fail {
				l.style, broken = l.style.Reverse(true), true
			}
			line.WriteString(l.style.Render(l.mark + link.Name))
		}
		if drawn := " " + line.String(); clip(drawn, width) == drawn || joint == " " {
			return []string{drawn}
		}
	}
	return nil
}

// meanwhileLines opens a walk with the way to keep the job running.
func meanwhileLines(result verdict.Result, width int) []string {
	if len(result.Meanwhile) == 0 {
		return nil
	}
	advice := result.Meanwhile[0]
	lines := field(" ", advice.Text, strong, width, 1)
	if advice.Command != "" {
		lines = append(lines, field("   ", advice.Command, command, width, 1)...)
	}
	return lines
}

// directoryScreen asks for a path. It takes every key that a path may hold.
type directoryScreen struct {
	typed  string
	cursor int // among the mounts; -1 once something is typed
}

// askIfNeeded lets a cause speak first: what is broken before the directory is broken for all.
func (m *model) askIfNeeded() {
	if _, can := m.Source.(Aimer); can && m.result.LacksDirectory && m.result.Verdict != verdict.Fault && !m.asked && !m.probing && len(m.screens) == 1 {
		m.askDirectory()
	}
}

func (m *model) askDirectory() {
	if _, can := m.Source.(Aimer); can {
		m.screens, m.asked = append(m.screens[:1], &directoryScreen{cursor: -1}), true
	} else {
		m.notice = "Only a live machine's directories can be checked."
	}
}

func (*directoryScreen) typing() bool { return true }

func (s *directoryScreen) write(text string) {
	s.typed, s.cursor = s.typed+facts.Printable(strings.Trim(text, "\r\n")), -1
}

func (s *directoryScreen) press(m *model, msg tea.KeyPressMsg) tea.Cmd {
	mounts := m.result.Mounts
	switch name := msg.String(); {
	case name == "esc":
		m.close()
	case name == "enter" && s.typed != "":
		m.close()
		m.Source.(Aimer).Aim(m.realPath(s.typed))
		return m.probe()
	case (name == "down" || name == "up") && len(mounts) > 0:
		if name == "down" {
			s.cursor = min(s.cursor+1, len(mounts)-1)
		} else {
			s.cursor = max(0, min(s.cursor, len(mounts))-1)
		}
		s.typed = mounts[s.cursor]
	case msg.Text != "":
		s.write(msg.Text)
	default:
		s.typed = edited(s.typed, msg)
	}
	return nil
}

func (s *directoryScreen) view(m *model, width, height int) []string {
	rows := wrap("Direct I/O depends on the file system and its drives. Type the checkpoint or data directory as the job knows it.", width-4)
	typed := []rune(s.typed)
	rows = append(rows, "", heading.Render("> ")+string(typed[max(0, len(typed)-width+8):])+selected.Render(" "), "")
	var offered []string
	for i, mount := range m.result.Mounts {
		if i == s.cursor {
			offered = append(offered, "▸ "+selected.Render(mount))
		} else {
			offered = append(offered, "  "+mount)
		}
	}
	room := max(0, height-2-len(rows))
	rows = slices.Concat(rows, offered[min(len(offered), window(s.cursor, len(offered), room)):])
	return frame(fit(rows, height-2), strong.Render("Which directory?"), "", quiet, width)
}

func (*directoryScreen) hints(*model) []key.Binding {
	return []key.Binding{relabel(keys.enter, "check it"), bind("↑↓", "a mount"), relabel(keys.back, "go on without")}
}
