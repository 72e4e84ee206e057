package logs

import (
	"strconv"

	"unstick/probes/facts"
)

// stackSet keeps identical stacks once.
type stackSet struct {
	list  [][]facts.Frame
	index map[string]int
	key   []byte
}

func (s *stackSet) add(frames []facts.Frame) int {
	s.key = s.key[:0]
	for _, f := range frames {
		s.key = append(append(s.key, 0), f.Function...)
		s.key = append(append(s.key, 0), f.File...)
		s.key = strconv.AppendInt(append(s.key, 0), int64(f.Line), 10)
	}
	at, known := s.index[string(s.key)]
	if !known {
		cleaned := make([]facts.Frame, len(frames))
		for i, f := range frames {
			cleaned[i] = facts.Frame{Function: facts.Clean(f.Function), File: facts.Path(facts.Clean(string(f.File))), Line: f.Line}
		}
		if s.index == nil {
			s.index = map[string]int{}
		}
		at, s.list = len(s.list), append(s.list, cleaned)
		s.index[string(s.key)] = at
	}
	return at
}
