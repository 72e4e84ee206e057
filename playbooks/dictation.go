package playbooks

// Prompt is a question that someone at another machine answers by running one command.
type Prompt struct {
	Question `yaml:",inline"`
	// Steps are those that it stands in for, each as "SYMPTOM ID".
	Steps []string `yaml:"steps"`
	// Command only reads, and is short enough to say aloud. LOG, PID, DIR and the like stand for what only they know.
	Command string `yaml:"command"`
	Look    string `yaml:"look"` // what to look for in its output
}
