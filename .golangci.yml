version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    depguard:
      rules:
        below-the-wire:
          files:
            - "**/core/**"
            - "**/rollout/**"
            - "**/internal/{files,hook,mcpclient,model,netproxy,patch,proc,sandbox}/**"
          deny:
            - { pkg: github.com/appserver/appserver/protocol, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/capability, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/rpc, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/server, desc: the core never sees the wire }
        clients-see-only-the-wire:
          files:
            - "**/internal/{client,headless,tui}/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/core$, desc: a client sees only the wire }
            - { pkg: github.com/appserver/appserver/core/review, desc: a client sees only the wire }
            - { pkg: github.com/appserver/appserver/core/config, desc: a client sees only the wire }
            - { pkg: github.com/appserver/appserver/rollout, desc: a client sees only the wire }
            - { pkg: github.com/appserver/appserver/internal/server, desc: a client sees only the wire }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
