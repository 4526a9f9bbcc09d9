version: "2"

run:
  build-tags: [gpiochip, homeassistant]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - lll
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A struct tag cannot be wrapped.
      - linters: [lll]
        source: 'help:"'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
