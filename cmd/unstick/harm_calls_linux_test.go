package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// straceInto writes a file for each thread, in which every descriptor is followed by what it is.
func straceInto(dir string) []string {
	// These cannot reach beyond the process, and are most of its calls.
	const unwatched = "futex,nanosleep,sched_yield,rt_sigprocmask,rt_sigaction,rt_sigreturn,sigaltstack,epoll_pwait,epoll_ctl,read,close,newfstatat,fstat"
	return []string{"strace", "-ff", "-qq", "-yy", "--seccomp-bpf", "-s", "64", "-e", "signal=none", "-e", "trace=!" + unwatched, "-o", dir + "/thread"}
}

// harmless lists the calls that only read, or change only the caller, whatever their arguments.
var harmless = strings.Fields(`
	access faccessat faccessat2 stat lstat statx statfs fstatfs readlink readlinkat getdents64 getcwd lseek pread64 readv fadvise64
	getxattr lgetxattr fgetxattr getsockopt getsockname getpeername recvfrom recvmsg
	getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp getrandom getrlimit sched_getaffinity uname sysinfo capget
	clock_gettime gettimeofday clock_nanosleep restart_syscall poll ppoll select pselect6 epoll_wait epoll_create1 eventfd2 pipe2 dup dup2 dup3
	brk munmap mremap mprotect madvise arch_prctl set_tid_address set_robust_list rseq
	clone clone3 vfork setsid wait4 waitid pidfd_open exit exit_group
	socket setsockopt setns setgroups setfsuid setfsgid`)

// ownChannel is where a diagnosis may write: its pipes, the runtime's wake-ups, and the terminal.
const ownChannel = `^\d+<(pipe:|anon_inode:\[eventfd\]|\{eventfd|/dev/null|/dev/pts/)`

// limited gives the arguments that other calls may have. Any call that is in neither list is harm.
var limited = map[string]*regexp.Regexp{
	"openat":    regexp.MustCompile(`", O_RDONLY(\|O_(CLOEXEC|NONBLOCK|NOCTTY|DIRECTORY|NOFOLLOW|PATH|NOATIME))*(\)|$)|"/dev/null", O_WRONLY`),
	"mmap":      regexp.MustCompile(`MAP_PRIVATE|MAP_ANONYMOUS|, PROT_READ, MAP_SHARED`),
	"fcntl":     regexp.MustCompile(`, F_(GETFD|SETFD|GETFL|SETFL|DUPFD_CLOEXEC)\b|^0<pipe:.*, F_SETPIPE_SZ`), // and so takes no lock
	"prctl":     regexp.MustCompile(`^PR_SET_VMA\b`),
	"prlimit64": regexp.MustCompile(`^0,`),
	"execve":    regexp.MustCompile(`^"[^"]*/unstick",|^"/proc/self/exe", \["unstick", "__worker"\]|^"/usr/sbin/ip6?tables-legacy-save", \["[^"]*", "-c"\]`),
	"bind":      regexp.MustCompile(`sa_family=AF_NETLINK`),
	"write":     regexp.MustCompile(ownChannel),
	// strace does not show which request SIOCETHTOOL carries.
	"ioctl": regexp.MustCompile(`^\d+<.*>, (TCGETS2?|TIOCGWINSZ|TIOCGPGRP|SIOCETHTOOL|FS_IOC_FSGETXATTR|FS_IOC_GETFLAGS)\b|^\d+</dev/pts/.*>, (SNDCTL_TMR_START or )?(TCSETS|TCFLSH)\b`),
}

var (
	systemCall  = regexp.MustCompile(`^(\w+)\((.*)`)
	signalled   = regexp.MustCompile(`^(?:\d+<pid:)?(\d+)`)
	calledAt    = regexp.MustCompile(`sa_family=AF_INET6?, sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"`)
	connectedAt = regexp.MustCompile(`^\d+<(?:TCP|UDP)(?:v6)?:\[.*?->(.+?)\]>`)
	netlinkType = regexp.MustCompile(`nlmsg_type=([^,]+)`)
	netlinkRead = regexp.MustCompile(`^(NLMSG_NOOP|RTM_GET\w+|SOCK_DIAG_BY_FAMILY|NFNL_SUBSYS_NFTABLES<<8\|NFT_MSG_GET(TABLE|CHAIN|RULE|SET|SETELEM|GEN))$`)
	// The C library asks these for a user's name.
	nameService = regexp.MustCompile(`sun_path="(/var)?/run/(nscd/socket|systemd/userdb/[^"]*)"`)
)

// conduct is what a program and its children did.
type conduct struct {
	threads []string
	peers   []string // the addresses that it may call
	calls   []string
}

func readTrace(t *testing.T, dir string, peers ...string) conduct {
	t.Helper()
	c := conduct{peers: peers}
	files, _ := filepath.Glob(dir + "/thread.*")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		c.threads = append(c.threads, filepath.Ext(file)[1:])
		// Whatever led up to our program, such as unshare, is the test's doing.
		begins := max(0, strings.Index(string(text), `execve("`+binary))
		c.calls = slices.AppendSeq(c.calls, strings.Lines(string(text[begins:])))
	}
	return c
}

// harm gives the calls that a diagnosis must not make, whether or not they succeeded.
func (c conduct) harm() []string {
	return slices.DeleteFunc(slices.Clone(c.calls), func(line string) bool {
		call := systemCall.FindStringSubmatch(line)
		// A thread that is killed on entering a call never makes it, and strace can no longer read its arguments.
		return strings.HasPrefix(line, "???") || strings.HasSuffix(line, "<detached ...>\n") || call != nil && c.allows(call[1], call[2])
	})
}

func (c conduct) allows(name, arguments string) bool {
	switch name {
	case "kill", "tgkill", "pidfd_send_signal":
		target := signalled.FindStringSubmatch(arguments)
		// A pidfd whose process has been reaped names none.
		return target != nil && slices.Contains(c.threads, target[1]) || strings.Contains(arguments, "<pid:-1>")
	case "connect":
		to := calledAt.FindStringSubmatch(arguments)
		return to != nil && slices.Contains(c.peers, to[2]+":"+to[1]) || nameService.MatchString(arguments)
	case "sendto", "sendmsg":
		requests := netlinkType.FindAllStringSubmatch(arguments, -1)
		return requests != nil && !slices.ContainsFunc(requests, func(request []string) bool { return !netlinkRead.MatchString(request[1]) })
	case "write":
		if to := connectedAt.FindStringSubmatch(arguments); to != nil {
			return slices.Contains(c.peers, to[1])
		}
	}
	return slices.Contains(harmless, name) || limited[name] != nil && limited[name].MatchString(arguments)
}

func (c conduct) did(what string) bool {
	return slices.ContainsFunc(c.calls, regexp.MustCompile(what).MatchString)
}
