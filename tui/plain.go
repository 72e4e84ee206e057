package tui

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
)

// plainWidth keeps a serial console from wrapping lines itself.
const plainWidth = 79

// Console is where the plain walk talks.
type Console struct {
	In  io.Reader
	Out io.Writer
	// Typed says that a person types into In, so that lines which come all at once are a paste and not a script.
	Typed bool
}

// plainWalk prints the guide's cards line by line, for serial consoles and screen readers.
type plainWalk struct {
	*model
	Console
	lines    <-chan string
	waiting  []string // lines that came together, and are all commands
	printed  string   // the last card, which is not said twice unasked
	standing string   // likewise
	err      error
}

// RunPlain walks until the user quits, the input ends or ctx does, and returns the last Result.
func RunPlain(ctx context.Context, options Options, console Console) (verdict.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Guided, options.Follower = true, nil
	p := &plainWalk{model: newModel(ctx, options), Console: console}
	defer p.awaitSaves()
	p.say("", "unstick: checking, please wait.")
	if p.finish(p.Init()); p.failure != nil || ctx.Err() != nil {
		return p.result, p.failure
	}
	p.lines = readLines(ctx, console.In)
	if !p.dictating() {
		p.say("Subject: ", p.result.Subject)
	}
	p.say("", "Enter goes on. Type a number to answer or to go to a step, help for the commands, or quit.")
	if p.known.Whole() {
		p.say("Nodes: ", report.NodeTally(p.result.Nodes)+". Type nodes for the list.")
	}
	for p.err == nil && p.failure == nil && ctx.Err() == nil {
		p.finish(p.startWalk())
		p.show()
		p.write(p.promptText())
		line, ok := p.read()
		if !ok || !p.Typed {
			p.write("\n")
		}
		if !ok || !p.obey(line) {
			break
		}
	}
	return p.result, cmp.Or(p.failure, p.err)
}

// finish runs a command and all that follows from it.
func (m *model) finish(cmd tea.Cmd) {
	drive(m.ctx, cmd, func(msg tea.Msg) tea.Cmd {
		_, next := m.Update(msg)
		return next
	})
}

// drive does what Bubble Tea would, until no command is left.
func drive(ctx context.Context, cmd tea.Cmd, update func(tea.Msg) tea.Cmd) {
	messages, running := make(chan tea.Msg), 0
	start := func(cmd tea.Cmd) {
		if cmd != nil {
			running++
			go func() {
				select {
				case messages <- cmd():
				case <-ctx.Done():
				}
			}()
		}
	}
	for start(cmd); running > 0; running-- {
		select {
		case <-ctx.Done():
			return
		case msg := <-messages:
			switch msg := msg.(type) {
			case tea.BatchMsg:
				for _, cmd := range msg {
					start(cmd)
				}
			case spinner.TickMsg:
			default:
				start(update(msg))
			}
		}
	}
}

// readLines reads apart from the walk, since Ctrl-C does not end a read. It cuts a line that is longer than its buffer.
func readLines(ctx context.Context, in io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader := bufio.NewReaderSize(in, 1<<20); ; {
			line, _, err := reader.ReadLine()
			if err != nil {
				return
			}
			select {
			case lines <- string(line):
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

// line gives the next, unless the walk, the input or the time ends first.
func (p *plainWalk) line(until <-chan time.Time) (line string, ok bool) {
	if len(p.waiting) > 0 {
		line, p.waiting = p.waiting[0], p.waiting[1:]
		return line, true
	}
	select {
	case line, ok = <-p.lines:
	case <-until:
	case <-p.ctx.Done():
	}
	return line, ok
}

// read gives a command, or several lines if they were pasted at the prompt.
func (p *plainWalk) read() (string, bool) {
	typedAhead := len(p.waiting) > 0
	first, ok := p.line(nil)
	if !ok || !p.Typed || typedAhead {
		return first, ok
	}
	burst := []string{first}
	for line, more := p.line(time.After(burstGap)); more; line, more = p.line(time.After(burstGap)) {
		burst = append(burst, line)
	}
	if word, _ := parse(first); word != "paste" && slices.ContainsFunc(burst, func(line string) bool { return p.command(line) == nil }) {
		return strings.Join(burst, "\n"), true
	}
	p.waiting = burst[1:]
	return first, true
}

func (p *plainWalk) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.Out, ToASCII(ansi.Strip(text)))
	}
}

func (p *plainWalk) say(label, text string) {
	if text == "" {
		return
	}
	for _, line := range field("", label+text, plain, plainWidth, 0) {
		p.write(line + "\n")
	}
}

func (p *plainWalk) promptText() string {
	if _, walking := p.top().(*guidedScreen); walking && p.guide.news == nil {
		return p.guide.here(p.model).number + "> "
	}
	return "> "
}

// current also puts into words the choices that the model opens by itself.
func (p *plainWalk) current() card {
	switch s := p.top().(type) {
	case *menuScreen:
		c := card{label: "CHOOSE", title: s.title}
		if s.verdict {
			c.rows = []row{{label: "So far", text: gist(p.result)}}
		}
		for i, item := range s.items {
			c.rows = append(c.rows, row{label: fmt.Sprint(i + 1), text: sentence(item.name) + " " + item.detail, kind: reply})
		}
		return c
	case *directoryScreen:
		return card{label: "CHOOSE", title: "Which directory?", rows: []row{
			{text: "Type the checkpoint or data directory as the job knows it, or nothing to go on without."}, {label: "Mounts", text: strings.Join(p.result.Mounts, " ")},
		}}
	}
	return p.guide.card(p.model)
}

func (p *plainWalk) show() {
	p.say("", p.notice)
	p.notice = ""
	c := p.current()
	if fmt.Sprint(c) == p.printed {
		return
	}
	p.printed = fmt.Sprint(c)
	if c.aside != "" {
		c.title += " (" + c.aside + ")"
	}
	p.write("\n")
	if standing := p.guide.standing(p.model); standing != "" && standing != p.standing && len(p.screens) == 1 {
		p.say("Verdict: ", standing)
		p.standing = standing
	}
	p.say(c.label+": ", c.title)
	p.sayRows(slices.DeleteFunc(slices.Clone(c.rows), func(r row) bool { return r.kind == spelling }))
}

func (p *plainWalk) sayRows(rows []row) {
	for _, r := range rows {
		label := ""
		if r.label != "" {
			label = r.label + ": "
		}
		switch r.kind {
		case dictated:
			p.write("Have them run:\n\n    " + r.text + "\n\n")
		case literal, quoted:
			p.write(label + r.text + "\n") // never wrapped, so that it can be copied
		default:
			p.say(label, r.text)
		}
	}
}
