package playbooks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"unstick/probes/facts"
)

// The limits of one site file.
const (
	MaxSiteFile   = 256 << 10
	maxSiteValues = 50_000 // with YAML's aliases written out
	maxSiteText   = 2000
	maxSiteNumber = 1e6
)

// Mistake is something wrong in a site file.
type Mistake struct {
	File string
	Line int // 0 if it concerns the whole file
	Text string
}

func (m Mistake) String() string { return position(m.File, m.Line) + facts.Printable(": "+m.Text) }

// position gives FILE:LINE, or FILE alone for line 0.
func position(file string, line int) string {
	if line > 0 {
		file += ":" + strconv.Itoa(line)
	}
	return facts.Printable(file)
}

// place is where a mapping and each of its keys stand.
type place struct {
	line int
	keys map[string]int
	bad  map[string]bool // keys that already have a mistake, so that no second one follows from it
}

func (p *place) placed() *place { return p }

func (p place) lineOf(key string) int { return cmp.Or(p.keys[key], p.line) }

// siteDecoder fills the format's types from YAML nodes. Unlike the library's decoder, it keeps every line and goes on after a mistake.
type siteDecoder struct {
	file     string
	values   int
	mistakes []Mistake
}

func (d *siteDecoder) wrong(line int, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{d.file, line, fmt.Sprintf(format, args...)})
}

// decodeSite gives no file if not even its shape can be made out.
func decodeSite(source SiteSource) (*siteFile, []Mistake) {
	d := siteDecoder{file: source.Name}
	root := d.parse(source)
	if root == nil || !d.knowsFormat(root) {
		return nil, d.mistakes
	}
	file := &siteFile{source: source}
	d.decode(root, reflect.ValueOf(file).Elem(), "the file")
	if d.values > maxSiteValues {
		return nil, []Mistake{{d.file, 0, fmt.Sprintf("it has more than %d values once its aliases (*name) are written out: use fewer", maxSiteValues)}}
	}
	if file.keys == nil {
		return nil, d.mistakes
	}
	return file, d.mistakes
}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	// The library counts lines from 0 in these errors, and from 1 in the others.
	parserError = regexp.MustCompile(`^did not find expected (key|node|'[,-]'|<document)`)
)

func (d *siteDecoder) parse(source SiteSource) *yaml.Node {
	switch {
	case source.Err != nil:
		d.wrong(0, "%v", source.Err)
		return nil
	case len(source.Text) > MaxSiteFile:
		d.wrong(0, "it is larger than %d KiB: split it, or move it out of the folder", MaxSiteFile>>10)
		return nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source.Text)
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' || r == 0x7f }) {
			d.wrong(i+1, "this line has a control character, or is in another encoding: save the file as plain UTF-8")
			return nil
		}
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		d.syntax(err, string(text))
	case len(second.Content) > 0 && !isNull(second.Content[0]):
		d.wrong(second.Line, "a second document begins here: give it a file of its own")
	case len(first.Content) > 0 && !isNull(first.Content[0]): // a file of comments alone adds nothing
		return first.Content[0]
	}
	return nil
}

func (d *siteDecoder) syntax(err error, text string) {
	line, problem := 1, err.Error()
	if parts := yamlError.FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(cmp.Or(parts[1], "1"))
		problem = parts[2]
		if parts[1] != "" && parserError.MatchString(problem) {
			line++
		}
	}
	hint := "check the indentation from here on, and put 'quotes' round text that has one of : , ? [ {, or begins with a sign"
	if before, _, tabbed := strings.Cut(text, "\n\t"); tabbed {
		line, hint = strings.Count(before, "\n")+2, "indent with spaces, not tabs"
	} else if strings.Contains(problem, "escape") {
		hint = "put a pattern in 'single quotes', where a backslash stands for itself"
	}
	d.wrong(line, "this is not YAML (%s): %s", problem, hint)
}

// knowsFormat comes first, since every new key of a newer format would look like a mistake.
func (d *siteDecoder) knowsFormat(root *yaml.Node) bool {
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if n, _ := strconv.Atoi(root.Content[i+1].Value); root.Content[i].Value == "format" && n > SiteFormat {
			d.wrong(root.Content[i].Line, "it has format %d, and this unstick reads up to format %d: use a newer unstick", n, SiteFormat)
			return false
		}
	}
	return true
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func (d *siteDecoder) decode(node *yaml.Node, into reflect.Value, key string) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.values += 1 + len(node.Content)/2
	if d.values > maxSiteValues {
		return
	}
	switch kind := into.Kind(); {
	case isNull(node):
		if p, is := into.Addr().Interface().(interface{ placed() *place }); is {
			p.placed().line = line
		}
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		d.mapping(node, into)
	case kind == reflect.Struct:
		d.wrong(line, "%s needs keys with values, such as \"%s: ...\"", key, keysOf(into.Type())[0])
	case kind == reflect.Slice:
		d.list(node, into, key)
	case node.Kind != yaml.ScalarNode:
		d.wrong(line, "%s takes one value: if this is text, put it in 'quotes'", key)
	default:
		d.scalar(node, into, key)
	}
}

// list lets a single item stand for a list of one.
func (d *siteDecoder) list(node *yaml.Node, into reflect.Value, key string) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		value, before := reflect.New(into.Type().Elem()).Elem(), len(d.mistakes)
		d.decode(item, value, key)
		// An empty text is left out, as a null is. A mapping is kept despite its mistakes, so that the checker finds the rest.
		given := !isNull(item) && !value.IsZero()
		isMapping := item.Kind == yaml.MappingNode && value.Kind() == reflect.Struct
		if given && (isMapping || len(d.mistakes) == before) {
			into.Set(reflect.Append(into, value))
		}
	}
}

// keysOf gives them in the order of the fields that follow each type's place.
func keysOf(t reflect.Type) (keys []string) {
	for i := range t.NumField() {
		if key := t.Field(i).Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *siteDecoder) mapping(node *yaml.Node, into reflect.Value) {
	at, keys := place{node.Line, map[string]int{}, map[string]bool{}}, keysOf(into.Type())
	for pair := range slices.Chunk(node.Content, 2) {
		key, line, before := pair[0].Value, pair[0].Line, len(d.mistakes)
		switch i := slices.Index(keys, key); {
		case i < 0:
			d.wrong(line, "unknown key %q: %s", clipped(key), suggest(key, keys))
			at.bad[nearest(key, keys)] = true
		case at.keys[key] != 0:
			d.wrong(line, "%s is also on line %d: join the two", key, at.keys[key])
		default:
			at.keys[key] = line
			d.decode(pair[1], into.Field(i+1), key)
			at.bad[key] = len(d.mistakes) > before
		}
	}
	*into.Addr().Interface().(interface{ placed() *place }).placed() = at
}

func (d *siteDecoder) scalar(node *yaml.Node, into reflect.Value, key string) {
	text := strings.TrimRight(node.Value, "\n")
	switch number, err := strconv.ParseFloat(text, 64); {
	case len(text) > maxSiteText:
		d.wrong(node.Line, "%s is longer than %d bytes: shorten it", key, maxSiteText)
	case into.Type() == reflect.TypeFor[prose]():
		into.SetString(facts.Printable(strings.Join(strings.Fields(text), " ")))
	case into.Kind() == reflect.String:
		if facts.Printable(text) != strings.ReplaceAll(text, "\t", " ") {
			d.wrong(node.Line, "%s has a line break or a control character: write it as one plain line", key)
			return
		}
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		if node.Decode(into.Addr().Interface()) != nil {
			d.wrong(node.Line, "%s is %q: write true or false", key, clipped(text))
		}
	case err != nil || !(number > 0 && number <= maxSiteNumber):
		d.wrong(node.Line, "%s is %q: write a number above 0, without a unit, or leave the key out", key, clipped(text))
	case into.Kind() == reflect.Float64:
		into.SetFloat(number)
	case number != float64(int(number)):
		d.wrong(node.Line, "%s is %q: write a whole number", key, clipped(text))
	default:
		into.SetInt(int64(number))
	}
}
