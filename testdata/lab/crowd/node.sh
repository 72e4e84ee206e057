# shellcheck shell=bash
# shellcheck disable=SC2154 # the NCCL lab's variables
# Crowds node a of the NCCL lab, once the scenario's fault shows.

crowd_lab=$(dirname "${BASH_SOURCE[0]}")
percent=${LAB_PERCENT:-100}
export -n LAB_PERCENT LAB_CROWD LAB_RULES
# The NCCL lab's functions, by other names.
eval "plain_$(declare -f start)"
eval "plain_$(declare -f examine)"

boot() {
  gcc -O1 -Wall -o /run/lab/crowd "$crowd_lab/crowd.c" &&
    gcc -O1 -Wall -shared -fPIC -pthread -DIN_RANK -o /run/lab/crowd.so "$crowd_lab/crowd.c" || exit 2
  gcc -O1 -Wall -shared -fPIC -Wl,--wrap=glob -o /run/lab/nvml.so "$here/nvml.c" "$crowd_lab/nvml.c" &&
    mount --bind /run/lab/nvml.so /run/bin/libnvidia-ml.so.1 || exit 2
  cp "$crowd_lab/rules.sh" /run/lab
  ulimit -n "$(ulimit -Hn)"
  boot_nodes
}

start() {
  if [ "$LAB_CROWD" = job ] && [ "$1" = a ]; then
    plain_start "$@" LD_PRELOAD=/run/lab/crowd.so
  else
    plain_start "$@"
  fi
}

# Each pod has a veth with a link-local address and a route, as under Calico. Each service has an address, as under IPVS.
add_links() {
  enter a sysctl -qw net.ipv6.conf.default.{accept_dad,router_solicitations}=0
  awk -v pairs=$((10 * percent)) 'BEGIN {
    print "link add kube-ipvs0 type bridge"
    for (i = 0; i < pairs; i++) {
      printf "link add cali%05xa up type veth peer name cali%05xb\nlink set cali%05xb up\n", i, i, i
      printf "route add 10.244.%d.%d dev cali%05xa\n", i / 250, i % 250 + 1, i
      printf "address add 10.96.%d.%d/32 dev kube-ipvs0\n", i / 250, i % 250 + 1
    }
  }' | ip -n a -batch -
}

arrived() { [ "$(find /run/lab -maxdepth 1 -name 'arrived-*' | wc -l)" -ge "$1" ]; }

add_processes() {
  local processes=$((100 * percent)) sockets=$((1000 * percent)) hosts=0 own=0 environment=() i
  if [ "$LAB_CROWD" = job ]; then
    hosts=$(ranks | grep -c '^a ')
    # What the limit on descriptors keeps from the ranks goes to strangers.
    own=$((sockets / hosts < $(ulimit -n) - 500 ? sockets / hosts : $(ulimit -n) - 500))
    # shellcheck disable=SC2046 # a word for each thread
    enter a renice 0 $(enter a ps -eL -o tid=,comm= | awk '$2 == "crowd" { print $1 }') >/dev/null
    echo $((processes / hosts)) $own >/run/lab/order.new
    mv /run/lab/order{.new,}
    processes=0
  fi
  for i in {1..20}; do environment+=("SHOP_${i}_SERVICE_HOST=10.96.0.$i" "SHOP_${i}_SERVICE_PORT=8080"); done
  # shellcheck disable=SC2046 # as_user prints words
  enter a env -i "${environment[@]}" $(as_user daemon) /run/lab/crowd strangers $processes $((sockets - hosts * own)) </dev/null >/dev/null &
  await 90 arrived $((hosts + 2)) # the strangers are of two sizes
}

examine() {
  # shellcheck disable=SC2016 # the inner shell expands these
  enter a sh -c 'echo "/proc/{0,$(pgrep -d, -x rank)}/fd/{$(seq -s, 3 200)}"' >/run/nodes/a/job/.holders
  add_processes # first, or each of their packets would pass every rule
  add_links || exit 3
  enter a /run/lab/crowd mounts $((50 * percent)) || exit 3
  # shellcheck disable=SC2086 # two words
  enter a /run/lab/rules.sh ${LAB_RULES:-nft chains} $((200 * percent)) || exit 3
  if [ "$command" = - ]; then
    echo "${node_pid[a]}"
    timeout --foreground 900 cat >/dev/null
    # shellcheck disable=SC2034 # run.sh reads it
    examined=1
  else
    plain_examine
  fi
}
