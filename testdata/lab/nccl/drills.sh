# shellcheck shell=bash
# Scenarios that only the drills use. playbooks/drills has the right answers.

# A leftover setting, on nodes that also lack nvidia-peermem.
ib-two-faults() { eth0; adapter 0 InfiniBand; verbs_pair LAB_LOOP=1 NCCL_DEBUG_SUBSYS=INIT,ENV,NET NCCL_PROTO=LL; running; }

# with_cufile JSON: the real libcufile reads that configuration, and a rank holds the library and its log.
# Needs ../cufile/build.sh.
with_cufile() {
  local library=/run/lab/cufile/lib/libcufile.so.0
  local settings=(CUFILE_ENV_PATH_JSON=/run/job/cufile.json CUFILE_LOGFILE_PATH=/run/lab/cufile.log)
  mkdir /run/lab/cufile
  put /run/udev/data b259:0=E:ID_FS_USAGE=filesystem
  put /run/nodes/a/job cufile.json="$1"
  enter a mount --bind "${work:?}/cufile" /run/lab/cufile
  eth0
  enter a env -C /run/job "${settings[@]}" /run/lab/cufile/open $library >/dev/null
  per_node=1 start a 0 1 0 LD_PRELOAD=$library "${settings[@]}" 9>>/run/lab/cufile.log
  running
}

cufile-comma() {
  with_cufile '{
  "logging": {"level": "INFO"},
  "properties": {
    "max_direct_io_size_kb": 16384,
  }
}'
}

cufile-no-fallback() { with_cufile '{"properties": {"allow_compat_mode": false}}'; }
