package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"unstick/diagnose/report"
	"unstick/probes/facts"
)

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
	return slices.Concat(commands, p.nodeCommands(), []plainCommand{
		{"", "paste", "in dictation, read text from a chat, up to a line with only a dot", p.paste},
		{"", "spell", "the command in words, to say aloud", func() { p.say("Say: ", cmp.Or(spelled(g.toCopy(m)), "There is no command here.")) }},
		{"i", "more", "all the evidence of this step, or the whole report at the verdict", p.more},
		{"e", "explain", "what this step's evidence means; or add a line, a code or a variable", func() { p.explainPlainly("") }},
		{"", "repeat", "say this step again", func() { p.printed = "" }},
		{"", "trail", "the steps so far", func() { p.say("Trail: ", cmp.Or(strings.Join(g.trailWords(m), "; "), "The walk begins here")+".") }},
		{"l", "list", "every step with its result", func() { p.sayRows(g.outline(m)) }},
		{"t", "symptom", "change the symptom", func() { m.open(symptomMenu(m)) }},
		{"d", "directory", "name the directory to check for GPUDirect Storage", m.askDirectory},
		{"s", "save", "save the report as Markdown", func() { p.finish(m.saveReport()) }},
		{"", "bundle", "save a bundle, with your answers", func() { p.finish(m.saveBundle()) }},
		{"?", "help", "this list", p.help},
	})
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
	case word == "explain" && rest != "":
		return func() { p.explainPlainly(rest) }
	case word == "node" && rest != "" && p.known.Whole():
		return func() { p.walkNode(rest) }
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
			p.Source.(Aimer).Aim(p.realPath(facts.Printable(strings.TrimSpace(line))))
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
