package rendezvous

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"unstick/probes/facts"
	"unstick/probes/host"
)

// maxFile is far more than the hosts file of the largest cluster.
const maxFile = 64 << 20

// resolver looks names up as the job's C library would. Go's own would read this shell's files, not the job's.
type resolver struct {
	files    host.Machine
	dial     func(server string) (net.Conn, error)
	deadline time.Time
	offline  string // why no name server is to be asked
}

func newResolver(m host.Machine, pid int, deadline time.Time) *resolver {
	dial := func(server string) (net.Conn, error) { return dialFrom(m, pid, net.JoinHostPort(server, "53")) }
	return &resolver{files: m.SeenBy(pid), dial: dial, deadline: deadline}
}

// LookUp resolves a name as a process would, or as this one would if pid is 0.
func LookUp(m host.Machine, pid int, name facts.Host) facts.Lookup {
	return newResolver(m, pid, time.Now().Add(lookupLimit)).lookUp(name)
}

func (r *resolver) lookUp(name facts.Host) facts.Lookup {
	found := facts.Lookup{Name: name}
	if address := facts.ParseAddress(string(name)); address.IsValid() {
		found.Addresses = []facts.Address{address}
		return found
	}
	var asked []string
	for _, source := range r.sources() {
		var err error
		switch source {
		case "files":
			source = "/etc/hosts"
			found.Addresses, err = r.fromHosts(string(name))
		case "dns":
			source = "DNS"
			found.Addresses, err = r.fromDNS(string(name))
		default:
			err = errors.New("the job also asks " + facts.Printable(source))
		}
		if err != nil {
			found.Unasked = cmp.Or(found.Unasked, facts.Clean(err.Error()))
			continue
		}
		asked = append(asked, source)
		if len(found.Addresses) > 0 {
			found.Source = source
			return found
		}
	}
	found.Source = strings.Join(asked, " and ")
	return found
}

// eachLine gives the words of each line of a file in /etc, without comments. A file that is not there is empty.
func (r *resolver) eachLine(name string, use func(words []string)) error {
	file, err := host.OpenRegular(r.files.Path("etc", name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return errors.New("/etc/" + name + " cannot be read")
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, maxFile))
	for lines.Scan() {
		text, _, _ := strings.Cut(lines.Text(), "#")
		if words := strings.Fields(text); len(words) > 1 {
			use(words)
		}
	}
	return lines.Err()
}

// nssAction is as in "[NOTFOUND=return]". Going on regardless can only find a name that the job would not.
var nssAction = regexp.MustCompile(`\[[^\]]*\]`)

func (r *resolver) sources() []string {
	sources := []string{"files", "dns"}
	_ = r.eachLine("nsswitch.conf", func(words []string) { // the C library falls back on its default too
		if words[0] == "hosts:" {
			sources = strings.Fields(nssAction.ReplaceAllString(strings.Join(words[1:], " "), " "))
		}
	})
	return sources
}

func (r *resolver) fromHosts(name string) (addresses []facts.Address, err error) {
	err = r.eachLine("hosts", func(words []string) {
		named := slices.ContainsFunc(words[1:], func(word string) bool { return strings.EqualFold(word, name) })
		if address := facts.ParseAddress(words[0]); named && address.IsValid() {
			addresses = append(addresses, address)
		}
	})
	return addresses, err
}

func (r *resolver) fromDNS(name string) ([]facts.Address, error) {
	// A value with a space or a "$" is no host name, and need not leave the node.
	if !hostName.MatchString(name) {
		return nil, nil
	}
	if r.offline != "" {
		return nil, errors.New(r.offline)
	}
	var text strings.Builder
	err := r.eachLine("resolv.conf", func(words []string) { text.WriteString(strings.Join(words, " ") + "\n") })
	config, _ := dns.ClientConfigFromReader(strings.NewReader(text.String())) // a string cannot fail to be read
	if err != nil || len(config.Servers) == 0 {
		return nil, cmp.Or(err, errors.New("/etc/resolv.conf names no server"))
	}
	for _, candidate := range config.NameList(name) {
		for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA} {
			if addresses, err := r.ask(config.Servers, new(dns.Msg).SetQuestion(candidate, kind)); err != nil || len(addresses) > 0 {
				return addresses, err
			}
		}
	}
	return nil, nil
}

var hostName = regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})*\.?$`)

// ask takes the first server that gives a clear yes or no.
func (r *resolver) ask(servers []string, question *dns.Msg) (addresses []facts.Address, err error) {
	for i, server := range servers {
		share := time.Until(r.deadline) / time.Duration(len(servers)-i)
		if _, invalid := netip.ParseAddr(server); invalid != nil || share <= 0 {
			continue
		}
		conn, err := r.dial(server)
		if err != nil {
			return nil, errors.New("the job's name server cannot be asked from here")
		}
		reply, _, err := (&dns.Client{Timeout: share}).ExchangeWithConn(question, &dns.Conn{Conn: conn})
		_ = conn.Close()
		if err != nil || !isClear(reply) {
			continue
		}
		for _, record := range reply.Answer {
			switch record := record.(type) {
			case *dns.A:
				addresses = append(addresses, facts.AddressOf(record.A))
			case *dns.AAAA:
				addresses = append(addresses, facts.AddressOf(record.AAAA))
			}
		}
		return addresses, nil
	}
	return nil, errors.New("the job's name server gives no answer")
}

func isClear(reply *dns.Msg) bool {
	cutShort := reply.Truncated && len(reply.Answer) == 0
	return !cutShort && (reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError)
}
