package tui

import (
	"context"
	"errors"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/cost"
)

func calculating(t testing.TB, width, height int) *calculator {
	c := newCalculator(t.Context(), CalculatorOptions{Scenario: cost.Scenario{Preset: cost.Presets()[0]}, ReadNode: func(context.Context) (cost.Preset, error) {
		return cost.Preset{}, errors.New("this node shows no NVIDIA GPUs")
	}})
	c.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return c
}

// keyed presses one key for each character, and gives the screen without its colours.
func keyed(c *calculator, characters string) string {
	for _, character := range characters {
		press := tea.KeyPressMsg{Code: character}
		if character >= ' ' && character != tea.KeyBackspace {
			press.Text = string(character)
		}
		if _, cmd := c.Update(press); cmd != nil {
			c.Update(cmd())
		}
	}
	return ansi.Strip(c.render())
}

func TestTheModelIsWholeAt80x24(t *testing.T) {
	c := calculating(t, 80, 24)
	shows(t, keyed(c, ""), "A step takes 218 ms", "56% of the step", "Overlap hides", "bandwidth binds", "1024 nodes", "ring             126", "in-switch", "q quit")
	keyed(c, "k")
	for range c.presets {
		if screen := keyed(c, "l"); strings.Contains(screen, "…") {
			t.Errorf("something is cut:\n%s", screen)
		}
	}
	for _, setting := range cost.Settings() {
		shows(t, keyed(c, "j"), "▸ "+setting.Label, setting.Help, "Hardware", "Algorithm    ")
		if screen := keyed(c, "\r?\r"); strings.Contains(screen, "…") || !strings.Contains(screen, setting.Label+": write") {
			t.Errorf("the complaint is not whole:\n%s", screen)
		}
		keyed(c, "\x1b")
	}
}

func TestTheModelUsesALargeWindow(t *testing.T) {
	shows(t, keyed(calculating(t, 160, 50), ""), "communicating  ", "Crossover", "Bus rate by size", "16 GiB", "batch grows with the job")
}

func TestANarrowWindowWrapsTheAnswer(t *testing.T) {
	shows(t, keyed(calculating(t, 60, 24), ""), "226 µs.", "latency would.", "▸ Nodes")
}

func TestChangingTheModel(t *testing.T) {
	c := calculating(t, 80, 24)
	shows(t, keyed(c, "ll"), "32 nodes of 8", "*32")
	shows(t, keyed(c, "jj400Gq\r"), "write a rate with its unit")
	shows(t, keyed(c, "\x7fb/s\r"), "*50 GB/s", "Node bandwidth binds")
	shows(t, keyed(c, "j1ms\r"), "Latency binds")
	shows(t, keyed(c, "r9\x1bc"), "Copied: unstick model --preset h100 --nodes 32 --bandwidth 400Gb/s")
	shows(t, keyed(c, "kkkkkl"), "▸ ring")
	shows(t, keyed(c, "jlc"), "Copied: unstick model --preset h100-sharp --nodes 32 --algorithm ring")
	shows(t, keyed(c, "a"), "none is a measurement")
}

func TestTheModelStartsFromThisNode(t *testing.T) {
	c := calculating(t, 80, 24)
	shows(t, keyed(c, "n"), "Showing the preset h100: this node shows no NVIDIA GPUs.")

	node := cost.Presets()[len(c.presets)-1]
	node.Name, node.Notes = cost.ThisNode, []string{"A guess was made."}
	c.ReadNode, c.FromNode = func(context.Context) (cost.Preset, error) { return node, nil }, true
	keyed(c, "j2\r")
	read := c.Init()
	shows(t, keyed(c, ""), "reading this node", "A step takes")
	c.Update(read())
	shows(t, keyed(c, ""), "8 nodes of 2 × "+node.GPU.Name, "press a for caveats")
	shows(t, keyed(c, "kklh"), "this node │")
	shows(t, keyed(c, "a"), "A guess was made.")
}

func TestTheModelFitsEveryWindow(t *testing.T) {
	slowest := "j" + strings.Repeat("j"+strings.Repeat("h", 20), 5)
	for _, presses := range []string{"", "1\rj1\r", "65536\rj72\r", slowest, "kkl", "?", "a", "\r12345678901234567890123"} {
		c := calculating(t, 80, 24)
		keyed(c, presses)
		for _, width := range []int{1, 39, 40, 75, 76, 80, 119, 120, 300} {
			for _, height := range []int{1, 9, 10, 12, 20, 21, 24, 30, 38, 42, 43, 90} {
				c.Update(tea.WindowSizeMsg{Width: width, Height: height})
				screen := keyed(c, "")
				lines := strings.Split(screen, "\n")
				if len(lines) > height || strings.Contains(screen, "NaN") {
					t.Fatalf("%q at %dx%d:\n%s", presses, width, height, screen)
				}
				for _, line := range lines {
					// A frame that overran the window would be cut short of its border.
					if ansi.StringWidth(line) > width || strings.HasPrefix(line, "│") && strings.HasSuffix(line, "…") {
						t.Fatalf("%q at %dx%d:\n%s", presses, width, height, screen)
					}
				}
			}
		}
	}
}

func BenchmarkModelFrame(b *testing.B) {
	c := calculating(b, 160, 50)
	for b.Loop() {
		c.render()
	}
}
