# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# scripts/setup puts a Go here if the machine's own is too old.
OWN_GO=/usr/local/lib/facegate/go
export PATH=$OWN_GO/bin:$PATH:/usr/local/go/bin:/usr/sbin:/sbin

# Downloads and test roots that are worth keeping between runs.
CACHE=${FACEGATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/facegate}

# docs/data.md describes this folder.
FACEGATE_EVAL_DATA=$(realpath -m "${FACEGATE_EVAL_DATA:-../shared}")
export FACEGATE_EVAL_DATA

export GOTESTSUM=gotest.tools/gotestsum@v1.13.0
export NFPM=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "$0" "$*" >&2; exit 1; }

# On exit, stop the background jobs and remove $scratch.
scratch=$(mktemp -d)
clean_up() {
	local job
	for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
	wait
	rm -rf "$scratch"
}
trap clean_up EXIT

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this step needs root, and there is no sudo: $*"
	fi
}

# apt_install PACKAGE...: installs those that are missing.
apt_install() {
	local package missing=()
	for package; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "Installing ${missing[*]}"
	as_root apt-get -q update || say "Some package lists could not be updated; going on with the others"
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qy -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}"
}

# os_release FIELD
os_release() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# The Debian mirror that this machine already uses.
debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $(os_release VERSION_CODENAME)" |
		sed -n 1p | grep . || die "apt knows no Debian mirror; run apt-get update"
}

# private_apt ARCH SUITE...: points apt, for the rest of the script, at these Debian
# suites and at a state of its own with nothing installed. The system's apt stays as it is.
private_apt() {
	local arch=$1 suite mirror state
	shift
	mirror=$(debian_mirror)
	state=$(mktemp -d -p "$scratch")
	mkdir -p "$state"/{lists,archives}/partial "$state/none"
	touch "$state/status"
	for suite; do echo "deb $mirror $suite main"; done >"$state/sources.list"
	cat >"$state/apt.conf" <<-EOF
		APT::Architecture "$arch"; APT::Architectures { "$arch"; };
		APT::Install-Recommends "false"; APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none"; Acquire::Retries "3";
		Dir::Etc::SourceList "$state/sources.list"; Dir::Etc::SourceParts "$state/none";
		Dir::State "$state"; Dir::State::Status "$state/status"; Dir::Cache "$state";
	EOF
	export APT_CONFIG=$state/apt.conf
	apt-get -qq update
}

# unpack DIR PACKAGE...: after private_apt, unpacks the packages and all that they need.
unpack() {
	local into=$1 package archives
	shift
	archives=$(dirname "$APT_CONFIG")/archives
	apt-get -qqy install --download-only "$@"
	mkdir -p "$into"
	for package in "$archives"/*.deb; do dpkg-deb -x "$package" "$into"; done
}

# go_tool PACKAGE@VERSION: builds a tool once, and prints its path.
go_tool() {
	local name=${1##*/}
	local dir=$CACHE/tools/$name
	[[ -x $dir/${name%@*} ]] || GOBIN=$dir go install "$1" >&2 || return
	echo "$dir/${name%@*}"
}

# python_env NAME PACKAGE...: makes a virtual environment once, and prints its path.
python_env() {
	local dir=$CACHE/venv-$1
	shift
	if [[ ! -e $dir/complete ]]; then
		apt_install python3-venv >&2
		/usr/bin/python3 -m venv "$dir" >&2 && "$dir/bin/pip" install -q "$@" >&2 || return
		touch "$dir/complete"
	fi
	echo "$dir"
}

need_eval_data() {
	[[ -d $FACEGATE_EVAL_DATA ]] || die "this needs the evaluation data, which FACEGATE_EVAL_DATA names; see docs/data.md"
}

# conda_env NAME SPEC...: makes a conda-forge environment once, and prints its path.
conda_env() {
	local dir=$CACHE/$1
	shift
	command -v micromamba >/dev/null || die "this needs micromamba"
	if [[ ! -e $dir/complete ]]; then
		micromamba create -qy -p "$dir" -c conda-forge "$@" >&2 || return
		touch "$dir/complete"
	fi
	echo "$dir"
}

# Starts a Mosquitto of our own on a free loopback port, $port.
start_broker() {
	local broker
	for _ in {1..20}; do
		port=$((20000 + RANDOM % 10000))
		mosquitto -p "$port" >"$scratch/mosquitto.log" 2>&1 &
		broker=$!
		while kill -0 "$broker" 2>/dev/null; do
			grep -qs ' running$' "$scratch/mosquitto.log" && return
			sleep 0.1
		done
	done
	die "Mosquitto does not start: $(tail -n 1 "$scratch/mosquitto.log")"
}

# watch_run COMMAND...: runs a `facegate run` command against a private broker, and
# leaves the events that a subscriber received in $scratch/events.
watch_run() {
	start_broker
	local subscribe=(mosquitto_sub -h 127.0.0.1 -p "$port" -q 1 -t 'facegate/+/event' -c -i watcher)
	# The broker keeps this subscription, so no event is lost to a slow start.
	"${subscribe[@]}" -E
	"$@" --broker "tcp://127.0.0.1:$port" >"$scratch/printed"
	[[ -s $scratch/printed ]] || die "facegate gave no event"
	"${subscribe[@]}" -W 10 -C "$(wc -l <"$scratch/printed")" >"$scratch/events"
}
