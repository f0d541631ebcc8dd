version: "2"

run:
  build-tags: [peers]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits # start-up time is a feature
    - nilerr
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    errorlint:
      errorf: false # %v keeps a cause out of the API on purpose
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
