package playbooks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func loaded(t *testing.T) *Book {
	t.Helper()
	book, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func TestCommandsMustOnlyRead(t *testing.T) {
	for command, reads := range map[string]bool{
		"grep -E 'a|b>c' LOG | tail -n 2": true, "sudo dmesg -T 2>&1 | grep Xid": true, "ip -br addr; ip neigh show PEER": true,
		"/usr/local/cuda/gds/tools/gdscheck -p": true,
		"":                                      false, "ls\nls": false, "ls " + strings.Repeat("a", maxCommand): false, "ls |": false,
		"ls >FILE": false, "ls | tee FILE": false, "ls; rm FILE": false, "ls && ls": false, `echo "$(date)"`: false,
		"ip link set eth0 up": false, "sudo dmesg -C": false, "nvidia-smi -r": false, "sysctl a=1": false, "sysctl -p": false,
		"ss -K": false, "find DIR -delete": false, "sort -o FILE": false, "sudo nft flush ruleset": false, "xargs -0 rm": false,
		"nvidia-smi nvlink -r": false, "ethtool -s eth0": false,
	} {
		var v validator
		if v.command(command); reads != (v.mistakes == nil) {
			t.Errorf("%q: %v", command, v.mistakes)
		}
	}
}

func TestValidatePrompts(t *testing.T) {
	book := loaded(t)
	for want, spoil := range map[string]func(*Prompt){
		"[]":                      func(*Prompt) {},
		"what to look for":        func(p *Prompt) { p.Look = "" },
		`unknown step "slow 0.0"`: func(p *Prompt) { p.Steps = []string{"slow 0.0"} },
		"a step's question":       func(p *Prompt) { p.ID = "other-nodes" },
		"needs 2 to 8 answers":    func(p *Prompt) { p.Answers = p.Answers[:1] },
		"defined twice":           func(p *Prompt) { p.Answers[1].ID = "a" },
		"an id of its own":        func(p *Prompt) { p.Answers[1].ID = "dont-know" },
		"needs a label":           func(p *Prompt) { p.Answers[0].Label = strings.Repeat("a", 80) },
		"rules out nothing":       func(p *Prompt) { p.Answers[0].Finds = "" },
		`unknown cause "a.b"`:     func(p *Prompt) { p.Answers[1].Doubts = []string{"a.b"} },
		"both raises and lowers":  func(p *Prompt) { p.Answers[1].Finds = "host.shm" },
	} {
		prompt := Prompt{Steps: []string{"init-hang 7.1"}, Command: "df", Look: "l", Question: Question{ID: "p", Text: "t", Answers: []Answer{
			{ID: "a", Label: "A", Finds: "host.shm"}, {ID: "b", Label: "B", RulesOut: []string{"host.shm"}},
		}}}
		spoil(&prompt)
		v := validator{book: book, seen: map[string]bool{}}
		if v.prompt(prompt); !strings.Contains(fmt.Sprint(v.mistakes), want) {
			t.Errorf("got %v, want %s", v.mistakes, want)
		}
	}
}

func TestAPromptServesTheStepsLikeItsOwn(t *testing.T) {
	book := loaded(t)
	for _, unshared := range []bool{false, true} {
		prompt := Prompt{Steps: []string{"init-hang 8.2"}, Unshared: unshared}
		if serves := slices.ContainsFunc(book.Tree(RunHang).Steps, func(s Step) bool { return prompt.Serves(RunHang, s) }); serves == unshared {
			t.Errorf("unshared %t: serves %t", unshared, serves)
		}
	}
}

func TestAStepWithCausesNeedsAPrompt(t *testing.T) {
	book := loaded(t)
	book.Prompts = slices.DeleteFunc(book.Prompts, func(p Prompt) bool { return p.ID == "addresses" })
	if err := book.Validate(nil); !strings.Contains(fmt.Sprint(err), "tree init-hang, step 5.4: has no prompt") {
		t.Error("the step without a prompt is not reported")
	}
}
