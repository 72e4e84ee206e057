package cluster

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"

	"unstick/probes/facts"
)

// SSH reaches nodes with the user's own ssh and its configuration.
type SSH struct {
	hosts []facts.Host
	users map[facts.Host]string
	// old is set for OpenSSH before 7.6, as on CentOS 7, which refuses to hear of RemoteCommand.
	old atomic.Bool
}

// NewSSH takes a list of hosts such as gpu[01-32,40],me@login, or the name of a host file.
func NewSSH(hosts string) (*SSH, error) {
	names, err := namedHosts(hosts)
	if err != nil {
		return nil, err
	}
	s := &SSH{users: map[facts.Host]string{}}
	for _, name := range names {
		at := strings.LastIndex(name, "@")
		host := facts.Host(name[at+1:])
		if _, again := s.users[host]; !again {
			s.hosts, s.users[host] = append(s.hosts, host), name[:at+1]
		}
	}
	return s, nil
}

var oldSSH = regexp.MustCompile(`OpenSSH_([56]\.|7\.[0-5])`)

// Plan has no scheduler to ask.
func (s *SSH) Plan(ctx context.Context) (Plan, error) {
	if _, err := exec.LookPath("ssh"); err != nil {
		return Plan{}, errors.New("--ssh needs the ssh command, and there is none on PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	ask := exec.CommandContext(ctx, "ssh", "-V")
	ask.WaitDelay = lastOutput
	version, _ := ask.CombinedOutput() // an ssh that does not say is taken to be new
	s.old.Store(oldSSH.Match(version))
	return Plan{Cluster: facts.Cluster{Via: facts.ViaSSH}, Targets: s.hosts}, nil
}

// sshOptions turn off prompts, forwarding and whatever else a configuration may have meant for a person's login. A
// shared connection that exists is used, but none is left behind. How host keys are checked is the user's choice alone.
var sshOptions = []string{
	"-T", "-a", "-x", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes", "-o", "ControlMaster=no",
	"-o", "PermitLocalCommand=no",
}

// Command passes the script through the user's login shell.
func (s *SSH) Command(target facts.Host, script string) []string {
	args := append([]string{"ssh"}, sshOptions...)
	if !s.old.Load() {
		args = append(args, "-o", "RemoteCommand=none")
	}
	return append(args, "--", s.users[target]+string(target), "exec /bin/sh -c "+shellescape.Quote(script))
}

var sshBarriers = barrierSigns{
	{facts.HostKey, regexp.MustCompile(`Host key verification failed|HOST IDENTIFICATION HAS CHANGED|no matching host key type|REVOKED HOST KEY`)},
	{facts.NotAllowed, regexp.MustCompile(`Permission denied \(|Too many authentication failures|Access denied|pam_slurm|account has expired|administratively prohibited`)},
	{facts.UnknownName, regexp.MustCompile(`Could not resolve hostname|Name or service not known`)},
	{facts.Silent, regexp.MustCompile(`timed out|Timeout, server .* not responding`)},
	{facts.Unreachable, regexp.MustCompile(`Connection refused|No route to host|Network is unreachable|Host is down`)},
}

// sshFailed is ssh's status whatever went wrong. Any other is the node's own.
const sshFailed = 255

// Barrier goes by ssh's words.
func (*SSH) Barrier(exit int, stderr string) facts.Barrier {
	if exit != sshFailed {
		return facts.OtherProblem
	}
	return sshBarriers.find(stderr)
}

// sshShed is how a call ends that is past sshd's MaxStartups.
var sshShed = regexp.MustCompile(`(kex|ssh)_exchange_identification: (read: )?Connection (closed|reset)`)

func (*SSH) crowded(stderr string) bool {
	return sshShed.MatchString(stderr) && sshBarriers.find(stderr) == facts.OtherProblem
}
