package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"unstick/diagnose/cost"
	"unstick/diagnose/report"
	"unstick/probes/facts"
)

// CalculatorOptions say where `unstick model` starts.
type CalculatorOptions struct {
	Scenario cost.Scenario
	ReadNode func(context.Context) (cost.Preset, error)
	FromNode bool // read the node at once, and apply the Scenario's changes to that
	ASCII    bool
}

// calculator is the screen of `unstick model`.
type calculator struct {
	CalculatorOptions
	ctx           context.Context
	width, height int

	presets []cost.Preset // with this node in front, once it has been read
	reading bool
	cursor  int     // the hardware, then each setting, then the algorithm
	typed   *string // nil unless a value is being typed
	page    *pageScreen
	notice  string // until the next key
}

type nodeMsg struct {
	preset cost.Preset
	err    error
}

var calculatorKeys = struct{ up, down, less, more, enter, digit, erase, back, reset, node, assumptions, copy key.Binding }{
	up:          bind("↑ k", "previous setting", "up", "k", "shift+tab"),
	down:        bind("↓ j", "next setting", "down", "j", "tab"),
	less:        bind("← h", "less, or the previous choice", "left", "h", "-"),
	more:        bind("→ l", "more, or the next choice", "right", "l", "+", "="),
	enter:       bind("enter", "type a value, such as 13B, 8x400Gb/s or 5us; a digit starts one too", "enter"),
	digit:       bind("0-9", "", strings.Split("0123456789.", "")...),
	erase:       bind("backspace", "", "backspace", "ctrl+h"),
	back:        bind("esc", "back", "esc"),
	reset:       bind("r", "take back the change to this setting, which a * marks", "r"),
	node:        bind("n", "start from this node's GPUs and ports", "n"),
	assumptions: bind("a", "the assumptions", "a"),
	copy:        bind("c", "copy the command for these figures (needs a terminal with OSC 52)", "c"),
}

// RunCalculator shows the cost model until the user leaves, and returns the last scenario.
func RunCalculator(options CalculatorOptions) (cost.Scenario, error) {
	ctx, stop := untilEnded()
	defer stop()
	c := newCalculator(ctx, options)
	err := show(ctx, c)
	return c.Scenario, err
}

func newCalculator(ctx context.Context, options CalculatorOptions) *calculator {
	return &calculator{CalculatorOptions: options, ctx: ctx, presets: cost.Presets(), cursor: 1}
}

func (c *calculator) Init() tea.Cmd {
	if c.FromNode {
		return c.readNode()
	}
	return nil
}

func (c *calculator) readNode() tea.Cmd {
	if c.reading {
		return nil
	}
	c.reading = true
	return func() tea.Msg {
		preset, err := c.ReadNode(c.ctx)
		return nodeMsg{preset, err}
	}
}

func (c *calculator) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		c.width, c.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		c.notice = ""
		return c, c.press(msg)
	case tea.PasteMsg:
		c.write(msg.Content)
	case nodeMsg:
		c.takeNode(msg)
	}
	return c, nil
}

func (c *calculator) takeNode(msg nodeMsg) {
	switch {
	case msg.err != nil:
		c.notice = fmt.Sprintf("Showing the preset %s: %s.", c.Scenario.Preset.Name, facts.Printable(msg.err.Error()))
	case c.FromNode: // the flags' changes were meant for the node
		c.Scenario.Preset = msg.preset
	default:
		c.Scenario = c.Scenario.On(msg.preset)
	}
	if c.reading, c.FromNode = false, false; msg.err == nil {
		c.presets = append([]cost.Preset{msg.preset}, cost.Presets()...)
	}
}

// setting is the one under the cursor. The first and the last row are choices instead.
func (c *calculator) setting() (setting cost.Setting, ok bool) {
	if settings := cost.Settings(); c.cursor > 0 && c.cursor <= len(settings) {
		return settings[c.cursor-1], true
	}
	return setting, false
}

func (c *calculator) press(msg tea.KeyPressMsg) tea.Cmd {
	k := calculatorKeys
	switch {
	case tiny(c.width, c.height) && key.Matches(msg, keys.quit):
		return tea.Quit
	case c.typed != nil && msg.Mod&tea.ModCtrl == 0 || c.typed != nil && key.Matches(msg, k.erase):
		c.pressWhileTyping(msg)
	case key.Matches(msg, keys.quit):
		return tea.Quit
	case key.Matches(msg, keys.suspend):
		return suspend(&c.notice)
	case c.page != nil && key.Matches(msg, keys.back, keys.help, k.assumptions):
		c.page = nil
	case c.page != nil:
		scroll(&c.page.viewport, msg)
	case key.Matches(msg, keys.help):
		c.page = newPage(calculatorHelp)
	case key.Matches(msg, k.assumptions):
		c.page = newPage(func(_ *model, width int) page {
			return page{title: "Assumptions", lines: assumptionLines(report.NewModel(c.Scenario), width)}
		})
	case key.Matches(msg, k.node):
		return c.readNode()
	case key.Matches(msg, k.copy):
		text := report.NewModel(c.Scenario).Command()
		c.notice = "Copied: " + text
		return tea.SetClipboard(text)
	default:
		c.pressOnSetting(msg)
	}
	return nil
}

func (c *calculator) pressOnSetting(msg tea.KeyPressMsg) {
	k, rows := calculatorKeys, len(cost.Settings())+2
	setting, isFigure := c.setting()
	switch {
	case key.Matches(msg, k.up):
		c.cursor = (c.cursor + rows - 1) % rows
	case key.Matches(msg, k.down):
		c.cursor = (c.cursor + 1) % rows
	case key.Matches(msg, k.less, k.more) && isFigure:
		c.Scenario = c.Scenario.Nudged(setting, key.Matches(msg, k.more))
	case key.Matches(msg, k.enter, k.digit) && isFigure:
		c.typed = new(string)
		c.write(msg.Text)
	case key.Matches(msg, k.less):
		c.choose(-1)
	case key.Matches(msg, k.more, k.enter):
		c.choose(1)
	case key.Matches(msg, k.reset) && isFigure:
		c.Scenario = c.Scenario.Without(setting)
	case key.Matches(msg, k.reset) && c.cursor == 0:
		c.Scenario = c.Scenario.On(c.Scenario.Preset)
	case key.Matches(msg, k.reset):
		c.Scenario.Algorithm = ""
	}
}

// choose goes round the presets, or the algorithms.
func (c *calculator) choose(by int) {
	if c.cursor == 0 {
		at := slices.IndexFunc(c.presets, func(p cost.Preset) bool { return p.Name == c.Scenario.Preset.Name })
		c.Scenario = c.Scenario.On(c.presets[(at+by+len(c.presets))%len(c.presets)])
		return
	}
	choices := append([]cost.Algorithm{""}, c.Scenario.Setup().Algorithms()...)
	c.Scenario.Algorithm = choices[(max(0, slices.Index(choices, c.Scenario.Algorithm))+by+len(choices))%len(choices)]
}

func (c *calculator) pressWhileTyping(msg tea.KeyPressMsg) {
	switch typed := []rune(*c.typed); {
	case key.Matches(msg, calculatorKeys.back), key.Matches(msg, calculatorKeys.enter) && len(typed) == 0:
		c.typed = nil
	case key.Matches(msg, calculatorKeys.erase):
		*c.typed = string(typed[:max(0, len(typed)-1)])
	case key.Matches(msg, calculatorKeys.enter):
		setting, _ := c.setting()
		if scenario, err := c.Scenario.With(setting, *c.typed); err != nil {
			c.notice = setting.Label + ": " + err.Error()
		} else {
			c.Scenario, c.typed = scenario, nil
		}
	default:
		c.write(msg.Text)
	}
}

func (c *calculator) write(text string) {
	const longest = 20
	if c.typed != nil {
		*c.typed = fmt.Sprintf("%.*s", longest, *c.typed+facts.Printable(strings.Trim(text, "\r\n")))
	}
}

func calculatorHelp(_ *model, width int) page {
	p, k := page{title: "Help"}, calculatorKeys
	entry := func(name, text string) {
		p.add(field(strong.Render(pad(name, 16)), text, plain, width, 0)...)
	}
	p.listKeys(7, width, k.up, k.down, k.less, k.more, k.enter, k.reset, k.node, k.assumptions, k.copy, keys.quit)
	p.section("Algorithms")
	for _, algorithm := range cost.Algorithms() {
		entry(string(algorithm), algorithm.Description())
	}
	p.section("Figures")
	entry("Efficiency", "Each GPU's speed against that of one GPU alone.")
	entry("Binds", "Which costs a message more: the latency of its hops, or the transfer of its bytes.")
	entry("Crossover", "The size of message at which the two cost the same.")
	entry("Bus rate", "What nccl-tests prints as busbw.")
	return p
}
