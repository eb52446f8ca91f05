# make run    install what is missing, build, and open the app (ARGS=file.adf)
# make test   install what is missing and run every test
# make e2e    only the tests in the real window (RUN=Pattern picks some)
# Also: build, lint, test-go, test-frontend, bindings, icon, clean.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RUN ?= .

# Every go command shares these flags, and so shares one build cache.
export GOFLAGS := -trimpath $(GOFLAGS)
LDFLAGS := -s -w -X keyward/backend/version.Version=$(VERSION)
DESKTOP_TAGS := desktop,production,webkit2_41

ifeq ($(shell uname -s),Darwin)
export CGO_LDFLAGS += -framework UniformTypeIdentifiers
endif

# Tests that check Keyward against an independent reader run this interpreter.
export KEYWARD_PYTHON = $(shell scripts/find-python)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NODE_MODULES := frontend/node_modules/.package-lock.json

.NOTPARALLEL:
.PHONY: build run desktop cli frontend test test-go test-frontend e2e lint lint-go lint-frontend \
	bindings icon clean setup-build setup-test

build: desktop cli

run: build
	build/bin/keyward-desktop $(ARGS)

desktop: frontend
	go build -tags $(DESKTOP_TAGS) -ldflags '$(LDFLAGS)' -o build/bin/keyward-desktop .

cli:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o build/bin/keyward ./cmd/keyward

frontend: setup-build $(NODE_MODULES)
	cd frontend && npm run --silent build

test: setup-test test-go test-frontend e2e

test-go: setup-test
	go test ./...

test-frontend: $(NODE_MODULES)
	cd frontend && npm test --silent

e2e: setup-test frontend
ifeq ($(shell uname -s),Linux)
	go build -tags $(DESKTOP_TAGS),e2e -ldflags '$(LDFLAGS)' -o build/bin/keyward-e2e .
	$(CC) -o build/bin/dragsource e2e/testdata/dragsource.c $$(pkg-config --cflags --libs gtk+-3.0)
	go test -tags e2e -count=1 -v -run '$(RUN)' ./e2e
else
	@echo "Skipping the window tests: they need Linux, with WebKitWebDriver and Xvfb."
endif

lint: lint-go lint-frontend

# Two passes, because each set of tags hides files that the other one builds.
lint-go: setup-build $(GOLANGCI)
	$(GOLANGCI) run ./...
	$(GOLANGCI) run --build-tags $(DESKTOP_TAGS),e2e ./desktop/... ./e2e/...

lint-frontend: $(NODE_MODULES)
	cd frontend && npm run --silent typecheck && npm run --silent lint

# Built with this tag, the app writes frontend/wailsjs instead of opening a
# window. It is all that `wails generate module` does, without compiling that tool.
bindings:
	tsoutputtype=interfaces go run -tags bindings .
	find frontend/wailsjs -type f -exec chmod 644 {} +

icon:
	rsvg-convert --width 512 --output build/appicon.png build/appicon.svg

clean:
	rm -rf build/bin e2e/screenshots frontend/dist/assets frontend/dist/index.html

setup-build:
	@scripts/setup build

setup-test:
	@scripts/setup test

$(NODE_MODULES): frontend/package-lock.json
	@echo "Installing the front end's npm packages."
	cd frontend && npm ci --no-audit --no-fund

$(GOLANGCI):
	@echo "Installing golangci-lint $(GOLANGCI_VERSION) into .tools; this takes a few minutes, once."
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
