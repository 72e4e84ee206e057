package cluster

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"unstick/probes/bundle"
)

// HelloCommand is the hidden argument that makes the binary say what it speaks. An unstick from before it takes it for a
// log that does not exist, and fails without doing anything.
const HelloCommand = "__hello"

// protocol changes when a hidden command can no longer talk to an earlier one.
const protocol = "unstick-protocol-1"

// ServeHello answers HelloCommand.
func ServeHello(_ io.Reader, out io.Writer) error {
	_, err := fmt.Fprintln(out, hello())
	return err
}

// hello names the protocol and the release, in two words.
func hello() string { return protocol + " " + strings.ReplaceAll(bundle.Version(), " ", "-") }

// binary is the program that a node is to run.
type binary struct {
	platform string // as in linux/amd64
	path     string
	owners   string // of the path and the folders above it, as numbers
	content  func() (content, error)
}

type content struct {
	plain  []byte
	sum    string
	packed func() []byte
}

var self = sync.OnceValue(func() *binary {
	path, _ := os.Executable() // without one, nodes get a copy
	// This name still gives what runs after the file has been replaced.
	return binaryAt(path, "/proc/self/exe")
})

func binaryAt(path, source string) *binary {
	b := &binary{platform: runtime.GOOS + "/" + runtime.GOARCH, path: path}
	for ; len(path) > 1; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil {
			b.owners += fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid, " ")
		}
	}
	b.content = sync.OnceValues(func() (content, error) {
		plain, err := os.ReadFile(source)
		return content{plain, fmt.Sprintf("%x", sha256.Sum256(plain)), sync.OnceValue(func() []byte { return pack(plain) })}, err
	})
	return b
}

func pack(plain []byte) []byte {
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer never fails
	_, _ = packer.Write(plain)
	_ = packer.Close()
	return packed.Bytes()
}

// platformOf turns what uname -sm prints into Go's words.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	return system + "/" + cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "386"}[machine], machine)
}
