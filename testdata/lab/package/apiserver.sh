#!/bin/bash
# apiserver.sh SCRATCH COMMAND...
#
# Runs COMMAND with a kubectl that reaches a real API server, which has no nodes. Needs root.
# All of it lives in private network, mount and PID namespaces. SCRATCH is an empty folder.
set -eu
tools=${LAB_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab}/kube
if [ $$ != 1 ]; then
  [ -x "$tools/bin/kube-apiserver" ] ||
    micromamba create -qy -p "$tools" -c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 >&2
  exec unshare --net --pid --fork --mount-proc --kill-child "$0" "$@"
fi
dir=$1
shift
mount -t tmpfs none "$dir"
export PATH=$tools/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=$dir KUBECONFIG=$dir/config
ip link set lo up
openssl genrsa -out "$dir/accounts.key" 2048 2>/dev/null
echo lab,admin,1,system:masters >"$dir/tokens"
env -i "$tools/bin/etcd" --data-dir "$dir/etcd" >>"$dir/log" 2>&1 &
env -i "$tools/bin/kube-apiserver" --etcd-servers http://127.0.0.1:2379 --cert-dir "$dir" --token-auth-file "$dir/tokens" \
  --advertise-address 192.0.2.1 --service-cluster-ip-range 10.96.0.0/24 --allow-privileged --disable-admission-plugins ServiceAccount \
  --service-account-issuer lab --service-account-{,signing-}key-file="$dir/accounts.key" >>"$dir/log" 2>&1 &
cat >"$KUBECONFIG" <<END
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}}]
users: [{name: lab, user: {token: lab}}]
END
until kubectl get --raw /readyz >/dev/null 2>&1; do
  ((SECONDS < 120)) || { tail "$dir/log" >&2; exit 3; }
  sleep 1
done
"$@"
