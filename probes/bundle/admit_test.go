package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"unstick/diagnose"
	"unstick/diagnose/report"
	"unstick/playbooks"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

func TestNoControlCharacterGetsIn(t *testing.T) {
	const escape = "\x1b[2J\u009b\u202e\n"
	saved := must(Open(firstFormat))
	walk(reflect.ValueOf(&saved.Snapshot), "", func(v reflect.Value, _ string) {
		switch {
		case v.Kind() == reflect.String && v.Type() != reflect.TypeFor[facts.State]():
			v.SetString(v.String() + escape)
		case v.Type() == reflect.TypeFor[netip.Addr]():
			v.Set(reflect.ValueOf(netip.IPv6Loopback().WithZone(escape)))
		}
	})
	data := must(Encode(saved.Snapshot, escape, ""))
	text := must(json.Marshal(must(Read("b", bytes.NewReader(data)))))
	if at := regexp.MustCompile(`.{40}(\\u001b|\x{9b}|\x{202e})`).Find(text); at != nil || !bytes.Contains(text, []byte("[2J")) {
		t.Errorf("got %q", at)
	}
}

// A log may hold any number, and its bundle must still open.
func TestWhateverTheScannerGivesIsAdmitted(t *testing.T) {
	random, numbers := rand.New(rand.NewPCG(1, 1)), regexp.MustCompile(`\d+`)
	wild := []string{"0", "-1", "-7", "70000", "5000000", "99999999999", "1e999"}
	cases := logCases()
	for range inLab(5*len(cases), 60) {
		test := cases[random.IntN(len(cases))]
		log := numbers.ReplaceAllFunc(test.Data, func(number []byte) []byte {
			if random.IntN(12) > 0 {
				return number
			}
			return []byte(wild[random.IntN(len(wild))])
		})
		if _, err := reopened(t, scanned(t, logs.Input{Name: "log", Stream: bytes.NewReader(append(log, "\xff Error: \xc3"...))})); err != nil {
			t.Errorf("%s: %v", test.Name, err)
		}
	}
}

// spoil gives a value one that no probe would. The text before it makes a device its own parent.
func spoil(v reflect.Value, before string, random *rand.Rand) {
	switch {
	case v.CanInt():
		v.SetInt([]int64{-1, -9, 0, 1, 99, 70_000, 1 << 40, math.MaxInt64, math.MinInt64}[random.IntN(9)])
	case v.CanUint():
		v.SetUint([]uint64{0, 1, 99, 1 << 40, math.MaxUint64}[random.IntN(5)])
	case v.CanFloat():
		v.SetFloat([]float64{0, -1, 1e-300, 1e300}[random.IntN(4)])
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString([]string{"", "x", "99999999999", "-1", before, before}[random.IntN(6)])
	case v.Kind() == reflect.Slice && v.Len() > 1 && random.IntN(2) == 0:
		v.SetLen(1)
	default:
		v.SetZero()
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func trouble(snapshot facts.Snapshot, symptom string) (text string) {
	defer func() {
		if fault := recover(); fault != nil {
			text = fmt.Sprint(regexp.MustCompile(`/(diagnose|probes/[^b])\S+\.go:\d+`).FindString(string(debug.Stack())), " ", fault)
		}
	}()
	before := allocated()
	result := diagnose.Walk(book(), snapshot, symptom)
	for _, write := range report.Formats {
		_ = write(io.Discard, result)
	}
	if allocated()-before > 1<<30 {
		return "took over 1 GiB"
	}
	return ""
}

func TestSpoiltFactsAreRefusedOrWalked(t *testing.T) {
	random, symptoms := rand.New(rand.NewPCG(3, 3)), append([]string{"", "", ""}, playbooks.Symptoms...)
	seen := map[string]bool{}
	for name, snapshot := range corpus(t, inLab(1, 40)) {
		text := must(json.Marshal(snapshot))
		for range inLab(10, 1) {
			var saved Bundle
			if err := json.Unmarshal(text, &saved.Snapshot); err != nil {
				t.Fatal(err)
			}
			// By name, so that a rare field is spoilt as often as a common one.
			var fields []string
			counts := map[string]int{}
			walk(reflect.ValueOf(&saved.Snapshot), "", func(v reflect.Value, field string) {
				if key := field + " " + v.Type().String(); field != "" && field != "Samples" && !strings.Contains(key, "facts.Fact[") {
					if counts[key]++; counts[key] == 1 {
						fields = append(fields, key)
					}
				}
			})
			slices.Sort(fields)
			chosen := fields[random.IntN(len(fields))]
			oneIn := []int{1, 2, counts[chosen]}[random.IntN(3)]
			before := ""
			walk(reflect.ValueOf(&saved.Snapshot), "", func(v reflect.Value, field string) {
				if field+" "+v.Type().String() == chosen && random.IntN(oneIn) == 0 {
					spoil(v, before, random)
				} else if v.Kind() == reflect.String {
					before = v.String()
				}
			})
			if admit(&saved) != nil {
				continue
			}
			_, _ = saved.Variables(), QuotedLines(cmp.Or(saved.Snapshot.Logs.Latest(), &facts.Logs{}))
			if got := trouble(saved.Snapshot, symptoms[random.IntN(len(symptoms))]); got != "" && !seen[chosen+strings.Fields(got)[0]] {
				seen[chosen+strings.Fields(got)[0]] = true
				t.Errorf("%s: %s (%.30s)", chosen, got, name)
			}
		}
	}
}

func TestAnExceptionWithoutARaiserIsDropped(t *testing.T) {
	for raisers := range 2 {
		found := facts.Logs{Files: make([]facts.LogFile, 1), Deaths: facts.Deaths{Exceptions: []facts.Exception{{Raisers: make([]facts.Raiser, raisers)}}}}
		saved := Bundle{Snapshot: facts.Snapshot{Logs: facts.Read("log", time.Time{}, found, nil)}}
		if err := admit(&saved); err != nil || len(saved.Snapshot.Logs.Latest().Deaths.Exceptions) != raisers {
			t.Errorf("with %d raisers: %v", raisers, err)
		}
	}
}
