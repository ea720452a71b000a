cmake_minimum_required(VERSION 3.18...3.31)
project(ufpm_kernels LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
option(UFPM_WERROR "Treat compiler warnings as errors" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
include_directories(.)
file(GLOB_RECURSE bindings CONFIGURE_DEPENDS *_bindings.cpp)
nanobind_add_module(_kernels NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp ${bindings})

function(warn target)
  if(UFPM_WERROR)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Werror)
  endif()
endfunction()

# Only these two files are compiled for wider instructions, so the module loads on any processor.
function(add_simd_path name lanes)
  add_library(${name} OBJECT common/simd.cpp common/bit_loops.cpp)
  target_compile_definitions(${name} PRIVATE UFPM_PATH=${name} UFPM_LANES=${lanes})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(_kernels PRIVATE ${name})
  warn(${name})
endfunction()

warn(_kernels)
add_simd_path(portable 2)

# The compiler knows its target even where CMake does not: in a cross build, or a Mac's build for two processors.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" UFPM_X86)
if(UFPM_X86)
  target_compile_definitions(_kernels PRIVATE UFPM_X86)
  set(avx2_flags -mavx2 -mfma -mbmi2 -mpopcnt -ffp-contract=fast)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512)
  add_simd_path(avx2 4 ${avx2_flags})
  add_simd_path(avx512 8 ${avx512_flags})
  add_simd_path(avx512_popcount 8 ${avx512_flags} -mavx512vpopcntdq -DUFPM_VECTOR_POPCOUNT)
endif()

check_cxx_symbol_exists(__aarch64__ "" UFPM_ARM)
if(UFPM_ARM)
  target_compile_definitions(_kernels PRIVATE UFPM_ARM)
  add_simd_path(neon 2 -ffp-contract=fast -DUFPM_NEON)
endif()

install(TARGETS _kernels LIBRARY DESTINATION ufpm)
