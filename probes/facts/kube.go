package facts

// KubeJob is what Kubernetes says of the pods that a selector matches. TODO kube
type KubeJob struct{}
