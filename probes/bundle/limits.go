package bundle

import (
	"errors"
	"fmt"
)

const (
	maxText = 512 << 20 // a GPU node takes 100 kB, and its logs as much again
	// maxItems bounds memory, which the length of the text does not: "{}," can stand for a struct of 300 bytes.
	maxItems = 10_000_000
	// maxTopItems counts the lines with the nodes and attempts in them. They cost far more, to hold and to merge.
	maxTopItems = 40_000
)

var errTooLarge = errors.New("past the limit")

// census counts the objects and the items of lists in JSON text, before anything is allocated for them.
type census struct {
	bytes, items, topItems int
	ends                   []int // of each outermost value
}

func checkSize(text []byte) error { return new(census).add(text) }

// add takes whole values.
func (n *census) add(text []byte) error {
	before := n.bytes
	if n.bytes += len(text); n.bytes > maxText {
		return fmt.Errorf("it is %w of %d MiB unpacked", errTooLarge, maxText>>20)
	}
	const maxDepth = 64 // far more than the facts have
	var open [maxDepth + 1]byte
	depth, items, topItems := 0, n.items, n.topItems
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth == 0 || depth == 1 && c == '[' {
				topItems++
			}
			if open[depth] != '[' || c == '[' {
				items++
			}
			if depth++; depth > maxDepth {
				return fmt.Errorf("it is %w of %d levels", errTooLarge, maxDepth)
			}
			open[depth] = c
		case '}', ']':
			if depth == 1 && topItems <= maxTopItems {
				n.ends = append(n.ends, before+i+1)
			}
			depth = max(0, depth-1)
		case ',':
			if open[depth] == '[' {
				items++
			}
			if open[depth] == '[' && depth == 2 {
				topItems++
			}
		}
	}
	n.items, n.topItems = items, topItems
	if items > maxItems || topItems > maxTopItems {
		return fmt.Errorf("it is %w of %d nodes or %d items", errTooLarge, maxTopItems/2, maxItems)
	}
	return nil
}
