version: 2
project_name: assent

builds:
  - main: ./cmd/assent
    env: [CGO_ENABLED=0]
    # scripts/package rewrites this line.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/assent-mail/assent/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

snapshot:
  # The time makes apt take a later build for an upgrade.
  version_template: "{{ incpatch .Version }}-dev.{{ .Timestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, README.md, docs/*, deploy/nginx.conf, deploy/Caddyfile]

nfpms:
  - formats: [deb]
    description: Newsletter double opt-in and email verification
    maintainer: The Assent authors <assent@example.org>
    license: MIT
    section: mail
    dependencies: [ca-certificates, passwd]
    contents:
      - { src: deploy/debian/assentctl, dst: /usr/bin/assentctl, file_info: { mode: 0755 } }
      - { src: deploy/debian/assent.service, dst: /usr/lib/systemd/system/assent.service, file_info: &readable { mode: 0644 } }
      - { src: deploy/debian/assent.toml, dst: /etc/assent/assent.toml, type: config|noreplace, file_info: *readable }
      - { src: deploy/debian/assent.env, dst: /usr/share/assent/assent.env, file_info: *readable }
      # By this copy, init knows an assent.toml that nobody has edited.
      - { src: deploy/debian/assent.toml, dst: /usr/share/assent/assent.toml, file_info: *readable }
      - { src: deploy/nginx.conf, dst: /usr/share/assent/nginx.conf, file_info: *readable }
      - { src: deploy/Caddyfile, dst: /usr/share/assent/Caddyfile, file_info: *readable }
      - { src: docs/*.md, dst: /usr/share/doc/assent/, file_info: *readable }
      - { src: LICENSE, dst: /usr/share/doc/assent/copyright, file_info: *readable }
    scripts:
      postinstall: deploy/debian/postinst
      preremove: deploy/debian/prerm
      postremove: deploy/debian/postrm

changelog:
  disable: true
