package ras

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"unstick/probes/facts"
)

func parse(text string) []facts.RASReport {
	var parser Parser
	for line := range bytes.SplitSeq([]byte(text), []byte{'\n'}) {
		parser.Read(line)
	}
	return parser.Reports()
}

func jsonRank(rank, launched int) string {
	return fmt.Sprintf(`{"rank": %d, "host": "192.0.2.1", "pid": %d, "cuda_dev": %[1]d, "status": {"init_state": 0, "async_error": 0, "abort_flag": false},`+
		` "collective_counts": {"AllReduce": %[3]d}}`, rank, 70+rank, launched)
}

var jsonReport = `{"nccl_version": "2.30.7", "cuda_runtime_version": 12090, "timestamp": "2026-03-01 10:00:00", "communicators_count": 1, "communicators": [` +
	`{"hash": "0xab", "secondary_hash": "0x1:0x2", "size": 4, "ranks": [` + jsonRank(0, 9) + `, ` + jsonRank(1, 7) + `, ` + jsonRank(2, 9) + `], "missing_ranks": [` +
	`{"rank": 3, "host": "192.0.2.2", "pid": 5, "status": {"unresponsive": true, "considered_dead": true}}]}], "ras": {"timeouts_count": 2}}`

func TestJSONInAnyLayout(t *testing.T) {
	want := parse(jsonReport)
	comm := want[0].Comms[0]
	tallies := []facts.RASTally{{Name: "AllReduce", Launched: 9, Size: 2, Ranks: []int{0, 2}}, {Name: "AllReduce", Launched: 7, Size: 1, Ranks: []int{1}}}
	if !reflect.DeepEqual(comm.Launches, tallies) || !reflect.DeepEqual(comm.Missing.Ranks, []int{3}) || !comm.Members[3].Dead || want[0].Timeouts != 2 || comm.ID != "ab" {
		t.Fatalf("%+v", want)
	}
	for name, text := range map[string]string{
		"compact":             strings.NewReplacer(`": `, `":`, ", ", ",").Replace(jsonReport),
		"prefixed, with CRLF": strings.ReplaceAll(jsonReport, ", ", ",\r\n[rank0]: 12: "),
	} {
		if got := parse(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestACutReportHasNoRankMissing(t *testing.T) {
	for cut := range strings.Index(jsonReport, "missing_ranks") {
		for _, report := range parse(jsonReport[:cut]) {
			if len(report.Comms) > 0 && report.Comms[0].Missing.Size > 0 {
				t.Errorf("cut at %d: %+v", cut, report)
			}
		}
	}
}

func TestSafeReleases(t *testing.T) {
	for version, want := range map[string]bool{"": false, "2.25.1": true, "2.26.2": false, "2.26.6": false, "2.27.1": false, "2.27.3": true, "2.28.3": true, "3.0.0": true} {
		if Safe(facts.ParseVersion(version)) != want {
			t.Errorf("%q: want %v", version, want)
		}
	}
}

func TestOneDoubtfulReleaseKeepsAJobFromBeingAsked(t *testing.T) {
	type releases = []facts.Version
	safe, fatal, unknown := facts.ParseVersion("2.30.7"), facts.ParseVersion("2.26.2"), facts.Version{}
	for name, test := range map[string]struct {
		loaded, logged releases
		want           facts.Obstacle
	}{
		"all safe":              {releases{safe}, releases{safe}, ""},
		"a second copy":         {releases{safe, fatal}, nil, facts.RASUnsafeVersion},
		"another node's":        {releases{safe}, releases{safe, fatal}, facts.RASUnsafeVersion},
		"an unreadable library": {releases{safe, unknown}, releases{safe}, facts.RASUnknownVersion},
		"only a log's word":     {nil, releases{safe}, facts.RASUnknownVersion},
		"unread logs":           {releases{safe}, releases{unknown}, facts.RASUnknownVersion},
	} {
		if got := refusalOf(test.loaded, test.logged).Obstacle; got != test.want {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add(jsonReport)
	f.Add("(total) (total)\n1 2 3\n#0-0 (ab) MISMATCH\n2 ranks have launched up to operation 3\nRank 1 -- [process information not found]\n" + jsonReport)
	f.Fuzz(func(t *testing.T, text string) {
		for _, report := range parse(text) {
			for _, comm := range report.Comms {
				if comm.Size <= 0 || comm.Size > facts.MaxRanks {
					t.Errorf("a communicator of %d ranks", comm.Size)
				}
			}
		}
	})
}
