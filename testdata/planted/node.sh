#!/bin/bash
# A node with a fake job, in which every name holds "zorg" and every secret "hunter". It says "ready", and ends with its input.
# Run it as the first process of new network, UTS, mount and PID namespaces.
set -e
[ $$ = 1 ] || { echo "run this under unshare" >&2; exit 2; }
hostname zorg-gpu01
ip link add eth0 address 98:03:9b:5e:7a:11 type veth peer name eth1 address 98:03:9b:5e:7a:12
ip address add 10.213.57.11/24 dev eth0
ip address add fd5e:7a11:c0de::11/64 dev eth0 nodad
for link in lo eth0 eth1; do ip link set $link up; done
mount -t sysfs sysfs /sys
mount -t tmpfs none /home
mkdir /home/.dev
cp -a /dev/{null,zero,urandom,tty} /home/.dev
cp -a /dev/null /home/.dev/nvidia0
mount --bind /home/.dev /dev
work=/home/zorguser/zorg-project
mkdir -p $work/zorg-ckpt
mount -t tmpfs '//me:x@zorg-nas.zorgcorp.com/zorg-share,password=hunter1' $work/zorg-ckpt

replace() { cat >"/home/.${1##*/}" && mount --bind "/home/.${1##*/}" "$1"; }
printf 'root:x:0:0::/root:/bin/sh\nzorguser:x:4321:4321::/home/zorguser:/bin/sh\n' | replace /etc/passwd
printf '127.0.0.1 localhost\n10.213.57.11 zorg-gpu01\n10.213.57.12 zorg-head.zorgcorp.com zorg-head\n' | replace /etc/hosts
replace /etc/resolv.conf </dev/null

cd $work
printf 'NCCL_PLUGIN_SECRET=hunter2\nexport NCCL_AUTH_TOKEN=hunter3\nNCCL_TOPO_FILE=%s/zorg-topo.xml\n' $work >../.nccl.conf
echo '{"logging": {"dir": "/home/zorguser/zorg-logs"}, "properties": {"rdma_dc_key": hunter4}}' >zorg-cufile.json
cp /bin/bash python
cat >train.py <<'END'
echo "zorg-gpu01:$$:$$ [0] NCCL INFO Bootstrap: Using eth0:10.213.57.11<0>"
echo "zorguser starts $* in $PWD for $MASTER_ADDR"
exec 3>zorg-ckpt/zorg-model.pt 4<>zorg-fifo 5</dev/nvidia0
read -r -u 4
END
mkfifo zorg-fifo
chown -R 4321 /home/zorguser
for rank in 0 1; do
  env -i HOME=/home/zorguser USER=zorguser HOSTNAME=zorg-gpu01 RANK=$rank LOCAL_RANK=$rank WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 \
    MASTER_ADDR=zorg-head.zorgcorp.com MASTER_PORT=29500 TORCHELASTIC_RUN_ID=zorg-run LD_LIBRARY_PATH=$work/zorg-lib \
    NCCL_SOCKET_IFNAME=ib9 NCCL_COMM_ID=10.213.57.12:4242 NCCL_HOSTID=zorg-gpu01 CUFILE_ENV_PATH_JSON=$work/zorg-cufile.json \
    HF_TOKEN=hunter5 NCCL_PLUGIN_TOKEN=hunter6 FI_CXI_AUTH_KEY=hunter7 CUFILE_RDMA_DC_KEY=hunter8 NCCL_PLUGIN_URL=https://me:hunter9@zorg-head/ \
    "$(command -v setpriv)" --reuid 4321 --regid 4321 --clear-groups ./python $work/train.py --password hunter10 >zorg-rank$rank.log 2>&1 &
  until [ -s zorg-rank$rank.log ]; do sleep .05; done
done
echo ready
read -r
