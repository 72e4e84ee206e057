package recorder

import (
	"encoding/binary"
	"io"
)

// The opcodes that build plain data: those of PyTorch's own pickler, and those that Python's adds when a script saves
// a dump again. There is no code here for any other, so nothing can be imported or called.
const (
	opMark       = '('
	opEmptyTuple = ')'
	opStop       = '.'
	opFloat      = 'G'
	opInt4       = 'J'
	opInt1       = 'K'
	opInt2       = 'M'
	opNone       = 'N'
	opText4      = 'X'
	opEmptyList  = ']'
	opAppend     = 'a'
	opAppends    = 'e'
	opGet1       = 'h'
	opGet4       = 'j'
	opPut1       = 'q'
	opPut4       = 'r'
	opSetItem    = 's'
	opTuple      = 't'
	opSetItems   = 'u'
	opEmptyDict  = '}'
	opProtocol   = 0x80
	opTuple1     = 0x85
	opTuple2     = 0x86
	opTuple3     = 0x87
	opTrue       = 0x88
	opFalse      = 0x89
	opLong       = 0x8a
	opText1      = 0x8c
	opMemoize    = 0x94
	opFrame      = 0x95
)

var little = binary.LittleEndian

// unpickle gives the value that the data builds.
func (t *tree) unpickle() (value, error) {
	data, stack := t.data, t.stack
	for at := 0; at < len(data); {
		// Most of a dump is references to keys and frames that it has given before.
		for memo := t.memo; at+2 < len(data) && data[at] == opGet1 && int(data[at+1]) < len(memo) && len(stack) < maxStack; at += 2 {
			stack = append(stack, memo[data[at+1]])
		}
		op := data[at]
		at++
		var operand uint32
		if at+4 <= len(data) {
			operand = little.Uint32(data[at:])
		} else if operand = lastOperand(data[at:]); data[len(data)-1] != opStop {
			break
		}
		ok := true
		switch op {
		case opGet4, opGet1:
			if op == opGet1 {
				operand, at = operand&0xff, at+1
			} else {
				at += 4
			}
			if uint(operand) >= uint(len(t.memo)) {
				return 0, errDamaged
			}
			stack = append(stack, t.memo[operand])
		case opInt1:
			stack, at = append(stack, newValue(small, int(operand&0xff), 0)), at+1
		case opInt2:
			stack, at = append(stack, newValue(small, int(operand&0xffff), 0)), at+2
		case opInt4:
			stack, at = append(stack, newValue(signed, at, 4)), at+4
		case opLong:
			stack, at = append(stack, newValue(signed, at+1, int(operand&0xff))), at+1+int(operand&0xff)
		case opText1:
			stack, at = append(stack, newValue(text, at+1, int(operand&0xff))), at+1+int(operand&0xff)
		case opText4:
			size := int(min(operand, MaxSize))
			stack, at = append(stack, newValue(text, at+4, size)), at+4+size
		case opTrue:
			stack = append(stack, newValue(small, 1, 0))
		case opNone, opFalse:
			stack = append(stack, 0)
		case opFloat: // only durations, which are not used
			stack, at = append(stack, 0), at+8
		case opEmptyList, opEmptyTuple:
			stack, ok = append(stack, t.container(list, nil)), t.fits()
		case opEmptyDict:
			stack, ok = append(stack, t.container(dict, nil)), t.fits()
		case opMark:
			t.marks = append(t.marks, len(stack))
			ok = len(t.marks) <= maxDepth
		case opAppends:
			stack, ok = t.extend(stack, t.popMark(), list)
		case opSetItems:
			stack, ok = t.extend(stack, t.popMark(), dict)
		case opAppend:
			stack, ok = t.extend(stack, len(stack)-1, list)
		case opSetItem:
			stack, ok = t.extend(stack, len(stack)-2, dict)
		case opTuple:
			stack, ok = t.tuple(stack, t.popMark())
		case opTuple1, opTuple2, opTuple3:
			stack, ok = t.tuple(stack, len(stack)-1-int(op-opTuple1))
		case opPut1:
			ok, at = t.remember(stack, operand&0xff), at+1
		case opPut4:
			ok, at = t.remember(stack, operand), at+4
		case opMemoize:
			ok = t.remember(stack, uint32(len(t.memo)))
		case opProtocol:
			at++
		case opFrame:
			at += 8
		case opStop:
			if len(stack) != 1 {
				return 0, errDamaged
			}
			t.stack = stack
			return stack[0], nil
		default:
			return 0, errNotData
		}
		if !ok || len(stack) > maxStack {
			return 0, errDamaged
		}
	}
	return 0, io.ErrUnexpectedEOF
}

func lastOperand(rest []byte) uint32 {
	var padded [4]byte
	copy(padded[:], rest)
	return little.Uint32(padded[:])
}

// popMark gives -1 if there is none.
func (t *tree) popMark() int {
	if len(t.marks) == 0 {
		return -1
	}
	mark := t.marks[len(t.marks)-1]
	t.marks = t.marks[:len(t.marks)-1]
	return mark
}

// extend moves the top of the stack into the container below it.
func (t *tree) extend(stack []value, from int, k kind) ([]value, bool) {
	if from < 1 || from > len(stack) || stack[from-1].kind() != k || k == dict && (len(stack)-from)%2 != 0 {
		return stack, false
	}
	s := &t.containers[stack[from-1].at()]
	start := len(t.items)
	if s.start != s.end { // Python fills a long list in batches
		t.items = append(t.items, t.items[s.start:s.end]...)
	}
	if len(stack)-from == 1 {
		t.items = append(t.items, stack[from])
	} else {
		t.items = append(t.items, stack[from:]...)
	}
	*s = span{uint32(start), uint32(len(t.items))}
	return stack[:from], t.fits()
}

func (t *tree) tuple(stack []value, from int) ([]value, bool) {
	if from < 0 || from > len(stack) {
		return stack, false
	}
	return append(stack[:from], t.container(list, stack[from:])), t.fits()
}

// remember relies on picklers numbering from 0 without gaps.
func (t *tree) remember(stack []value, index uint32) bool {
	switch {
	case len(stack) == 0 || uint(index) > uint(len(t.memo)):
		return false
	case int(index) == len(t.memo):
		t.memo = append(t.memo, stack[len(stack)-1])
	default:
		t.memo[index] = stack[len(stack)-1]
	}
	return t.fits()
}
