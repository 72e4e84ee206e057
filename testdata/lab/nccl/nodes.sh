# shellcheck shell=bash
# Two nodes, a and b. /run/nodes/NODE holds what a node sees as its /sys, /dev and /run/job.

declare -A node_pid

put() { # put DIR FILE=TEXT...
  local dir=$1 pair
  shift
  mkdir -p "$dir"
  for pair; do echo "${pair#*=}" >"$dir/${pair%%=*}"; done
}

pci() { # pci SYS SLOT BUS DRIVER FILE=TEXT...: a device below its own root port
  local sys=$1 port=$1/devices/pci0000:00/0000:00:$2.0 bus=0000:$3 driver=$1/bus/pci/drivers/$4 dir
  shift 4
  put "$port/$bus:00.0" "$@"
  put "$port" class=0x060400 vendor=0x8086 device=0x347a
  mkdir -p "$port/pci_bus/$bus" "$driver"
  for dir in "$port" "$port/$bus:00.0"; do
    put "$dir" {max,current}_link_speed='16.0 GT/s PCIe' {max,current}_link_width=16 numa_node=0
    ln -sr "$dir" "$sys/bus/pci/devices/"
    ln -sr "$sys/bus/pci" "$dir/subsystem"
  done
  ln -sr "$driver" "$dir/driver"
  ln -sr "$port/pci_bus/$bus" "$sys/class/pci_bus/"
}

first_process() { # first_process NODE
  local me=/run/nodes/$1 dir
  set -e
  hostname "node-$1"
  for dir in class/net devices/{system,virtual}; do mount --bind "/sys/$dir" "$me/sys/$dir"; done
  umount -l /dev
  for dir in sys/{bus,class,devices,module,kernel/mm} dev etc/{hosts,resolv.conf}; do mount --rbind "$me/$dir" "/$dir"; done
  mount --bind "$me/driver" /proc/driver
  mount --bind "$me/job" /run/job
  umount -l /run/netns
  mount -t tmpfs none /run/nodes
  touch "/run/lab/up-$1"
  exec sleep infinity
}

boot_nodes() {
  local n me gpu device
  for n in a b; do
    me=/run/nodes/$n
    mkdir -p $me/{job,dev/{shm,pts},sys/{bus/pci/devices,class/{net,pci_bus},devices/{system,virtual},kernel/mm}}
    chmod 777 $me/job
    for gpu in 1 2 3 4; do
      pci $me/sys 0$gpu ${gpu}0 nvidia class=0x030200 {,subsystem_}vendor=0x10de device=0x20b5 subsystem_device=0x1533
    done
    put $me/sys/module/nvidia version=575.57.08
    put $me/etc hosts='127.0.0.1 localhost' resolv.conf=
    put $me/driver/nvidia version='NVRM version: NVIDIA UNIX x86_64 Kernel Module  575.57.08'
    cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} $me/dev
    [ ! -e /dev/fuse ] || cp -a /dev/fuse $me/dev
    mount -t tmpfs -o size=1g shm $me/dev/shm
    mount -t devpts -o newinstance,ptmxmode=666 pts $me/dev/pts
    ln -s pts/ptmx $me/dev/ptmx
    for device in kmsg nvidia{0,1,2,3,ctl,-uvm}; do cp -a /dev/null "$me/dev/$device"; done
    ip netns add $n
    ip -n $n link set lo up
    ip netns exec $n env -i PATH="$PATH" unshare --uts --pid --fork --mount-proc bash -c "$(declare -f first_process); first_process $n" &
    node_pid[$n]=$!
    await 10 test -e /run/lab/up-$n
  done
}

enter() { # enter NODE COMMAND...
  nsenter -t "${node_pid[$1]}" --net --mount --uts --pid="/proc/${node_pid[$1]}/ns/pid_for_children" "${@:2}"
}

as_user() { # as_user [USER]: prints the words that go before a command
  [ -z "$1" ] || echo setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups
}

await() { # await SECONDS COMMAND...: until it succeeds, or else the scenario has failed
  local end=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < end)) || { echo "lab: gave up waiting for: $*" >&2; exit 3; }
    sleep .2
  done
}
