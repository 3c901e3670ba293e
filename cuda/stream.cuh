// The machine of core/cells.hpp that is a CUDA stream, with what the other stages need besides.
#pragma once

#include <algorithm>
#include <span>

#include "core/error.hpp"
#include "core/host_array.hpp"
#include "cuda/device_array.hpp"
#include "cuda/tuning.hpp"

namespace splatkiln::cuda {

#ifndef SPLATKILN_HOST_CUDA
template <class Body>
__global__ void __launch_bounds__(kThreadsPerBlock) run_each(size_t first, size_t end, Body body) {
  const size_t index = first + size_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x;
  if (index < end) body(index);
}
#endif

template <class T>
struct ValueAt {
  DeviceSpan<const T> values;

  __device__ T operator()(size_t index) const { return values[index]; }
};

// Neighbouring threads take neighbouring values.
template <class T, class Map, class Join>
struct JoinPart {
  size_t count;
  Map map;
  T identity;
  Join join;
  DeviceSpan<T> parts;

  __device__ void operator()(size_t part) const {
    T joined = identity;
    for (size_t i = part; i < count; i += parts.size()) joined = join(joined, map(i));
    parts[part] = joined;
  }
};

class Stream : public Runtime {
 public:
  template <class T>
  using Array = DeviceArray<T>;
  template <class T>
  using Span = DeviceSpan<T>;

  using Runtime::Runtime;

  template <class T>
  DeviceArray<T> array(size_t count) {
    return {*this, count};
  }

  template <class T>
  DeviceArray<T> zeros(size_t count) {
    DeviceArray<T> values(*this, count);
    set_to_zero(values.span().data_, count * sizeof(T));
    return values;
  }

  // How many of `count` items to take at a time. Larger slabs would fill a GPU no better.
  [[nodiscard]] size_t slab_size(size_t count, size_t item_bytes) const {
    constexpr uint64_t kMostBytes = uint64_t{256} << 20;
    return std::max<size_t>(1,
                            std::min(count, std::min(available_bytes(), kMostBytes) / item_bytes));
  }

  // See core/cells.hpp. Under a small budget, memory counts for more than waits.
  [[nodiscard]] size_t spare_items() const {
    return std::min<uint64_t>(kSpareItems, available_bytes() / 1024);
  }

  // The caller's own array. None unless both its ends lie on this GPU.
  template <class T>
  std::optional<DeviceSpan<const T>> borrow(const T* first, size_t count) const {
    if (count > 0 && !(holds(first) && holds(first + count - 1))) return std::nullopt;
    return DeviceSpan<const T>(first, count);
  }

  // Sets each element to item(index), which runs on the host's threads.
  template <class T, class Item>
  void upload_each(DeviceSpan<T> to, const Item& item) {
    upload_items(to.data_, to.size(), sizeof(T), [&](size_t begin, size_t end, void* staging) {
      for (size_t i = begin; i < end; ++i) static_cast<T*>(staging)[i - begin] = item(i);
    });
  }

  template <class T>
  void upload(DeviceSpan<T> to, std::span<const T> values) {
    upload_items(to.data_, to.size(), sizeof(T), [&](size_t begin, size_t end, void* staging) {
      std::copy_n(&values[begin], end - begin, static_cast<T*>(staging));
    });
  }

  template <class T>
  DeviceArray<T> to_device(std::span<const T> values) {
    DeviceArray<T> copy(*this, values.size());
    upload(copy.span(), values);
    return copy;
  }

  // Calls take(first, values) for each piece while it lies in pinned memory, on the host's threads.
  template <class T, class Take>
  void download_pieces(DeviceSpan<T> from, const Take& take) {
    download_items(from.data_, from.size(), sizeof(T),
                   [&](size_t begin, size_t end, void* staging) {
                     take(begin, std::span(static_cast<const T*>(staging), end - begin));
                   });
  }

  template <class T>
  void download(DeviceSpan<T> from, std::remove_const_t<T>* to) {
    download_pieces(from, [to](size_t first, std::span<const T> piece) {
      std::copy(piece.begin(), piece.end(), to + first);
    });
  }

  template <class T>
  HostArray<T> to_host(const DeviceArray<T>& values) {
    HostArray<T> copy(values.size());
    download(values.span(), copy.data());
    return copy;
  }

  // Waits for the work before it.
  template <class T>
  T read(const DeviceArray<T>& values, size_t index) {
    T value{};
    download(values.span().subspan(index, 1), &value);
    return value;
  }

  template <class T>
  void copy(const DeviceArray<T>& from, DeviceSpan<T> to) {
    copy_on_device(to.data_, from.span().data_, from.size() * sizeof(T));
  }

  template <class Body>
  void for_each(size_t count, const Body& body) {
    for (size_t first = 0; first < count; first += kMostThreadsPerLaunch) {
      const size_t end = std::min(count, first + kMostThreadsPerLaunch);
#ifdef SPLATKILN_HOST_CUDA
      enqueue(Work::kKernel, [&] { host_cuda::for_each(first, end, body); });
#else
      launch(run_each<Body>, ceil_div(end - first, kThreadsPerBlock), kThreadsPerBlock, first, end,
             body);
#endif
    }
  }

  template <class Body>
  void for_each_heavy(size_t count, const Body& body) {
    for_each(count, body);
  }

  // Not CUB's: its scratch memory grows with the GPU, which a small budget and the host build
  // cannot allow for.
  template <class T, class Map, class Join>
  T reduce(size_t count, const Map& map, const T& identity, const Join& join) {
    if (count == 0) return identity;
    auto parts = array<T>(ceil_div(count, kValuesPerPart));
    for_each(parts.size(), JoinPart<T, Map, Join>{count, map, identity, join, parts.span()});
    while (parts.size() > 1) {
      auto fewer = array<T>(ceil_div(parts.size(), kValuesPerPart));
      for_each(fewer.size(), JoinPart<T, ValueAt<T>, Join>{
                                 parts.size(), {parts.span()}, identity, join, fewer.span()});
      parts = std::move(fewer);
    }
    return read(parts, 0);
  }

  // Exclusive prefix sums in place, for the types that primitives.cu names.
  template <class T>
  void scan(DeviceArray<T>& values);

  // The same, and waits for the total.
  template <class T>
  T exclusive_scan(DeviceArray<T>& values) {
    if (values.size() == 0) return 0;
    // The last value before and after the scan: their sum is the total, for one wait.
    const T* const last = values.span().data_ + values.size() - 1;
    auto lasts = array<T>(2);
    copy_on_device(lasts.span().data_, last, sizeof(T));
    scan(values);
    copy_on_device(lasts.span().data_ + 1, last, sizeof(T));
    std::array<T, 2> on_host{};
    download(lasts.span(), on_host.data());
    return on_host[0] + on_host[1];
  }

  // For uint32_t and uint64_t values. Stable, by the low `key_bits` of the keys.
  template <class Value>
  void sort_pairs(DeviceArray<uint64_t>& keys, DeviceArray<Value>& values, int key_bits);

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), size_t blocks, unsigned threads,
              const Arguments&... arguments) {
    if (blocks == 0) return;
    enqueue(Work::kKernel, [&] {
#ifdef SPLATKILN_HOST_CUDA
      host_cuda::launch(blocks, threads, [&] { kernel(arguments...); });
#else
      kernel<<<static_cast<unsigned>(blocks), threads, 0, stream_>>>(arguments...);
#endif
    });
  }
};

}  // namespace splatkiln::cuda
