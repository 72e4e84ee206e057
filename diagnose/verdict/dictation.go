package verdict

// Dictation is the state of a walk by answers. A Result has one only if its Snapshot is dictated.
type Dictation struct {
	// Prompts has all of the tree's, in the order of its steps.
	Prompts []Prompt `json:"prompts"`
	// Next is the id of the prompt that splits the remaining causes best. It is empty when none is worth asking.
	Next      string   `json:"next,omitempty"`
	Remaining []string `json:"remaining"` // the ids of the causes that still fit, the most probable first
}

// Prompt is a command to dictate, with the question that its output answers.
type Prompt struct {
	Question
	Step    string `json:"step"`   // the id of the step that it stands in for
	Number  string `json:"number"` // to say aloud: the step's, with a letter if the step has several
	Command string `json:"command"`
	Look    string `json:"look"`
}
