cmake_minimum_required(VERSION 3.20)
project(vecmath LANGUAGES CXX CUDA)

add_library(vecmath src/vecmath.cu)
target_include_directories(vecmath PUBLIC include)
target_compile_definitions(vecmath PUBLIC VECMATH_BLOCK=128 PRIVATE VECMATH_MAX_BLOCKS=4)

enable_testing()
find_package(warplit REQUIRED)
warplit_add_tests(DIRECTORY tests LINK_LIBRARIES vecmath OPTIONS --strict)
