package verdict

// RankState is a rank's part in a hang.
type RankState string

// The states.
const (
	Culprit RankState = "culprit"
	Waiting RankState = "waiting"
	Silent  RankState = "silent" // nothing is known of it
	Done    RankState = "done"   // it has finished whatever it entered, and nobody waits for it
)
