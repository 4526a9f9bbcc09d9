# shellcheck shell=bash
# What the checks share. They need root, and the evaluation data.
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

need_eval_data
suite=${SUITE:-$(os_release VERSION_CODENAME)}

# Makes $base, a minimal Debian, once.
bootstrap() {
	((EUID == 0)) || die "this check needs root"
	base=$CACHE/base-$suite
	if [[ ! -d $base ]]; then
		apt_install debootstrap
		mkdir -p "$CACHE"
		rm -rf "$base.part"
		debootstrap --variant=minbase "$suite" "$base.part" "$(debian_mirror)"
		mv "$base.part" "$base"
	fi
}

# new_root NAME: makes $root, a copy of a minimal Debian. With KEEP=1 an earlier one is used again.
new_root() {
	bootstrap
	root=$CACHE/$1-$suite
	if [[ ! ${KEEP:-} || ! -d $root ]]; then
		rm -rf --one-file-system "$root"
		cp -a "$base" "$root"
	fi
	cp -L /etc/hosts /etc/resolv.conf "$root/etc"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
	mkdir -p "$CACHE/archives-$suite/partial"
	binds=(/dev:/dev "$CACHE/archives-$suite:/var/cache/apt/archives" "$PWD/scripts:/check/scripts:ro" "$scratch/job:/check/job:ro")
	make_job
}

# in_root COMMAND...: runs it with $binds mounted. Mounts and processes end with it.
in_root() {
	# shellcheck disable=SC2016
	BINDS=$(printf '%s\n' "${binds[@]}") unshare --mount --pid --fork --kill-child bash -ec '
		while IFS=: read -r from to mode; do mount --mkdir --rbind -o "${mode:-rw}" "$from" "$0$to"; done <<<"$BINDS"
		mount -t proc proc "$0/proc"
		chroot "$0" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"' "$root" "$@"
}

# make_job: puts a gallery of one person, and a clip of them and then of a stranger, in $scratch/job.
make_job() {
	local job=$scratch/job clips=$FACEGATE_EVAL_DATA/data/clips
	mkdir -p "$job/gallery/a"
	ffmpeg -nostdin -loglevel error -i "$clips/person-a/again.mkv" -vf fps=3 -q:v 2 "$job/gallery/a/%d.jpg"
	ffmpeg -nostdin -loglevel error -i "$clips/person-a/no.mkv" -f lavfi -t 3 -i color=gray:size=640x480:rate=30 \
		-i "$clips/person-d/eat.mkv" -filter_complex concat=n=3 -vsync vfr -preset ultrafast "$job/clip.mkv"
	chmod -R a+rX "$job"
}

# Serves the evaluation data on loopback, at $server.
# shellcheck disable=SC2034
serve_models() {
	python3 -u -m http.server --bind 127.0.0.1 --directory "$FACEGATE_EVAL_DATA" 0 >"$scratch/server.log" 2>&1 &
	until server=$(grep -som1 'http://127.0.0.1:[0-9]*' "$scratch/server.log"); do sleep 0.1; done
}

# The main job, run by the service's user with the installed command and config.
main_job() { in_root runuser -u facegate -- /check/scripts/check/main-job /check/job; }

# package ARCH: builds the package with its models, and sets $deb to its path.
package() {
	make --no-print-directory deb ARCH="$1" MODELS="$FACEGATE_EVAL_DATA/models"
	newest_package "$1"
}

# shellcheck disable=SC2034
newest_package() { deb=$(printf '%s\n' dist/facegate_*".${suite}_$1.deb" | sort -V | tail -n 1); }
