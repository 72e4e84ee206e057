// Package logtime reads the time that a line of a log carries, and says which clock it is from.
package logtime

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Clock says whose time a stamp is. Those of one clock can be compared. A container often has another zone than its host.
type Clock int

// The clocks.
const (
	None   Clock = iota
	Job          // a zoneless time from PyTorch, NCCL or Python
	Host         // a zoneless time from Slurm, syslog or dmesg -T
	Zoned        // an instant
	Uptime       // since the kernel booted
)

// Stamp is a time as a line gives it. Whatever the line leaves out is a stand-in until Near completes it.
type Stamp struct {
	Time          time.Time
	Clock         Clock
	NoYear, NoDay bool
}

const (
	// reach leaves room for stacked prefixes, and for what Slurm says before the time.
	reach = 160
	// leapYear stands in for an unknown year, so that every day exists.
	leapYear = 2000
)

// Parse gives the first time in a line. That is the outermost prefix's, which all the lines of its file share.
func Parse(line string) Stamp {
	head := line[:min(len(line), reach)]
	for at := 2; at < len(head); at++ {
		skip := strings.IndexByte(head[at:], ':')
		if skip < 0 {
			break
		}
		at += skip
		if stamp := around(line[:at-2], line[at-2:]); stamp.Clock != None {
			return stamp
		}
	}
	return uptime(head)
}

// fields reads the numbers of a text that starts in the given shape, where 0 is a digit.
func fields(text, shape string) (numbers [3]int, ok bool) {
	if len(text) < len(shape) {
		return numbers, false
	}
	n := 0
	for i := range len(shape) {
		switch {
		case shape[i] == '0' && isDigit(text[i]):
			numbers[n] = numbers[n]*10 + int(text[i]-'0')
		case shape[i] != text[i]:
			return numbers, false
		case i > 0 && shape[i-1] == '0':
			n++
		}
	}
	return numbers, true
}

func lastFields(text, shape string) ([3]int, bool) {
	return fields(text[max(0, len(text)-len(shape)):], shape)
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// fraction reads what follows the seconds. Python puts a comma before it, and cuFile a colon.
func fraction(text string) (part time.Duration, rest string) {
	if len(text) < 2 || !strings.ContainsAny(text[:1], ".,:") || !isDigit(text[1]) {
		return 0, text
	}
	unit := time.Second
	for rest = text[1:]; rest != "" && isDigit(rest[0]); rest = rest[1:] {
		unit /= 10
		part += unit * time.Duration(rest[0]-'0')
	}
	return part, rest
}

// around reads a time of day at the start of text, and its date at the end of before.
func around(before, text string) Stamp {
	hms, ok := fields(text, "00:00:00")
	if !ok || hms[0] > 23 || hms[1] > 59 || hms[2] > 60 {
		return Stamp{}
	}
	part, after := fraction(text[len("00:00:00"):])
	stamp, date := dateOf(before, after)
	if stamp.Clock == None || date[1] < 1 || date[1] > 12 || date[2] < 1 || date[2] > 31 {
		return Stamp{}
	}
	zone := time.UTC
	if stated := zoneOf(after); stated != nil && !stamp.NoYear {
		stamp.Clock, zone = Zoned, stated
	}
	stamp.Time = time.Date(date[0], time.Month(date[1]), date[2], hms[0], hms[1], hms[2], int(part), zone)
	return stamp
}

var months = strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")

// dateOf gives the year, month and day. A time with none must start a prefix, or it could be a duration or an address.
func dateOf(before, after string) (Stamp, [3]int) {
	if date, ok := lastFields(before, "0000-00-00T"); ok {
		return Stamp{Clock: Host}, date // Slurm
	}
	for _, shape := range []string{"0000-00-00 ", "0000-00-00_", "0000/00/00 "} {
		if date, ok := lastFields(before, shape); ok {
			return Stamp{Clock: Job}, date
		}
	}
	// PyTorch: "[E301 " from C++, and "W0301 " from the agent. glog may add the year.
	for _, shape := range []string{"000 ", "0000 ", "00000000 "} {
		level := len(before) - len(shape) - 1
		if n, ok := lastFields(before, shape); ok && level >= 0 && strings.IndexByte("IWEFV", before[level]) >= 0 {
			if year := n[0] / 10000; year > 0 {
				return Stamp{Clock: Job}, [3]int{year, n[0] / 100 % 100, n[0] % 100}
			}
			return Stamp{Clock: Job, NoYear: true}, [3]int{leapYear, n[0] / 100, n[0] % 100}
		}
	}
	if date, ok := lastFields(before, "00-00-0000 "); ok {
		return Stamp{Clock: Job}, [3]int{date[2], date[1], date[0]} // cuFile
	}
	if date, ok := lastFields(before, "00/00/0000 "); ok {
		return Stamp{Clock: Job}, [3]int{date[2], date[0], date[1]} // Hugging Face's scripts
	}
	if date, ok := lastFields(before, " 00-00 "); ok {
		return Stamp{Clock: Job, NoYear: true}, [3]int{leapYear, date[0], date[1]} // vLLM
	}
	if name := len(before) - len("Mar  1 "); name >= 0 && slices.Contains(months, before[name:name+3]) {
		month := slices.Index(months, before[name:name+3]) + 1
		day, _ := strconv.Atoi(strings.TrimSpace(before[name+3:]))
		if year, ok := fields(after, " 0000]"); ok {
			return Stamp{Clock: Host}, [3]int{year[0], month, day} // dmesg -T
		}
		return Stamp{Clock: Host, NoYear: true}, [3]int{leapYear, month, day}
	}
	if before == "" && strings.HasPrefix(after, " ") || strings.HasSuffix(before, "[") && strings.HasPrefix(after, "]") {
		return Stamp{Clock: Job, NoYear: true, NoDay: true}, [3]int{leapYear, 1, 1}
	}
	return Stamp{}, [3]int{}
}

func zoneOf(text string) *time.Location {
	if strings.HasPrefix(text, "Z") || strings.HasPrefix(text, " UTC") {
		return time.UTC
	}
	if text == "" || text[0] != '+' && text[0] != '-' {
		return nil
	}
	n, ok := fields(text[1:], "00:00")
	if !ok {
		if n, ok = fields(text[1:], "0000"); !ok {
			return nil
		}
		n[0], n[1] = n[0]/100, n[0]%100
	}
	seconds := n[0]*3600 + n[1]*60
	if text[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone("", seconds)
}

// uptime reads plain dmesg's "[ 1234.567890]".
func uptime(line string) Stamp {
	inside, _, closed := strings.Cut(line, "]")
	seconds, bracketed := strings.CutPrefix(inside, "[")
	if dot := len(seconds) - len(".567890"); !closed || !bracketed || dot < 1 || seconds[dot] != '.' {
		return Stamp{}
	}
	since, err := time.ParseDuration(strings.TrimLeft(seconds, " ") + "s")
	if err != nil || since < 0 {
		return Stamp{}
	}
	return Stamp{Time: time.Time{}.Add(since), Clock: Uptime}
}

// Wall gives what the stamp's own clock showed, as if that were UTC.
func (s Stamp) Wall() time.Time {
	_, offset := s.Time.Zone()
	return s.Time.UTC().Add(time.Duration(offset) * time.Second)
}

// Near gives the stamp the day or year that it lacks, so that it is as near to the other as can be.
func (s Stamp) Near(other Stamp) Stamp {
	if !s.NoYear || other.Clock == None || other.Clock == Uptime {
		return s
	}
	const day, halfYear = 24 * time.Hour, 183 * 24 * time.Hour
	if gap := s.Time.Unix() - other.Time.Unix(); max(gap, -gap) < 3600 {
		return s // as for nearly all of an event's thousands of lines
	}
	near := other.Wall()
	if s.NoDay {
		s.Time = s.Time.AddDate(near.Year()-s.Time.Year(), 0, 0)
		s.Time = s.Time.Add(near.Sub(s.Time).Round(day))
		return s
	}
	years := near.Year() - s.Time.Year()
	if gap := s.Time.AddDate(years, 0, 0).Sub(near); gap > halfYear {
		years--
	} else if gap < -halfYear {
		years++
	}
	s.Time = s.Time.AddDate(years, 0, 0)
	return s
}

// String gives what the line gave, to the second.
func (s Stamp) String() string {
	switch {
	case s.Clock == None:
		return ""
	case s.Clock == Uptime:
		return "boot+" + s.Time.Sub(time.Time{}).Truncate(time.Second).String()
	case s.Clock == Zoned:
		return s.Time.Format("2006-01-02 15:04:05Z07:00")
	case s.NoDay:
		return s.Time.Format(time.TimeOnly)
	case s.NoYear:
		return s.Time.Format("01-02 15:04:05")
	}
	return s.Time.Format(time.DateTime)
}
