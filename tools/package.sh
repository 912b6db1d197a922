#!/usr/bin/env bash
# Packs built binaries, on Debian or a derivative. `make deb` and `make tarball` build them first.
#
#   package.sh deb|tarball BINARY_FOLDER OUTPUT_FOLDER
set -euo pipefail
umask 022
[[ $# == 3 && $1 =~ ^(deb|tarball)$ ]] ||
  { echo "usage: package.sh deb|tarball BINARY_FOLDER OUTPUT_FOLDER" >&2 && exit 2; }
mkdir -p "$3"
binaries=$(realpath "$2")
output=$(realpath "$3")
cd "$(dirname "$0")/.."
# shellcheck source=tools/llvm.sh
source tools/llvm.sh

version=$("$binaries/warplit" --version)
version=${version#warplit }
level=${WARPLIT_XZ_LEVEL:-6}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# write FILE: saves standard input.
write() { mkdir -p "$(dirname "$1")" && cat >"$1"; }

# stage PREFIX ZSH_FOLDER: what both packages hold.
stage() {
  local share=$1/share warplit=$binaries/warplit
  install -D --strip -t "$1/bin" "$warplit" "$binaries/warplit-filecheck"
  "$warplit" man | gzip -9n | write "$share/man/man1/warplit.1.gz"
  "$warplit" completions bash | write "$share/bash-completion/completions/warplit"
  "$warplit" completions fish | write "$share/fish/vendor_completions.d/warplit.fish"
  "$warplit" completions zsh | write "$share/zsh/$2/_warplit"
  install -D -m 644 -t "$1/include/warplit" interp/clang/include/warplit/expect.h
  install -D -m 644 -t "$share/cmake/warplit" cmake/warplit{Config,Tests}.cmake
  sed "s/@VERSION@/$version/" cmake/warplitConfigVersion.cmake.in |
    write "$share/cmake/warplit/warplitConfigVersion.cmake"
  install -D -m 644 -t "$share/doc/warplit" LICENSE ./*.md
  install -D -m 644 -t "$share/doc/warplit/docs" docs/*.md
  cp -r --no-preserve=mode examples "$share/doc/warplit"
  tools/package_licenses.py | write "$share/doc/warplit/licenses/rust-crates.txt"
}

pack_deb() {
  local root=$scratch/debian/warplit libraries architecture
  stage "$root/usr" vendor-completions
  write "$root/usr/share/doc/warplit/copyright" <<END
warplit is under the Apache License, Version 2.0: see /usr/share/common-licenses/Apache-2.0.
The licences of the Rust crates in its binaries are in licenses/rust-crates.txt.
END
  mkdir "$root/DEBIAN"
  touch "$scratch/debian/control"
  libraries=$(cd "$scratch" && dpkg-shlibdeps -O "$root"/usr/bin/*)
  architecture=$(dpkg --print-architecture)
  # Scripts are compiled as they run, so Clang's headers and the C++ library's are needed too.
  write "$root/DEBIAN/control" <<END
Package: warplit
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The warplit project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, libclang-common-22-dev, libstdc++-$(cc -dumpversion)-dev | libstdc++-dev, libatomic1
Suggests: python3-pip
Section: devel
Priority: optional
Description: lit-style test harness that runs CUDA C++ scripts on a GPU
 warplit interprets test scripts line by line as C++ or CUDA C++, and judges
 their output and diagnostics with a built-in FileCheck and -verify.
 .
 CUDA tests also need a CUDA 12 or 13 toolkit, or NVIDIA's wheels.
END
  (cd "$root" && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
  package=$output/warplit_${version}_$architecture.deb
  dpkg-deb --root-owner-group -Zxz -z"$level" --build "$root" "$package" >/dev/null
}

# needed FILE: the libraries that it names.
needed() { patchelf --print-needed "$1"; }

# located FILE SONAME: where this machine has one of them.
located() { ldd "$1" | awk -v name="$2" '$1 == name { print $3 }'; }

# carry_license PREFIX FILE: the licence of the Debian package that FILE is from.
carry_license() {
  local owner
  owner=$(dpkg-query --search "*$(realpath "$2" | sed 's|^/usr||')")
  owner=${owner%%:*}
  install -m 644 "/usr/share/doc/$owner/copyright" "$1/share/doc/warplit/licenses/$owner.txt"
}

# bundle PREFIX FILE: copies the libraries that FILE needs, and theirs.
bundle() {
  local name library
  for name in $(needed "$2"); do
    [[ ! -e $1/lib/$name ]] || continue
    library=$(located "$2" "$name")
    case $name in
      # Scripts are compiled with the host's headers, so they must run with the host's libraries.
      ld-linux* | libc.so.* | libm.so.* | libgcc_s.so.* | libstdc++.so.*) ;;
      # libLLVM wants these for the static analyser and Windows manifests. With ICU they are 58 MB.
      libz3.so.* | libxml2.so.*) tools/package_placeholder.sh "$2" "$library" "$1/lib/$name" ;;
      *)
        install -D -m 644 "$library" "$1/lib/$name"
        carry_license "$1" "$library"
        bundle "$1" "$library"
        ;;
    esac
  done
}

pack_tarball() {
  local name headers
  name=warplit-$version-$(uname -m)-linux
  headers=$(llvm_prefix)/lib/clang/22/include
  local root=$scratch/$name
  stage "$root" site-functions
  mkdir -p "$root/lib/clang/22"
  cp -rL "$headers" "$root/lib/clang/22"
  carry_license "$root" "$headers/stddef.h"
  bundle "$root" "$binaries/warplit"
  # Unlike RUNPATH, RPATH also serves the libraries' own needs.
  # shellcheck disable=SC2016 # The loader expands it.
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$root/bin/warplit"
  package=$output/$name.tar.xz
  tar -C "$scratch" --sort=name --owner=0 --group=0 --numeric-owner -cf - "$name" |
    xz --threads=0 --x86 --lzma2=preset="$level",dict=32MiB >"$scratch/packed"
  mv "$scratch/packed" "$package"
}

"pack_$1"
echo "package: wrote $package ($(du -h "$package" | cut -f1))"
