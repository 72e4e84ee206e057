# This runs on a node, in any POSIX shell, after a line that sets the variables below. It speaks in turns with Dial.
#   mark     begins each line that is ours, among whatever else a login prints
#   command  is the hidden command to run
#   ours     is the path of the lead's binary, and owners are the users who own that path there
#   cgroups  is where they are mounted, and need is the MiB that we may use there
# Nothing is read ahead, because the lead sends nothing before it is asked.
say() { printf '\n%s %s\n' "$mark" "$*"; }
has() { command -v "$1" >/dev/null 2>&1; }

# The user's PATH may lead through a file system that hangs.
theirs=$PATH
PATH=/usr/bin:/bin:$PATH
# If the connection dies without a word, nobody waits for ever. The timeout of busybox lingers, and must not hold the copy open.
patiently() (
	exec 3>&- 4<&-
	timeout 9 true 2>/dev/null && exec timeout 300 "$@"
	exec "$@"
)

# Where our path is not shared, anyone might have put a program there.
trusted() {
	rest=$1
	set --
	while [ -n "$rest" ]; do
		set -- "$@" "$rest"
		rest=${rest%/*}
	done
	listing=$(ls -ldn "$@") || return
	me=$(id -u)
	printf '%s\n' "$listing" | while read -r mode _ owner _; do
		case " 0 $me $owners " in *" $owner "*) ;; *) exit 1 ;; esac
		case $mode in l* | ????????w[!tT]*) exit 1 ;; esac
	done
}

offer() { [ -f "$1" ] && speaks=$("$1" __hello) && say found "$speaks $1"; }

look() {
	[ -f "$ours" ] && trusted "$ours" && offer "$ours"
	installed=$(PATH=$theirs && command -v unstick)
	case $installed in /*) offer "$installed" ;; esac
	say looked
}

# A job that needs its /dev/shm must not find it full.
roomy() {
	set -- "$1" $(df -Pk "$1" 2>/dev/null | tail -n 1)
	case $5 in '' | *[!0-9]*) return 0 ;; esac
	case $1 in /dev/shm*) [ "$5" -ge $((size / 128)) ] ;; *) [ "$5" -ge $((size / 512)) ] ;; esac
}

# claim leaves a private file open as 3 and 4. It has lost its name before it is filled, so no end can leave it behind.
claim() {
	problem="not writable"
	file=$1/.unstick-$mark
	(umask 077 && set -C && : >"$file") 2>/dev/null && chmod 700 "$file" && problem=full && roomy "$1" &&
		echo '#!/bin/sh' 2>/dev/null >"$file" && problem=noexec && "$file" 2>/dev/null </dev/null &&
		exec 3>"$file" 4<"$file" && problem=
	rm -f "$file"
	file=
	[ -z "$problem" ]
}

receive() {
	if has gzip; then
		say send gzip
		unpack="gzip -dc"
	else
		say send plain
		unpack=cat
	fi
	length=$(patiently head -n 1) && [ -n "$length" ] || exit
	say ready
	problem=full
	patiently head -c "$length" | { $unpack 2>/dev/null | { cat >&3 2>/dev/null || { cat >/dev/null && false; }; } && cat >/dev/null; } && problem=damaged
	exec 3>&-
	[ $(wc -c </proc/self/fd/4) = "$size" ] || return
	if has sha256sum; then [ "$(sha256sum </proc/self/fd/4)" = "$sum  -" ]; fi
}

copy() {
	tried=:
	for place in "$XDG_RUNTIME_DIR" /dev/shm "$TMPDIR" /tmp; do
		case $tried in *":$place:"*) continue ;; esac
		tried=$tried$place:
		case $place in /*) [ -d "$place" ] || continue ;; *) continue ;; esac
		if claim "$place" && receive; then
			# The loader's complaint says what the node lacks.
			if complaint=$(/proc/self/fd/4 __hello 2>&1 </dev/null); then say copied; else say unfit $complaint; fi
			return
		fi
		exec 3>&- 4<&-
		say refused "$place: $problem"
	done
	say nowhere
}

# spare prints how many MiB are left under each memory limit that binds us, with the cache counted as free.
# It takes where a hierarchy is mounted, its name in /proc/self/cgroup, and its files for the limit and the use.
spare() {
	group=$1
	while IFS=: read -r _ kinds place; do [ "$kinds" != "$2" ] || group=$1${place%/}; done </proc/self/cgroup
	while [ "${#group}" -ge "${#1}" ]; do
		if read -r limit <"$group/$3" && read -r used <"$group/$4" && [ "$limit" != max ]; then
			while read -r kind bytes; do
				case $kind in "${5}active_file" | "${5}inactive_file" | slab_reclaimable) used=$((used - bytes)) ;; esac
			done <"$group/memory.stat"
			echo $((limit / 1048576 - used / 1048576))
		fi
		group=${group%/*}
	done
}

set -f
# In a step or a pod we share the job's memory limit, and a kubelet has the kernel end a whole container at once.
for left in $({
	spare "$cgroups" '' memory.max memory.current ''
	spare "$cgroups/memory" memory memory.limit_in_bytes memory.usage_in_bytes total_
} 2>/dev/null); do
	[ "$left" -ge "$need" ] || { say hello tight "$left" && exit; }
done
# If the limit is reached all the same, the kernel is to end us and not a rank.
echo 1000 2>/dev/null >/proc/self/oom_score_adj
file=
trap '[ -z "$file" ] || rm -f "$file"; [ -z "$looking" ] || kill "$looking" 2>/dev/null' EXIT
trap 'exit 1' HUP INT TERM PIPE
say hello "$(uname -sm)"
look 2>/dev/null </dev/null &
looking=$!
while order=$(patiently head -n 1) && [ -n "$order" ]; do
	[ -z "$looking" ] || kill "$looking" 2>/dev/null
	looking=
	case $order in
	copy\ *)
		set -- $order
		size=$2 sum=$3
		copy
		;;
	run\ *)
		PATH=$theirs
		say started
		exec "${order#run }" "$command"
		;;
	esac
done
