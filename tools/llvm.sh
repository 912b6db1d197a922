# shellcheck shell=bash

# Prints the folder of the LLVM 22 that the build uses, or else the one where Debian will put it.
llvm_prefix() {
  local config
  [[ -z ${LLVM_SYS_221_PREFIX:-} ]] || { echo "$LLVM_SYS_221_PREFIX" && return; }
  for config in llvm-config-22 llvm-config; do
    [[ $("$config" --version 2>/dev/null) != 22.* ]] || { "$config" --prefix && return; }
  done
  echo /usr/lib/llvm-22
}
