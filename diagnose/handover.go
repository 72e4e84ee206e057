package diagnose

import "unstick/diagnose/verdict"

// TODO lead
func (w *walk) handOver(*verdict.Result) {}
