version: "2"
linters:
  enable:
    - errorlint
    - gocritic
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io.WriteCloser).Close
        - (*os.File).Close
        - (*debug/elf.File).Close
        - (*debug/macho.File).Close
        - (*net.UnixListener).Close
        - (io/fs.File).Close
        - (*archive/zip.Writer).Close
        - (*github.com/vishvananda/netns.NsHandle).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
