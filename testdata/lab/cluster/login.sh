# shellcheck shell=bash source-path=SCRIPTDIR
# The login node and the management network. The NCCL lab sources this file.
#
# A node's management port is in a network namespace of its own, mgmt-NODE, so neither NCCL nor a scenario's firewall
# can see it. sshd and slurmd listen there, and inside.c moves what they start into the node's own network.

lab=$(dirname "${BASH_SOURCE[0]}")
. "$lab/sshd.sh"
. "$lab/slurm.sh"
export -n LAB_BINARY LAB_INSTALLED LAB_SLURM LAB_UNREACHABLE LAB_KUBECTL LAB_PREPARE

declare -A managed_at=([a]=192.0.2.1 [b]=192.0.2.2 [c]=192.0.2.3 [login]=192.0.2.100)
members=(a b)
[ "$LAB_UNREACHABLE" != c ] || members+=(c)

add_users() {
  {
    echo root:x:0:0::/run/home:/bin/bash
    echo ada:x:1501:1501::/run/home:/bin/bash
    echo bob:x:1502:1502::/run/home:/bin/bash
    grep -v ^root: /etc/passwd
  } >/run/cluster/passwd
  mount --bind /run/cluster/passwd /etc/passwd
}

boot_login() {
  local n own_pids=(--pid --mount-proc)
  # Only a process of the enclosing PID namespace can enter a node's.
  [ -z "$LAB_KUBECTL" ] || own_pids=()
  ip netns add login
  ip -n login link set lo up
  ip -n login link add mgmt up type bridge
  ip -n login addr add "${managed_at[login]}/24" dev mgmt
  echo "127.0.0.1 localhost
${managed_at[login]} login" >/run/cluster/hosts
  for n in "${members[@]}"; do
    ip netns add "mgmt-$n"
    ip -n login link add "to-$n" up master mgmt type veth peer name mgmt netns "mgmt-$n"
    ip -n "mgmt-$n" addr add "${managed_at[$n]}/24" dev mgmt
    ip -n "mgmt-$n" link set mgmt up
    ip -n "mgmt-$n" link set lo up
    echo "${managed_at[$n]} node-$n" >>/run/cluster/hosts
  done
  ip netns exec login unshare --uts --fork "${own_pids[@]}" sh -ec 'hostname login; mount --bind /run/cluster/hosts /etc/hosts
    mount -t tmpfs none /run/nodes; touch /run/lab/up-login; exec sleep infinity' &
  node_pid[login]=$!
  await 10 test -e /run/lab/up-login
}

install_on() { enter "$1" install -m 755 /dev/stdin "/usr/local/bin/$2"; } # install_on NODE NAME <FILE

furnish() {
  local n dir
  for n in a b login; do enter $n mount -t tmpfs -o mode=755 none /usr/local/bin; done
  for n in a b; do
    for dir in /tmp /var/tmp; do enter $n mount -t tmpfs none $dir; done
    [ "$LAB_INSTALLED" != 1 ] || install_on $n unstick <"$LAB_BINARY"
  done
  [ -z "$LAB_BINARY" ] || install_on login unstick <"$LAB_BINARY" || exit 2
  [ -n "$LAB_KUBECTL" ] || return 0
  install_on login kubectl <"$LAB_KUBECTL"
  install_on login on-node <<END
#!/bin/bash
$(declare -p node_pid; declare -f enter)
enter "\${1#node-}" env -iC /run/job HOME=/run/home PATH="\$PATH" LD_LIBRARY_PATH=/run/bin "\${@:2}"
END
}

daemon() { # daemon NODE COMMAND...: in the background, on the node's management port
  local n=$1 pid=${node_pid[$1]} within=()
  shift
  [ -z "$pid" ] || within=(-t "$pid" --mount --uts --pid="/proc/$pid/ns/pid_for_children")
  nsenter "${within[@]}" --net="/run/netns/mgmt-$n" env -i PATH=/usr/sbin:/usr/bin "$@" </dev/null >>"${out:?}/daemons.txt" 2>&1 &
}

boot() {
  mkdir -p /run/cluster
  gcc -shared -fPIC -DSLURM_VERSION="$(slurm_version)" -o /run/cluster/inside.so "$lab/inside.c" || exit 2
  add_users
  configure_ssh
  [ "$LAB_SLURM" != 1 ] || configure_slurm
  boot_nodes
  boot_login
  furnish
  start_sshd
  [ "$LAB_SLURM" != 1 ] || start_slurm
}

cut_off() {
  ip netns exec "mgmt-$1" nft 'add table inet cut; add chain inet cut input { type filter hook input priority 0; policy drop; }'
}

# belongings lists the processes and temporary files of every node. Zombies are left out, as no node has an init to reap them.
belongings() {
  local n
  for n in a b; do
    enter $n ps -eo state=,pid=,args= | awk -v n=$n '$1 != "Z" && $3 != "ps" { $1 = "node-" n; print }'
    enter $n find /tmp /var/tmp /dev/shm -mindepth 1 -not -name 'nccl-*' -printf "node-$n %p\n"
  done
  ip netns pids login | xargs ps -o pid=,args= -p | sed 's/^ */login /'
  find /run/home -mindepth 1 -name '*unstick*' -type d -o -type f -executable
}

tidy() { ! belongings | grep -vxFf /run/cluster/belongings >"$out/left"; }

health() { ranks; [ "$LAB_SLURM" != 1 ] || job_steps; }

examine() {
  local n before
  [ "$LAB_SLURM" != 1 ] || submit_job
  [ -z "$LAB_UNREACHABLE" ] || cut_off "$LAB_UNREACHABLE"
  for n in a b; do enter $n sh -ec "${LAB_PREPARE:-:}" || exit 2; done
  before=$(health)
  belongings >/run/cluster/belongings
  # shellcheck disable=SC2046 # as_user prints words
  enter login env -iC /run/home HOME=/run/home PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin JOB="$SLURM_JOB_ID" $(as_user "$LAB_AS") \
    timeout -k 1 "${LAB_LIMIT:-40}" sh -c "${command:?}" </dev/null >"$out/login.out" 2>"$out/login.err"
  echo $? >"$out/login.exit"
  [ "$before" = "$(health)" ] || diff <(echo "$before") <(health) >"$out/harmed"
  # A node needs a moment to notice that a connection has closed.
  (await 3 tidy 2>/dev/null) && rm "$out/left"
  # shellcheck disable=SC2034 # the NCCL lab reads it
  examined=1
}
