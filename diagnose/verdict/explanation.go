package verdict

// Explanation is the answer of "unstick explain". Like a Result, its JSON form only ever gains fields.
type Explanation struct {
	Schema    int     `json:"schema"`
	Explained bool    `json:"explained"`
	Entries   []Entry `json:"entries"`
	// Ambiguous marks entries that are alternatives, as for a bare number.
	Ambiguous   bool         `json:"ambiguous,omitempty"`
	Note        string       `json:"note,omitempty"`    // on what was not understood
	Unknown     []string     `json:"unknown,omitempty"` // some of those lines
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	Next        *Advice      `json:"next,omitempty"` // when nothing was explained
}

// Role says what part something plays in a failure.
type Role string

// The roles.
const (
	IsCause    Role = "cause"
	Depends    Role = "depends"
	IsEffect   Role = "effect"
	IsHarmless Role = "harmless"
)

// Words gives the role as the start of a sentence.
func (r Role) Words() string {
	return map[Role]string{IsCause: "A cause.", Depends: "It depends.", IsEffect: "An effect.", IsHarmless: "Harmless."}[r]
}

// Entry explains one line, code, variable or cause.
type Entry struct {
	Kind    string   `json:"kind"`
	ID      string   `json:"id"` // of a line, its signature; of anything else, a TEXT that gives only this entry
	Title   string   `json:"title"`
	Line    string   `json:"line,omitempty"`
	Means   string   `json:"means"`
	Role    Role     `json:"role"`
	Because string   `json:"because"`
	Details []Detail `json:"details,omitempty"`
	Causes  []Lead   `json:"causes,omitempty"` // the most usual first
	Advice  []Advice `json:"advice"`
}

// Detail is a labelled fact.
type Detail struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Lead is a cause that something points to.
type Lead struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// Suggestion is a TEXT that may have been meant.
type Suggestion struct {
	Text  string `json:"text"`
	About string `json:"about,omitempty"`
}
