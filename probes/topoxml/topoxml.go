// Package topoxml reads NCCL's topology XML: the dump of NCCL_TOPO_DUMP_FILE, and the far sparser files that vendors
// write for NCCL_TOPO_FILE.
package topoxml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxSize is far above the dump of a rack of 72 GPUs.
	maxSize = 4 << 20
	// maxDevices is for one node. AWS's file for p5, with its 32 NICs, has 48.
	maxDevices = 256
	maxDepth   = 16
)

// opening passes over the declaration and the comments that vendors put first.
var opening = regexp.MustCompile(`^(?:\s|<\?[^>]*>|<!--(?s:.*?)-->)*<system\b[^>]*>(?:\s|<!--(?s:.*?)-->)*<cpu\b`)

// Is reports whether the head of a file is that of a topology. A few kilobytes are enough to pass a licence.
func Is(head []byte) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return opening.Match(text)
}

// element is any of the file's elements. NCCL has added attributes in most releases, and a vendor may leave out any.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
}

func (e element) get(name string) string {
	if i := slices.IndexFunc(e.Attributes, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return strings.TrimSpace(e.Attributes[i].Value)
	}
	return ""
}

func (e element) all(name string) []element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child element) bool { return child.XMLName.Local != name })
}

// comment is cut out beforehand, because NCCL allows "--" in one and XML does not.
var comment = regexp.MustCompile(`<!--(?s:.*?)-->`)

// colour comes with a file that was copied from a terminal.
var colour = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

func parse(r io.Reader) (system element, err error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return system, err
	case len(text) > maxSize:
		return system, fmt.Errorf("it is over %d MiB, which no topology is", maxSize>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return system, errors.New("it is empty")
	case bytes.Contains(text, []byte("<graphs")) && !bytes.Contains(text, []byte("<system")):
		return system, errors.New("it holds NCCL's graphs, not its topology; set NCCL_TOPO_DUMP_FILE to get that")
	}
	text = comment.ReplaceAllFunc(colour.ReplaceAll(text, nil), func(c []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(c, []byte("\n"))) })
	start := bytes.Index(text, []byte("<system"))
	if start < 0 {
		return system, errors.New("it is not NCCL's topology XML, which has a <system> element; set NCCL_TOPO_DUMP_FILE to get one")
	}
	// What comes before it, such as a pasted prompt, counts only for the line numbers.
	lines := bytes.Repeat([]byte("\n"), bytes.Count(text[:start], []byte("\n")))
	if err := xml.Unmarshal(append(lines, text[start:]...), &system); err != nil {
		return system, fmt.Errorf("it is damaged or cut short: %w", err)
	}
	return system, nil
}

// hosts splits the processors by node. In an NVLink domain that spans nodes, a dump holds them all.
func hosts(system element) (first []element, others int) {
	firstHash, hashes := "", map[string]bool{}
	for _, cpu := range system.all("cpu") {
		// A processor that came from a vendor's file may have no hash.
		hash := cpu.get("host_hash")
		if hash != "" {
			firstHash, hashes[hash] = cmp.Or(firstHash, hash), true
		}
		if hash == "" || hash == firstHash {
			first = append(first, cpu)
		}
	}
	return first, max(0, len(hashes)-1)
}
