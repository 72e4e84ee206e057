# Run through .ci/release, which installs the compilers and sets the variables.
version: 2
project_name: unstick

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  # NVML is loaded at run time, through cgo.
  - &build
    id: linux-amd64
    main: ./cmd/unstick
    targets: [linux_amd64_v1]
    env: [CGO_ENABLED=1, CC=x86_64-conda-linux-gnu-gcc, CGO_CFLAGS=-O2 -Wno-deprecated-declarations]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X unstick/probes/bundle.release={{ .Version }} -X main.commit={{ .Env.COMMIT }}"]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
    hooks:
      # With this build's settings, so that no package is compiled twice.
      post: go run -trimpath -buildvcs=false -ldflags=-s -tags manual ./cmd/unstick __manual
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64_v8.0]
    env: [CGO_ENABLED=1, CC=aarch64-conda-linux-gnu-gcc, CGO_CFLAGS=-O2 -Wno-deprecated-declarations]
    hooks: {}
  - <<: *build
    id: macos
    targets: [darwin_amd64_v1, darwin_arm64_v8.0]
    env: [CGO_ENABLED=0]
    hooks: {}

archives:
  - formats: [tar.gz]
    name_template: "unstick_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    builds_info: &root {owner: root, group: root, mtime: "{{ .Env.COMMITTED }}"}
    files:
      - {src: README.md, info: *root}
      - {src: CHANGELOG.md, info: *root}
      - {src: docs, info: *root}
      - {src: dist/man/*, dst: man, strip_parent: true, info: *root}
      - {src: dist/completions/*, dst: completions, strip_parent: true, info: *root}

nfpms:
  - ids: [linux-amd64, linux-arm64]
    formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: "{{ .Env.MAINTAINER }}"
    section: admin
    priority: optional
    mtime: "{{ .Env.COMMITTED }}"
    description: |-
      Find out why a GPU training job is stuck or slow
      It reads the live node and the job's logs, and names the cause, the culprit,
      the proof and the next command. It runs no service and needs no root.
    rpm: {buildhost: localhost}
    contents:
      - {src: dist/man/*, dst: /usr/share/man/man1/}
      - {src: dist/completions/unstick.bash, dst: /usr/share/bash-completion/completions/unstick}
      - {src: dist/completions/unstick.fish, dst: /usr/share/fish/vendor_completions.d/unstick.fish}
      - {src: dist/completions/_unstick, dst: /usr/share/zsh/vendor-completions/_unstick, packager: deb}
      - {src: dist/completions/_unstick, dst: /usr/share/zsh/site-functions/_unstick, packager: rpm}
      - {dst: /usr/share/doc/unstick, type: dir}
      - {src: README.md, dst: /usr/share/doc/unstick/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/unstick/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/unstick/docs, type: tree}
    overrides:
      deb: {dependencies: ["libc6 (>= 2.17)"]}
      rpm: {dependencies: ["glibc >= 2.17"]}

checksum:
  name_template: checksums.txt

release:
  disable: true
