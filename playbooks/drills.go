package playbooks

import (
	"embed"
	"io/fs"
	"path"
)

// The drills are apart from the book, so that no other command pays for them.
//
//go:embed drills
var embeddedDrills embed.FS

// Drill is an incident to practise on. The engine judges its bundle anew each time, and only the words are kept here.
type Drill struct {
	Name    string `yaml:"name"`
	Title   string `yaml:"title"` // gives nothing away
	Level   int    `yaml:"level"` // 1 is easy, and 3 hard
	Symptom string `yaml:"symptom"`
	Page    string `yaml:"page"`   // as the user would write it
	Bundle  string `yaml:"bundle"` // a file beside the YAML
	Origin  string `yaml:"origin"` // how it was recorded, or that it is simulated
	// Causes are the right answer: none for a healthy job, and two for a double fault.
	Causes []string `yaml:"causes"`
	// Decoys are the wrong answers on offer. The debrief adds the engine's own reason, where a step rules one out.
	Decoys  []Decoy  `yaml:"decoys"`
	Hints   []string `yaml:"hints"` // from a nudge to nearly the answer
	Moral   string   `yaml:"moral"` // what to remember
	Lessons []string `yaml:"lessons"`

	Folder fs.FS `yaml:"-"` // that holds Bundle
}

// Decoy is a cause that a newcomer might name.
type Decoy struct {
	Cause string `yaml:"cause"`
	Why   string `yaml:"why"` // it is not the cause
	// Fix replaces the cause's own advice as the wrong fix, where that would help here too, or needs facts that this job lacks.
	Fix string `yaml:"fix"`
}

// Drills lists the built-in drills in the order of their files.
func Drills() ([]Drill, error) {
	drills, err := readLists[Drill](embeddedDrills, "drills/*.yaml")
	for i := range drills {
		drills[i].Folder, drills[i].Bundle = embeddedDrills, path.Join("drills", drills[i].Bundle)
	}
	return drills, err
}
