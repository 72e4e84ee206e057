- cause: launch.pod-pending
  means: >-
    Kubernetes starts each pod by itself, so part of a job can run while the rest has no node, image or volume. The ranks
    that did start hold their GPUs, and wait for the others.
  signs: >-
    A pod that the selector matches has been Pending for over a minute, and the scheduler or the kubelet says why. Or the
    job's controller is refused a pod, as by a quota.
  looks_like: >-
    A large image takes many minutes to pull, with no warning. Workers that wait in an init container for their master
    are Pending too, and are its victims.
  limits: >-
    It is only a note once the job has started, since an elastic job runs without some of its pods.

- cause: net.mesh-sidecar
  means: >-
    A service mesh sends a pod's TCP connections through a proxy, which expects the ports that Services list. NCCL
    listens on random ones, so its calls may be refused, reset or held.
  signs: >-
    Start-up hangs though every pod runs, and the pods have Istio's or Linkerd's proxy. Their sockets look connected,
    since the proxy accepts every call itself.
  looks_like: >-
    Many jobs run well in a mesh that passes unknown ports on. A network policy also stops start-up, but leaves calls
    unanswered.
  limits: >-
    It is never confirmed, and any cause with evidence of its own outranks it.
