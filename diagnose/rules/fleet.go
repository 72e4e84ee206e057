package rules

import (
	"unstick/diagnose/verdict"
	"unstick/playbooks"
	"unstick/probes/facts"
)

// Fleet is a whole job, for the rules that compare its nodes. TODO join
type Fleet struct {
	Snapshot facts.Snapshot
	Symptom  string  // stated, or seen in the logs or on any node
	Nodes    []*Case // of those that answered, each with its own logs
	Joined   *Case   // of all logs together, and no node
	// Complete means that every node of the job was named, and has answered. Only then does absence prove anything.
	Complete bool
}

// NewFleet arranges a whole Snapshot.
func NewFleet(book *playbooks.Book, snapshot facts.Snapshot, symptom string) *Fleet {
	f := &Fleet{Snapshot: snapshot, Symptom: symptom, Joined: NewCase(book, facts.Snapshot{Now: snapshot.Now, Logs: snapshot.Logs}, symptom != "")}
	for _, node := range snapshot.Nodes {
		f.Nodes = append(f.Nodes, NewCase(book, snapshot.Of(node.Host), symptom != ""))
	}
	f.Complete = len(f.Nodes) == len(snapshot.Contacts)
	return f
}

// FleetRules are the steps of a whole job, by name.
var FleetRules = map[string]func(*Fleet) Outcome{
	"contacts": contacts, "slurm": slurmSays, "pods": podsSay, "all-ranks": allRanks, "peers": peersAgree, "calls-arrive": callsArrive, "odd-node": oddNode,
}

// TODO join
func contacts(*Fleet) Outcome { return Outcome{Status: verdict.Skipped} }
