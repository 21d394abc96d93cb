#!/usr/bin/env bash
# Does the main job outside the checkout: from this machine's archive and wheel in dist/release, and from
# the last commit, by a clone and by pip.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# main_job BIN runs in an empty folder, with nothing in its environment but BIN as PATH.
main_job() (
	bin=$1
	cd "$(mktemp -d "$work/job.XXXXXX")"
	bare() { env -i PATH="$bin" "$@"; }
	bare train --version
	bare mastery sample --rows 5000 >log.csv
	bare train --model deepfm --features last --gpu --data log.csv --epochs 5 --threads 1 --out run 2>train.log ||
		fail "$(<train.log)"
	[[ $(uname -sm) != "Linux x86_64" || $(<train.log) != *"built without CUDA"* ]] || fail "$(<train.log)"
	# Scored here from the predictions, so that the check does not take the program's word.
	bare mastery predict run --data log.csv | awk -F, '
		NR > 1 { rows++; correct += $3; squares += ($3 - $4) ^ 2 }
		END { exit !(rows == 5000 && squares < correct * (1 - correct / rows)) }' ||
		fail "the predictions are missing, or no better than a constant"
	printf '[[log]]\ndata = "log.csv"\nfolds = 2\n[[grid]]\nmodel = "fm"\nepochs = 1\n' >grid.toml
	bare mastery sweep grid.toml --jobs 1 --threads 1 --format csv | grep '^fm,2,true,' || fail "the sweep gave no table"
)

echo "== from the archive"
cd "$project/dist/release" || fail "there are no archives; run make dist"
sha256sum --check SHA256SUMS
mkdir "$work/archive"
tar -xzf mastery-*-"$(go env GOHOSTOS)-$(go env GOHOSTARCH)".tar.gz -C "$work/archive" --strip-components=1
main_job "$work/archive/bin"
(($(wc -c <"$work/archive/bin/train") < 5000000)) || fail "train is no mere launcher, so the archive has its code twice"
bash -c 'source "$1/mastery.bash" && source "$1/train.bash" && complete -p mastery train' - "$work/archive/completions" |
	grep -e '--model' >/dev/null || fail "the bash completions do not load"

echo "== from a clone"
git clone --quiet "file://$project" "$work/clone"
env -u CUDA_HOME -u CGO_CFLAGS -u CGO_LDFLAGS -u MAKEFLAGS make -C "$work/clone" build
mv "$work/clone/bin" "$work/bin"
rm -rf "$work/clone"
main_job "$work/bin"

python=$("$project/scripts/python-with.sh" hatchling pip)
# python_job ARGUMENTS OF PIP... installs the package in an empty environment, and trains with it.
python_job() (
	cd "$(mktemp -d "$work/python.XXXXXX")"
	"$python" -m venv --without-pip environment
	env -u CUDA_HOME -u CGO_CFLAGS -u CGO_LDFLAGS -u MAKEFLAGS \
		"$python" -m pip install --quiet --no-index --no-deps --no-build-isolation --target packages "$@"
	"$work/bin/mastery" sample --rows 20000 >log.csv
	env -i PYTHONPATH=packages environment/bin/python -c '
import mastery
assert mastery.train("log.csv", model="best-lr", progress=False).metrics["test"]["auc"] > 0.65' ||
		fail "the Python package does not train"
	main_job "$PWD/packages/mastery/bin"
)

echo "== from the wheel"
python_job --find-links "$project/dist/release" mastery

echo "== from pip, with a git URL"
python_job "git+file://$project"
echo "== all installs work"
