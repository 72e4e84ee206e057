# shellcheck shell=bash
# Real sshd on node-a and node-b. Every user has a key for them, and knows their host key.

configure_ssh() {
  local dir=/run/cluster/ssh user
  mkdir -p $dir /run/sshd /run/home/.ssh
  ssh-keygen -qt ed25519 -N '' -f $dir/host
  ssh-keygen -qt ed25519 -N '' -f $dir/id
  for user in root ada bob nobody daemon; do install -m 600 -o $user $dir/id $dir/id-$user; done
  echo "node-a,node-b,node-c $(cat $dir/host.pub)" >/run/home/.ssh/known_hosts
  echo "IdentityFile $dir/id-%u" >/run/home/.ssh/config
  chown -R "${LAB_AS:-root}" /run/home/.ssh
  cat >$dir/sshd_config <<END
ListenAddress 0.0.0.0
HostKey $dir/host
AuthorizedKeysFile $dir/id.pub
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PidFile none
MaxStartups 200
SetEnv LD_LIBRARY_PATH=/run/bin
END
  # The host's own settings must not reach the lab.
  mount --bind $dir /etc/ssh
}

start_sshd() {
  local n
  for n in a b; do daemon $n LD_PRELOAD=/run/cluster/inside.so INSIDE_AFTER_LISTEN=1 /usr/sbin/sshd -De; done
  for n in a b; do await 10 sh -c "ip netns exec mgmt-$n ss -Hltn | grep -q :22"; done
}
