- id: launch.pod-pending
  title: A pod of the job has not started
  owner: user
  explains: [launch.missing-ranks, rendezvous.unreachable, rendezvous.name-resolution]
  advice:
    - kind: fix
      when: no_room
      where: anywhere
      text: Free what the pod asks for, add a node, or ask for less. Gang scheduling keeps half a job from holding GPUs meanwhile.
      command: kubectl describe nodes | grep -E '^Name|^Taints|/gpu '
    - kind: fix
      when: placement
      where: anywhere
      text: Compare the pod's tolerations, selector and affinity with the GPU nodes' taints and labels.
      command: kubectl get nodes -o custom-columns='NAME:.metadata.name,TAINTS:.spec.taints[*].key'
    - kind: fix
      when: queued
      where: anywhere
      text: Wait for room in the queue or the quota, or have it raised. The namespace's events say which one holds the job.
      command: kubectl get resourcequota,events -n {namespace}
    - kind: fix
      when: volume
      where: anywhere
      text: Make the pod's volumes available on its node. A ReadWriteOnce claim serves only one node of a job.
      command: kubectl get pvc -n {namespace}
    - kind: fix
      when: image
      text: Correct the image's name and tag, or give the pod a pull secret for its registry.
    - kind: test
      where: anywhere
      text: Read all that Kubernetes says of the pod. Its events are at the end.
      command: kubectl describe pod -n {namespace} {pod}
    - kind: test
      unless: pod
      where: anywhere
      text: List the job's pods, and read the events of one that is not running.
      command: kubectl get pods -o wide; kubectl get events --field-selector type=Warning
    - kind: test
      when: starting
      text: Check again in a few minutes. A large image takes that long to pull.
    - kind: test
      text: Give each kubectl command here --context {context}.

- id: net.mesh-sidecar
  title: A service mesh intercepts NCCL's connections
  owner: user
  advice:
    - kind: fix
      when: istio
      where: anywhere
      text: Keep Istio's sidecar out of the job's pods, and create them again.
      command: "labels: {sidecar.istio.io/inject: \"false\"}  # in the pod template"
    - kind: fix
      when: istio-ambient
      where: anywhere
      text: Take the job's pods out of the ambient mesh, and create them again.
      command: "labels: {istio.io/dataplane-mode: none}  # in the pod template"
    - kind: fix
      when: linkerd
      where: anywhere
      text: Keep Linkerd's proxy out of the job's pods, and create them again.
      command: "annotations: {linkerd.io/inject: disabled}  # in the pod template"
    - kind: test
      when: istio
      where: anywhere
      text: Look for calls between the job's pods that the proxy refused or reset.
      command: kubectl logs -n {namespace} {pod} -c istio-proxy --tail 50
    - kind: test
      when: linkerd
      where: anywhere
      text: Look for calls between the job's pods that the proxy refused or held.
      command: kubectl logs -n {namespace} {pod} -c linkerd-proxy --tail 50
    - kind: test
      where: anywhere
      text: See whether the pod lists a proxy among its containers, or the mesh among its annotations.
      command: kubectl describe pod -n {namespace} {pod} | grep -E 'istio|linkerd'
    - kind: test
      unless: pod
      where: anywhere
      text: See whether the job's pods count more containers than their template has. The extra one is the mesh's proxy.
      command: kubectl get pods
    - kind: test
      text: Give each kubectl command here --context {context}.
