#!/bin/bash
# build.sh VERSION...   Installs those NCCL releases from conda-forge and compiles the lab. Does nothing twice.
set -eu
here=$(dirname "$(realpath "$0")")
work=${LAB_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/unstick-lab}
bin=$work/programs
mkdir -p "$bin"
exec 9<"$bin"
flock 9

declare -A builds=([2.22.3]=hee583db_0 [2.26.2]=h03a54cd_0 [2.27.3]=h03a54cd_0 [2.30.7]=h4d09622_0 [2.32.3]=h4d09622_0)
install() { # install NAME PACKAGE...
  rm -rf "${work:?}/env/$1"
  micromamba create -qy -p "$work/env/$1" -c conda-forge "${@:2}"
}
# Recent releases need a newer libstdc++ than Debian 12's.
[ -e "$work/env/cxx/lib/libstdc++.so.6" ] || install cxx libstdcxx libgcc
for version; do
  spec="nccl=$version.1=${builds[$version]:?is not a release that the lab knows}"
  [ -e "$work/env/$version/lib/libnccl.so.2" ] || install "$version" --no-deps "$spec"
done

stamp=$(cat "$here"/build.sh "$here"/*.c | cksum)
[ "$stamp" != "$(cat "$bin/stamp" 2>/dev/null)" ] || exit 0
gcc -O1 -Wall -o "$bin/rank" "$here/rank.c" "$here/standin.c" -ldl
gcc -O1 -Wall -shared -fPIC -o "$bin/libnvidia-ml.so.1" "$here/nvml.c"
# In a folder of its own, so that only the scenarios with an adapter find it.
mkdir -p "$bin/verbs"
echo 'IBVERBS_1.1 { global: ibv_*; };' >"$bin/verbs/symbols"
gcc -O1 -Wall -shared -fPIC -Wl,--version-script="$bin/verbs/symbols" -o "$bin/verbs/libibverbs.so" "$here/verbs.c"
ln -sf libibverbs.so "$bin/verbs/libibverbs.so.1"
gcc -O1 -Wall -shared -fPIC -o "$bin/verbs/linger.so" "$here/linger.c"
echo "$stamp" >"$bin/stamp"
