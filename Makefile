# Extra flags for go test, as in: make test TESTFLAGS=-race
TESTFLAGS ?=
FUZZTIME ?= 30s

.PHONY: test image lint fuzz bench

# The image comes first, so that its build is neither slowed by the race detector nor timed as a test.
test: image
	go test -timeout 30m $(TESTFLAGS) ./...

image:
	go run ./cmd/belljar image build base

lint:
	go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go build ./...
	golangci-lint run
	ruff check
	ruff format --check
	mypy

fuzz:
	for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package || exit 1; \
		done; \
	done

bench: image
	go test -run '^$$' -bench . ./bench ./engine
