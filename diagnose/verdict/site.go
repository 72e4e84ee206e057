package verdict

// Runbook leads to a site's own page about a cause.
type Runbook struct {
	Title string `json:"title,omitempty"`
	URL   string `json:"url"`
}

func (r Runbook) String() string {
	if r.Title == "" {
		return r.URL
	}
	return r.Title + ": " + r.URL
}

// Accepted says why a site lives with a finding, which is then a note.
type Accepted struct {
	Reason string `json:"reason"`
	Until  string `json:"until,omitempty"` // the last day
	Source string `json:"source"`          // FILE:LINE
}

func (a Accepted) String() string {
	if a.Until == "" {
		return "Accepted by the site: " + a.Reason
	}
	return "Accepted by the site until " + a.Until + ": " + a.Reason
}
