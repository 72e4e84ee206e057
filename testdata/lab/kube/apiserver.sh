#!/bin/bash
# Runs a command beside a real etcd, kube-apiserver and kube-scheduler, in namespaces of their own. There is no kubelet.
#
#   apiserver.sh BIN COMMAND...    BIN is the folder that holds those three and kubectl
#
# The namespace "vision" has two jobs. job=wide has a pod for which the one node has too few GPUs, and job=starved one
# whose status says that it was killed for memory. The context "viewer" may only list pods.
set -eu
if [ $$ != 1 ]; then
  exec unshare --map-root-user --net --pid --mount-proc --kill-child "$0" "$@"
fi
PATH=$1:$PATH
shift
HOME=$(mktemp -d)
export HOME KUBECONFIG=$HOME/config
trap 'rm -rf "$HOME"' EXIT
cd "$HOME"
ip link set lo up
ip address add 192.0.2.1/32 dev lo

patiently() {
  for _ in $(seq 300); do
    "$@" >last 2>&1 && return
    sleep 0.3
  done
  tail last ./*.log >&2
  exit 99
}

openssl genrsa -out accounts.key 2048 2>/dev/null
printf '%s\n' admin,admin,1,system:masters viewer,viewer,2 >tokens
cat >config <<END
{apiVersion: v1, kind: Config, current-context: admin,
 clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}],
 users: [{name: admin, user: {token: admin}}, {name: viewer, user: {token: viewer}}],
 contexts: [{name: admin, context: {cluster: lab, user: admin, namespace: vision}}, {name: viewer, context: {cluster: lab, user: viewer, namespace: vision}}]}
END
sed -i '1i ---' config # or it is taken for JSON
etcd --data-dir etcd >etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=. --advertise-address=192.0.2.1 --service-cluster-ip-range=10.96.0.0/24 \
  --token-auth-file=tokens --authorization-mode=RBAC --disable-admission-plugins=ServiceAccount,TaintNodesByCondition \
  --service-account-issuer=lab --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key >api.log 2>&1 &
patiently kubectl create namespace vision
kube-scheduler --kubeconfig=config --leader-elect=false --secure-port=0 >scheduler.log 2>&1 &

pod() {
  printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {job: %s}}, spec: {%s restartPolicy: Never,
    containers: [{name: trainer, image: none, resources: {limits: {nvidia.com/gpu: %s}}}]}}\n' "$1" "${1%-*}" "$3" "$2"
}
status() { kubectl patch "$1" --subresource=status --type=merge --patch="{\"status\": {$2}}"; }
state() { status "pod/$1" "\"phase\": \"$2\", \"containerStatuses\": [{\"name\": \"trainer\", \"state\": {$3}}]"; }
{
  {
    printf -- '---\n{apiVersion: v1, kind: Node, metadata: {name: machine}}\n'
    pod starved-0 1 'nodeName: machine,'
    pod starved-1 1 'nodeName: machine,'
  } | kubectl create -f -
  status node/machine '"addresses": [{"type": "InternalIP", "address": "192.0.2.1"}], "allocatable": {"pods": "9", "nvidia.com/gpu": "8"}'
  pod wide-0 16 '' | kubectl create -f -
  now=$(date -u +%FT%TZ)
  state starved-0 Running "\"running\": {\"startedAt\": \"$now\"}"
  state starved-1 Failed "\"terminated\": {\"reason\": \"OOMKilled\", \"exitCode\": 137, \"finishedAt\": \"$now\"}"
  kubectl create role viewer --verb=get,list --resource=pods
  kubectl create rolebinding viewer --role=viewer --user=viewer
} >/dev/null
patiently sh -c 'kubectl describe pod wide-0 | grep Insufficient'
"$@"
