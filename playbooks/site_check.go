package playbooks

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
	"unstick/probes/logs"
)

var (
	siteID        = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)
	interfaceName = regexp.MustCompile(`^[^\s,/*^=]{1,15}$`)
	setting       = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

// siteChecker finds the mistakes that a file of the right shape can still have.
type siteChecker struct {
	file     *siteFile
	causes   []string          // ours, and those of every site file
	defined  map[string]string // the place of each id in this folder
	mistakes []Mistake
}

func (c *siteChecker) require(ok bool, at place, key, format string, args ...any) {
	if !ok && !at.bad[key] {
		c.mistakes = append(c.mistakes, Mistake{c.file.source.Name, at.lineOf(key), fmt.Sprintf(format, args...)})
	}
}

func (c *siteChecker) needs(given bool, at place, key, what string) {
	c.require(given, at, key, "%s is missing: add %s", key, what)
}

// among passes over a value that is left out.
func (c *siteChecker) among(at place, key string, choices []string, values ...string) {
	for _, value := range values {
		if value != "" && !slices.Contains(choices, value) {
			c.require(false, at, key, "unknown %s %q: %s", strings.TrimSuffix(key, "s"), clipped(value), suggest(value, choices))
		}
	}
}

func (c *siteChecker) knownCauses(at place, key string, ids ...string) {
	for _, id := range ids {
		if id == "" || slices.Contains(c.causes, id) {
			continue
		}
		hint := "use an id that unstick prints, or define your own under causes"
		if best := nearest(id, c.causes); best != "" {
			hint = "did you mean " + best + "?"
		}
		c.require(false, at, key, "unknown cause %q: %s", clipped(id), hint)
	}
}

func (c *siteChecker) forCauses(at place, ids []string) {
	c.needs(len(ids) > 0, at, "cause", "the id of a cause, or a list of them")
	c.knownCauses(at, "cause", ids...)
}

func (c *siteChecker) id(at place, key, kind, id string) {
	c.needs(id != "", at, key, "a short name, such as no-seat")
	if id == "" {
		return
	}
	c.require(siteID.MatchString(id), at, key, "%q cannot name a %s: use small letters, digits and hyphens", clipped(id), kind)
	other, twice := c.defined[kind+" "+id]
	c.require(!twice, at, key, "the %s %s is also defined at %s: rename or remove one", kind, id, other)
	c.defined[kind+" "+id] = fmt.Sprintf("%s:%d", c.file.source.Name, at.lineOf(key))
}

func (c *siteChecker) hosts(at place, patterns []string) {
	_, err := parseHosts(patterns)
	c.require(err == nil, at, "hosts", "%v: write a name, gpu-* or 'gpu[01-32,40]'", err)
	c.require(at.keys["hosts"] == 0 || len(patterns) > 0, at, "hosts", "hosts is empty: name some, or leave the key out to mean all")
}

func (c *siteChecker) check() {
	f := c.file
	c.require(f.Format > 0, f.place, "format", "the file does not state its format: begin it with \"format: %d\"", SiteFormat)
	each(f.Nodes, c.nodes)
	each(f.Causes, c.cause)
	each(f.Signatures, c.signature)
	each(f.Questions, c.question)
	each(f.Advice, c.advice)
	each(f.Accept, c.accept)
	each(f.Drills, c.drill)
	for _, link := range f.Links {
		c.forCauses(link.place, link.Causes)
		c.needs(link.URL != "", link.place, "url", "the runbook's address")
	}
	for _, contact := range f.Contacts {
		c.needs(contact.Contact != "", contact.place, "contact", "whom to call, and how")
		addressed := len(contact.Owners)+len(contact.Causes) > 0 || contact.bad["cause"]
		c.needs(addressed, contact.place, "owner", "one of "+strings.Join(owners, ", ")+", or else a cause")
		c.among(contact.place, "owner", owners, contact.Owners...)
		c.knownCauses(contact.place, "cause", contact.Causes...)
	}
}

func each[T any](list []T, visit func(T)) {
	for _, item := range list {
		visit(item)
	}
}

func (c *siteChecker) nodes(n siteNodes) {
	c.hosts(n.place, n.Hosts)
	for _, name := range n.Interface {
		c.require(interfaceName.MatchString(name), n.place, "interface",
			"%q is not the name of an interface: write it in full, as ib0, or list several, as [ib0, ib1]", clipped(name))
	}
	for key, texts := range n.Versions.all() {
		for _, text := range texts {
			_, ok := parseVersionRule(text)
			c.require(ok, n.Versions.place, key, "%q is not a version: write 12.4, or: at least 12.4", clipped(text))
		}
	}
}

func (c *siteChecker) cause(cause siteCause) {
	c.id(cause.place, "id", "cause", cause.ID)
	c.require(cause.ID == "" || IsSiteID(cause.ID), cause.place, "id",
		"the id of your own cause begins with %q, as in %s%s. To add to one of unstick's, use signatures or advice", sitePrefix, sitePrefix, clipped(cause.ID))
	c.needs(cause.Title != "", cause.place, "title", "a few words that say what is wrong")
	c.needs(cause.Fix != "", cause.place, "fix", "what to do about it")
	c.require(isPlain(string(cause.Fix)+cause.FixCommand), cause.place, "fix",
		"a cause's own fix is always shown, so it takes no {placeholder}: put that under advice")
	c.among(cause.place, "owner", owners, cause.Owner)
	c.knownCauses(cause.place, "explains", cause.Explains...)
	// Causes that explain each other would all be hidden.
	for _, id := range cause.Explains {
		_, earlier := c.defined["cause "+id]
		sitesOwn := IsSiteID(id) && slices.Contains(c.causes, id)
		c.require(!sitesOwn || earlier && id != cause.ID, cause.place, "explains",
			"a cause can explain only those defined before it in this folder: move %s up", id)
	}
}

func (c *siteChecker) signature(s siteSignature) {
	c.id(s.place, "id", "signature", s.ID)
	c.needs(len(s.Contains) > 0, s.place, "contains", "text that every such line holds")
	c.needs(s.Example != "", s.place, "example", "a real line, which unstick checks the signature against")
	for _, literal := range s.Contains {
		c.require(len(literal) >= logs.MinLiteral, s.place, "contains",
			"%q has %d bytes, and needs %d: to stay fast on huge logs, the search samples 8 bytes at every fourth, and would miss shorter text. "+
				"Take more of the line, and put what varies in pattern",
			literal, len(literal), logs.MinLiteral)
	}
	pattern, err := regexp.Compile(s.Pattern)
	c.require(err == nil, s.place, "pattern", "%v: the syntax is RE2's, where \\ makes a sign stand for itself", err)
	if s.Example != "" && len(s.Contains) > 0 {
		c.require(holdsAny(s.Example, s.Contains), s.place, "example",
			"the example does not hold %q: copy that text from the line, in the same case", clipped(s.Contains[0]))
	}
	if err == nil && s.Example != "" {
		c.require(pattern.MatchString(s.Example), s.place, "pattern", "the pattern does not match the example: correct one of them")
		for _, name := range placeholder.FindAllString(string(s.Means), -1) {
			name = strings.Trim(name, "{}")
			c.require(pattern.SubexpIndex(name) >= 0 || s.bad["pattern"], s.place, "means",
				"the pattern has no group for {%s}: add (?P<%s>\\S+) to it", name, name)
		}
	}
	c.needs(s.Cause != "" || s.Harmless || s.bad["harmless"], s.place, "cause", "the id of one, or \"harmless: true\"")
	c.require(!s.Harmless || s.Cause+s.Confidence+s.Symptom == "", s.place, "harmless",
		"a harmless line has no cause, confidence or symptom: remove them, or use accept")
	c.knownCauses(s.place, "cause", s.Cause)
	c.among(s.place, "confidence", confidences, s.Confidence)
	c.among(s.place, "symptom", Symptoms, s.Symptom)
}

func holdsAny(line string, literals []string) bool {
	return slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(line, literal) })
}

func (c *siteChecker) question(q siteQuestion) {
	c.id(q.place, "id", "question", q.ID)
	c.needs(q.Text != "", q.place, "text", "the question")
	c.needs(q.Command != "", q.place, "command", "the one that shows the answer. unstick shows it, and never runs it")
	c.among(q.place, "symptoms", Symptoms, q.Symptoms...)
	c.require(len(q.Answers) >= 2 && len(q.Answers) <= maxAnswers, q.place, "answers",
		"a question needs 2 to %d answers: \"Don't know\" is added for you", maxAnswers)
	for _, answer := range q.Answers {
		c.id(answer.place, "id", "answer to "+q.ID, answer.ID)
		c.require(answer.ID != facts.DontKnow, answer.place, "id", "that answer is added for you: remove it")
		c.needs(answer.Label != "", answer.place, "label", "the answer in words")
		c.knownCauses(answer.place, "finds", answer.Finds)
		c.knownCauses(answer.place, "suspects", answer.Suspects...)
		c.knownCauses(answer.place, "rules_out", answer.RulesOut...)
		for _, id := range answer.RulesOut {
			c.require(id != answer.Finds && !slices.Contains(answer.Suspects, id), answer.place, "rules_out",
				"the answer both points to %s and rules it out: remove one", id)
		}
	}
}

func (c *siteChecker) advice(a siteAdvice) {
	c.forCauses(a.place, a.Causes)
	c.needs(a.Text != "", a.place, "text", "what to do")
	c.among(a.place, "kind", adviceKinds, a.Kind)
	c.require(a.Command == "" || len(a.Set) == 0, a.place, "set", "set becomes the command, so give only one of the two")
	for _, text := range a.Set {
		c.require(setting.MatchString(text), a.place, "set", "%q is not a setting: write NAME=VALUE", clipped(text))
	}
}

func (c *siteChecker) accept(a siteAccept) {
	c.forCauses(a.place, a.Causes)
	c.needs(a.Reason != "", a.place, "reason", "why this is acceptable, for whoever is on call")
	c.hosts(a.place, a.Hosts)
	_, err := time.Parse(time.DateOnly, a.Until)
	c.require(a.Until == "" || err == nil, a.place, "until", "%q is not a date: write YYYY-MM-DD", clipped(a.Until))
}

func (c *siteChecker) drill(d siteDrill) {
	c.id(d.place, "name", "drill", d.Name)
	c.needs(d.Title != "", d.place, "title", "a few words that give nothing away")
	c.needs(d.Page != "", d.place, "page", "the complaint, as a user would write it")
	c.needs(d.Symptom != "", d.place, "symptom", "one of "+strings.Join(Symptoms, ", "))
	c.needs(d.Bundle != "", d.place, "bundle", "a file made by unstick capture")
	c.require(d.Bundle == "" || fs.ValidPath(path.Clean(d.Bundle)), d.place, "bundle",
		"%q is outside this folder: copy the bundle in, and give its path from here", clipped(d.Bundle))
	c.require(d.Level <= 3, d.place, "level", "level is %d: write 1, 2 or 3", d.Level)
	c.among(d.place, "symptom", Symptoms, d.Symptom)
	c.knownCauses(d.place, "cause", d.Causes...)
	for _, decoy := range d.Decoys {
		c.needs(decoy.Cause != "", decoy.place, "cause", "one that a newcomer might name")
		c.needs(decoy.Why != "", decoy.place, "why", "the reason that it is not the cause")
		c.knownCauses(decoy.place, "cause", decoy.Cause)
		c.require(!slices.Contains(d.Causes, decoy.Cause), decoy.place, "cause", "%s is the right answer: choose another decoy", decoy.Cause)
	}
}
