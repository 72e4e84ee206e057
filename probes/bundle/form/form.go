// Package form knows a bundle from the outside, which is all that a reader of logs needs.
package form

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// HeadSize is enough of a file for Is.
	HeadSize = 4 << 10
	// Telling is enough of a bundle as it was saved.
	Telling = len(commentFlag)
)

const (
	gzipMagic = "\x1f\x8b"
	// Comment is in gzip's own header. With it a bundle is known even when its text cannot be unpacked.
	Comment     = "unstick bundle"
	commentAt   = 10
	commentFlag = "\x1f\x8b\x08\x10" // gzip with a comment and no name, which hardly anything else writes
)

// Is recognises a bundle by its first bytes: whole, damaged, unpacked, or unpacked and packed again.
func Is(head []byte) bool { return is(head, bytes.HasPrefix(head, []byte(gzipMagic))) }

// IsAsItStands is Is for a caller who unpacks the file anyway, and then asks again.
func IsAsItStands(head []byte) bool { return is(head, false) }

func is(head []byte, unpack bool) bool {
	// Any one of the bytes before the comment may be damaged, and text has no NUL among them.
	commented := len(head) >= commentAt && bytes.HasPrefix(head[commentAt:], []byte(Comment)) && bytes.IndexByte(head[:commentAt], 0) >= 0
	cutInComment := len(head) <= commentAt+len(Comment) && bytes.HasPrefix(head, []byte(commentFlag))
	if commented || cutInComment {
		return true
	}
	const enough = 256
	start := head[:min(len(head), enough)]
	if unpack || len(head) > 0 && head[0] >= 0xef { // which may begin a byte order mark
		if text, err := Text(head); err == nil {
			start, _ = io.ReadAll(io.LimitReader(text, enough)) // head ends in mid-stream
		}
	}
	// Anywhere near the start, so that one which was pasted or edited is called damaged and not judged as a log.
	return bytes.Contains(start, []byte(`"unstick_bundle":`))
}

// Text unpacks data if it is packed, and gives it in UTF-8.
func Text(data []byte) (text io.Reader, err error) {
	text = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte(gzipMagic)) {
		text, err = gzip.NewReader(text)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}
