version: "2"

run:
  allow-parallel-runners: true
  build-tags: [packages, nextjs, django, engines]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - unconvert

  settings:
    errcheck:
      exclude-functions:
        # A client that has gone away cannot be told so.
        - (net/http.ResponseWriter).Write
        # Deferred after a commit, where it has nothing left to undo.
        - (*database/sql.Tx).Rollback
        - (github.com/jackc/pgx/v5.Tx).Rollback

    errorlint:
      errorf: false # %v is how a cause is kept out of errors.Is on purpose

    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point inward: edges -> commands -> txn -> rules and the store's records.
    depguard:
      rules:
        rules-do-no-io:
          files:
            - "**/internal/access/**"
            - "**/internal/address/**"
            - "**/internal/attempt/**"
            - "**/internal/audit/**"
            - "**/internal/consent/**"
            - "**/internal/field/**"
            - "**/internal/funnel/**"
            - "**/internal/secret/**"
            - "**/internal/surge/**"
            - "**/internal/sync/listmonk/member/**"
            - "**/internal/sync/resend/contact/**"
          deny:
            - { pkg: github.com/assent-mail/assent/internal/store, desc: rules know no store }
            - { pkg: github.com/assent-mail/assent/internal/txn, desc: commands call the rules }
            - { pkg: database/sql, desc: rules know no database }
            - { pkg: github.com/jackc, desc: rules know no database }
            - { pkg: github.com/pressly/goose, desc: rules know no database }
            - { pkg: modernc.org/sqlite, desc: rules know no database }
            - { pkg: net/http, desc: rules know no transport }
            - { pkg: github.com/danielgtaylor/huma, desc: rules know no transport }

        stores-hold-no-commands:
          files:
            - "**/internal/store/**"
          deny:
            - { pkg: github.com/assent-mail/assent/internal/txn, desc: commands call the store }

        commands-know-no-database:
          files:
            - "**/internal/txn/**"
            - "**/internal/input/**"
            - "**/internal/lists/**"
            - "**/internal/optin/**"
            - "**/internal/invite/**"
            - "**/internal/delivery/**"
            - "**/internal/events/**"
            - "**/internal/privacy/**"
            - "**/internal/transfer/**"
            - "**/internal/restore/**"
            - "**/internal/sandbox/**"
            - "**/internal/admin/**"
            - "**/internal/maintenance/**"
            - "**/internal/sync/*.go"
            - "!$test" # Tests may build the whole app, on a real store.
          deny:
            - { pkg: github.com/assent-mail/assent/internal/store/postgres, desc: &store declare the store methods that the package uses }
            - { pkg: github.com/assent-mail/assent/internal/store/sqlite, desc: *store }
            - { pkg: github.com/assent-mail/assent/internal/store/sqlstore, desc: *store }

        core-knows-no-edge:
          files:
            - "**/internal/access/**"
            - "**/internal/address/**"
            - "**/internal/attempt/**"
            - "**/internal/audit/**"
            - "**/internal/consent/**"
            - "**/internal/field/**"
            - "**/internal/funnel/**"
            - "**/internal/secret/**"
            - "**/internal/surge/**"
            - "**/internal/sync/listmonk/member/**"
            - "**/internal/sync/resend/contact/**"
            - "**/internal/txn/**"
            - "**/internal/input/**"
            - "**/internal/lists/**"
            - "**/internal/optin/**"
            - "**/internal/invite/**"
            - "**/internal/delivery/**"
            - "**/internal/events/**"
            - "**/internal/privacy/**"
            - "**/internal/transfer/**"
            - "**/internal/restore/**"
            - "**/internal/sandbox/**"
            - "**/internal/admin/**"
            - "**/internal/maintenance/**"
            - "**/internal/store/**"
            - "**/internal/sync/*.go"
            - "!$test" # Tests may build the whole app, on a real store.
          deny:
            - { pkg: github.com/assent-mail/assent/internal/api, desc: &edge edges call inward and are never called }
            - { pkg: github.com/assent-mail/assent/internal/app, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/cli, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/config, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/console, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/doctor, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/httperror, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/httplimit, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/httpreq, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/metrics, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/pages, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/server, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/signupform, desc: *edge }
            - { pkg: github.com/assent-mail/assent/internal/sync/resend$, desc: *edge }

        checker-shares-no-code:
          files:
            - "**/faults/check/**"
            - "**/faults/history/**"
          deny:
            - { pkg: github.com/assent-mail/assent/internal, desc: a checker that used the rules would share their bugs }

        client-stands-alone:
          files:
            - "**/client/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/assent-mail/assent/internal, desc: users import the client without the server }

  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
