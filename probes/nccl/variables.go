package nccl

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"unstick/probes/facts"
)

// variableTable has a line for each variable: its name, "int" or "text", and the first and last release that reads it.
//
//go:embed variables.txt
var variableTable string

// Variable is a setting that some release of NCCL reads.
type Variable struct {
	Name        string
	Integer     bool
	First, Last facts.Version // unknown when open-ended
}

var variables = sync.OnceValue(func() (all []Variable) {
	for line := range strings.Lines(variableTable) {
		fields := strings.Fields(line)
		all = append(all, Variable{fields[0], fields[1] == "int", facts.ParseVersion(fields[2]), facts.ParseVersion(fields[3])})
	}
	return all
})

// Lookup finds a variable by its exact name.
func Lookup(name string) (Variable, bool) {
	i := slices.IndexFunc(variables(), func(v Variable) bool { return v.Name == name })
	if i < 0 {
		return Variable{}, false
	}
	return variables()[i], true
}

// othersVariables look like NCCL's, and are read by PyTorch, build scripts and images.
var othersVariables = []string{
	"NCCL_VERSION", "NCCL_HOME", "NCCL_ROOT", "NCCL_DIR", "NCCL_LIB", "NCCL_PATH", "NCCL_TIMEOUT", "NCCL_BLOCKING_WAIT", "NCCL_PORT",
}

// Suggest gives the variable that an unknown name was meant to be, or nothing. Plugins and images have many NCCL_
// variables of their own, so only a slip counts: the case, the order of words, or a letter or two.
func Suggest(name string) string {
	if _, known := Lookup(name); known || slices.Contains(othersVariables, name) {
		return ""
	}
	upper := strings.ToUpper(name)
	words := func(name string) []string { return slices.Sorted(strings.SplitSeq(name, "_")) }
	best, fewest := "", 2
	if len(name) >= len("NCCL_IB_DISABLE") {
		fewest = 3
	}
	for _, v := range variables() {
		edits := levenshtein.ComputeDistance(upper, v.Name)
		if slices.Equal(words(upper), words(v.Name)) || swapsTwoLetters(upper, v.Name) {
			edits = min(edits, 1)
		}
		if edits < fewest && !v.Last.Known() {
			best, fewest = v.Name, edits
		}
	}
	return best
}

func swapsTwoLetters(a, b string) bool {
	for i := 0; i+1 < len(a) && len(a) == len(b); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Choices lists the words that a variable takes. Its values may be lists of them.
var Choices = map[string][]string{
	"NCCL_DEBUG":         {"VERSION", "WARN", "ATTN", "INFO", "ABORT", "TRACE"},
	"NCCL_ALGO":          {"Tree", "Ring", "CollNet", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"},
	"NCCL_PROTO":         {"LL", "LL128", "Simple"},
	"NCCL_SOCKET_FAMILY": {"AF_INET", "AF_INET6"},
	"NCCL_P2P_LEVEL":     levels,
	"NCCL_NET_GDR_LEVEL": levels,
}

var levels = []string{"LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS"}

// UnknownWord finds a word of the value that NCCL does not know, and the nearest that it does.
func UnknownWord(name, value string) (word, nearest string) {
	choices := Choices[name]
	// Only these three are compared without regard to case, and only the last two are lists.
	same := func(a, b string) bool { return a == b }
	words := []string{value}
	switch name {
	case "NCCL_ALGO", "NCCL_PROTO":
		words = nil
		for entry := range strings.SplitSeq(value, ";") {
			list := entry[strings.IndexByte(entry, ':')+1:] // from 2.24, after the name of a collective
			words = append(words, strings.Split(strings.TrimPrefix(list, "^"), ",")...)
		}
		fallthrough
	case "NCCL_DEBUG":
		same = strings.EqualFold
	}
	for _, word := range words {
		numbered := strings.HasSuffix(name, "_LEVEL") && word != "" && word[0] >= '0' && word[0] <= '9'
		if choices == nil || word == "" || numbered || slices.ContainsFunc(choices, func(c string) bool { return same(c, word) }) {
			continue
		}
		distance := func(choice string) int {
			return levenshtein.ComputeDistance(strings.ToUpper(word), strings.ToUpper(choice))
		}
		return word, slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	}
	return "", ""
}
