package playbooks

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
)

func (v siteVersions) all() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for i, texts := range [][]string{{v.Driver}, {v.NCCL}, {v.CUDA}, {v.Kernel}, {v.OFED}, v.Firmware} {
			if len(texts) > 0 && texts[0] != "" && !yield([]string{"driver", "nccl", "cuda", "kernel", "ofed", "firmware"}[i], texts) {
				return
			}
		}
	}
}

// VersionRule is a version to have, or to have at least.
type VersionRule struct {
	Text    string // as the site wrote it
	AtLeast bool
	numbers []int
}

var (
	versionRule = regexp.MustCompile(`^(at least |>= ?)?(\d[\w.+-]*\w|\d)$`)
	digits      = regexp.MustCompile(`\d+`)
)

func parseVersionRule(text string) (VersionRule, bool) {
	parts := versionRule.FindStringSubmatch(text)
	if parts == nil {
		return VersionRule{}, false
	}
	return VersionRule{text, parts[1] != "", numbersIn(parts[2])}, true
}

func numbersIn(text string) (numbers []int) {
	for _, run := range digits.FindAllString(text, -1) {
		n, _ := strconv.Atoi(run)
		numbers = append(numbers, n)
	}
	return numbers
}

// Allows compares as many numbers as both have, so that 12.4 allows 12.4.1, and a version that was not read is allowed.
func (r VersionRule) Allows(version string) bool {
	found := numbersIn(version)
	n := min(len(found), len(r.numbers))
	order := slices.Compare(found[:n], r.numbers[:n])
	return order == 0 || order > 0 && r.AtLeast
}

// SameSeries compares the first numbers, which in an adapter's firmware name its model.
func (r VersionRule) SameSeries(version string) bool {
	found := numbersIn(version)
	return len(found) > 0 && found[0] == r.numbers[0]
}
