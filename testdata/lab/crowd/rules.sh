#!/bin/bash
# rules.sh nft|iptables-nft|iptables-legacy flat|chains COUNT
#
# Replaces the crowd's firewall rules. Every incoming packet passes them, and none matches a job's.
# "flat" is one chain. "chains" gives each service a chain of three rules and a jump to it, as kube-proxy does.
set -euo pipefail
[ -e /run/lab/up-a ] || { echo "rules.sh runs only on a node of the lab" >&2; exit 2; }
backend=$1 shape=$2 count=$3

rules() { # rules HEAD CHAIN JUMP DROP TAIL: a format for each kind of line
  awk -v shape="$shape" -v count="$count" -v head="$1" -v chain="$2" -v jump="$3" -v drop="$4" -v tail="$5" 'BEGIN {
    print head
    for (i = 0; shape == "chains" && i < count; i += 4) printf chain "\n", "SVC-" i
    for (i = 0; i < count; i++) {
      address = sprintf("10.100.%d.%d", i / 250, i % 250 + 1)
      if (shape == "flat") printf drop "\n", "SERVICES", address
      else if (i % 4) printf drop "\n", "SVC-" (i - i % 4), address
      else printf jump "\n", address, "SVC-" i
    }
    print tail
  }'
}

case $(cat /run/lab/rules 2>/dev/null) in
  nft) nft delete table inet crowd ;;
  iptables-nft) nft delete table ip mangle ;;
  iptables-legacy) printf '*mangle\nCOMMIT\n' | iptables-legacy-restore ;;
esac
echo "$backend" >/run/lab/rules
if [ "$backend" = nft ]; then
  rules 'add table inet crowd; add chain inet crowd SERVICES { type filter hook input priority -5; }' 'add chain inet crowd %s' \
    'add rule inet crowd SERVICES ip daddr %s tcp dport 443 counter jump %s' 'add rule inet crowd %s ip saddr %s tcp dport 443 counter drop' '' | nft -f -
else
  # The scenarios keep their own rules in the filter table.
  rules '*mangle\n:SERVICES - [0:0]' ':%s - [0:0]' '-A SERVICES -d %s/32 -p tcp -m comment --comment "shop/web cluster IP" -m tcp --dport 443 -j %s' \
    '-A %s -s %s/32 -p tcp -m tcp --dport 443 -j DROP' '-A INPUT -j SERVICES\nCOMMIT' | "$backend-restore"
fi
