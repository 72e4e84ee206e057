package drill

import (
	"embed"
	"maps"
	"slices"

	"unstick/playbooks"
)

// Grade is how far a drill or a lesson has been taken. Progress files keep these numbers.
type Grade int

// The grades.
const (
	Untried Grade = iota
	Tried
	Done
)

// Progress holds the best grade of each stop, by its Key.
type Progress map[string]Grade

// Merge keeps the better grade of each, and changes neither side.
func (p Progress) Merge(other Progress) Progress {
	merged := Progress{}
	maps.Copy(merged, p)
	for key, grade := range other {
		merged[key] = max(merged[key], min(grade, Done))
	}
	return merged
}

// Stop is a drill or a lesson on the suggested path.
type Stop struct {
	Part   string // of the day
	Drill  *playbooks.Drill
	Lesson *playbooks.Lesson
}

// Name is what the command line calls it.
func (s Stop) Name() string {
	if s.Drill != nil {
		return s.Drill.Name
	}
	return s.Lesson.ID
}

// Kind is "drill" or "lesson".
func (s Stop) Kind() string {
	if s.Drill != nil {
		return "drill"
	}
	return "lesson"
}

// Key tells a drill from a lesson of the same name.
func (s Stop) Key() string { return s.Kind() + "/" + s.Name() }

// Title is what the menu calls it.
func (s Stop) Title() string {
	if s.Drill != nil {
		return s.Drill.Title
	}
	return s.Lesson.Title
}

// Level is a word, and empty for a lesson.
func (s Stop) Level() string {
	if s.Drill == nil {
		return ""
	}
	return map[int]string{1: "easy", 2: "medium", hard: "hard"}[s.Drill.Level]
}

// Tree is the symptom of a drill.
func (s Stop) Tree() string {
	if s.Drill == nil {
		return ""
	}
	return s.Drill.Symptom
}

const (
	warmUps = 5
	hard    = 3
)

// FirstDay orders everything: a few drills to warm up, each lesson with the drills that it is the last to prepare for,
// the remaining drills from easy to hard, and the site's own.
func FirstDay(drills []playbooks.Drill, lessons []playbooks.Lesson) (path []Stop) {
	after := make([][]Stop, len(lessons))
	var rest, site []Stop
	for i := range drills {
		drill, last := &drills[i], -1
		for at, lesson := range lessons {
			if slices.Contains(drill.Lessons, lesson.ID) {
				last = at
			}
		}
		switch _, builtIn := drill.Folder.(embed.FS); {
		case !builtIn:
			site = append(site, Stop{Part: "From your site", Drill: drill})
		case len(path) < warmUps && drill.Level < hard:
			path = append(path, Stop{Part: "Warm up", Drill: drill})
		case last >= 0 && drill.Level < hard:
			after[last] = append(after[last], Stop{Part: lessonsPart, Drill: drill})
		default:
			rest = append(rest, Stop{Part: "On your own", Drill: drill})
		}
	}
	easiestFirst := func(a, b Stop) int { return a.Drill.Level - b.Drill.Level }
	for i := range lessons {
		slices.SortStableFunc(after[i], easiestFirst)
		path = append(append(path, Stop{Part: lessonsPart, Lesson: &lessons[i]}), after[i]...)
	}
	slices.SortStableFunc(rest, easiestFirst)
	return slices.Concat(path, rest, site)
}

const lessonsPart = "Lessons, each with its drills"
