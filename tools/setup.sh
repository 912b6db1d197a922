#!/usr/bin/env bash
# Installs what this machine lacks, and says what it installs.
#
#   setup.sh GROUP...
#
# The groups are build (LLVM and Clang), cuda (a toolkit), test, lint, package and example.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tools/llvm.sh
source tools/llvm.sh

say() { echo "setup: $*" >&2; }
die() { say "error: $*" && exit 1; }
has() { command -v "$1" >/dev/null; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Debian publishes new LLVM releases in its security suite, which a minimal root does not list.
sources_with_security_suite() {
  local mirror release
  # shellcheck disable=SC2016 # These are apt's own variables.
  read -r mirror release < <(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Label: Debian') || return
  say "reading $release-security too, for this installation only"
  cat /etc/apt/sources.list 2>/dev/null
  echo "deb ${mirror%/}-security $release-security main"
}

apt_install() {
  has apt-get || die "install your distribution's equivalents of these Debian packages: $*"
  ((EUID == 0)) || has sudo || die "there is no sudo; have root run: apt-get install $*"
  say "installing with apt: $*"
  local apt=(apt-get -q -o DPkg::Lock::Timeout=120) sources=$scratch/sources.list
  # One unreachable third-party source must not stop the installation.
  as_root "${apt[@]}" update || say "going on with the package lists at hand"
  if ! apt-get --simulate install "$@" &>/dev/null && sources_with_security_suite >"$sources"; then
    apt+=(-o "Dir::Etc::SourceList=$sources")
    as_root "${apt[@]}" update || true
  fi
  as_root env DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "$@" ||
    die "apt could not install: $*. If your release has no LLVM 22, see docs/install.md."
}

# want PACKAGE CHECK...: the package is missing if the check fails.
missing=()
want() { "${@:2}" &>/dev/null || missing+=("$1"); }

install_missing() {
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
  missing=()
}

# The Python tools live in .venv, so that the system's Python is left alone.
pip() {
  if ! .venv/bin/pip --version &>/dev/null; then
    want python3-venv python3 -c 'import ensurepip'
    install_missing
    python3 -m venv --clear .venv
  fi
  .venv/bin/pip --disable-pip-version-check --no-input "$@"
}

# python_tools NAME==VERSION...
python_tools() {
  local absent
  mapfile -t absent < <(printf '%s\n' "$@" | grep -vxFf <(.venv/bin/pip freeze 2>/dev/null))
  ((${#absent[@]})) || return 0
  say "installing into .venv: ${absent[*]}"
  pip install --quiet "${absent[@]}"
}

setup_build() {
  has cargo || die "cargo was not found; install Rust 1.95 or later, from rustup.rs"
  local llvm
  llvm=$(llvm_prefix)
  if [[ -n ${LLVM_SYS_221_PREFIX:-} && ! -x $llvm/bin/llvm-config ]]; then
    die "LLVM_SYS_221_PREFIX is $llvm, which has no bin/llvm-config"
  fi
  want g++ has c++
  ! has apt-get || want ca-certificates test -e /etc/ssl/certs/ca-certificates.crt
  want clang-22 test -x "$llvm/bin/clang++"
  want llvm-22-dev test -e "$llvm/include/llvm/IR/Module.h"
  want libclang-22-dev test -e "$llvm/include/clang/Sema/Sema.h"
  want libclang-cpp22-dev test -e "$llvm/lib/libclang-cpp.so"
  install_missing
}

# Only warplit knows every place where it looks.
toolkit_finding() {
  cargo run --quiet -- doctor --device none | sed -nE 's/^(ok|no) +Toolkit +/\1 /p' || true
}

setup_cuda() {
  local finding folder=${XDG_DATA_HOME:-$HOME/.local/share}/warplit/cuda
  local wheels=(nvidia-{cuda-runtime,cuda-crt,cuda-cccl,cuda-profiler-api,nvtx,nvvm}'==13.0.*')
  cargo build
  finding=$(toolkit_finding)
  if [[ $finding == "no no CUDA toolkit was found"* ]]; then
    say "installing NVIDIA's wheels, under NVIDIA's licence, into $folder: ${wheels[*]}"
    pip install --quiet --upgrade --target "$folder" "${wheels[@]}"
    finding=$(toolkit_finding)
  fi
  [[ $finding == ok* ]] || die "no CUDA toolkit to use: ${finding#no }"
}

setup_test() {
  want llvm-22-tools test -x "$(llvm_prefix)/bin/FileCheck"
  want clang-format-22 test -x "$(llvm_prefix)/bin/clang-format"
  want libomp-22-dev test -e "$(llvm_prefix)/lib/libomp.so"
  want libgtest-dev test -e /usr/include/gtest/gtest.h
  want catch2 test -e /usr/include/catch2
  want gdb has gdb
  want lcov has genhtml
  want llvm-22 test -x "$(llvm_prefix)/bin/llvm-cov"
  want libclang-rt-22-dev test -d "$(llvm_prefix)/lib/clang/22/lib/linux"
  want cmake has cmake
  want libatomic1 test -e "$(cc -print-file-name=libatomic.so.1)"
  install_missing
  python_tools lit==23.1.8
  setup_nvcc
}

# What builds the example project, which the packages are tested with.
setup_example() {
  want cmake has cmake
  want libgtest-dev test -e /usr/include/gtest/gtest.h
  install_missing
  setup_nvcc
}

setup_nvcc() {
  [[ ! -x .venv/nvcc/nvidia/cu13/bin/nvcc ]] || return 0
  local wheels=(nvidia-{cuda-nvcc,cuda-runtime,cuda-crt,cuda-cccl,nvvm}'==13.0.*')
  say "installing NVIDIA's wheels, under NVIDIA's licence, into .venv/nvcc: ${wheels[*]}"
  pip install --quiet --upgrade --target .venv/nvcc "${wheels[@]}"
}

setup_lint() {
  want clang-format-22 test -x "$(llvm_prefix)/bin/clang-format"
  want clang-tidy-22 test -x "$(llvm_prefix)/bin/clang-tidy"
  want shellcheck has shellcheck
  want git has git
  install_missing
  if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null; then
    say "installing with rustup: rustfmt clippy"
    rustup component add rustfmt clippy
  fi
  python_tools ruff==0.17.8 mypy==2.5.0
}

setup_package() {
  want dpkg-dev has dpkg-shlibdeps
  want patchelf has patchelf
  want python3 has python3
  want xz-utils has xz
  install_missing
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(($#)) || die "usage: setup.sh GROUP..."
for group; do
  has "setup_$group" || die "there is no group named '$group'"
  "setup_$group"
done
