#!/bin/bash
# crowd.sh BINARY HOSTS COMMAND
#
# Starts that many hosts, gpu1 and on, each with a real sshd and eight sleeping ranks, then runs COMMAND on a login node.
# Needs root. All of it lives in private namespaces. BINARY is /run/bin/unstick everywhere, and on the login node's PATH.
if [ $$ != 1 ]; then
  [ $# = 3 ] || { sed -n '2,5s/^# \?//p' "$0" >&2; exit 2; }
  exec env -i PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin unshare --net --mount --pid --fork --mount-proc --kill-child bash "$0" "$@"
fi
set -e
mount -t tmpfs -o mode=755 lab /run
mkdir -p /run/{bin,ssh,sshd,home}
install "$1" /run/bin/unstick
echo 'char as_large_as_cuda[256 << 20];' | gcc -shared -o /run/bin/libnccl.so.2 -xc - # it marks a process as a rank
ssh-keygen -qt ed25519 -N '' -f /run/ssh/host
ssh-keygen -qt ed25519 -N '' -f /run/ssh/id
echo "gpu* $(cat /run/ssh/host.pub)" >/run/ssh/ssh_known_hosts
echo IdentityFile /run/ssh/id >/run/ssh/ssh_config
printf '%s\n' 'HostKey /run/ssh/host' 'AuthorizedKeysFile /run/ssh/id.pub' 'StrictModes no' 'PidFile none' >/run/ssh/sshd_config
mount --bind /run/ssh /etc/ssh
mount --bind /run/home ~root
ip link set lo up
ip link add lan up type bridge
ip addr add 192.0.2.254/24 dev lan
for n in $(seq "$2"); do echo "192.0.2.$n gpu$n"; done >/run/hosts
mount --bind /run/hosts /etc/hosts
cat >/run/boot <<'END'
hostname "gpu$1"
for local in 0 1 2 3 4 5 6 7; do
  RANK=$((8 * ($1 - 1) + local)) LOCAL_RANK=$local WORLD_SIZE=$((8 * $2)) LD_PRELOAD=/run/bin/libnccl.so.2 sleep 600 &
done
exec /usr/sbin/sshd -D
END
for n in $(seq "$2"); do
  ip netns add "gpu$n"
  ip link add "to$n" up master lan type veth peer name eth0 netns "gpu$n"
  printf '%s\n' "addr add 192.0.2.$n/24 dev eth0" 'link set eth0 up' 'link set lo up' | ip -n "gpu$n" -batch -
  ip netns exec "gpu$n" unshare --uts --pid --fork --mount-proc sh /run/boot "$n" "$2" >/dev/null 2>&1 &
done
for n in $(seq "$2"); do
  timeout 20 sh -c "until ip netns exec gpu$n ss -Hltn | grep -q :22; do sleep 0.1; done"
done
bash -c "$3"
