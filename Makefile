GO ?= go
export CGO_ENABLED = 0

.PHONY: build test schema schema-check

build:
	$(GO) build -trimpath -ldflags '-s -w' -o bin/appserver ./cmd/appserver

test:
	$(GO) test ./...

schema:
	$(GO) run ./internal/schemagen/generate

# Needs Node.js.
schema-check:
	cd schema && npm install --no-audit --no-fund && npm run check
