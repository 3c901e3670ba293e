#include "backend/backends.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace splatkiln::test {
namespace {

std::vector<BackendChoice> all_choices() {
  std::vector<BackendChoice> choices;
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    for (const int threads : {1, 5}) {
      choices.push_back(
          {std::string(kernels->name) + "_" + std::to_string(threads), threads, kernels, 0});
    }
  }
  choices.push_back({"cuda", 2, nullptr, 0});
  choices.push_back({"cuda_tiny", 2, nullptr, 120'000});
  return choices;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const BackendChoice& choice) {
  return stream << choice.name;
}

void EachBackend::SetUp() {
  const BackendChoice& choice = GetParam();
  try {
    backend_ = choice.kernels != nullptr ? cpu::make_backend(*choice.kernels)
                                         : cuda::make_backend(0, choice.gpu_memory);
  } catch (const DeviceError& error) {
    ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << "needs a GPU: " << error.what();
  }
}

void EachBackend::with_backend(const std::function<void(Backend&, Progress&)>& work) {
  Progress unheard;
  with_threads(GetParam().threads, [&] { work(*backend_, unheard); });
}

INSTANTIATE_TEST_SUITE_P(On, EachBackend, testing::ValuesIn(all_choices()),
                         testing::PrintToStringParamName());

}  // namespace splatkiln::test
