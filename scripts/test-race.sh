#!/usr/bin/env bash
# Runs the tests of concurrent code under the race detector. It needs a C compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

# race PACKAGES [PATTERN] runs the short tests whose names match, and fails if there is none.
# The detector needs every library compiled anew, which is far quicker unoptimised.
race() {
	go test -race -short -gcflags 'all=-N -l -dwarf=false' -gcflags 'mastery/...=-dwarf=false' -run "${2:-.}" "$1" |
		awk -v selection="$*" '
			{ print }
			/^ok/ && !/no tests to run/ { passed = 1 }
			END { if (!passed) { print "no test passed of " selection; exit 1 } }'
}

race ./internal/tutor
race ./internal/server # and through it the store, on SQLite and PostgreSQL
race ./data/...
race ./internal/engine/cpu Threads
race ./internal/training Overlapped # saves in the background, as on a GPU
