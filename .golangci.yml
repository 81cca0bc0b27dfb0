version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ortolan]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
