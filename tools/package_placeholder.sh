#!/usr/bin/env bash
# Builds a small library to take the place of one that USER links to and never calls in warplit.
#
#   package_placeholder.sh USER LIBRARY OUTPUT
#
# Its symbols have hidden versions. The loader binds USER to them, but dlsym does not see them,
# so a script that loads the real library gets the real functions.
set -euo pipefail
user=$1 library=$2 output=$3
name=$(basename "$output")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

symbols() { nm --dynamic --format=just-symbols "$@" | sed 's/@@/@/' | sort; }
comm -12 <(symbols --undefined-only "$user") <(symbols --defined-only "$library") |
  sed '/@/!s/$/@PLACEHOLDER/' >"$scratch/symbols"

cut -d@ -f2 "$scratch/symbols" | sort -u | sed 's/$/ {};/' >"$scratch/versions"
cat >"$scratch/placeholder.c" <<END
#include <stdio.h>
#include <stdlib.h>
void warplit_placeholder(void) {
  fputs("warplit's lib/$name is a placeholder; delete it to use the system's\n", stderr);
  abort();
}
END
sed 's/.*/__asm__(".symver warplit_placeholder, &");/' "$scratch/symbols" >>"$scratch/placeholder.c"
cc -shared -fPIC -s "$scratch/placeholder.c" -o "$output" \
  -Wl,-soname,"$name" -Wl,--version-script="$scratch/versions"
