package tui

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// anyKeys leaves out those that save a file or end the program.
var anyKeys = strings.Fields("enter esc left right tab pgup pgdown 0 1 2 3 4 5 . , / ? a b c d e f g h j k l m n o p r t u v w x z E G L N R")

var anySizes = []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 160, Height: 50}, {Width: 40, Height: 10}, {Width: 20, Height: 5}}

// FuzzScreens takes each byte of actions as a key, a new size of the window, or a paste of the text.
func FuzzScreens(f *testing.F) {
	starts := []func(t *testing.T) *model{
		func(t *testing.T) *model { t.Helper(); return guidedWalk(t, dictatedSource(t), "init-hang") },
		func(t *testing.T) *model { t.Helper(); return guidedWalk(t, incident(t, "missing-rank"), "") },
		func(t *testing.T) *model { t.Helper(); return walked(t, incident(t, "rank-behind")) },
		func(t *testing.T) *model { t.Helper(); return walked(t, incident(t, "hot-gpu")) },
		func(t *testing.T) *model { t.Helper(); return walked(t, incident(t, "docker-bridge")) },
	}
	paste := byte(len(anyKeys) + len(anySizes))
	for start := range starts {
		actions := []byte{paste}
		for _, name := range strings.Fields("enter 1 enter R l / a enter esc esc a l enter esc e E u") {
			actions = append(actions, byte(slices.Index(anyKeys, name)))
		}
		f.Add(uint8(start), actions, "gpu7:11:12 [0] init.cc:9 NCCL WARN \x1b]0;new\a\r\n")
	}
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, start uint8, actions []byte, text string) {
		const enough = 40
		m := starts[int(start)%len(starts)](t)
		var done []tea.Msg
		for _, action := range actions[:min(len(actions), enough)] {
			var msg tea.Msg = tea.PasteMsg{Content: text}
			if i := int(action % (paste + 1)); i < len(anyKeys) {
				msg = keyNamed(anyKeys[i])
			} else if i -= len(anyKeys); i < len(anySizes) {
				msg = anySizes[i]
			}
			_, cmd := m.Update(msg)
			settle(m, cmd)
			done = append(done, msg)

			screen := styles.ReplaceAllString(m.render(), "")
			lines := strings.Split(screen, "\n")
			switch {
			case len(lines) > m.height || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > m.width }):
				t.Fatalf("after %v it does not fit:\n%s", done, screen)
			case strings.ContainsFunc(strings.Join(lines, ""), unicode.IsControl):
				t.Fatalf("after %v the terminal gets a command: %q", done, screen)
			case m.Redact && strings.Contains(screen, "node-a") && !strings.Contains(text, "node-a"):
				t.Fatalf("after %v a hidden name shows:\n%s", done, screen)
			}
		}
	})
}
