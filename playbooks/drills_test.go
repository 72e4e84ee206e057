package playbooks_test

import (
	"bytes"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"testing"

	"unstick/playbooks"
	"unstick/probes/bundle"
	"unstick/probes/bundle/form"
)

func builtInDrills(t *testing.T) []playbooks.Drill {
	t.Helper()
	drills, err := playbooks.Drills()
	if err != nil {
		t.Fatal(err)
	}
	return drills
}

func lessonIDs(t *testing.T) (ids []string) {
	t.Helper()
	lessons, err := playbooks.Lessons()
	if err != nil {
		t.Fatal(err)
	}
	for _, lesson := range lessons {
		ids = append(ids, lesson.ID)
	}
	return ids
}

func TestDrillsAreWellFormed(t *testing.T) {
	book, err := playbooks.Load()
	if err != nil {
		t.Fatal(err)
	}
	lessons, names := lessonIDs(t), map[string]bool{}
	for _, drill := range builtInDrills(t) {
		if names[drill.Name] || slices.Contains([]string{drill.Name, drill.Title, drill.Page, drill.Origin, drill.Moral}, "") {
			t.Errorf("%q is named twice, or lacks a text", drill.Name)
		}
		names[drill.Name] = true
		if len(drill.Decoys) != 3 || len(drill.Hints) < 2 || len(drill.Hints) > 3 || len(drill.Lessons) == 0 {
			t.Errorf("%s has %d decoys, %d hints and %d lessons", drill.Name, len(drill.Decoys), len(drill.Hints), len(drill.Lessons))
		}
		offered := slices.Clone(drill.Causes)
		for _, decoy := range drill.Decoys {
			if decoy.Why == "" || slices.Contains(offered, decoy.Cause) {
				t.Errorf("%s: the decoy %s has no reason, or is on offer already", drill.Name, decoy.Cause)
			}
			offered = append(offered, decoy.Cause)
		}
		for _, id := range offered {
			if !slices.ContainsFunc(book.Causes, func(c playbooks.Cause) bool { return c.ID == id }) {
				t.Errorf("%s: there is no cause %s", drill.Name, id)
			}
		}
		for _, id := range drill.Lessons {
			if !slices.Contains(lessons, id) {
				t.Errorf("%s: there is no lesson %s", drill.Name, id)
			}
		}
	}
}

func TestDrillsBundlesOpenAndAreSmall(t *testing.T) {
	recordingMachine := regexp.MustCompile(`/tmp/|/root/|unstick-lab|-fc-v|"host":"vm"`)
	size := 0
	for _, drill := range builtInDrills(t) {
		data, err := fs.ReadFile(drill.Folder, drill.Bundle)
		if err != nil {
			t.Fatal(err)
		}
		size += len(data)
		saved, err := bundle.Read(drill.Bundle, bytes.NewReader(data))
		if err != nil || saved.Symptom != drill.Symptom {
			t.Fatalf("%s does not open with the symptom %s: %v", drill.Bundle, drill.Symptom, err)
		}
		text, err := form.Text(data)
		if err != nil {
			t.Fatal(err)
		}
		if plain, err := io.ReadAll(text); err != nil || recordingMachine.Match(plain) {
			t.Errorf("%s has %q of the machine that recorded it (%v)", drill.Bundle, recordingMachine.Find(plain), err)
		}
	}
	if size > 600_000 {
		t.Errorf("the bundles add %d bytes to the program", size)
	}
}

func TestDrillsMakeACourse(t *testing.T) {
	drills := builtInDrills(t)
	levels, symptoms, faults, lessons := []int{}, map[string]int{}, map[int]int{}, map[string]int{}
	for _, drill := range drills {
		levels = append(levels, drill.Level)
		symptoms[drill.Symptom]++
		faults[len(drill.Causes)]++
		for _, id := range drill.Lessons {
			lessons[id]++
		}
	}
	if len(drills) < 22 || !slices.Equal(slices.Compact(levels), []int{1, 2, 3}) {
		t.Errorf("%d drills, which should go from level 1 to level 3 in order", len(drills))
	}
	if faults[0] == 0 || faults[2] == 0 {
		t.Errorf("%d healthy jobs and %d double faults", faults[0], faults[2])
	}
	for _, symptom := range playbooks.Symptoms {
		if symptoms[symptom] < 3 {
			t.Errorf("%s has %d drills", symptom, symptoms[symptom])
		}
	}
	for _, id := range lessonIDs(t) {
		if lessons[id] == 0 {
			t.Errorf("no drill names the lesson %s", id)
		}
	}
}
