package logs

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row of nccl-tests is "SIZE COUNT TYPE [OP] [ROOT]", then "TIME ALGBW BUSBW CHECK" out of place and in place. Which
// columns there are depends on the release and the collective, and excerpts lack the header, so their shapes decide.

var elementBytes = map[string]int64{
	"int8": 1, "uint8": 1, "char": 1, "f8e4m3": 1, "f8e5m2": 1, "half": 2, "bfloat16": 2,
	"int": 4, "int32": 4, "uint32": 4, "float": 4, "int64": 8, "uint64": 8, "double": 8,
}

var operations = []string{"sum", "prod", "max", "min", "avg", "mulsum", "none"}

type row struct {
	bytes, count int64
	element      string
	reduces      bool
	rooted       bool
	cells        []string // after the root
	results      []half
}

// half is one timing of a size.
type half struct {
	alg, bus         float64
	check            float64
	checked, counted bool
}

const (
	notChecked = "N/A"
	// glued stands for a cell that runs into another writer's text. Only a root or a check ends a write.
	glued = "?"
	// maxCells is two halves, each with four figures for its iterations.
	maxCells = 16
)

var (
	// mpirun tags each write, and a row is three or more.
	launcherTag = regexp.MustCompile(`\[[^\]\s]*\](?:<std\w+>)?:?`)
	rowHead     = regexp.MustCompile(`(?:^|[^\d.])(\d{1,15})\s+(\d{1,15})\s+(u?int(?:8|32|64)|int|char|half|float|double|bfloat16|f8e4m3|f8e5m2)(.*)`)
)

// mayBeRow spares nearly all other lines the pattern.
func mayBeRow(text []byte) bool {
	numbers := 0
	for word := range bytes.FieldsSeq(text) {
		switch {
		case isDigit(word[len(word)-1]) && (numbers == 0 || isDigit(word[0])):
			numbers++
		case numbers >= 2 && bytes.IndexByte([]byte("bcdfhiu"), word[0]) >= 0:
			return true
		case isDigit(word[len(word)-1]):
			numbers = 1
		default:
			numbers = 0
		}
	}
	return false
}

func parseRow(text []byte) (r row, ok bool) {
	if !mayBeRow(text) {
		return r, false
	}
	groups := rowHead.FindSubmatch(text)
	if groups == nil {
		return r, false
	}
	r.bytes, _ = strconv.ParseInt(string(groups[1]), 10, 64)
	r.count, _ = strconv.ParseInt(string(groups[2]), 10, 64)
	r.element = string(groups[3])
	if r.count*elementBytes[r.element] > r.bytes {
		return r, false
	}
	words := wordsOf(groups[4])
	if len(words) > 0 && slices.ContainsFunc(operations, func(op string) bool { return strings.HasPrefix(words[0], op) }) {
		r.reduces, words = !strings.HasPrefix(words[0], "none"), words[1:]
	}
	r.cells = leadingCells(words)
	if beginsWithRoot(r.cells) {
		r.rooted, r.cells = !strings.HasPrefix(words[0], "-"), r.cells[1:]
	}
	return r, true
}

func beginsWithRoot(cells []string) bool {
	if len(cells) <= 3 {
		return len(cells) == 1 // the row is torn after it
	}
	// A long time is a whole number too, but then the fourth cell is a check.
	return cells[0] == "-1" || cells[0] == "0" || isWhole(cells[0]) && isDecimal(cells[3])
}

func wordsOf(text []byte) []string {
	if bytes.IndexByte(text, '[') >= 0 {
		text = launcherTag.ReplaceAll(text, []byte{' '})
	}
	return strings.Fields(string(text))
}

// leadingCells ends at the first word that is no figure.
func leadingCells(words []string) (cells []string) {
	for _, word := range words[:min(len(words), maxCells+1)] {
		if _, ok := figure(word); !ok && word != notChecked && word != "-1" {
			if isDigit(word[0]) || word[0] == '-' || strings.HasPrefix(word, notChecked) {
				cells = append(cells, glued)
			}
			break
		}
		cells = append(cells, word)
	}
	return cells
}

// resume takes the rest of a torn row from a later line, behind whatever prefix that has.
func (r *row) resume(text []byte) bool {
	if bytes.Count(text, []byte{'.'}) < 2 || len(r.cells) >= maxCells {
		return false
	}
	for words := wordsOf(text); len(words) >= 4; words = words[1:] {
		if cells := leadingCells(words); len(cells) >= 4 && isDecimal(cells[1]) && isDecimal(cells[2]) {
			r.cells = append(r.cells, cells...)
			return true
		}
	}
	return false
}

func (r *row) halves() (found []half) {
	width := 4
	if len(r.cells) > width && isDecimal(r.cells[3]) {
		width++ // some builds give the bandwidth of a copy that runs alongside
	}
	for cells := r.cells; len(cells) >= width && len(found) < 2; cells = cells[width:] {
		check := cells[width-1]
		if isDecimal(check) {
			continue // the figures of -I
		}
		alg, hasAlg := figure(cells[1])
		bus, hasBus := figure(cells[2])
		if !hasAlg || !hasBus || max(alg, bus) >= noNumber || !slices.ContainsFunc(cells[:3], isDecimal) {
			break
		}
		h := half{alg: alg, bus: bus, checked: check != notChecked, counted: isWhole(check) || strings.Contains(check, ".")}
		h.check, _ = figure(check)
		found = append(found, h)
	}
	return found
}

// noNumber stands for "inf" and "nan", which JSON cannot hold.
const noNumber = 1e38

// figure rejects a leading zero, which printf never writes: that is a 0 glued to other digits.
func figure(word string) (float64, bool) {
	if word == "inf" || word == "nan" || word == "-nan" {
		return noNumber, true
	}
	if word == "" || !isDigit(word[0]) || len(word) > 1 && word[0] == '0' && isDigit(word[1]) {
		return 0, false
	}
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return 0, false
	}
	return min(value, noNumber), true
}

func isWhole(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func isDecimal(word string) bool { return strings.Trim(word, "0123456789") == "." }
