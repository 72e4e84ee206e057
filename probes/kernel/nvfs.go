package kernel

import (
	"slices"
	"strings"
	"time"

	"unstick/probes/facts"
)

const maxNVFSLines = 64

// addNVFS keeps the last of each message. Those that differ only in addresses and sizes are one.
func (r *ring) addNVFS(text string, at time.Time) {
	if strings.Contains(text, facts.NVFSLoaded) {
		r.NVFS = nil
		return
	}
	line := facts.KernelLine{Text: facts.Clean(strings.ReplaceAll(text, `\x0a`, " ")), Last: at}
	form := withoutNumbers(line.Text)
	r.NVFS = slices.DeleteFunc(r.NVFS, func(old facts.KernelLine) bool { return withoutNumbers(old.Text) == form })
	r.NVFS = appendWithin(maxNVFSLines, r.NVFS, line)
}

// withoutNumbers leaves a negative one, which is an errno.
func withoutNumbers(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return word[0] != '-' && strings.ContainsAny(word, "0123456789")
	}), " ")
}
