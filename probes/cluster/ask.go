package cluster

import (
	"bufio"
	"encoding/json"
	"errors"
	"time"

	"unstick/probes/bundle"
	"unstick/probes/facts"
)

const (
	// maxAnswer bounds what one node may send. A large one sends a hundredth of it.
	maxAnswer = 32 << 20
	// clockReadings allows for the first, which waits for the agent to start, and for one more delay.
	clockReadings = 3
)

// ask sends an agent one question, and gives the line that answers it.
func (c *call) ask(q question, patience time.Duration) ([]byte, error) {
	c.allow(patience)
	if err := json.NewEncoder(c).Encode(q); err != nil {
		return nil, err
	}
	var line []byte
	for len(line) <= maxAnswer {
		part, err := c.lines.ReadSlice('\n')
		if line = append(line, part...); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		// Something that the login started may still be printing.
		if err != nil || line[0] == '{' {
			return line, err
		}
		line = nil
	}
	return nil, failure(facts.OtherProblem, "its answer is past the limit of %d MiB", maxAnswer>>20)
}

func nonsense(err error) *Failure {
	return failure(facts.OtherProblem, "its answer makes no sense: %v", err)
}

// compareClocks believes the quickest exchange. The node read its clock at some time within it.
func (c *call) compareClocks() error {
	for range clockReadings {
		sent := time.Now()
		line, err := c.ask(question{}, c.patience)
		if err != nil {
			return err
		}
		doubt := time.Since(sent)/2 + 1
		var theirs clockReading
		if err := json.Unmarshal(line, &theirs); err != nil {
			return nonsense(err)
		}
		if c.contact.Doubt == 0 || doubt < c.contact.Doubt {
			c.contact.Ahead, c.contact.Doubt = theirs.Now.Sub(sent.Add(doubt)), doubt
		}
	}
	return nil
}

// askForNode gives one Node and nothing else, so a node cannot speak for the job or for another node.
func (c *call) askForNode(q question) (facts.Node, error) {
	line, err := c.ask(q, q.takes()+answerMargin)
	if err != nil {
		return facts.Node{}, err
	}
	node, err := bundle.AdmitNode(line)
	if err != nil {
		return facts.Node{}, nonsense(err)
	}
	return node, nil
}
