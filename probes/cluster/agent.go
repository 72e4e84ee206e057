package cluster

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"unstick/probes"
	"unstick/probes/facts"
	"unstick/probes/logs"
)

// AgentCommand is the hidden argument that makes the binary probe its node for a lead.
const AgentCommand = "__agent"

const (
	// idleLimit ends an agent whose lead has fallen silent without closing the connection.
	idleLimit = time.Minute
	// answerMargin is for an answer to be put together and to travel, after the probes' own time.
	answerMargin = 5 * time.Second
)

// question is one line from the lead. The empty one asks for the time.
type question struct {
	Probe *probeOrder `json:"probe,omitempty"`
	RAS   *rasOrder   `json:"ras,omitempty"`
}

// takes is how long the probes of a question may run.
func (q question) takes() time.Duration {
	switch {
	case q.Probe != nil:
		return q.Probe.Timeout
	case q.RAS != nil:
		return q.RAS.Timeout
	}
	return 0
}

func (q question) answer(ctx context.Context) any {
	switch {
	case q.Probe != nil:
		return q.Probe.run(ctx)
	case q.RAS != nil:
		return facts.Node{RAS: (&probes.Collector{Timeout: q.RAS.Timeout}).AskRAS(ctx, q.RAS.Job, q.RAS.Clues)}
	}
	return clockReading{time.Now()}
}

type rasOrder struct {
	Timeout time.Duration   `json:"timeout"`
	Job     facts.Job       `json:"job"`
	Clues   probes.RASClues `json:"clues"`
}

type probeOrder struct {
	Timeout    time.Duration    `json:"timeout"`
	Storage    string           `json:"storage,omitempty"`
	SlurmJob   string           `json:"slurm_job,omitempty"`
	Signatures []logs.Signature `json:"signatures,omitempty"`
}

type clockReading struct {
	Now time.Time `json:"now"`
}

// ServeAgent answers each question with one line. It returns when in ends, whatever it is doing then.
func ServeAgent(in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// A write to a connection that has died can block for good. The workers end with their input, as we do.
	deadline := time.AfterFunc(idleLimit, func() { os.Exit(1) })
	defer deadline.Stop()
	questions := make(chan question)
	go func() {
		defer close(questions)
		defer cancel()
		for decoder := json.NewDecoder(in); ; {
			var next question
			if decoder.Decode(&next) != nil {
				return
			}
			questions <- next
		}
	}()
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for next := range questions {
		deadline.Reset(next.takes() + idleLimit)
		if err := encoder.Encode(next.answer(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (o *probeOrder) run(ctx context.Context) facts.Node {
	collector := &probes.Collector{Timeout: o.Timeout, Storage: o.Storage, Signatures: o.Signatures, SlurmJob: o.SlurmJob, OneOfMany: true}
	var own facts.Snapshot
	_ = collector.Collect(ctx, 0, func(update facts.Snapshot) { own = own.Merge(update) }) // only Paths can be unusable
	node := own.Nodes[0]
	node.Logs = own.Logs
	return node
}
