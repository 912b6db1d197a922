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

# The example, as its tutorial builds it, against the moved package.
cuda=$tools/../.venv/nvcc/nvidia/cu13
cp -r "$moved/share/doc/warplit/examples/vecmath" .
configure() {
  cmake -S vecmath -B build "-DCMAKE_PREFIX_PATH=$moved" "-DCMAKE_CUDA_COMPILER=$cuda/bin/nvcc" \
    "-DCMAKE_CUDA_FLAGS=-L$cuda/lib" "-DWARPLIT_DEVICE=$1" >/dev/null
  cmake --build build >/dev/null
}
configure cpu
ctest --test-dir build --output-on-failure | tee log
[[ $(grep -c ' Passed ' log) == 7 && $(grep -c 'large.C .*Skipped ' log) == 1 ]]
sed -i 's/y\[i\] += a/y[i] -= a/' vecmath/src/vecmath.cu
ctest --test-dir build -R axpy >log 2>&1 && false
grep '4 tests failed out of 4' log >/dev/null

# The packaged header also serves nvcc.
cat >expect.cu <<'END'
#include <warplit/expect.h>
int main() {
  float got[] = {1, 2};
  warplit::expect_close(got, {1, 2});
  warplit::expect_equal(got, {1, 3});
}
END
"$cuda/bin/nvcc" "-L$cuda/lib" -Ideb/usr/include expect.cu -o expect
./expect 2>log && false
grep '^expect.cu:5: error: expect_equal: 1 of 2 ' log >/dev/null
echo "package: both packages work"
