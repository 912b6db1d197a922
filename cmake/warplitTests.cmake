# CTest reads this each time it starts, with the `_warplit_` variables that warplit_add_tests set.
# So a new test or variant needs no new run of CMake.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

list(REMOVE_ITEM _warplit_includes "")
list(REMOVE_ITEM _warplit_definitions "")
list(TRANSFORM _warplit_includes PREPEND "-I")
list(TRANSFORM _warplit_definitions PREPEND "-D")
set(_warplit_flags ${_warplit_includes} ${_warplit_definitions} ${_warplit_flags})
list(TRANSFORM _warplit_flags PREPEND "--interpreter-flag=")
set(_warplit_command "${_warplit_executable}" ${_warplit_options} ${_warplit_flags})

# `--show-ctest` prints a call of this for each test, with the one or two arguments that select it.
function(_warplit_test name path)
  set(name "${_warplit_test_prefix}${name}")
  add_test("${name}" ${_warplit_command} --skip-status=77 --show-all ${ARGN} "${path}")
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 77 LABELS warplit)
endfunction()

execute_process(
  COMMAND ${_warplit_command} --show-ctest "${_warplit_directory}"
  OUTPUT_VARIABLE _warplit_calls
  RESULT_VARIABLE _warplit_status
  ERROR_QUIET)
if(_warplit_status EQUAL 0)
  cmake_language(EVAL CODE "${_warplit_calls}")
else()
  # It fails in the same way, and shows why.
  add_test("${_warplit_test_prefix}warplit cannot list ${_warplit_directory}"
           ${_warplit_command} --show-tests "${_warplit_directory}")
endif()

cmake_policy(POP)
