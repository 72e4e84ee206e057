package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"unstick/probes/facts"
)

func factOf(name, value string) string {
	return fmt.Sprintf(`%q:{"state":"ok","samples":[{"value":%s}]}`, name, value)
}

func answerOf(host string, more ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(more, fmt.Sprintf(`"host":%q`, host)), ","))
}

func collectInto(t *testing.T, c *Collector, known facts.Snapshot) facts.Snapshot {
	t.Helper()
	if err := c.Collect(t.Context(), 0, func(update facts.Snapshot) { known = known.Merge(update) }); err != nil {
		t.Fatal(err)
	}
	return known
}

func TestANodeSpeaksOnlyForItself(t *testing.T) {
	standInSSH(t, map[string]string{
		"a.json": answerOf("a.example", `"nodes":[{"host":"b"}],"contacts":{"b":{"state":"failed"}},"system":{"state":"failed","reason":"\u001b[2J"}`),
		"b.json": answerOf("a"), "c.json": answerOf("twin"), "d.json": answerOf("twin"), "e.json": answerOf("$(x)"),
		"f.json": answerOf("f", factOf("jobs", `{"list":[{"ranks":[]}]}`)), "g.json": "{torn",
	})
	got := collectInto(t, &Collector{Launcher: sshTo(t, "a,b,c,d,e,f,g"), Timeout: time.Second}, facts.Snapshot{})
	for target, want := range map[facts.Host]facts.Host{"a": "a.example", "b": "b", "e": "e"} {
		contact := got.Contacts[target]
		if contact.State != facts.ContactDone || contact.Host != want || (contact.Ahead-time.Hour).Abs() > contact.Doubt+time.Millisecond {
			t.Errorf("%s: %+v", target, contact)
		}
	}
	if len(got.Nodes) != 5 || got.Contacts["c"].Host == got.Contacts["d"].Host || strings.Contains(got.Node("a.example").System.Reason, "\x1b") {
		t.Errorf("the nodes are %+v", got.Nodes)
	}
	for _, target := range []facts.Host{"f", "g"} {
		if contact := got.Contacts[target]; !strings.Contains(contact.Detail, "makes no sense") {
			t.Errorf("%s: %+v", target, contact)
		}
	}
}

func TestProbingAgainForgetsANodeThatHasGone(t *testing.T) {
	folder := standInSSH(t, map[string]string{"a.json": answerOf("own", factOf("logs", "{}"), `"networks":{"7":{`+factOf("links", "{}")+"}}"), "job.log": "step 1\n"})
	c := &Collector{Launcher: sshTo(t, "a"), Paths: []string{folder + "/job.log"}, Timeout: time.Second}
	known := collectInto(t, c, facts.Snapshot{})
	if known.Logs.Latest() == nil || known.Node("own").Logs.Latest() == nil {
		t.Fatalf("logs are missing from %+v", known)
	}
	if _, err := c.Excerpt(t.Context(), facts.LogFile{Name: "job.log", Via: "/proc/1/fd/1"}, 1); err == nil || !strings.Contains(err.Error(), "only excerpts") {
		t.Errorf("a node's path was opened here: %v", err)
	}
	writeFile(t, folder+"/a.login", "exit 255")
	known = collectInto(t, c, known)
	if node := known.Node("own"); node.Logs.Latest() != nil || node.Networks[7].Links.Latest() != nil || known.Contacts["a"].Host != "own" || known.Logs.State != facts.OK {
		t.Errorf("it kept %+v", known)
	}
}

func TestOneNodeAsksRASUnlessAnyObjects(t *testing.T) {
	job := func(state string) string {
		return factOf("jobs", `{"chosen":5,"list":[{"pid":5,"ranks":[{"state":"`+state+`"}]}]}`)
	}
	consents := factOf("ras", "{}")
	for name, test := range map[string]struct{ first, asks string }{
		"all consent":         {answerOf("a", job("S"), consents), "a"},
		"a rank is stopped":   {answerOf("a", job("T"), consents), "b"},
		"a node has no ranks": {answerOf("a", factOf("jobs", "{}")), "b"},
		"a start has failed":  {answerOf("a", job("S"), factOf("ras", `{"obstacle":"not-started"}`)), ""},
		"a node cannot tell":  {answerOf("a", job("S"), `"ras":{"state":"timed-out"}`), ""},
		"a node is lost":      {"{", ""},
		"a log shows 2.26":    {answerOf("a", job("S"), consents, factOf("logs", `{"files":[{}],"processes":[{"version":"2.26.2"}]}`)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := standInSSH(t, map[string]string{"a.json": test.first, "b.json": answerOf("b", job("S"), consents)})
			got := collectInto(t, &Collector{Launcher: sshTo(t, "a,b"), Timeout: time.Second}, facts.Snapshot{})
			asked, _ := filepath.Glob(folder + "/*.asked")
			if strings.NewReplacer(folder+"/", "", ".asked", "").Replace(strings.Join(asked, "")) != test.asks {
				t.Errorf("%v asked, and %q should have", asked, test.asks)
			}
			for _, node := range got.Nodes {
				if answer := node.RAS.Latest(); (answer != nil && answer.Obstacle == "") != (string(node.Host) == test.asks) {
					t.Errorf("%s has %+v", node.Host, node.RAS)
				}
			}
		})
	}
}

func TestAnUnreadablePathEndsTheRound(t *testing.T) {
	standInSSH(t, map[string]string{"a.login": "exec sleep 60"})
	c := &Collector{Launcher: sshTo(t, "a"), Paths: []string{os.DevNull + "/none"}, Timeout: time.Hour}
	if err := c.Collect(t.Context(), 0, func(facts.Snapshot) {}); err == nil {
		t.Error("no error")
	}
}

func TestSilentNodesMakeWay(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*lateAfter)
	defer cancel()
	var working, served atomic.Int32
	inTurns(ctx, []facts.Host{"silent", "silent", "a", "b", "c", "d"}, 2, func(target facts.Host, answered func()) {
		if target == "silent" {
			<-ctx.Done()
			return
		}
		if answered(); working.Add(1) > 2 || ctx.Err() != nil {
			t.Errorf("%s had its turn too early or too late", target)
		}
		time.Sleep(10 * time.Millisecond)
		if working.Add(-1); served.Add(1) == 4 {
			cancel()
		}
	})
}

func TestRASIsNotAskedOnceConsentHasLapsed(t *testing.T) {
	folder := standInSSH(t, map[string]string{"a.login": "sleep 0.6"})
	r := &round{Collector: &Collector{Launcher: sshTo(t, "a"), Timeout: time.Second}, plan: Plan{Targets: []facts.Host{"a"}}, updates: newBatch(nil)}
	r.poll.voted, r.poll.able = 1, map[facts.Host]rasAsker{"a": {"a", &facts.Job{}}}
	r.poll.oldest = time.Now().Add(500*time.Millisecond - consentLife)
	r.askRAS(t.Context())
	if _, err := os.Stat(folder + "/a.asked"); err == nil {
		t.Error("it asked")
	}
}

func TestAbsentNodesAreNotCallable(t *testing.T) {
	plan := Plan{Targets: []facts.Host{"a", "down"}, Absent: map[facts.Host]facts.Contact{"down": {}}}
	if got := fmt.Sprint(plan.Callable()); got != "[a]" {
		t.Error(got)
	}
}
