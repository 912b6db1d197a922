#!/usr/bin/env bash
# Runs every linter, or those named, and fails if one did. `make lint` installs them first.
#
#   lint.sh [rust] [cpp] [python] [shell]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tools/llvm.sh
source tools/llvm.sh
llvm=$(llvm_prefix)
PATH=$llvm/bin:$PATH

failed=()
check() {
  echo "lint: ${*:1:2}" >&2
  "$@" || failed+=("$1")
}

# on_files PATTERN COMMAND...: runs the command on the project's files that match.
on_files() {
  local files
  mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard "$1")
  check "${@:2}" "${files[@]}"
}

lint_rust() {
  check cargo fmt --all --check
  check cargo clippy --workspace --all-targets -- -D warnings
}

# tidy CRATE SLOW_HEADER: as in the build, that header is parsed once. cxx's headers come from the build.
tidy() {
  local bridge=interp/$1/bridge header=$scratch/$1.pch out
  out=$(cargo check --quiet --package "warplit-$1" --message-format json |
    sed -nE "/warplit-$1[@#]/s/.*\"out_dir\":\"([^\"]*)\".*/\1/p")
  local flags=(-std=c++17 -DNDEBUG -Wall "-I$bridge" -isystem "$out/cxxbridge/include" -isystem "$llvm/include")
  clang++ "${flags[@]}" -x c++-header -fpch-instantiate-templates "$bridge/$2" -o "$header" &&
    printf '%s\0' "$bridge"/*.cpp |
    xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" -include-pch "$header"
}

lint_cpp() {
  on_files 'interp/*/bridge/*' clang-format --dry-run --Werror
  check tidy clang clang.h
  check tidy llvm llvm.h
  check tidy host guard.h
}

lint_python() {
  on_files '*.py' ruff check
  on_files '*.py' ruff format --check
  on_files '*.py' mypy --strict
}

lint_shell() {
  on_files '*.sh' shellcheck --external-sources .ci/run
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(($#)) || set -- shell python rust cpp
for language; do
  "lint_$language"
done
((${#failed[@]} == 0)) || { echo "lint: failed: ${failed[*]}" >&2 && exit 1; }
