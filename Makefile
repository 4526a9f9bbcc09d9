VERSION := 0.2.0
BINARY ?= bin/facegate
ARCH ?= $(shell dpkg --print-architecture)

SHELL := /bin/bash
# The first is where scripts/setup puts a Go if the machine's own is too old.
export PATH := /usr/local/lib/facegate/go/bin:$(PATH):/usr/local/go/bin
export VERSION

NEON_PACKAGES := $(addprefix ./recognize/,kernel descriptor network verifier) ./models/builtin

.PHONY: build setup models demo test test-race test-neon lint bench install uninstall deb clean

build:
	@command -v go >/dev/null || { echo "There is no Go; run scripts/setup" >&2; exit 1; }
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o $(BINARY) ./cmd/facegate

setup:
	scripts/setup

models: build
	@scripts/setup --models-only || true

demo: models
	scripts/demo

test:
	scripts/test ./...

test-race:
	scripts/test -race ./daemon/... ./capture/... ./internal/enrol/... ./internal/people/...

test-neon:
	for cpu in cortex-a72 max; do \
		GOARCH=arm64 CGO_ENABLED=0 go test -exec "qemu-aarch64 -cpu $$cpu" $(NEON_PACKAGES) || exit; \
	done

lint:
	scripts/lint

bench: build
	scripts/bench/run

install: build
	scripts/install

uninstall:
	scripts/install --remove

deb: build
	$(foreach arch,$(ARCH),scripts/deb $(arch) &&) true

# Slow checks of the ways to install; CONTRIBUTING.md describes them.
check-%:
	scripts/check/$*

clean:
	rm -rf bin dist
