package tui

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"unstick/diagnose/report"
	"unstick/diagnose/verdict"
	"unstick/probes/facts"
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
	lines   <-chan string
	waiting []string // lines that came together, and are all commands
	printed string   // the last card, which is not said twice unasked
	err     error
}

// RunPlain walks until the user quits, the input ends or ctx does, and returns the last Result.
func RunPlain(ctx context.Context, options Options, console Console) (verdict.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Guided, options.Follower = true, nil
	p := &plainWalk{model: newModel(ctx, options), Console: console}
	p.say("", "unstick: checking, please wait.")
	if p.finish(p.Init()); p.failure != nil || ctx.Err() != nil {
		return p.result, p.failure
	}
	p.lines = readLines(ctx, console.In)
	if !p.dictating() {
		p.say("Subject: ", p.result.Subject)
		p.say("Verdict: ", p.guide.standing(p.model))
	}
	p.say("", "Enter goes on. Type a number to answer or to go to a step, help for the commands, or quit.")
	for p.err == nil && p.failure == nil && ctx.Err() == nil {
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

// finish runs a command and all that follows from it, as Bubble Tea would.
func (m *model) finish(cmd tea.Cmd) {
	messages, running := make(chan tea.Msg), 0
	start := func(cmd tea.Cmd) {
		if cmd != nil {
			running++
			go func() {
				select {
				case messages <- cmd():
				case <-m.ctx.Done():
				}
			}()
		}
	}
	for start(cmd); running > 0; running-- {
		select {
		case <-m.ctx.Done():
			return
		case msg := <-messages:
			switch msg := msg.(type) {
			case tea.BatchMsg:
				for _, cmd := range msg {
					start(cmd)
				}
			case spinner.TickMsg:
			default:
				_, next := m.Update(msg)
				start(next)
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
		case literal:
			p.write(label + r.text + "\n") // never wrapped, so that it can be copied
		default:
			p.say(label, r.text)
		}
	}
}

// parse splits a typed line into its word and the rest.
func parse(line string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")), " ")
	return strings.ToLower(word), strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rest), "to "))
}

type plainCommand struct {
	short, word, about string
	do                 func()
}

func (p *plainWalk) commands() (commands []plainCommand) {
	m, g := p.model, &p.guide
	for _, move := range moves() {
		commands = append(commands, plainCommand{move.keys[0], move.word, move.about, func() { p.finish(move.do(g, m)) }})
	}
	return append(commands, []plainCommand{
		{"", "paste", "in dictation, read text from a chat, up to a line with only a dot", p.paste},
		{"", "spell", "the command in words, to say aloud", func() { p.say("Say: ", cmp.Or(spelled(g.toCopy(m)), "There is no command here.")) }},
		{"i", "more", "all the evidence of this step, or the whole report at the verdict", p.more},
		{"", "repeat", "say this step again", func() { p.printed = "" }},
		{"", "trail", "the steps so far", func() { p.say("Trail: ", cmp.Or(strings.Join(g.trailWords(m), "; "), "The walk begins here")+".") }},
		{"l", "list", "every step with its result", func() { p.sayRows(g.outline(m)) }},
		{"t", "symptom", "change the symptom", func() { m.open(symptomMenu(m)) }},
		{"d", "directory", "name the directory to check for GPUDirect Storage", m.askDirectory},
		{"s", "save", "save the report as Markdown", func() { p.finish(saveReport(m.result)) }},
		{"", "bundle", "save a bundle, with your answers", func() { p.finish(m.saveBundle()) }},
		{"?", "help", "this list", p.help},
	}...)
}

func isQuit(line string) bool {
	word, rest := parse(line)
	return rest == "" && slices.Contains([]string{"q", "quit", "exit"}, word)
}

// command gives what a line asks for, or nil.
func (p *plainWalk) command(line string) func() {
	word, rest := parse(line)
	switch {
	case isQuit(line):
		return func() {}
	case (word == "go" || word == "g") && rest != "" && len(rest) <= longestNumber:
		return func() { p.guide.goTo(p.model, facts.Printable(rest)) }
	case rest != "":
		return nil
	case word != "" && unicode.IsDigit(rune(word[0])) && len(word) <= longestNumber:
		return func() { p.guide.number(p.model, facts.Printable(word)) }
	}
	word = cmp.Or(word, "next")
	for _, command := range p.commands() {
		if word == command.word || word == command.short {
			return command.do
		}
	}
	return nil
}

// obey reports whether the walk goes on.
func (p *plainWalk) obey(line string) bool {
	word, _ := parse(line)
	menu, choosing := p.top().(*menuScreen)
	_, asking := p.top().(*directoryScreen)
	switch do := p.command(line); {
	case strings.Contains(line, "\n"):
		p.finish(p.guide.paste(p.model, line))
	case isQuit(line):
		return false
	case asking:
		if p.close(); word != "" {
			p.Source.(Aimer).Aim(facts.Printable(strings.TrimSpace(line)))
			p.finish(p.probe())
		}
	case choosing && word != "help" && word != "paste":
		p.choose(menu, word)
	case do != nil:
		do()
	default:
		p.notice = "That is not a command. Type help for the list."
	}
	return true
}

func (p *plainWalk) choose(menu *menuScreen, word string) {
	switch n, _ := strconv.Atoi(word); {
	case n >= 1 && n <= len(menu.items):
		p.close()
		p.finish(menu.items[n-1].choose(p.model))
	case word == "" && !p.needsSymptom():
		p.close()
	default:
		p.notice = fmt.Sprintf("Type a number from 1 to %d.", len(menu.items))
	}
}

func (p *plainWalk) paste() {
	p.say("", "Paste the text. End it with a line that has only a dot.")
	var text strings.Builder
	for line, ok := p.line(nil); ok && strings.TrimSpace(line) != "."; line, ok = p.line(nil) {
		if text.Len() <= maxPaste {
			text.WriteString(line + "\n")
		}
	}
	if p.ctx.Err() == nil {
		p.printed = ""
		p.finish(p.guide.paste(p.model, text.String()))
	}
}

func (p *plainWalk) more() {
	here := p.guide.here(p.model)
	if here.number == theVerdict {
		var text strings.Builder
		p.err = cmp.Or(p.err, report.Text(&text, p.result))
		p.write(text.String())
		return
	}
	if len(here.step.Evidence) == 0 {
		p.notice = "This step has no evidence."
	}
	for _, item := range here.step.Evidence {
		p.sayRows([]row{{label: item.Source, text: item.Text, kind: literal}})
	}
}

func (p *plainWalk) help() {
	p.say("", "A number such as 2 answers a question, and 0 takes the answer back.")
	p.say("", "A number such as 2.3 goes to that step.")
	for _, command := range append(p.commands(), plainCommand{short: "q", word: "quit", about: "leave, with the verdict"}) {
		if command.short != "" {
			command.word += " or " + command.short
		}
		p.say(command.word+": ", command.about+".")
	}
}
