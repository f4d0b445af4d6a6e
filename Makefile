GO ?= go
export CGO_ENABLED = 0

.PHONY: build test

build:
	$(GO) build -trimpath -ldflags '-s -w' -o bin/appserver ./cmd/appserver

test:
	$(GO) test ./...
