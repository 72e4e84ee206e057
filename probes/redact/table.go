// Package redact replaces names, addresses and private paths with stable aliases.
package redact

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// Kind is a sort of name. Most aliases begin with theirs.
type Kind string

// The kinds. Saved tables hold these words.
const (
	Host      Kind = "host"
	HostList  Kind = "hosts" // one of Slurm's that is too long to spell out
	Domain    Kind = "domain"
	Address   Kind = "address"
	MAC       Kind = "mac"
	GUID      Kind = "guid"
	GPU       Kind = "gpu"
	Serial    Kind = "serial"
	Container Kind = "container"
	ID        Kind = "id"
	User      Kind = "user"
	Job       Kind = "job"
	Path      Kind = "path" // one part of a path
)

// nouns has the singular and the plural of each kind.
var nouns = map[Kind][2]string{
	Host: {"host name", "host names"}, HostList: {"host list", "host lists"}, Domain: {"domain", "domains"},
	Address: {"IP address", "IP addresses"}, MAC: {"MAC address", "MAC addresses"}, GUID: {"GUID", "GUIDs"},
	GPU: {"GPU UUID", "GPU UUIDs"}, Serial: {"serial number", "serial numbers"}, Container: {"container id", "container ids"},
	ID: {"other id", "other ids"}, User: {"user name", "user names"}, Job: {"job name", "job names"},
	Path: {"file or folder name", "file and folder names"},
}

// Replacement is a name with its alias.
type Replacement struct {
	Kind  Kind   `json:"kind"`
	Alias string `json:"alias"`
	Name  string `json:"name"`
}

type entry struct {
	Replacement
	used bool // since the table was made or loaded
}

type kindedName struct {
	kind Kind
	name string
}

// Table gives each name the same alias every time. Several goroutines may share one.
// Aliases come from a secret key, so copies of a table also agree on names that they meet later.
type Table struct {
	mu      sync.Mutex
	key     []byte
	cipher  cipher.Block
	entries map[kindedName]*entry
	given   map[string]*entry // by alias

	addresses map[netip.Addr]netip.Addr
	known     dictionary
	logs      cachedLogs
}

const keySize = 32

// New starts an empty table, with a key of its own.
func New() *Table {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return withKey(key)
}

func withKey(key []byte) *Table {
	t := &Table{key: key, entries: map[kindedName]*entry{}, given: map[string]*entry{}, addresses: map[netip.Addr]netip.Addr{}, known: newDictionary()}
	t.cipher, _ = aes.NewCipher(t.digest(Address, "")) // a digest has a key's size
	return t
}

func (t *Table) digest(kind Kind, name string) []byte {
	mac := hmac.New(sha256.New, t.key)
	mac.Write([]byte(string(kind) + "\x00" + name))
	return mac.Sum(nil)
}

// Fingerprint is the same for all copies of a table, and tells nothing of its key or its names.
func (t *Table) Fingerprint() string { return hex.EncodeToString(t.digest("table", "")[:8]) }

const (
	// Without vowels an alias spells no word, and 0, 1 and l are too like other signs on a blurred screen.
	letters  = "bcdfghjkmnpqrstvwxz"
	alphabet = letters + "23456789"
	codeSize = 4
)

// entryFor gives a name its alias, which is longer if another name has the short one.
func (t *Table) entryFor(kind Kind, name string) *entry {
	if e := t.entries[kindedName{kind, name}]; e != nil {
		return e
	}
	alias := string(kind) + "-"
	if i := slices.IndexFunc(programs, func(program string) bool { return strings.HasPrefix(name, program) }); i >= 0 && kind == Path {
		alias = programs[i] + "-"
	}
	for i, b := range t.digest(kind, name) {
		if i < codeSize-1 {
			alias += string(alphabet[int(b)%len(alphabet)])
			continue
		}
		// A final digit would make two aliases look like a range of hosts.
		if alias += string(letters[int(b)%len(letters)]); t.given[alias] == nil {
			break
		}
	}
	return t.add(Replacement{kind, alias, strings.Clone(name)})
}

func (t *Table) add(r Replacement) *entry {
	e := &entry{Replacement: r}
	t.entries[kindedName{r.Kind, r.Name}], t.given[r.Alias] = e, e
	if r.Kind == Path || strings.HasPrefix(r.Alias, string(r.Kind)+"-") {
		t.known.insert(r.Alias, e)
	}
	return e
}

func (e *entry) use() string {
	e.used = true
	return e.Alias
}

// alias replaces a name, unless it is an alias already.
func (t *Table) alias(kind Kind, name string) string {
	if name == "" || t.given[name] != nil {
		return name
	}
	return t.entryFor(kind, name).use()
}

// learn is alias for a name that is to be sought in all text from now on.
func (t *Table) learn(kind Kind, name string) string {
	if name == "" || t.given[name] != nil {
		return name
	}
	key := name
	if kind == Host || kind == Domain {
		key = strings.ToLower(name)
	}
	e := t.entryFor(kind, key)
	t.known.learn(name, e)
	return e.use()
}

// record notes an alias that keeps the form of its name.
func (t *Table) record(kind Kind, name, alias string) string {
	e := t.entries[kindedName{kind, name}]
	if e == nil {
		e = t.add(Replacement{kind, alias, strings.Clone(name)})
	}
	return e.use()
}

// Replaced lists what has been replaced since the table was made or loaded, by kind and name. It holds the real names.
func (t *Table) Replaced() []Replacement { return t.list(func(e *entry) bool { return e.used }) }

func (t *Table) list(wanted func(*entry) bool) (list []Replacement) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.entries {
		if wanted(e) {
			list = append(list, e.Replacement)
		}
	}
	slices.SortFunc(list, func(a, b Replacement) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return list
}

// Count is how many different names of one kind were replaced.
type Count struct {
	Kind  Kind `json:"kind"`
	Names int  `json:"names"`
}

// Noun is what to call them after the number: "host names".
func (c Count) Noun() string { return cmp.Or(nouns[c.Kind][min(max(c.Names-1, 0), 1)], string(c.Kind)) }

// Counts sums up Replaced, and is safe to show to anyone.
func (t *Table) Counts() (counts []Count) {
	for _, r := range t.Replaced() {
		if len(counts) == 0 || counts[len(counts)-1].Kind != r.Kind {
			counts = append(counts, Count{Kind: r.Kind})
		}
		counts[len(counts)-1].Names++
	}
	return counts
}
