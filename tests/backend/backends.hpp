#pragma once

#include <functional>

#include "core/backend.hpp"
#include "cpu/kernels.hpp"
#include "support/files.hpp"

namespace splatkiln::test {

struct BackendChoice {
  std::string name;
  int threads;
  const cpu::Kernels* kernels;  // null for CUDA
  uint64_t gpu_memory;
};

std::ostream& operator<<(std::ostream& stream, const BackendChoice& choice);

// Runs each test on every instruction set, on one thread and on several, and on CUDA with ample and
// with tiny memory. Without a GPU it skips, or fails if SPLATKILN_REQUIRE_GPU is set.
class EachBackend : public testing::TestWithParam<BackendChoice> {
 protected:
  void SetUp() override;
  void with_backend(const std::function<void(Backend&, Progress&)>& work);

 private:
  std::unique_ptr<Backend> backend_;
};

}  // namespace splatkiln::test
