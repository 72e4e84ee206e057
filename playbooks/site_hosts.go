package playbooks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hostPatterns are names with * and ?, and with Slurm's ranges.
type hostPatterns []hostPattern

type hostPattern struct {
	form   *regexp.Regexp
	ranges [][][2]int // for each group of the form, the spans that its number may be in
}

var hostPart = regexp.MustCompile(`^(?:[\w.-]+|[*?,]|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*\])`)

func parseHosts(texts []string) (patterns hostPatterns, err error) {
	for _, text := range texts {
		var form string
		var ranges [][][2]int
		for rest := strings.ReplaceAll(text, ", ", ",") + ","; rest != ""; {
			part := hostPart.FindString(rest)
			rest = rest[len(part):]
			switch {
			case part == "", part == "," && form == "":
				return nil, fmt.Errorf("%q is not a pattern of host names", clipped(text))
			case part == ",":
				patterns, form, ranges = append(patterns, hostPattern{regexp.MustCompile(`(?i)^` + form + `$`), ranges}), "", nil
			case part == "*":
				form += ".*?"
			case part == "?":
				form += "."
			case part[0] == '[':
				spans := parseSpans(strings.Trim(part, "[]"))
				if slices.ContainsFunc(spans, func(span [2]int) bool { return span[0] > span[1] }) {
					return nil, fmt.Errorf("the range in %q runs backwards", clipped(text))
				}
				form, ranges = form+`(\d+)`, append(ranges, spans)
			default:
				form += regexp.QuoteMeta(part)
			}
		}
	}
	return patterns, nil
}

func parseSpans(list string) (spans [][2]int) {
	for span := range strings.SplitSeq(list, ",") {
		ends := numbersIn(span)
		spans = append(spans, [2]int{ends[0], ends[len(ends)-1]})
	}
	return spans
}

// match also tries the name without its domain.
func (patterns hostPatterns) match(host string) bool {
	short, _, _ := strings.Cut(host, ".")
	return host != "" && slices.ContainsFunc(patterns, func(p hostPattern) bool { return p.match(host) || p.match(short) })
}

func (p hostPattern) match(name string) bool {
	groups := p.form.FindStringSubmatch(name)
	for i := 1; i < len(groups); i++ {
		n, _ := strconv.Atoi(groups[i])
		if !slices.ContainsFunc(p.ranges[i-1], func(span [2]int) bool { return span[0] <= n && n <= span[1] }) {
			return false
		}
	}
	return groups != nil
}
