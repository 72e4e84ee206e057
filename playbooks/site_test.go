package playbooks

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var bookForSites = sync.OnceValues(Load)

// withFiles takes names and texts in turn.
func withFiles(t testing.TB, files ...string) *Book {
	t.Helper()
	book, err := bookForSites()
	if err != nil {
		t.Fatal(err)
	}
	var sources []SiteSource
	for i := 0; i < len(files); i += 2 {
		sources = append(sources, SiteSource{Name: files[i], Text: []byte(files[i+1])})
	}
	return book.WithSite(sources)
}

func TestFormat1StaysReadable(t *testing.T) {
	data, err := os.ReadFile("../testdata/site/format-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plain := string(data)
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
	want := withFiles(t, "a.yaml", plain).Site.Additions(time.Time{})
	for form, text := range map[string]string{"plain": plain, "CRLF": strings.ReplaceAll(plain, "\n", "\r\n"), "BOM": "\ufeff" + plain, "UTF-16": wide} {
		site := withFiles(t, "a.yaml", text).Site
		if got := site.Additions(time.Time{}); len(site.Mistakes) > 0 || len(got) != 14 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, and %d entries", form, site.Mistakes, len(got))
		}
	}
	var hasKeys func(reflect.Type)
	hasKeys = func(of reflect.Type) {
		if of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		for i := 0; of.Kind() == reflect.Struct && i < of.NumField(); i++ {
			if key := of.Field(i).Tag.Get("yaml"); key != "" {
				if hasKeys(of.Field(i).Type); !strings.Contains(plain, key+":") || !strings.Contains(SiteExample, key+":") {
					t.Errorf("the key %s is not in both the example and a file that is kept", key)
				}
			}
		}
	}
	hasKeys(reflect.TypeFor[siteFile]())
}

func TestSiteMistakes(t *testing.T) {
	const signature = "format: 1\nsignatures:\n- id: a\n  contains: a long enough text\n  example: a long enough text\n  cause: gpu.fault\n"
	changed := func(from, to string) string { return strings.Replace(signature, from, to, 1) }
	bomb := "format: 1\nquestions:\n- &q {answers: [&a {suspects: [" + strings.Repeat("x,", 999) + "]}" + strings.Repeat(",*a", 999) + "]}\n" + strings.Repeat("- *q\n", 999)
	for text, want := range map[string]string{
		"nodes: []":                                                           ":1: the file does not state its format",
		"format: 2\nnew: 1":                                                   ":1: it has format 2",
		"format: 1\nnodes:\n- {gpus: [8}":                                     ":3: this is not YAML",
		"format: 1\nnodes:\n- gpus: a: b":                                     ":3: this is not YAML",
		"- format":                                                            ":1: the file needs keys",
		"format: 1\nnodes:\n\t- gpus: 8":                                      ":3: this is not YAML|not tabs",
		"format: 1\n---\nformat: 1":                                           ":2: a second document",
		"format: 1\n# \x1b[2J":                                                ":2: this line has a control character",
		"format: 1\nnode: []":                                                 `:2: unknown key "node": did you mean nodes?`,
		"format: 1\n\"\\e[2J\": 1":                                            ":2: unknown key",
		"format: 1\nnodes: []\nnodes: []":                                     ":3: nodes is also on line 2",
		"format: 1\nnodes: {link_gbps: 400G}":                                 ":2: link_gbps is \"400G\"|without a unit",
		"format: 1\nnodes: {hosts: 'a[3-'}":                                   ":2: \"a[3-\" is not a pattern",
		"format: 1\nnodes: {hosts: }":                                         ":2: hosts is empty",
		"format: 1\nnodes: {versions: {nccl: new}}":                           ":2: \"new\" is not a version",
		"format: 1\nadvice: {cause: '', text: x}":                             ":2: cause is missing",
		"format: 1\nlinks: {cause: [''], url: x}":                             ":2: cause is missing",
		"format: 1\naccept: {cause: gpu.fault}":                               ":2: reason is missing",
		"format: 1\naccept: {cause: gpu.fault, reason: x, until: 1/2/2030}":   ":2: \"1/2/2030\" is not a date",
		"format: 1\ncauses: {id: gpu.fault, title: x, fix: x}":                `:2: the id of your own cause begins with "site."`,
		"format: 1\ncauses: {id: site.a, title: x, fix: x, explains: site.a}": ":2: a cause can explain only",
		"format: 1\ndrills: {name: a, title: x, page: x, symptom: slow, bundle: b/../../outside.file}": ":2: \"b/../../outside.file\" is outside",
		changed("gpu.fault", "gpu.falt"):                    ":6: unknown cause \"gpu.falt\": did you mean gpu.fault?",
		changed("contains: a long enough", "contains:"):     ":4: \"text\" has 4 bytes, and needs 11",
		changed("example: a long", "example: a"):            ":5: the example does not hold",
		changed("example", "exmple"):                        ":5: unknown key",
		signature + "  pattern: '('":                        ":7: error parsing regexp",
		signature + "  pattern: other":                      ":7: the pattern does not match",
		signature + "  means: '{who} left'":                 ":7: the pattern has no group for {who}",
		signature + changed("format: 1\nsignatures:\n", ""): ":7: the signature a is also defined at a.yaml:3",
		bomb:                               ": it has more than 50000 values",
		strings.Repeat("#", MaxSiteFile+1): ": it is larger than",
	} {
		book := withFiles(t, "a.yaml", text)
		got := fmt.Sprint(book.Site.Mistakes)
		for part := range strings.SplitSeq("a.yaml"+want, "|") {
			if len(book.Site.Mistakes) != 1 || !strings.Contains(got, part) || strings.Contains(got, "\x1b") || len(book.Site.files) > 0 {
				t.Errorf("%.80q: got %.300s, want only %s", text, got, want)
			}
		}
	}
}

func TestLaterSiteFilesWin(t *testing.T) {
	file := func(word string) string {
		return fmt.Sprintf("format: 1\ncauses: {id: site.a, title: %s, fix: x}\ncontacts: {owner: admin, contact: %[1]s}\nadvice: {cause: gpu.fault, text: %[1]s, first: yes}", word)
	}
	book := withFiles(t, "etc/a.yaml", file("early"), "home/a.yaml", file("late"))
	if cause := book.Cause("site.a"); cause.Title != "late" || fmt.Sprint(cause.Contacts) != "[late]" || book.Cause("gpu.fault").Advice[0].Text != "late" {
		t.Errorf("got %+v", cause)
	}
	if plain := withFiles(t); plain.Site != nil || plain.Cause("gpu.fault").Advice[0].Text == "late" {
		t.Error("the built-in book has changed")
	}
	book = withFiles(t, "a.yaml", file("x")+"\nwrong: 1", "b.yaml", "format: 1\nlinks: {cause: site.a, url: x}")
	if skipped := book.Site.Skipped(); len(skipped) != 2 {
		t.Errorf("a file that needs a skipped one is kept: %v", skipped)
	}
}

func TestHostPatterns(t *testing.T) {
	patterns, err := parseHosts([]string{"gpu[01-16,40],spare-*", "r?n[1-2]"})
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]bool{"gpu07": true, "GPU40.example.com": true, "spare-a": true, "r3n2": true, "gpu17": false, "gpu071": false, "xgpu07": false, "": false} {
		if patterns.match(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}

func FuzzSite(f *testing.F) {
	f.Add(SiteExample)
	f.Fuzz(func(t *testing.T, text string) {
		if site := withFiles(t, "a.yaml", text).WithAliases().Site; len(site.Mistakes) > 0 && len(site.files) > 0 {
			t.Error("a file with mistakes is used")
		}
	})
}
