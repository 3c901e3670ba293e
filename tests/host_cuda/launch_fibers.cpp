// Runs a kernel with a fiber for each CUDA thread, which is fast enough for real scenes.
#include <ucontext.h>

#include <array>
#include <memory>
#include <vector>

#include "host_cuda/runtime_api.hpp"

namespace host_cuda {
namespace {

// Runs one block after another on the calling thread.
class BlockRunner {
 public:
  BlockRunner(unsigned threads, const std::function<void()>& kernel)
      : kernel_(kernel), fibers_(threads) {
    current = this;
    for (Fiber& fiber : fibers_) prepare(fiber);
  }

  void run(unsigned block) {
    blockIdx.x = block;
    const auto count = static_cast<unsigned>(fibers_.size());
    for (returned_ = 0; returned_ == 0;) {
      for (unsigned turn = 0; turn < count; ++turn) {
        // Every other block runs backward, so that a missing barrier shows whichever way it points.
        threadIdx.x = block % 2 == 0 ? turn : count - 1 - turn;
        swapcontext(&scheduler_, &fibers_[threadIdx.x].context);
      }
    }
    if (returned_ != count) violation("some threads returned while others wait at a barrier");
  }

  void wait_at_barrier() { swapcontext(&fibers_[threadIdx.x].context, &scheduler_); }

  static inline thread_local BlockRunner* current = nullptr;

 private:
  using Stack = std::array<char, size_t{32} << 10>;
  struct Fiber {
    ucontext_t context{};
    std::unique_ptr<Stack> stack = std::make_unique_for_overwrite<Stack>();
  };

  static void prepare(Fiber& fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack->data(), 0, fiber.stack->size()};
    makecontext(&fiber.context, run_fiber, 0);
  }

  static void run_fiber() {
    for (;;) {
      current->kernel_();
      ++current->returned_;
      current->wait_at_barrier();
    }
  }

  const std::function<void()>& kernel_;
  std::vector<Fiber> fibers_;
  ucontext_t scheduler_{};
  unsigned returned_ = 0;
};

}  // namespace

void launch(size_t blocks, unsigned threads, const std::function<void()>& kernel) {
  const KernelScope scope;
#pragma omp parallel if (blocks > 8)
  {
    BlockRunner runner(threads, kernel);
#pragma omp for schedule(dynamic)
    for (size_t block = 0; block < blocks; ++block) runner.run(static_cast<unsigned>(block));
  }
}

}  // namespace host_cuda

void __syncthreads() { host_cuda::BlockRunner::current->wait_at_barrier(); }
