// Device memory as types. A DeviceSpan comes only from a DeviceArray or a checked address, so a
// host pointer cannot reach a kernel, which is a mistake that the host build could not otherwise
// see.
#pragma once

#include <type_traits>
#include <utility>

#include "core/portable.hpp"
#include "cuda/runtime.hpp"

namespace splatkiln::cuda {

template <class T>
class DeviceSpan {
 public:
  DeviceSpan() = default;
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  SPLATKILN_HD DeviceSpan(DeviceSpan<Mutable> other) : data_(other.data_), size_(other.size_) {}

  [[nodiscard]] SPLATKILN_HD size_t size() const { return size_; }
  [[nodiscard]] SPLATKILN_HD bool empty() const { return size_ == 0; }

  // For kernels only.
  SPLATKILN_HD T& operator[](size_t index) const {
#ifdef SPLATKILN_HOST_CUDA
    host_cuda::check_access(index, size_);
#endif
    return data_[index];
  }

  [[nodiscard]] DeviceSpan subspan(size_t first, size_t count) const {
    return {data_ + first, count};
  }

  // The same memory in smaller items, so that neighbouring threads can read neighbouring ones.
  template <class Part>
  [[nodiscard]] DeviceSpan<const Part> parts() const {
    static_assert(sizeof(T) % sizeof(Part) == 0 && alignof(T) >= alignof(Part));
    return {reinterpret_cast<const Part*>(data_), size_ * (sizeof(T) / sizeof(Part))};
  }

 private:
  template <class>
  friend class DeviceSpan;
  template <class>
  friend class DeviceArray;
  friend class Stream;

  DeviceSpan(T* data, size_t size) : data_(data), size_(size) {}

  T* data_ = nullptr;
  size_t size_ = 0;
};

// Allocated and freed in stream order, so it may be destroyed while kernels still use it.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  DeviceArray() = default;
  DeviceArray(Runtime& runtime, size_t size)
      : runtime_(&runtime),
        data_(static_cast<T*>(runtime.allocate(size * sizeof(T)))),
        size_(size) {}
  DeviceArray(DeviceArray&& other) noexcept { swap(other); }
  DeviceArray& operator=(DeviceArray&& other) noexcept {
    DeviceArray(std::move(other)).swap(*this);
    return *this;
  }
  ~DeviceArray() {
    if (data_ != nullptr) runtime_->release(data_, size_ * sizeof(T));
  }

  [[nodiscard]] size_t size() const { return size_; }
  DeviceSpan<T> span() { return {data_, size_}; }
  [[nodiscard]] DeviceSpan<const T> span() const { return {data_, size_}; }

 private:
  void swap(DeviceArray& other) noexcept {
    std::swap(runtime_, other.runtime_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  Runtime* runtime_ = nullptr;
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace splatkiln::cuda
