package diagnose

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

var runsUnstick = regexp.MustCompile(`(?i)run (sudo )?unstick|unstick (check|test|topology|--)`)

// checkDictated holds of every frame of a call.
func checkDictated(t *testing.T, result verdict.Result) {
	t.Helper()
	if result.Verdict == verdict.Clear || result.Provisional || result.Title == "" || result.Summary == "" || result.Next == nil {
		t.Fatalf("%s, provisional %t: %q, %q, then %v", result.Verdict, result.Provisional, result.Title, result.Summary, result.Next)
	}
	words := []string{result.Summary, result.Next.Text, result.Next.Command}
	for _, cause := range slices.Concat(result.Causes, result.Notes) {
		if cause.OnAnswers != strings.Contains(cause.Summary, onAnswerAlone) || cause.OnAnswers && cause.Confidence == verdict.Confirmed {
			t.Fatalf("%s is %s, on answers %t: %s", cause.ID, cause.Confidence, cause.OnAnswers, cause.Summary)
		}
		for _, advice := range cause.Advice {
			words = append(words, advice.Text, advice.Command)
		}
	}
	for _, step := range result.Steps {
		if words = append(words, step.Detail, step.Command); step.Status == "" || step.Status == verdict.Pending {
			t.Fatalf("step %s is %q", step.ID, step.Status)
		}
	}
	for _, text := range words {
		if strings.Contains(text, "unstick") && runsUnstick.MatchString(text) {
			t.Fatalf("the customer cannot do this: %s", text)
		}
	}
}

// dictated takes pasted text, and answers as "PROMPT=ANSWER".
func dictated(t *testing.T, pasted string, answers ...string) facts.Snapshot {
	t.Helper()
	snapshot := facts.Snapshot{Dictated: true, Answers: map[string]string{}}
	for _, answer := range answers {
		prompt, id, _ := strings.Cut(answer, "=")
		snapshot.Answers[prompt] = id
	}
	if pasted != "" {
		snapshot = snapshot.Merge(scanned(t, []byte(pasted)))
	}
	return snapshot
}

const (
	pastedNoInterface = "n1:7:7 [0] bootstrap.cc:48 NCCL WARN Bootstrap : no socket interface found\n"
	pastedInterface   = "n1:7:7 [0] NCCL INFO Bootstrap: Using eth0:10.0.0.1<0>\n"
	pastedRefusal     = pastedInterface + "n1:7:7 [0] misc/socket.cc:9 NCCL WARN socketStartConnect: Connect to 10.0.0.2<40001> failed : Connection timed out\n"
)

func TestAnswersAndPastedLogs(t *testing.T) {
	for _, test := range []struct {
		name, pasted, answers, want string
		onAnswers                   bool
	}{
		{"an answer finds", "", "shm-room=full", "likely host.shm", true},
		{"an answer suspects", "", "resending=calling", "possible net.wrong-interface", true},
		{"a later answer narrows the suspects", "", "resending=calling rank-listeners=training", "possible net.firewall", true},
		{"a cause behind the first", "", "ranks-running=fewer gpu-list=lost", "likely gpu.fault", true},
		{"a log against an answer that rules out", pastedNoInterface, "bootstrap-interface=training", "confirmed net.no-interface", false},
		{"a log against an answer that finds", pastedInterface, "bootstrap-interface=none", "not net.no-interface", false},
		{"a log before an unrelated answer", pastedNoInterface, "shm-room=full", "confirmed net.no-interface", false},
		{"both agree", pastedNoInterface, "bootstrap-interface=none", "confirmed net.no-interface", false},
	} {
		for _, symptom := range []string{"", playbooks.InitHang} {
			result := Walk(loadBook(t), dictated(t, test.pasted, strings.Fields(test.answers)...), symptom)
			checkDictated(t, result)
			if !meets(result, test.want) || len(result.Causes) > 0 && result.Causes[0].OnAnswers != test.onAnswers {
				t.Errorf("%s: got %s: %s", test.name, outline(result), result.Summary)
			}
		}
	}
}

func TestAnAnswerIsEvidenceAtItsStep(t *testing.T) {
	result := Walk(loadBook(t), dictated(t, "", "shm-room=full", "link-state=up", "master-name=dont-know"), playbooks.InitHang)
	if got := result.Causes[0].Evidence; len(got) != 1 || got[0].Text != "df -h /dev/shm: Less than 10M is free" {
		t.Errorf("the evidence is %v", got)
	}
	for _, step := range result.Steps {
		want, asked := map[string]verdict.Status{"7.1": verdict.Fail, "5.1": verdict.Pass, "2.1": verdict.Unknown}[step.ID]
		if asked && step.Status != want || !asked && step.Status != verdict.Skipped {
			t.Errorf("step %s: %s: %s", step.ID, step.Status, step.Detail)
		}
	}
	if next := result.Dictation.Next; next != "" || !slices.Equal(result.RuledOut, []string{"net.interface-down"}) {
		t.Errorf("%q is next, with %v ruled out", next, result.RuledOut)
	}
}

func TestUnknownAnswersAreUnanswered(t *testing.T) {
	fresh := Walk(loadBook(t), dictated(t, ""), playbooks.InitHang)
	if got := Walk(loadBook(t), dictated(t, "", "shm-room=", "link-state=sideways", "tea=milk"), playbooks.InitHang); !reflect.DeepEqual(got, fresh) {
		t.Errorf("got %s: %s", outline(got), got.Summary)
	}
	if Walk(loadBook(t), facts.Snapshot{Answers: map[string]string{"shm-room": "full"}}, playbooks.InitHang).Dictation != nil {
		t.Error("a Snapshot that is not dictated has prompts")
	}
}

func TestAPastedLogSteersTheQuestions(t *testing.T) {
	dictation := Walk(loadBook(t), dictated(t, pastedRefusal), playbooks.InitHang).Dictation
	if !slices.Contains([]string{"resending", "peer-neighbour", "rank-listeners"}, dictation.Next) || slices.Contains(dictation.Remaining, "net.no-interface") {
		t.Errorf("%q is next, for %v", dictation.Next, dictation.Remaining)
	}
}

// A pasted log must give the tree and the cause that it gives by itself.
func TestPastingALogIsLikeReadingIt(t *testing.T) {
	book := loadBook(t)
	for i, file := range logCases(t) {
		if i%8 != 0 && os.Getenv("UNSTICK_LAB") == "" {
			continue
		}
		snapshot := scanned(t, file.Data)
		read := Walk(book, snapshot, "")
		snapshot.Dictated = true
		pasted := Walk(book, snapshot, "")
		if checkDictated(t, pasted); pasted.Tree != read.Tree || read.Verdict == verdict.Fault && outline(pasted) != outline(read) {
			t.Errorf("%s: pasted, %s %s; read, %s %s", file.Name, pasted.Tree, outline(pasted), read.Tree, outline(read))
		}
	}
}

func TestASavedCallGivesTheSameResult(t *testing.T) {
	snapshot := dictated(t, pastedRefusal, "resending=calling", "first-error=dont-know")
	var reopened facts.Snapshot
	saved, err := json.Marshal(snapshot)
	if err = errors.Join(err, json.Unmarshal(saved, &reopened)); err != nil {
		t.Fatal(err)
	}
	before, _ := json.Marshal(Walk(loadBook(t), snapshot, ""))
	if after, err := json.Marshal(Walk(loadBook(t), reopened, "")); err != nil || string(before) != string(after) {
		t.Errorf("before: %s\nafter: %s, %v", before, after, err)
	}
}

func TestAStepsOwnQuestionRestsOnAnswersToo(t *testing.T) {
	snapshot := scanned(t, []byte(pastedInterface))
	snapshot.Answers = map[string]string{"other-nodes": "some-missing"}
	result := Walk(loadBook(t), snapshot, playbooks.InitHang)
	if !meets(result, "likely launch.missing-ranks") || !result.Causes[0].OnAnswers || result.Summary != onAnswerAlone {
		t.Errorf("got %s: %s", outline(result), result.Summary)
	}
}
