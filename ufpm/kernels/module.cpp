// The module itself: cancellation, the choice of vector instructions, and the names from each *_bindings.cpp.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>

#include "common/bindings.hpp"
#include "common/simd.hpp"

namespace ufpm {

Simd simd;
BitLoops bit_loops;

// CMake compiles the loops into one such namespace for each instruction set of the target.
#define UFPM_DECLARE_PATH(name)    \
  namespace name {                 \
  extern const Simd simd;          \
  extern const BitLoops bit_loops; \
  }
UFPM_DECLARE_PATH(portable)
UFPM_DECLARE_PATH(neon)
UFPM_DECLARE_PATH(avx2)
UFPM_DECLARE_PATH(avx512)
UFPM_DECLARE_PATH(avx512_popcount)

namespace {

nb::handle cancellation_check;  // its reference is never given up, since threads may outlive the module

void set_cancellation_check(nb::callable check) { cancellation_check = check.release(); }

struct SimdPath {
  std::string name;
  Simd simd;
  BitLoops bit_loops;
};

std::string path_in_use;

#ifdef UFPM_X86
void add_x86_paths(std::vector<SimdPath>& paths) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) return;
  paths.push_back({"avx2", avx2::simd, avx2::bit_loops});
  // Before Zen 3, AMD's `pext` instruction takes up to hundreds of cycles.
  const bool is_recent_amd =
      __builtin_cpu_is("amd") && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
  if (!__builtin_cpu_is("intel") && !is_recent_amd) paths.back().bit_loops.squeeze = portable::bit_loops.squeeze;

  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw"))
    return;
  paths.push_back({"avx512", avx512::simd, avx512::bit_loops});
  if (!__builtin_cpu_supports("avx512vpopcntdq")) return;
  paths.push_back({"avx512_popcount", avx512_popcount::simd, avx512_popcount::bit_loops});
}
#endif

// The instruction sets that this processor can run, slowest first.
std::vector<SimdPath> runnable_paths() {
  std::vector<SimdPath> paths{{"portable", portable::simd, portable::bit_loops}};
#ifdef UFPM_X86
  add_x86_paths(paths);
#endif
#ifdef UFPM_ARM
  paths.push_back({"neon", neon::simd, neon::bit_loops});
#endif
  return paths;
}

std::vector<std::string> simd_paths() {
  std::vector<std::string> names;
  for (const SimdPath& path : runnable_paths()) names.push_back(path.name);
  std::sort(names.begin(), names.end());
  return names;
}

std::string simd_path() { return path_in_use; }

void use_simd_path(const std::string& name) {
  for (const SimdPath& path : runnable_paths()) {
    if (path.name != name) continue;
    simd = path.simd;
    bit_loops = path.bit_loops;
    path_in_use = name;
    return;
  }
  std::string known;
  for (const std::string& other : simd_paths()) known += " " + other;
  throw std::invalid_argument("UFPM_SIMD is '" + name + "', but this machine can run only:" + known);
}

}  // namespace

void poll_for_cancellation() {
  nb::gil_scoped_acquire gil;
  if (cancellation_check.is_valid()) cancellation_check();
}

}  // namespace ufpm

NB_MODULE(_kernels, m) {
  using namespace ufpm;

  const char* forced = std::getenv("UFPM_SIMD");
  use_simd_path(forced && *forced ? forced : runnable_paths().back().name);

  m.def("set_cancellation_check", set_cancellation_check);
  m.def("simd_paths", simd_paths);
  m.def("simd_path", simd_path);
  m.def("use_simd_path", use_simd_path);
  for (Bindings::Bind bind : Bindings::all()) bind(m);
}
