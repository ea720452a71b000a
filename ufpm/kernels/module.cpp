// The module itself: cancellation, the choice of vector instructions, and the names from each *_bindings.cpp.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>

#include "common/bindings.hpp"
#include "common/simd.hpp"

namespace ufpm {

const Simd* simd = &portable;

namespace {

nb::handle cancellation_check;  // its reference is never given up, since threads may outlive the module

void set_cancellation_check(nb::callable check) { cancellation_check = check.release(); }

struct SimdPath {
  std::string name;
  const Simd* loops;
};

// The instruction sets that this processor can run, slowest first.
std::vector<SimdPath> runnable_paths() {
  std::vector<SimdPath> paths{{"portable", &portable}};
#ifdef UFPM_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) paths.push_back({"avx2", &avx2});
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) paths.push_back({"avx512", &avx512});
#endif
  return paths;
}

std::vector<std::string> simd_paths() {
  std::vector<std::string> names;
  for (const SimdPath& path : runnable_paths()) names.push_back(path.name);
  std::sort(names.begin(), names.end());
  return names;
}

std::string simd_path() {
  const std::vector<SimdPath> paths = runnable_paths();
  return std::find_if(paths.begin(), paths.end(), [](const SimdPath& path) { return path.loops == simd; })->name;
}

void use_simd_path(const std::string& name) {
  for (const SimdPath& path : runnable_paths()) {
    if (path.name != name) continue;
    simd = path.loops;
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
