package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"unstick/probes/facts"
	"unstick/probes/recorder/recordertest"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../testdata/dumps/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t *testing.T, data []byte) Dump {
	t.Helper()
	if ours, err := Recognise(data[:min(len(data), 512)]); !ours {
		t.Fatalf("not recognised: %v", err)
	}
	dump, err := Read(data)
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

func TestARealDumpOfGloo(t *testing.T) {
	dump := read(t, fixture(t, "stall/trace_2"))
	pair := dump.Groups[0]
	last := len(pair.Place.Calls) - 1
	if !dump.Gloo || len(dump.Groups) != 2 || pair.Name != "2" || pair.Description != "pair" || pair.Place.Entered != 5 ||
		!pair.Place.Calls[last].Unfinished || pair.Place.Calls[last-1].Unfinished ||
		pair.Operations[last] != (facts.Operation{Name: "all_reduce", Elements: 8, Type: "Float"}) {
		t.Errorf("got %+v", dump)
	}
}

func TestAPickleThatPythonSavedAgain(t *testing.T) {
	want := read(t, fixture(t, "stall/trace_3"))
	if got := read(t, fixture(t, "saved-again_3.pkl")); !reflect.DeepEqual(got, want) || got.Stack[0].Function != "all_reduce" {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestJSONAndPickleAgree(t *testing.T) {
	dump := recordertest.Hang(5, 300, 400, 3)
	want := read(t, dump.Pickle())
	want.Stack = nil
	var indented bytes.Buffer
	if err := json.Indent(&indented, dump.JSON(), "", "  "); err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{dump.JSON(), bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))} {
		if got := read(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
	if calls := want.Groups[1].Place.Calls; len(calls) != keptFinished+1 {
		t.Errorf("kept %+v", calls)
	}
}

func TestTheLayoutOfPyTorch23(t *testing.T) {
	dump := read(t, []byte(`{"entries": [{"seq_id": 7.0, "pg_id": 2, "profiling_name": "nccl:broadcast", "state": "started"},
		{"seq_id": 8, "pg_id": 2, "profiling_name": "nccl:send 0->1", "state": "scheduled"}], "version": "1.4"}`))
	if g := dump.Groups[0]; g.Name != "2" || g.Place.Entered != 7 || !g.Place.Mixed || g.Place.Calls[1].Peer != 1 {
		t.Errorf("got %+v", g)
	}
}

func TestOnlyDumpsAreRecognised(t *testing.T) {
	for head, want := range map[string]error{
		`{"log":"saved pg_config\n"}`:             nil,
		`{"version": 3, "nccl_version": 22705}`:   nil,
		`{"entries": [{"message": "started"}]}`:   nil,
		"pg_config is empty":                      nil,
		"\x80\x04}\x94\x8c\x07weights\x94]\x94s.": ErrForeign,
		"\x80\x02cbuiltins\nlen\n]\x85R.":         ErrForeign,
	} {
		if ours, err := Recognise([]byte(head)); ours || !errors.Is(err, want) {
			t.Errorf("%q: got %v, %v", head, ours, err)
		}
	}
}

func TestBadDumpsAreRefused(t *testing.T) {
	const start = "\x80\x02}(X\x09\x00\x00\x00pg_config"
	for data, want := range map[string]error{
		start + "cbuiltins\ndict\n)Ru.":                errNotData,
		start + "\x8c\x01a\x8c\x01b\x93u.":             errNotData,
		start + "h\x09u.":                              errDamaged,
		start + "}r\xff\xff\xff\x7fu.":                 errDamaged,
		start + "X\xff\xff\xff\xffu.":                  io.ErrUnexpectedEOF,
		start + strings.Repeat("](", 100) + ".":        errDamaged,
		start + "]" + strings.Repeat("Na", 6000) + ".": errDamaged,
		`{"pg_config":` + strings.Repeat("[", 100):     errDamaged,
		`{"pg_config"}`:                                errDamaged,
	} {
		if _, err := Read([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%.60q: got %v, want %v", data, err, want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for _, name := range []string{"stall/trace_3", "deadlock/trace_0.json"} {
		data := fixture(t, name)
		for length := 3; length < len(data); length++ {
			if _, err := Read(slices.Clip(data[:length])); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%s cut at %d: got %v", name, length, err)
			}
		}
	}
}

func TestRankOf(t *testing.T) {
	for name, want := range map[string]int{
		"/tmp/nccl_trace_rank_12": 12, "run7/trace_0.json.gz": 0, "trace.3": 3, "trace_007.pkl.bz2": 7, "job.v2_rank_5": 5, "job9.rank4": 4,
		"run7/trace": -1, "-": -1, "trace_99999999": -1,
	} {
		if got, err := RankOf(name); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%s: got %d, %v", name, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"stall/trace_3", "saved-again_3.pkl", "deadlock/trace_0.json"} {
		f.Add(fixture(f, name))
	}
	f.Add(recordertest.Hang(1, 4, 3, 0).Pickle())
	f.Fuzz(func(t *testing.T, data []byte) {
		dump, _ := Read(data)
		for _, g := range dump.Groups {
			if len(g.Place.Calls) != len(g.Operations) || len(g.Operations) > keptFinished+keptUnfinished {
				t.Errorf("kept %+v", g)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	dump := recordertest.Hang(0, 4096, 2000, 9)
	for form, data := range map[string][]byte{"pickle": dump.Pickle(), "json": dump.JSON()} {
		b.Run(form, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if _, err := Read(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
