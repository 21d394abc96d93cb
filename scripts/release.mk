# Release archives, wheels, and the checks that need more than Go. The top Makefile includes this after cuda/cuda.mk.

DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: dist programs wheel test-python check-install test-slurm

dist: $(if $(filter linux/amd64,$(DIST_PLATFORMS)),cuda-device) ## Build archives, wheels and checksums for DIST_PLATFORMS, into dist/release
	PYTHON='$(PYTHON)' VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' scripts/dist.sh $(DIST_PLATFORMS)

# What a wheel holds besides Python, in the folder OUT. Its build hook calls this.
programs:
	go build -tags '$(GPU_TAGS)' -ldflags '-s -w $(LDFLAGS)' -o '$(OUT)/bin/' ./cmd/mastery
	go build -ldflags '-s -w' -o '$(OUT)/bin/train' ./scripts/launcher
	scripts/licences.sh '$(OUT)/licenses' '$(GPU_TAGS)'
	@$(SAY_IF_NO_CUDA)

wheel: ## Build this machine's wheel of the Python package, into dist; gets hatchling if need be
	rm -f dist/mastery-*.whl
	python=$$(PYTHON='$(PYTHON)' scripts/python-with.sh hatchling) && \
		MASTERY_VERSION='$(VERSION)' "$$python" -m hatchling build -t wheel -d dist

test-python: wheel ## Install the wheel outside the checkout, and test it; gets pytest, pandas and Polars if need be
	PYTHON='$(PYTHON)' scripts/test-python.sh

check-install: ## After dist: train outside the checkout, from this machine's archive and wheel, and from a clone
	PYTHON='$(PYTHON)' scripts/check-install.sh

test-slurm: build ## Run a sweep through a private one-node Slurm: needs slurm-wlm and munge
	scripts/test-slurm.sh
