# shellcheck shell=bash
# The storage area of guest.sh. Each directory is /run/NAME, and has ext4 with data=ordered.

# drive SERIAL   Controllers are numbered as they answer, so a drive is found by its serial number.
drive() {
  local disk serial
  for _ in {1..200}; do
    for disk in /sys/block/nvme*; do
      if [ -b "/dev/${disk##*/}" ] && read -r serial <"$disk/device/serial" && [ "$serial" = "$1" ]; then
        echo "/dev/${disk##*/}"
        return
      fi
    done
    sleep 0.1
  done
  echo "no drive has the serial number $1" >&2
  return 1
}

# prepare NAME DEVICE [MKFS OPTION...]
prepare() {
  mkfs.ext4 -qF -E nodiscard "${@:3}" "$2"
  mkdir "/run/$1"
  mount -o data=ordered "$2" "/run/$1"
}

# judge SCENARIO NAME [PREFIX...]
judge() { record "$1" "${@:3}" /run/unstick check --format json --timeout 30s --symptom gds-checkpoint --storage "/run/$2"; }

local_drives() {
  local name disk
  disk=$(drive plain)
  addpart "$disk" 1 2048 60000
  prepare plain "${disk}p1" -O quota
  judge plain plain

  umount /run/plain
  mount "${disk}p1" /run/plain
  judge no-mode plain
  umount /run/plain
  mount -o data=ordered "${disk}p1" /run/plain

  quotaon -u /run/plain
  chmod 777 /run/plain
  setquota -u 65534 0 1024 0 0 /run/plain
  judge quota-left plain "${as_nobody[@]:?}"
  "${as_nobody[@]:?}" dd if=/dev/zero of=/run/plain/file bs=64k count=32 status=none 2>/dev/null || true
  judge quota-spent plain "${as_nobody[@]:?}"

  # QEMU's drives are always at 50 °C, so the threshold moves instead.
  echo 45000 >"$(echo "/sys/block/${disk##*/}"/device/hwmon*/temp1_max)"
  judge hot plain

  for name in protected metadata multipath; do
    disk=$(drive $name)
    blkdiscard -z "$disk" # a block that was never written fails its integrity check
    prepare $name "$disk"
    judge $name $name
  done
}

stacked_drives() {
  local alone='activation{udev_sync=0 udev_rules=0}devices{obtain_device_list_from_udev=0}'
  export MDADM_NO_UDEV=1 DM_DISABLE_UDEV=1
  mdadm -qC /dev/md0 -R -l0 -n2 "$(drive stripe0)" "$(drive stripe1)"
  prepare raid0 /dev/md0
  judge raid0 raid0
  mdadm -qC /dev/md1 -R -l1 -n2 --assume-clean "$(drive mirror0)" "$(drive mirror1)"
  prepare raid1 /dev/md1
  judge raid1 raid1

  lvm vgcreate -qy --config="$alone" lab "$(drive lvm)"
  lvm lvcreate -qy --config="$alone" -Zn -L24M -n volume lab
  prepare lvm /dev/dm-0
  judge lvm lvm
  dmsetup suspend lab-volume
  judge suspended lvm
  dmsetup resume /dev/dm-0
}

# The guest is its own target, on its loopback interface.
fabric_drive() {
  local setting disk state target=/sys/kernel/config/nvmet
  mount -t configfs config /sys/kernel/config
  mkdir -p $target/subsystems/lab/namespaces/1 $target/ports/1
  truncate -s 33M /run/target.img
  echo 1 >$target/subsystems/lab/attr_allow_any_host
  echo fabric >$target/subsystems/lab/attr_serial
  echo -n "$(losetup -f --show /run/target.img)" >$target/subsystems/lab/namespaces/1/device_path
  echo 1 >$target/subsystems/lab/namespaces/1/enable
  for setting in trtype=tcp adrfam=ipv4 traddr=127.0.0.1 trsvcid=4420; do echo "${setting#*=}" >"$target/ports/1/addr_${setting%=*}"; done
  ln -s $target/subsystems/lab $target/ports/1/subsystems/
  echo transport=tcp,nqn=lab,traddr=127.0.0.1,trsvcid=4420,reconnect_delay=1 >/dev/nvme-fabrics
  disk=$(drive fabric)
  prepare tcp "$disk"
  judge tcp tcp

  state=$(echo /sys/class/nvme-fabrics/ctl/nvme*/state)
  rm $target/ports/1/subsystems/lab
  await "$state" connecting
  judge tcp-down tcp
  ln -s $target/subsystems/lab $target/ports/1/subsystems/
  await "$state" live
}

storage() {
  export PATH=$PATH:$TOOLS/sbin:$TOOLS/usr/sbin LD_LIBRARY_PATH=$TOOLS/lib/x86_64-linux-gnu:$TOOLS/usr/lib/x86_64-linux-gnu
  modprobe -a nvme crc32c_generic ext4 quota_v2 raid0 raid1 dm_mod loop nvmet_tcp nvme_tcp
  local_drives
  stacked_drives
  fabric_drive
}
