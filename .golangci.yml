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
      # Each rule keeps one layer of docs/architecture.md out of all the layers before it.
      rules:
        values:
          files:
            - "**/internal/{console,files,jsonx,proc,proptest}/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/core, desc: it is in a later layer }
        one-thing-each:
          files:
            - "**/internal/{console,files,jsonx,proc,proptest}/**"
            - "**/core/{approval,item,permission}/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/core/config, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/execpolicy, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/instructions, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/rollout, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/claudecode, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/hook, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/mcpclient, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/model, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/netproxy, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/patch, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/sandbox, desc: it is in a later layer }
        deciding:
          files:
            - "**/internal/{console,files,jsonx,proc,proptest,claudecode,hook,mcpclient,model,netproxy,patch,sandbox}/**"
            - "**/core/{approval,item,permission,config,execpolicy,instructions}/**"
            - "**/rollout/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/core/guardian, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/review, desc: it is in a later layer }
        running:
          files:
            - "**/internal/{console,files,jsonx,proc,proptest,claudecode,hook,mcpclient,model,netproxy,patch,sandbox}/**"
            - "**/core/{approval,item,permission,config,execpolicy,instructions,guardian,review}/**"
            - "**/rollout/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/core$, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/event, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/replay, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/core/tool, desc: it is in a later layer }
        wire:
          files:
            - "**/internal/{console,files,jsonx,proc,proptest,claudecode,hook,mcpclient,model,netproxy,patch,sandbox}/**"
            - "**/{core,rollout}/**"
          deny:
            - { pkg: github.com/appserver/appserver/protocol, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/capability, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/schema, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/rpc, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/schemagen, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/server, desc: the core never sees the wire }
            - { pkg: github.com/appserver/appserver/internal/transport, desc: the core never sees the wire }
        clients:
          files:
            - "**/{core,rollout,protocol,capability,schema}/**"
            - "**/internal/{console,files,jsonx,proc,proptest,claudecode,hook,mcpclient,model,netproxy,patch,sandbox}/**"
            - "**/internal/{rpc,schemagen,server,transport}/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/internal/bench, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/client, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/demo, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/headless, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/tui, desc: it is in a later layer }
        program:
          files:
            - "**/{core,rollout,protocol,capability,schema,internal}/**"
            - "!**/internal/{dist,doctor,policycli}/**"
            - "!$test"
          deny:
            - { pkg: github.com/appserver/appserver/internal/dist, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/doctor, desc: it is in a later layer }
            - { pkg: github.com/appserver/appserver/internal/policycli, desc: it is in a later layer }
        clients-see-only-the-wire:
          files:
            - "**/{protocol,capability}/**"
            - "**/internal/{bench,client,demo,headless,tui}/**"
            - "!$test"
          list-mode: lax
          deny:
            - { pkg: github.com/appserver/appserver/core, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/rollout, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/claudecode, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/hook, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/mcpclient, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/model, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/netproxy, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/patch, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/sandbox, desc: the wire types and their clients see only values }
            - { pkg: github.com/appserver/appserver/internal/server, desc: the wire types and their clients see only values }
          allow:
            - github.com/appserver/appserver/core/approval
            - github.com/appserver/appserver/core/item
            - github.com/appserver/appserver/core/permission
            - github.com/appserver/appserver/internal/model/modeltest
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
