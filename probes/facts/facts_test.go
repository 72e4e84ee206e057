package facts

import (
	"bytes"
	"errors"
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestCleanLeavesNothingForATerminalToActOn(t *testing.T) {
	got := Clean("a\x1b]52;c;x\a\u009b2J\u202e\xff\tb" + strings.Repeat("x", 1<<20))
	if want := "a�]52;c;x��2J�� b"; !strings.HasPrefix(got, want) || len(got) > 2*maxText {
		t.Errorf("got %d bytes: %.40q", len(got), got)
	}
}

func TestMerge(t *testing.T) {
	at := Subject{Host: "a", Namespace: 7}
	sample := func(port uint16) Snapshot {
		return at.OfNetwork(Network{Sockets: Read("ss", time.Unix(int64(port), 0), Sockets{FirstEphemeral: port}, nil)})
	}
	sockets := func(s Snapshot) Fact[Sockets] { return s.Node("a").Networks[7].Sockets }
	first := Snapshot{}.Merge(sample(1))
	third := first.Merge(sample(2)).Merge(sample(4))
	if got := sockets(third); got.Latest().FirstEphemeral != 4 || got.Previous().FirstEphemeral != 2 || got.Interval() != 2*time.Second {
		t.Errorf("after three samples: %+v", got)
	}
	if got := sockets(first); len(got.Samples) != 1 {
		t.Errorf("merging changed an earlier Snapshot: %+v", got)
	}
	if got := sockets(third.Merge(at.Mark(KindSockets, Status{State: Pending}))); got.State != Pending || got.Latest() == nil {
		t.Errorf("a pending fact lost its samples: %+v", got)
	}
	denied := at.OfNetwork(Network{Sockets: Read("ss", time.Now(), Sockets{}, fs.ErrPermission)})
	if got := sockets(third.Merge(denied)); got.State != Denied || got.Latest() != nil {
		t.Errorf("a failed read kept stale samples: %+v", got)
	}
	for _, kind := range Kinds {
		if got := (Snapshot{}).Merge(at.Mark(kind, Status{State: TimedOut})).Status(at, kind); got.State != TimedOut {
			t.Errorf("marking %s gave %+v", kind, got)
		}
	}
}

func decodeAll(stream string) (updates []Snapshot, err error) {
	for update, failure := range Decode(strings.NewReader(stream)) {
		updates, err = append(updates, update), errors.Join(err, failure)
	}
	return updates, err
}

func TestStream(t *testing.T) {
	route := Route{Peer: ParseAddress("::ffff:192.0.2.1"), Link: "eth0"}
	want := Subject{Host: "a", Namespace: 1}.OfNetwork(Network{Sockets: Read("ss", time.Unix(9, 0).UTC(), Sockets{Paths: []Route{route}}, nil)})
	var stream bytes.Buffer
	encoder, err := NewEncoder(&stream)
	if err = errors.Join(err, encoder.Encode(want)); err != nil {
		t.Fatal(err)
	}
	got, err := decodeAll(stream.String() + `{"a_later_field":1}`)
	if err != nil || len(got) != 2 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for stream, message := range map[string]string{
		"hello": "not a stream", `{"unstick_facts":99}`: "newer unstick", "{\"unstick_facts\":1}\n{\"nodes\":[": "damaged",
	} {
		if _, err := decodeAll(stream); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q gave %v", stream, err)
		}
	}
}
