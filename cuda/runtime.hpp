// One GPU's stream, memory pool, pinned staging buffers and timers. Every call is checked.
#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/progress.hpp"
#include "cuda/platform.hpp"

namespace splatkiln::cuda {

// The budget or the GPU's memory is used up.
class OutOfGpuMemory : public DeviceError {
 public:
  explicit OutOfGpuMemory(const Phrase& cause) : DeviceError(cause, code::kOutOfMemory) {}
};

// Throws DeviceError. `action` completes "while ...".
[[noreturn]] void fail(cudaError_t status, const char* action);

inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) fail(status, action);
}

class Runtime {
 public:
  // Writes or reads items [begin, end) at `staging`. Several threads call it at once.
  using VisitPiece = std::function<void(size_t begin, size_t end, void* staging)>;

  explicit Runtime(int gpu);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // See GpuBackend for these three.
  void begin_job(uint64_t memory_budget, std::optional<cudaStream_t> callers);
  void end_job();
  [[nodiscard]] bool was_reset() const;

  // Binds the calling thread to this GPU, and keeps other threads out. All below needs it.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> take_turn();

  // Only keeps them out, and cannot fail.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(turn_); }
  // Whether another thread has the turn just now.
  [[nodiscard]] bool is_busy() { return !std::unique_lock(turn_, std::try_to_lock).owns_lock(); }

  // What is left of the budget. allocate() throws OutOfGpuMemory rather than exceed it.
  [[nodiscard]] uint64_t available_bytes() const { return budget_ - allocated_; }
  [[nodiscard]] uint64_t budget() const { return budget_; }
  void* allocate(size_t bytes);
  // It takes its own turn.
  void release(void* memory, size_t bytes) noexcept;

  void set_timing(bool is_timing) { is_timing_ = is_timing; }
  // What the GPU has done since the last call. It waits for the work only if that was timed.
  GpuUse take_use();

 protected:
  enum class Work { kKernel, kTransfer };

  // Runs `add_work`, between two events if it is timed, and checks for a failed launch.
  void enqueue(Work work, const std::function<void()>& add_work);

  // Whether this GPU's kernels can read at an address that someone else allocated.
  [[nodiscard]] bool holds(const void* address) const;

  void set_to_zero(void* device, size_t bytes);
  void copy_on_device(void* to, const void* from, size_t bytes);
  // The host works on one staging buffer while the other is on its way.
  void upload_items(void* device, size_t count, size_t item_bytes, const VisitPiece& fill);
  void download_items(const void* device, size_t count, size_t item_bytes, const VisitPiece& drain);

  cudaStream_t stream_ = nullptr;  // our own, or during a job the caller's

 private:
  struct Staging {
    std::byte* memory = nullptr;
    cudaEvent_t copied = nullptr;
    bool is_in_use = false;  // by a copy that the host has not waited for
  };
  struct Timer {
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    Work work = Work::kKernel;
  };

  void open();
  void open_pool();
  uint64_t free_bytes();
  void close() noexcept;
  void wait_for_all();
  void copy_staged(Staging& staging, void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
  static void wait_for(Staging& staging);
  void read_timers();
  // For calls made while unwinding, which cannot throw: take_use() reports their failure.
  void remember(cudaError_t status) noexcept;

  int gpu_;
  std::recursive_mutex turn_;
  cudaStream_t own_stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;  // null on a device that has no pools
  void* pinned_ = nullptr;        // a mark, then both staging buffers
  std::array<Staging, 2> staging_;
  bool is_idle_ = true;
  bool is_timing_ = false;
  std::vector<Timer> timers_;
  size_t running_timers_ = 0;
  uint64_t total_bytes_ = 0;
  uint64_t pooled_bytes_ = 0;  // the least that the pool holds, in use or not
  uint64_t budget_ = 0;
  bool is_callers_budget_ = false;
  uint64_t allocated_ = 0;
  GpuUse use_;
  cudaError_t remembered_ = cudaSuccess;
};

}  // namespace splatkiln::cuda
