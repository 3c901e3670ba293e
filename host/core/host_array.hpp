#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace splatkiln {

// Cache-line aligned, and in huge pages where the size warrants it. Throws std::bad_alloc.
void* allocate_host_bytes(size_t bytes);

// A fixed-size array whose elements start uninitialized: std::vector would fill hundreds of
// megabytes on one thread, just before all threads overwrite them.
template <class T>
class HostArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  HostArray() = default;
  explicit HostArray(size_t size)
      : data_(static_cast<T*>(allocate_host_bytes(size * sizeof(T)))), size_(size) {}
  HostArray(HostArray&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  HostArray& operator=(HostArray&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  std::span<T> span() { return {data(), size_}; }
  [[nodiscard]] std::span<const T> span() const { return {data(), size_}; }

  // Forgets the elements from `size` on. The memory stays, so a later call may bring them back.
  void truncate(size_t size) { size_ = size; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, Free> data_;
  size_t size_ = 0;
};

// Asks for values that a random walk through a large array will want about kFetchAhead steps later.
// Into the second-level cache: it keeps 2.5 times as many fetches going as the first (Zen 4).
inline constexpr size_t kFetchAhead = 96;
template <class T>
[[gnu::always_inline]] inline void fetch_early(const T* first, size_t count = 1) {
  __builtin_prefetch(first, 0, 2);
  __builtin_prefetch(reinterpret_cast<const char*>(first + count) - 1, 0, 2);
}

// 0, 1, 2 and so on: the order of a list that is not yet sorted.
HostArray<uint32_t> numbers_below(size_t count);

// Those of them that `keeps`, which is asked once a number, on all threads.
HostArray<uint32_t> numbers_where(size_t count, const std::function<bool(size_t)>& keeps);

}  // namespace splatkiln
