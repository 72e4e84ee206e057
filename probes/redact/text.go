package redact

import "strings"

// Text replaces the names that the table has learnt, and whatever has the form of one. It leaves its own aliases alone.
func (t *Table) Text(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	learnt := t.known.learnt
	aliased := rewriter{Table: t}.text(text)
	if t.known.learnt != learnt { // the new name may also stand before the place that gave it away
		aliased = rewriter{Table: t}.text(text)
	}
	return aliased
}

// rewriter is a locked Table, and what is known of the text at hand.
type rewriter struct {
	*Table
	original    bool // it holds no aliases, so an address that equals one is a real one
	termsOnly   bool
	learnsPaths bool
}

// cursor stands at a word of a text.
type cursor struct {
	text       string
	start, end int
	// previous is the word before, and gap what lies between the two.
	previous, gap string
}

func (c *cursor) word() string   { return c.text[c.start:c.end] }
func (c *cursor) before() string { return c.text[:c.start] }
func (c *cursor) rest() string   { return c.text[c.start:] }
func (c *cursor) after() string  { return c.text[c.end:] }

// edits builds a text anew only once something in it changes.
type edits struct {
	text   string
	copied int
	out    []byte
}

func (e *edits) replace(start, end int, with string) {
	if with == e.text[start:end] {
		return
	}
	if e.out == nil {
		e.out = make([]byte, 0, len(e.text)+len(with))
	}
	e.out, e.copied = append(append(e.out, e.text[e.copied:start]...), with...), end
}

func (e *edits) String() string {
	if e.out == nil {
		return e.text
	}
	return string(append(e.out, e.text[e.copied:]...))
}

func (w rewriter) text(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return w.plain(text)
	}
	// A colour's last letter is no part of the next word.
	pieces := strings.Split(text, "\x1b[")
	pieces[0] = w.plain(pieces[0])
	for i, piece := range pieces[1:] {
		code := min(len(piece), len(piece)-len(strings.TrimLeft(piece, "0123456789;"))+1)
		pieces[i+1] = piece[:code] + w.plain(piece[code:])
	}
	return strings.Join(pieces, "\x1b[")
}

// plain makes one pass over the words.
func (w rewriter) plain(text string) string {
	out := edits{text: text}
	c := cursor{text: text}
	for at, previousEnd := 0, 0; at < len(text); {
		if !is(text, at, alnum) && !startsPath(text, at) && !strings.HasPrefix(text[at:], "::ffff:") {
			at++
			continue
		}
		c.start, c.end, c.gap = at, wordEnd(text, at), text[previousEnd:at]
		alias, size := w.form(&c)
		if size == 0 {
			alias, size = w.segments(&c)
		}
		out.replace(at, at+size, alias)
		c.previous = text[at : at+size]
		at += max(size, 1)
		previousEnd = at
	}
	return out.String()
}

// wordEnd leaves out a full stop or dash at the end. NCCL writes a GID straight after "remoteGids".
func wordEnd(text string, start int) int {
	const glued = "remoteGids"
	if strings.HasPrefix(text[start:], glued) {
		return start + len(glued)
	}
	return max(start, spanBack(text, span(text, start, wordByte), joiner))
}

// form replaces whatever begins at the cursor and is known by its form or its place. The size is 0 if nothing does.
func (w rewriter) form(c *cursor) (alias string, size int) {
	if !is(c.text, c.start, alnum) && c.text[c.start] != ':' {
		return w.pathAt(c)
	}
	if alias, size = w.colonForm(c); size > 0 || c.end == c.start {
		return alias, size
	}
	if alias, size = w.gluedPath(c); size > 0 {
		return alias, size
	}
	word, after := c.word(), c.after()
	switch {
	case word == "arn" && strings.HasPrefix(after, ":aws"):
		alias, size = w.arn(c.rest())
	case strings.HasPrefix(after, "://"):
		return w.url(c)
	case shaped(word, "nqn.9-9.") > 0, shaped(word, "iqn.9-9.") > 0:
		size = span(c.rest(), 0, wordByte|colon)
		return w.alias(ID, c.rest()[:size]), size
	case strings.HasPrefix(after, "@"):
		alias, size = w.login(c)
	case strings.HasPrefix(after[span(after, 0, joiner):], "["):
		if alias, size = w.value(c); size == 0 {
			alias, size = w.hostList(c.rest(), false)
		}
	case strings.HasPrefix(after, "/"):
		alias, size = w.relativePath(c)
	}
	if size > 0 {
		return alias, size
	}
	return w.placed(c)
}

// segments replaces the learnt names, the addresses and the ids within a word.
// The size exceeds the word's when it ends in a subnet, whose mask follows.
func (w rewriter) segments(c *cursor) (string, int) {
	word := c.word()
	out, at := edits{text: c.rest()}, 0
	for at < len(word) {
		if !is(word, at, alnum) {
			at++
			continue
		}
		alias, size := w.segment(c, at)
		if size > 0 {
			out.replace(at, at+size, alias)
			at += size
		} else {
			at = span(word, at, alnum)
		}
	}
	out.text = out.text[:at]
	return out.String(), at
}

func (w rewriter) segment(c *cursor, at int) (alias string, size int) {
	rest := c.word()[at:]
	if is(rest, 0, digit) {
		if alias, size = w.ipv4(c, c.start+at); size > 0 {
			return alias, size
		}
	}
	e, size := w.known.find(rest)
	switch {
	case e == nil:
		return w.identifier(rest)
	case rest[:size] == e.Alias, w.termsOnly && (e.Kind == Path || e.Kind == Job || isAll(e.Name, letter)):
		return rest[:size], size
	}
	return e.use(), size
}

// names is for a word that stands alone.
func (w rewriter) names(word string) string {
	alias, _ := w.segments(&cursor{text: word, end: len(word)})
	return alias
}
