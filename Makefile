# Each target installs the pinned tools that it needs, under TOOLS.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cyclekit
CONDA := $(firstword $(foreach c,micromamba mamba conda,$(shell command -v $(c))))

CLUSTER_PACKAGES := etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3
MOTO_PACKAGES := moto=5.1.22 flask flask-cors
CLUSTER := $(TOOLS)/kubernetes-1.34.3
MOTO := $(TOOLS)/moto-5.1.22
PROMETHEUS := $(TOOLS)/prometheus-2.34.0
LINT_VERSION := 2.12.2
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)
PACKAGING_PACKAGES := kubernetes-helm=4.2.0 ko=0.18.1 ca-certificates
PACKAGING := $(TOOLS)/helm-4.2.0-ko-0.18.1
PROMTOOL := $(TOOLS)/promtool
GEN_VERSION := v0.23.0
GEN := $(TOOLS)/controller-gen-$(GEN_VERSION)

export PATH := $(CLUSTER)/bin:$(PACKAGING)/bin:$(PROMETHEUS)/bin:$(PATH):$(MOTO)/bin:$(PROMTOOL)/usr/bin
export AWS_EC2_METADATA_DISABLED := true
CHECKOUT := $(firstword $(shell pwd | cksum))
BIN := $(TOOLS)/bin/$(CHECKOUT)
export CYCLEKIT_PEERS := $(TOOLS)/peers
# The linter caches findings with their paths, so a second checkout would be told of the first one's files.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache/$(CHECKOUT)

PROVIDER ?= fake
SCENARIO ?= cycle
BENCH ?= .
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
DOWNLOADS ?= https://github.com/cyclekit/kit/releases/download/$(VERSION)
CA_BUNDLE ?= $(if $(CONDA),$(PACKAGING)/ssl/cacert.pem,$(firstword $(wildcard /etc/ssl/certs/ca-certificates.crt /etc/ssl/cert.pem)))

# go.mod has the oldest versions that work, and this file the newest. All that is built with
# the newest has the same flags, in .ko.yaml too, so that it is compiled once.
NEWEST := internal/release/newest.mod
# Go picks its toolchain by go.mod, whatever -modfile says.
NEWEST_GO = $(if $(filter go1.25%,$(shell go env GOVERSION)),GOTOOLCHAIN=go1.26.8)
RELEASE = $(NEWEST_GO) CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath -modfile=$(NEWEST)" VERSION="$(VERSION)"
# Karpenter and Cluster API mostly wait, so they are not optimized, which shortens their builds.
PEER = GOFLAGS="$$(go env GOFLAGS) '-gcflags=all=-N -l -dwarf=false' -gcflags=std="
# Unless ALL is set, a lone MachineSet meets only the conformance suite's calm, lost replies and crashes.
LONE_SET_REST := TestConformance/clusterapi-set//(Instant|LaggingReads|RepeatedSteps|DoubledCalls|LostRequests|Throttling)
TOOLKIT := ./ratelimiters ./predicates ./cyclekit/gates ./cyclekit/startup ./cyclekit/kitmetrics
KO_BUILD = $(NEWEST_GO) VERSION="$(VERSION)" KO_DOCKER_REPO="$(or $(IMAGE),cyclekit.invalid/controller)" "$(BIN)/with-base" "$(CA_BUNDLE)" \
	ko build ./cmd/cyclekit-controller --bare $(addprefix --platform=,$(or $(filter linux/%,$(PLATFORMS)),linux/amd64))

.PHONY: help demo demo-programs demos cold-demo test race soak soak-shell mutants interop compare bench lint vet image dist test-newest release-test baseline generate check-generated need-go need-cluster need-moto need-packaging need-prometheus need-promtool need-karpenter need-clusterapi

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(firstword $(MAKEFILE_LIST)) | expand -t 18

demo: need-go ## Cycle twelve nodes; takes PROVIDER, SCENARIO and ARGS
	@$(MAKE) --no-print-directory -j 2 need-cluster demo-programs $(addprefix need-,$(filter karpenter clusterapi,$(PROVIDER)))
	@PATH="$(BIN):$$PATH" "$(BIN)/demo" -provider "$(PROVIDER)" -scenario "$(SCENARIO)" $(ARGS)

# With more memory the compiler collects less garbage. A cloud SDK needs gigabytes as it is.
demo-programs:
	@$(if $(filter fake,$(PROVIDER)),GOGC=400) scripts/compile "$(BIN)" "$(PROVIDER)" ./examples/demo $(if $(findstring -keep,$(ARGS)),./cmd/kubectl-cycle)

demos: need-go need-cluster ## Run every scenario of the demo, and every cloud
	@scripts/compile "$(BIN)" aws,gcp ./examples/demo
	@scripts/demos "$(BIN)/demo"

cold-demo: need-go ## Time a first make demo against that of the commit BASE
	scripts/cold-demo $(or $(BASE),910c5e3) HEAD

test: need-go need-cluster need-moto need-prometheus ## Run every test
	go test -count 1 -timeout 30m ./...

race: need-go need-cluster need-moto need-prometheus ## Run every test under the race detector
	go test -race -count 1 -timeout 60m ./...

soak: need-go ## Run 100,000 new histories of faults against the core, and the full search; takes HISTORIES and SEED
	CYCLEKIT_HISTORIES=$(or $(HISTORIES),100000) CYCLEKIT_SEED=$(or $(SEED),$$(date +%s)00000) CYCLEKIT_SEARCH=full \
		go test -v -count 1 -timeout 0 -run 'TestHistories|TestEverySmallHistory' ./cyclekit/internal/sim

soak-shell: need-go ## Run 10,000 new histories against the whole controller; takes HISTORIES and SEED
	CYCLEKIT_HISTORIES=$(or $(HISTORIES),10000) CYCLEKIT_SEED=$(or $(SEED),$$(date +%s)0000) go test -count 1 -timeout 0 -run TestHistories ./internal/faults

mutants: need-go ## Take out one safeguard of the core at a time, and see the simulator catch that
	go test -v -count 1 -timeout 30m -tags mutants -run TestMutants ./cyclekit/internal/sim

# The peers are linted here, since that compiles them. The tests limit how many of them run at once.
interop: need-cluster need-karpenter need-clusterapi $(LINT)/.done ## Test against the real Karpenter and Cluster API; takes ARGS and ALL
	for peer in interop/*/; do (cd "$$peer" && go mod tidy -diff && $(PEER) "$(LINT)/bin/golangci-lint" run ./...) || exit; done
	GOGC=400 go test -tags interop -count 1 -timeout 0 -parallel 1000 -skip 'TestComparison$(if $(ALL),,|$(LONE_SET_REST))' $(ARGS) ./internal/interop

compare: need-cluster need-karpenter need-clusterapi ## Measure a rollout by Karpenter, by Cluster API, and by cyclekit on each
	GOGC=400 go test -tags interop -v -count 1 -timeout 60m -parallel 2 -run TestComparison ./internal/interop

bench: need-go need-cluster ## Measure what docs/performance.md reports; takes BENCH and RUNS
	go test -run '^$$' -bench '$(BENCH)' -benchmem ./predicates ./ratelimiters ./cyclekit/gates
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 5x ./cyclekit/startup
	CYCLEKIT_RUNS=$(or $(RUNS),$(CYCLEKIT_RUNS)) go test -v -timeout 120m -run '$(BENCH)' -bench '$(BENCH)' -benchtime 1x ./internal/bench

lint: need-go $(LINT)/.done ## Run golangci-lint on all code
	"$(LINT)/bin/golangci-lint" run ./...
	cd tools && "$(LINT)/bin/golangci-lint" run ./...

vet: need-go ## Run go vet
	go vet -tags mutants,release,aws,gcp,karpenter,interop ./...

list_crds = (cd $(1) && printf 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n' && printf '  - %s\n' cyclekit.dev_*.yaml | LC_ALL=C sort) >$(1)/kustomization.yaml

generate: need-go $(GEN)/.done ## Rewrite the CRDs, the deep-copy code, the API reference and the copies in the chart
	"$(GEN)/controller-gen" object crd paths=./cyclekit/api/... output:crd:dir=cyclekit/api/v1/crds
	@$(call list_crds,cyclekit/api/v1/crds)
	go test ./internal/release -run APIReference -update
	scripts/chart-files charts/cyclekit/generated
	$(NEWEST_GO) go mod tidy -modfile $(NEWEST)

baseline: need-go ## Promise the names, flags, metrics and fields that are new
	go test ./internal/release -run Promises -update

image: need-packaging ## Build the controller's image and push it to IMAGE; takes VERSION and PLATFORMS
	@test -n "$(IMAGE)" || { echo "Set IMAGE to the repository to push to." >&2; exit 1; }
	@$(KO_BUILD) --tags "$(VERSION),latest"

# ko refuses a path with capitals, such as mktemp gives.
dist: need-packaging ## Build archives, the image, the chart and a krew manifest; takes VERSION, PLATFORMS and IMAGE
	@mkdir -p "$(DIST)" && stage=dist/stage-$$$$ && trap 'rm -rf "$$stage"' EXIT && \
	$(KO_BUILD) --tags "$(VERSION)" --push=false --oci-layout-path "$$stage/image" --sbom-dir "$$stage/sbom" && \
	tar -cf "$(DIST)/cyclekit-$(VERSION)-image.tar" -C "$$stage/image" . && tar -czf "$(DIST)/cyclekit-$(VERSION)-sbom.tar.gz" -C "$$stage" sbom
	@$(RELEASE) PLATFORMS="$(PLATFORMS)" IMAGE="$(IMAGE)" DOWNLOADS="$(DOWNLOADS)" scripts/dist "$(DIST)"

test-newest: need-go need-cluster ## Test the toolkit with the newest dependencies
	$(RELEASE) go test -vet=off -count 1 $(TOOLKIT)
	$(RELEASE) go test -vet=off -count 1 -run 'Synctest|Bubble' ./cyclekit/sandbox

release-test: need-cluster need-packaging need-promtool ## Install and run a release, and follow the manual, outside the checkout; takes ARGS
	go mod download && $(NEWEST_GO) go mod download -modfile $(NEWEST) && go -C internal/release/testdata/operator mod download
	@# The tests build side by side, and with an empty cache each would compile the SDKs.
	$(RELEASE) go build ./cmd/...
	promtool test rules examples/deploy/monitoring/alerts_test.yaml
	go -C tools test -count 1 ./...
	WITH_BASE="$(BIN)/with-base" CA_BUNDLE="$(CA_BUNDLE)" go test -tags release -count 1 -parallel 5 -timeout 40m -run 'Outside|Chart' $(ARGS) ./internal/release

check-generated: need-go $(GEN)/.done ## Fail if generate or go mod tidy would change anything
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
	"$(GEN)/controller-gen" object crd paths=./cyclekit/api/... output:object:dir="$$fresh" output:crd:dir="$$fresh/crds" && \
	diff -u cyclekit/api/v1/zz_generated.deepcopy.go "$$fresh/zz_generated.deepcopy.go" && \
	$(call list_crds,"$$fresh/crds") && diff -ru cyclekit/api/v1/crds "$$fresh/crds" && \
	scripts/chart-files "$$fresh/chart" && diff -ru charts/cyclekit/generated "$$fresh/chart" && \
	$(NEWEST_GO) go mod tidy -diff -modfile $(NEWEST) || { echo "Generated files are stale: run make generate." >&2; exit 1; }
	go mod tidy -diff
	go -C tools mod tidy -diff

need-go:
	@command -v go >/dev/null || { echo "Go is missing: install Go 1.25 or later." >&2; exit 1; }

# Without conda, the sandbox uses KUBEBUILDER_ASSETS or PATH, or has envtest download its own.
need-cluster: $(if $(KUBEBUILDER_ASSETS),,$(if $(CONDA),$(CLUSTER)/.done))

need-moto: $(if $(CONDA),$(MOTO)/.done)
	@command -v moto_server >/dev/null || { echo "moto_server is missing: install micromamba, mamba or conda, or run: pip install 'moto[server]==5.1.22'" >&2; exit 1; }

need-prometheus: $(if $(CONDA),$(PROMETHEUS)/.done)
	@command -v prometheus >/dev/null || { echo "prometheus is missing: install it, or micromamba, mamba or conda." >&2; exit 1; }

need-packaging: need-go $(if $(CONDA),$(PACKAGING)/.done)
	@command -v helm >/dev/null && command -v ko >/dev/null || { echo "helm or ko is missing: install both, or micromamba, mamba or conda." >&2; exit 1; }
	@go -C tools build -o "$(BIN)/" ./with-base

need-karpenter: need-go
	@$(PEER) scripts/build-peer karpenter sigs.k8s.io/karpenter "$(CYCLEKIT_PEERS)/karpenter" kwok/charts/crds kwok/apis/crds

need-clusterapi: need-go
	@$(PEER) scripts/build-peer clusterapi sigs.k8s.io/cluster-api "$(CYCLEKIT_PEERS)/clusterapi" core/config/crd/bases core/config/webhook/manifests.yaml

# conda-forge has no promtool. Debian's package is only unpacked, as installing it starts a server.
need-promtool:
	@command -v promtool >/dev/null || { mkdir -p "$(PROMTOOL)" && cd "$(PROMTOOL)" && \
		{ apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } && dpkg -x prometheus_*.deb . && command -v promtool >/dev/null; } || \
		{ echo "promtool is missing: it comes with Prometheus." >&2; exit 1; }

conda_create = rm -rf "$(@D)" && "$(CONDA)" create --quiet --yes --prefix "$(@D)" --override-channels --channel conda-forge $(1) >/dev/null

$(CLUSTER)/.done:
	@echo "Installing etcd and Kubernetes in $(@D)..."
	@$(call conda_create,$(CLUSTER_PACKAGES)) && touch "$@"

$(MOTO)/.done:
	@echo "Installing moto in $(@D)..."
	@$(call conda_create,$(MOTO_PACKAGES)) && touch "$@"

$(PROMETHEUS)/.done:
	@echo "Installing Prometheus in $(@D)..."
	@$(call conda_create,prometheus=2.34.0) && touch "$@"

$(PACKAGING)/.done:
	@echo "Installing helm and ko in $(@D)..."
	@$(call conda_create,$(PACKAGING_PACKAGES)) && touch "$@"

$(LINT)/.done:
	@echo "Installing golangci-lint in $(@D)..."
ifneq ($(CONDA),)
	@$(call conda_create,golangci-lint=$(LINT_VERSION)) && touch "$@"
else
	@GOBIN="$(@D)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION) && touch "$@"
endif

$(GEN)/.done:
	@echo "Installing controller-gen in $(@D)..."
	@GOBIN="$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(GEN_VERSION) && touch "$@"
