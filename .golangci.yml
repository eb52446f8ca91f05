version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - rowserrcheck
    - unconvert
  settings:
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - keyward/internal/testkit
        - keyward/internal/bench/floor
  exclusions:
    presets:
      # Unchecked errors from Close, Flush, Remove and printing.
      - std-error-handling
    paths:
      - frontend/node_modules

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - keyward

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
