package redact

// class is a set of bytes. A word is a run of segments, which are letters and digits, and of the joiners between them.
type class uint8

const (
	digit class = 1 << iota
	lower
	upper
	joiner
	hexDigit
	colon
	pathSign // may stand in a path, and not in a word

	letter   = lower | upper
	alnum    = letter | digit
	wordByte = alnum | joiner
	pathByte = wordByte | pathSign
)

var classes = func() (classes [256]class) {
	for c, members := range map[class]string{
		digit: "0123456789", lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		joiner: "-_.", hexDigit: "0123456789abcdefABCDEF", colon: ":", pathSign: "/+%@~*=",
	} {
		for _, b := range []byte(members) {
			classes[b] |= c
		}
	}
	for b := 0x80; b < len(classes); b++ {
		classes[b] = pathSign
	}
	return classes
}()

// is is false outside the text.
func is(text string, at int, c class) bool {
	return at >= 0 && at < len(text) && classes[text[at]]&c != 0
}

// span gives the end of the run that starts at from.
func span(text string, from int, c class) int {
	for from < len(text) && classes[text[from]]&c != 0 {
		from++
	}
	return from
}

// spanBack gives the start of the run that ends at end.
func spanBack(text string, end int, c class) int {
	for end > 0 && classes[text[end-1]]&c != 0 {
		end--
	}
	return end
}

func isAll(text string, c class) bool { return text != "" && span(text, 0, c) == len(text) }

func hasAny(text string, c class) bool {
	for i := range len(text) {
		if classes[text[i]]&c != 0 {
			return true
		}
	}
	return false
}

// appendLower keeps every byte in its place, as strings.ToLower does not.
func appendLower(to []byte, text string) []byte {
	for _, b := range []byte(text) {
		if classes[b]&upper != 0 {
			b += 'a' - 'A'
		}
		to = append(to, b)
	}
	return to
}

// shaped gives the length of the start of text that fits the shape, or 0. In a shape, 9 is a number and x is one hex digit.
func shaped(text, shape string) (size int) {
	for _, want := range []byte(shape) {
		switch {
		case want == '9' && is(text, size, digit):
			size = span(text, size, digit)
		case want == 'x' && is(text, size, hexDigit), want != 'x' && size < len(text) && text[size] == want:
			size++
		default:
			return 0
		}
	}
	return size
}

// lookUp finds a word in any case, without allocating.
func lookUp[V any](in map[string]V, word string) (value V) {
	var buffer [40]byte
	if len(word) > len(buffer) {
		return value
	}
	return in[string(appendLower(buffer[:0], word))]
}
