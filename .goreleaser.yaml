version: 2
project_name: dibs

builds:
  - main: ./cmd/dibs
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, README.zh-CN.md, docs/*, deploy/*]

release:
  disable: true

changelog:
  disable: true
