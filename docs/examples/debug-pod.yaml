# Diagnoses one Kubernetes node with the unstick that is installed on it. Set nodeName, then:
#
#   kubectl apply -f debug-pod.yaml
#   kubectl logs -f unstick                                   # the verdict
#   kubectl exec -it unstick -- /host/usr/bin/unstick --root /host   # the walk
#   kubectl delete pod unstick
#
# The namespace must allow privileged pods.
apiVersion: v1
kind: Pod
metadata:
  name: unstick
spec:
  nodeName: gpu-node-1
  hostPID: true # to see the job's processes
  hostNetwork: true
  restartPolicy: Never
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 0
  tolerations:
    - operator: Exists # a sick node is often tainted
  containers:
    - name: unstick
      image: debian:stable-slim # any with glibc will do
      command: [sh, -c, "/host/usr/bin/unstick check --root /host; sleep 3600"]
      # With NVIDIA's container runtime, these bring in NVML without taking a GPU from the job.
      # If it is not the default runtime, also set runtimeClassName: nvidia.
      env:
        - {name: NVIDIA_VISIBLE_DEVICES, value: all}
        - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
      securityContext:
        privileged: true # to enter the job's network namespace, and read the kernel log
        readOnlyRootFilesystem: true
      volumeMounts:
        - {name: host, mountPath: /host, readOnly: true}
  volumes:
    - name: host
      hostPath: {path: /, type: Directory}
