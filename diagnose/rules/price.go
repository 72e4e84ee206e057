package rules

import (
	"fmt"

	"unstick/diagnose/verdict"
)

// ceiling is the most bus bandwidth that some state of the node allows. Between nodes, that is what one node can
// send over all its rails. Within a node, it is what one GPU can send.
type ceiling struct {
	rate  float64 // bytes a second
	where string  // such as "on this path", or "on the idle RDMA port"
}

// price says what a fix would gain. It is nil unless both ceilings are known, and the fix raises it.
func (c *Case) price(now, fixed ceiling) *verdict.Cost {
	if now.rate <= 0 || fixed.rate <= now.rate {
		return nil
	}
	return &verdict.Cost{Now: now.rate / 1e9, Fixed: fixed.rate / 1e9,
		Text: fmt.Sprintf("At most %.3g GB/s %s, against at most %.3g %s.", now.rate/1e9, now.where, fixed.rate/1e9, fixed.where)}
}
