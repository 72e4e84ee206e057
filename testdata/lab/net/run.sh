#!/bin/bash
# run.sh BINARY NODES SCRIPT
#
# Joins the namespaces n1, n2, ... by a switch, each with eth0 at 10.7.0.N and MTU 9000, then runs SCRIPT with BINARY on
# its PATH as unstick. Needs root, and changes nothing outside the namespaces that it makes.
# "ssh nN" is a stand-in that enters a node and becomes nobody. Node N has its hosts file in /run/hosts/nN, and the
# switch's port is to-nN. "on nN COMMAND..." runs a command there as root.
set -eu
[ -n "${NET_LAB:-}" ] || NET_LAB=1 exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
binary=$1 nodes=$2 script=$3

mount -t tmpfs -o mode=755 none /run
mkdir /run/bin /run/hosts
touch /run/bin/unstick
mount --bind "$binary" /run/bin/unstick
cat >/run/bin/on <<'END'
#!/bin/sh
exec ip netns exec "$1" unshare --uts sh -c 'hostname "$0" && mount --bind "/run/hosts/$0" /etc/hosts && exec "$@"' "$@"
END
cat >/run/bin/ssh <<'END'
#!/bin/sh
while [ "$1" != -- ]; do shift; done
[ -e "/run/hosts/$2" ] || { echo "ssh: connect to host $2 port 22: No route to host" >&2; exit 255; }
exec on "$2" setpriv --reuid=65534 --regid=65534 --clear-groups env -i PATH="$PATH" sh -c "$3"
END
chmod +x /run/bin/on /run/bin/ssh
export PATH=/run/bin:/usr/sbin:/usr/bin:/sbin:/bin
cd /run

ip link add switch up type bridge
for n in $(seq "$nodes"); do
  ip netns add "n$n"
  ip link add "to-n$n" up mtu 9000 master switch type veth peer name eth0 mtu 9000 netns "n$n"
  printf '%s\n' "link set lo up" "link set eth0 up" "addr add 10.7.0.$n/24 dev eth0" | ip -n "n$n" -batch -
  echo "10.7.0.$n n$n" >>/run/hosts/all
done
for n in $(seq "$nodes"); do cp /run/hosts/all "/run/hosts/n$n"; done

filter() { on "$1" nft "add table inet lab; add chain inet lab $2 { type filter hook $2 priority 0; }; add rule inet lab $2 $3"; }
# The kernel reports a carrier up to a second late.
until [ "$(bridge link | grep -c 'state forwarding')" = "$nodes" ]; do sleep 0.05; done
eval "$script"
