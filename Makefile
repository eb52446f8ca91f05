# make run      install what is missing, build, and open the app (ARGS=file.adf)
# make test     install what is missing and run every test
# make e2e      only the tests in the real window (RUN=Pattern picks some)
# make install  build both programs and copy them under PREFIX (or install-cli, uninstall)
# make dist     the release files, in build/dist (only the Debian package: make deb); on macOS, make bundle
# make stress   every test in its long form; its parts are stress-alone, stress-clients, stress-window, race and stress-go
# make fuzz     every fuzz target, for FUZZTIME each
# make bench    each speed target beside its floor
# Also: build, lint, test-go, test-frontend, bindings, reference, pictures, icon, clean.

VERSION := $(shell scripts/version)
PREFIX ?= $(HOME)/.local
RUN ?= .
FUZZTIME ?= 2m
# Tests wait much, for processes, disks and windows, so more run at once than two cores would suggest.
AT_ONCE ?= 4

# Every go command shares these flags, and so shares one build cache.
export GOFLAGS := -trimpath $(GOFLAGS)
LDFLAGS := -s -w -X keyward/internal/version.Version=$(VERSION)
DESKTOP_TAGS := desktop,production,webkit2_41

ifeq ($(shell uname -s),Darwin)
export CGO_LDFLAGS += -framework UniformTypeIdentifiers
endif

# Tests that check Keyward against an independent reader run this interpreter.
export KEYWARD_PYTHON = $(shell scripts/find-python)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
WINRES_VERSION := v0.3.3
WINRES := .tools/go-winres-$(WINRES_VERSION)/go-winres
NODE_MODULES := frontend/node_modules/.package-lock.json

.NOTPARALLEL:
.PHONY: build run desktop cli frontend test test-go test-frontend driven-app e2e lint lint-go lint-frontend lint-scripts linter \
	stress stress-go stress-alone stress-clients stress-window race fuzz bench \
	install install-cli uninstall dist deb bundle bindings reference pictures icon clean \
	setup-build setup-test setup-dist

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
	go test -p $(AT_ONCE) ./...

test-frontend: $(NODE_MODULES)
	cd frontend && npm test --silent

driven-app: setup-test frontend
	go build -tags $(DESKTOP_TAGS),e2e -ldflags '$(LDFLAGS)' -o build/bin/keyward-e2e .
	$(CC) -o build/bin/dragsource e2e/testdata/dragsource.c $$(pkg-config --cflags --libs gtk+-3.0)

ifeq ($(shell uname -s),Linux)
e2e: driven-app
	go test -tags e2e -count=1 -timeout 1h -parallel $(AT_ONCE) -v -run '$(RUN)' ./e2e
else
e2e:
	@echo "Skipping the window tests: they need Linux, with WebKitWebDriver and Xvfb."
endif

# The quick parts come first, so that a failure is known soon.
stress: stress-alone stress-clients stress-window race stress-go

# The kills take longest, so their package starts first.
stress-go: setup-test
	scripts/mcp-servers
	KEYWARD_STRESS=1 go test -count=1 -timeout 2h -p 3 ./internal/faults/crashes ./...

# As for a contributor with no ../shared, on the look-alikes of ADF Studio's files.
stress-alone: setup-test
	KEYWARD_SHARED=/nonexistent KEYWARD_REQUIRE_FIXTURES= go test -count=1 ./backend/agent ./backend/claim ./backend/copies ./backend/fleet

# The files tagged sdk take minutes to compile, so they are linted here, where they run.
stress-clients: linter
	$(GOLANGCI) run --build-tags sdk ./backend/runner/provider ./backend/daemon
	go test -tags sdk -count=1 -timeout 1h -v -run 'ClientAgrees|RealModel|TestLiveKits' ./backend/runner/provider ./backend/daemon

stress-window:
	E2E_JITTER=1 $(MAKE) e2e
	for theme in light dark; do KEYWARD_STRESS=1 E2E_AXE=1 E2E_SIZE=small E2E_THEME=$$theme $(MAKE) e2e || exit; done

# SQLite and QuickJS, translated from C, keep their data outside Go's heap. Watching them finds nothing, and is ten times slower.
race: setup-test
	GORACE=atexit_sleep_ms=0 go test -race -timeout 1h $(foreach library,sqlite/lib libc libquickjs,-gcflags='modernc.org/$(library)=-race=false -d=checkptr=0') ./...

fuzz:
	scripts/fuzz '$(FUZZTIME)'

bench: driven-app
	go run ./internal/bench
	go test -tags e2e -count=1 -timeout 1h -run '^$$' -bench . -benchtime 1x ./e2e

install: build
	@DESTDIR='$(DESTDIR)' scripts/install all '$(PREFIX)'

install-cli: cli
	@DESTDIR='$(DESTDIR)' scripts/install cli '$(PREFIX)'

uninstall:
	@DESTDIR='$(DESTDIR)' scripts/install remove '$(PREFIX)'

dist: setup-dist build $(WINRES)
	@VERSION='$(VERSION)' GO_LDFLAGS='$(LDFLAGS)' WINRES='$(WINRES)' scripts/dist

deb: setup-dist build
	@VERSION='$(VERSION)' GO_LDFLAGS='$(LDFLAGS)' scripts/dist deb

bundle:
ifeq ($(shell uname -s),Darwin)
	$(MAKE) desktop
	scripts/bundle '$(VERSION)'
else
	$(error Keyward.app can only be built on macOS)
endif

lint: lint-go lint-frontend lint-scripts

linter: $(GOLANGCI)

# Each set of tags hides files that the other one builds. Only fmt sees every file.
# Go caches cgo's output with the path of the checkout that made it, which may be gone. The idle -D gives each checkout its own.
lint-go: setup-build linter
	$(GOLANGCI) fmt --diff
	$(GOLANGCI) run ./...
	here=-D=$$(pwd | cksum | tr -d ' '); GOFLAGS="$(GOFLAGS) -gcflags=./desktop/...=$$here -gcflags=./e2e/...=$$here" \
		$(GOLANGCI) run --build-tags $(DESKTOP_TAGS),e2e ./desktop/... ./e2e/...

lint-frontend: $(NODE_MODULES)
	cd frontend && npm run --silent typecheck && npm run --silent lint
	frontend/node_modules/.bin/eslint --max-warnings 0 --config frontend/eslint.config.js backend e2e

lint-scripts: setup-test
	shellcheck scripts/* .ci/run

# Built with this tag, the app writes frontend/wailsjs instead of opening a
# window. It is all that `wails generate module` does, without compiling that tool.
bindings:
	tsoutputtype=interfaces go run -tags bindings . >/dev/null
	find frontend/wailsjs -type f -exec chmod 644 {} +

# Writes docs/reference/commands.md from the commands' help.
reference:
	go test -count=1 -run TestCommandReferenceIsCurrent ./cmd/keyward -write-reference

# Retakes docs/images from the real window.
pictures:
	E2E_THEME=light $(MAKE) e2e RUN=TestPicturesForTheManual
	for name in agent arrival chat setup; do convert e2e/screenshots/manual-$$name-light.png -strip +dither -colors 255 docs/images/$$name.png; done

# Needs librsvg2-bin, imagemagick and icnsutils.
icon:
	rsvg-convert --width 512 --output build/appicon.png build/appicon.svg
	convert build/appicon.png -resize 128x128 -strip build/windowicon.png
	convert build/appicon.png -define icon:auto-resize=256,48,32,16 build/windows/icon.ico
	png2icns build/darwin/iconfile.icns build/appicon.png

clean:
	rm -rf build/bin build/dist e2e/screenshots frontend/dist/assets frontend/dist/index.html

setup-build:
	@scripts/setup build

setup-test:
	@scripts/setup test

setup-dist:
	@scripts/setup dist

$(NODE_MODULES): frontend/package-lock.json
	@echo "Installing the front end's npm packages."
	cd frontend && npm ci --no-audit --no-fund

$(GOLANGCI):
	@echo "Installing golangci-lint $(GOLANGCI_VERSION) into .tools; this takes a few minutes, once."
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(WINRES):
	@echo "Installing go-winres $(WINRES_VERSION) into .tools."
	GOBIN='$(CURDIR)/$(@D)' go install github.com/tc-hib/go-winres@$(WINRES_VERSION)
