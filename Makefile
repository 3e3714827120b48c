# Extra flags for go test, as in: make test TESTFLAGS=-race
TESTFLAGS ?=
FUZZTIME ?= 30s

# Where `make interop` installs the official MCP clients.
CLIENTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/belljar-ci/clients

.PHONY: test image lint interop soak fuzz bench

# The image comes first, so that its build is neither slowed by the race detector nor timed as a test.
test: image
	go test -timeout 30m $(TESTFLAGS) ./...

image:
	go run ./cmd/belljar image build base

lint:
	go vet -tags interop ./...
	GOOS=darwin go vet ./...
	GOOS=windows go build ./...
	golangci-lint run
	ruff check
	ruff format --check
	mypy

# Needs Node.js, Python 3.10 or later, and Chromium on PATH.
interop: image
	test -x $(CLIENTS)/python/bin/pip || python3 -m venv $(CLIENTS)/python
	$(CLIENTS)/python/bin/pip install --quiet mcp==2.4.1
	npm install --silent --prefix $(CLIENTS) @modelcontextprotocol/client@2.6.0
	BELLJAR_CLIENTS=$(CLIENTS) go test -tags interop -run 'TestTheOfficialClients|TestTheConsole' ./cmd/belljar $(TESTFLAGS)

soak: image
	go test -timeout 30m -run TestUnderLoad -v ./cmd/belljar -calls 20000

fuzz:
	for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package || exit 1; \
		done; \
	done

bench: image
	go test -run '^$$' -bench . ./bench ./engine
