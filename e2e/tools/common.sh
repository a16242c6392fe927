# shellcheck shell=bash
# Sourced by the install scripts. Each of them is safe to run again, and quick when it has nothing to do.

set -euo pipefail

e2e=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${KLAMM_TOOLS:-$(dirname "$e2e")/.tools}
mkdir -p "$tools"

# shellcheck disable=SC2016,SC2034 # It is for the user's shell, in the messages of other scripts.
HOW_TO_BE_ROOT='put this before your command: sudo -E env "PATH=$PATH"'

say() {
    echo "$*" >&2
}

die() {
    say "$(basename "$0"): $*"
    exit 1
}

# Makes other runs of the calling script wait until this one ends.
run_alone() {
    if command -v flock >/dev/null; then
        exec 9>"$tools/$(basename "$0").lock"
        flock 9
    fi
}

apt_as_root() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

# Installs Debian packages, or says which to install where it cannot.
install_packages() {
    command -v apt-get >/dev/null || die "install these with your package manager, then run this again: $*"
    ((EUID == 0)) || command -v sudo >/dev/null || die "install these as root, then run this again: $*"
    say "Installing $*"
    apt_as_root install -y --no-install-recommends "$@" >/dev/null 2>&1 && return
    # A new machine has no package lists, or stale ones.
    apt_as_root update
    apt_as_root install -y --no-install-recommends "$@" >/dev/null
}

# install_from_conda_forge NAME PACKAGE...: makes .tools/NAME hold these packages.
install_from_conda_forge() {
    local prefix=$tools/$1
    shift
    [[ $(cat "$prefix/installed.txt" 2>/dev/null) != "$*" ]] || return 0
    command -v micromamba >/dev/null || die "install micromamba, then run this again. It fetches these from conda-forge: $*"
    say "Installing $* into $prefix"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
    echo "$*" >"$prefix/installed.txt"
}
