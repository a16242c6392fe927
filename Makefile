# `make` lists the targets. PYTEST_ARGS goes to the end-to-end suites: make test-kube PYTEST_ARGS='-k topic'

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
export KLAMM_TOOLS ?= $(CURDIR)/.tools
export KLAMM_BROKER ?= $(CURDIR)/dist/bin/klamm-broker
export KLAMM_PLUGIN ?= $(CURDIR)/dist/bin/kubectl-klamm
export KLAMM_CHECKER ?= $(abspath $(CARGO_TARGET_DIR))/debug/klamm-checker

# klamm-next is the broker with one more format level, which the tests upgrade to. No image for users holds it.
PROGRAMS := klamm-broker klamm-operator kubectl-klamm klamm-next
HOST = $(shell rustc --print host-tuple)
ON_LINUX := $(filter Linux,$(shell uname))
VENV := $(KLAMM_TOOLS)/venv/bin
# The suites mostly wait, so they run in more processes than there are cores.
PYTEST := cd e2e && $(VENV)/pytest
SIDE_BY_SIDE := --numprocesses 4 --dist loadfile
C_FLAGS := -std=c17 -O2 -march=native -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
GO_MODULES := e2e/load e2e/clients/go e2e/judge
WITH_HELM := PATH="$(KLAMM_TOOLS)/kubernetes/bin:$$PATH"

.PHONY: dist lint-dependencies soak-cgroup-v2 \
	io-floor lint-c test-bench bench-page \
	bench bench-speed bench-growth help demo demo-down binaries image load generate test tools rust go \
	lint lint-format lint-rust lint-shell lint-python lint-go lint-helm lint-workflow lint-wire \
	build-rust-tests test-rust soak soak-sim mutants fuzz test-load test-local test-kube \
	checker test-faults soak-faults soak-saturation bench-failover \
	lint-java lint-javascript images test-clients test-differential soak-local soak-clients soak-differential \
	soak-kube soak-strimzi record-release bench-operations bench-topics

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: $(if $(ON_LINUX),rust) ## Start a throw-away Kubernetes with three brokers, produce and consume
	@e2e/sandbox/sandbox install
	@echo "Building the image. The first build compiles everything, and takes a while."
	@$(MAKE) image
	@e2e/demo

demo-down: ## Remove what the demo started
	@e2e/sandbox/sandbox down

binaries: rust ## Build the programs, statically linked, into dist/bin
	$(CARGO) build-static --locked $(PROGRAMS:%=--package %)
	@mkdir -p dist/bin
	@install $(PROGRAMS:%=$(CARGO_TARGET_DIR)/$(HOST)/release/%) dist/bin/

# Only Linux builds programs that run in the image; elsewhere they are compiled in a container.
image: $(if $(ON_LINUX),binaries dist/NOTICE) ## Build dist/klamm.tar, holding localhost/klamm:dev
	e2e/tools/build-image $(if $(ON_LINUX),prebuilt,from-source)

dist/NOTICE: Cargo.lock e2e/tools/list-licences | binaries
	CARGO="$(CARGO)" e2e/tools/list-licences >$@.new
	@mv $@.new $@

dist: image ## Build a release into dist/: the image, the chart, the programs and their checksums
	e2e/tools/package dist

images: image
	e2e/tools/build-image next

load: go ## Build the load tool into .tools/load
	go -C e2e/load build -o $(KLAMM_TOOLS)/load .

io-floor:
	@mkdir -p $(KLAMM_TOOLS)
	$(CC) $(C_FLAGS) e2e/bench/io-floor.c -o $(KLAMM_TOOLS)/io-floor

generate: rust ## Rewrite Kafka's messages, the CRDs, docs/reference.md and manifests/install.yaml
	@e2e/tools/install-kafka
	e2e/tools/wire-drift --write
	$(CARGO) run --package klamm-api --example crdgen
	@e2e/tools/install-kubernetes
	$(WITH_HELM) helm/render-install >manifests/install.yaml

# Everything is fetched and compiled side by side, which keeps all cores busy. The suite that mostly waits then runs
# beside the one that only computes. Without a number, -j starts no job server that would hold Cargo back.
test: rust go ## Install the tools, then lint and run every suite
	@e2e/kube/run --check
	@$(MAKE) lint-format
	@$(MAKE) -j tools binaries load lint-rust build-rust-tests lint-go
	@$(MAKE) lint-shell lint-python lint-c lint-java lint-javascript lint-helm lint-workflow lint-dependencies lint-wire test-load test-bench test-clients
	@$(MAKE) -j --output-sync=target test-kube test-rust
	@$(MAKE) test-local test-differential test-faults
	@echo "All lints and suites passed."

tools: ## Install the tools of the lints and the suites
	@for installer in e2e/tools/install-*; do "$$installer"; done

rust:
	@CARGO="$(CARGO)" e2e/tools/require rust

go:
	@e2e/tools/require go

lint: lint-format lint-rust lint-shell lint-python lint-go lint-c lint-java lint-javascript lint-helm lint-workflow lint-dependencies lint-wire ## Run every lint

lint-format: rust
	@e2e/tools/install-linters
	$(CARGO) fmt --all --check

lint-rust: rust
	$(CARGO) clippy --locked --workspace --all-targets -- --deny warnings

lint-shell:
	@e2e/tools/install-linters
	grep -rlIE '^(#!/usr/bin/env bash|# shellcheck shell=)' .ci broker/sim e2e fuzz/run helm | xargs shellcheck --external-sources

lint-python:
	@e2e/tools/install-venv
	cd e2e && $(VENV)/ruff check . && $(VENV)/ruff format --check . && $(VENV)/mypy

lint-go: go
	gofmt -d $(GO_MODULES) | awk '{ print } END { exit NR > 0 }'
	for module in $(GO_MODULES); do go -C $$module vet ./...; done

# io-floor uses Linux's system calls, and the analyzer is GCC's.
lint-c:
	$(if $(ON_LINUX),gcc $(C_FLAGS) -fanalyzer -c e2e/bench/io-floor.c -o /dev/null)

lint-java:
	@e2e/tools/install-kafka && e2e/tools/install-clients
	e2e/tools/lint-java

lint-javascript:
	@e2e/tools/install-clients
	e2e/tools/lint-javascript

# The CRDs' own drift check is a test of klamm-api.
lint-helm:
	@e2e/tools/install-kubernetes
	$(WITH_HELM) helm lint --quiet --strict helm/klamm
	$(WITH_HELM) helm lint --quiet --strict helm/klamm --set 'apiGroup=kafka.strimzi.io,watchNamespaces={a,b}'
	$(WITH_HELM) helm/render-install | diff -u manifests/install.yaml - || \
		{ echo "manifests/install.yaml is out of date: run make generate" >&2; exit 1; }

lint-workflow:
	@e2e/tools/install-linters && e2e/tools/install-gitops
	$(KLAMM_TOOLS)/actionlint/bin/actionlint manifests/kind/workflow.yaml

lint-dependencies: rust
	@e2e/tools/install-deny
	$(KLAMM_TOOLS)/cargo-deny/bin/cargo-deny --locked check --hide-inclusion-graph bans licenses sources

lint-wire: rust
	@e2e/tools/install-kafka
	e2e/tools/wire-drift

build-rust-tests: rust
	$(CARGO) test --locked --workspace --no-run

test-rust: rust ## Run the Rust tests, with the simulation's scenarios and 200 of its seeds
	nice $(CARGO) test --locked --workspace

test-load: go ## Test the load tool
	go -C e2e/load test ./...

test-bench: ## Test the benchmark's arithmetic
	@e2e/tools/install-venv
	$(PYTEST) bench

test-local: binaries load tools ## Run real clients and Apache Kafka's tools against local nodes
	$(PYTEST) local -m 'not soak' $(SIDE_BY_SIDE) $(PYTEST_ARGS)

test-clients: binaries tools ## Run eight client libraries against local nodes
	$(PYTEST) clients -m 'not soak' $(PYTEST_ARGS)

test-differential: binaries tools ## Send the same requests to Klamm and Apache Kafka, and compare the answers
	$(PYTEST) differential -m 'not soak' $(PYTEST_ARGS)

checker: rust
	$(CARGO) build --locked --package klamm-checker

test-faults: binaries load checker ## Check real nodes and clients under faults for 90 s; FAULTS_ARGS='--seed 7'
	e2e/faults/run $(FAULTS_ARGS)

test-kube: images load tools ## Run the demo and the operator's tests on a real Kubernetes (needs root)
	e2e/kube/run $(PYTEST_ARGS)

soak: soak-cgroup-v2 soak-strimzi soak-local soak-clients soak-differential soak-kube soak-sim soak-faults soak-saturation ## Run the long tests

soak-local: binaries load tools
	$(PYTEST) local -m soak $(PYTEST_ARGS)

soak-clients: binaries tools ## Run Kafka Streams, Connect, MirrorMaker and franz-go's own tests
	$(PYTEST) clients -m soak $(PYTEST_ARGS)

soak-differential: binaries tools
	$(PYTEST) differential -m soak $(PYTEST_ARGS)

soak-kube: images load tools
	e2e/kube/run --soak $(PYTEST_ARGS)

record-release: binaries ## Record this version's data and interface, which later builds are held to
	@e2e/tools/install-venv && e2e/tools/install-kafka
	cd e2e && $(VENV)/python -m releases.record

soak-strimzi:
	e2e/tools/strimzi-drift

soak-cgroup-v2: image ## Run the demo under cgroup v2, in an emulated machine
	e2e/sandbox/cgroup-v2/run

soak-faults: binaries load checker
	e2e/faults/run --seconds 1800 $(FAULTS_ARGS)

soak-saturation: binaries load
	@e2e/tools/install-venv && e2e/tools/install-kafka
	cd e2e && $(VENV)/python -m bench.saturation

soak-sim: rust ## Run 10,000 seeds of the simulation, or those in KLAMM_SEEDS
	KLAMM_SEEDS=$${KLAMM_SEEDS:-0..10000} $(CARGO) test --locked --profile sim --package klamm-sim no_seed -- --nocapture

mutants: rust ## Take safeguards out of a copy of the broker, and show that the simulation notices
	broker/sim/mutants/run

fuzz: rust ## Fuzz each of the broker's parsers, or those in FUZZERS, for 10 minutes
	fuzz/run $(FUZZERS)

bench: bench-speed bench-growth bench-failover bench-operations bench-topics ## Measure Klamm beside Apache Kafka, on a machine that is otherwise idle

bench-speed: binaries load io-floor
	@e2e/tools/install-venv && e2e/tools/install-kafka
	cd e2e && $(VENV)/python -m bench.speed $(BENCH_ARGS)

bench-page:
	@e2e/tools/install-venv
	cd e2e && $(VENV)/python -m bench.page

bench-growth: binaries load
	@e2e/tools/install-venv && e2e/tools/install-kafka
	cd e2e && $(VENV)/python -m bench.growth $(GROWTH_ARGS)

bench-failover: binaries load
	@e2e/tools/install-venv && e2e/tools/install-kafka
	cd e2e && $(VENV)/python -m bench.failover $(FAILOVER_ARGS)

bench-operations: image load
	e2e/bench/in-sandbox operations $(OPERATIONS_ARGS)

bench-topics: image
	e2e/bench/in-sandbox topics $(TOPICS_ARGS)
