#!/usr/bin/env bash
# Packs built binaries both ways, and tries each package away from the checkout. Needs a toolkit.
#
#   package_test.sh BINARY_FOLDER
set -euo pipefail
trap 'echo "package_test.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
tools=$(realpath "$(dirname "$0")")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT

for kind in deb tarball; do
  WARPLIT_XZ_LEVEL=0 "$tools/package.sh" $kind "${1:?usage: package_test.sh BINARY_FOLDER}" "$scratch"
done
cd "$scratch"
unset LD_LIBRARY_PATH WARPLIT_RESOURCE_DIR
export XDG_CACHE_HOME=$scratch/cache
cp -r "$tools/../suites/load-file" "$tools/../suites/Inputs" .

dpkg-deb --field warplit_*.deb Depends | grep 'libclang-cpp22.*libllvm22' >/dev/null
dpkg-deb --extract warplit_*.deb deb
deb/usr/bin/warplit --quiet --device cpu load-file

moved="$scratch/moved here"
mkdir "$moved"
tar -xf warplit-*.tar.xz -C "$moved" --strip-components=1
ln -s "$moved/bin/warplit" linked
./linked doctor | grep -F "headers in $moved/lib/clang/22" >/dev/null
from_host=$(ldd "$moved/bin/warplit" | grep -vF "$moved" | awk '/=>/ { print $1 }' | sort | xargs)
[[ $from_host == "libc.so.6 libgcc_s.so.1 libm.so.6 libstdc++.so.6" ]]
./linked --quiet --device cpu load-file
echo "package: both packages work"
