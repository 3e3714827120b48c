version: "2"
run:
  build-tags: [interop, release, science, wasmtime]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unparam]
  settings:
    errcheck:
      # Closing what was only read cannot lose anything. Where it can, the code checks.
      exclude-functions: [golang.org/x/sys/unix.Close]
    misspell:
      ignore-rules: [licence, licences]
    staticcheck:
      dot-import-whitelist:
        - github.com/belljar/belljar/internal/wasmtest
        - github.com/belljar/belljar/toolkit/internal/kittest
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-strings
        - name: indent-error-flow
        - name: unreachable-code
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
