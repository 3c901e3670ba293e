// CUB's device-wide scan and sort. CUB doesn't compile for the host, so the host build takes the
// standard library's here, and here alone.
#include "cuda/level_counts.hpp"
#include "cuda/stream.cuh"

#ifdef SPLATKILN_HOST_CUDA
#include <vector>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace splatkiln::cuda {
namespace {

struct Plus {
  template <class T>
  SPLATKILN_HD T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

}  // namespace

template <class T>
void Stream::scan(DeviceArray<T>& values) {
  const size_t count = values.size();
  if (count == 0) return;
  T* const data = values.span().data_;
#ifdef SPLATKILN_HOST_CUDA
  enqueue(Work::kKernel, [&] {
    const host_cuda::KernelScope scope;
    T sum{};
    for (size_t i = 0; i < count; ++i) sum = Plus()(sum, std::exchange(data[i], sum));
  });
#else
  size_t bytes = 0;
  const auto run = [&](void* scratch) {
    check(cub::DeviceScan::ExclusiveScan(scratch, bytes, data, data, Plus{}, T{}, count, stream_),
          "scanning");
  };
  run(nullptr);
  // For wide types, the CUB of early CUDA 12 reads scratch that it has not written. That does no
  // harm, but compute-sanitizer reports it.
  auto scratch = sizeof(T) > sizeof(uint64_t) ? zeros<char>(bytes) : array<char>(bytes);
  enqueue(Work::kKernel, [&] { run(scratch.span().data_); });
#endif
}

template <class Value>
void Stream::sort_pairs(DeviceArray<uint64_t>& keys, DeviceArray<Value>& values, int key_bits) {
  // With a 32-bit count, CUB's kernel for sm_120 spills registers.
  const uint64_t count = keys.size();
  if (count == 0) return;
  auto spare_keys = array<uint64_t>(count);
  auto spare_values = array<Value>(count);
#ifdef SPLATKILN_HOST_CUDA
  enqueue(Work::kKernel, [&] {
    const host_cuda::KernelScope scope;
    std::vector<std::pair<uint64_t, size_t>> order(count);
    for (size_t i = 0; i < count; ++i) order[i] = {keys.span()[i] << (64 - key_bits), i};
    std::sort(order.begin(), order.end());
    for (size_t i = 0; i < count; ++i) {
      spare_keys.span()[i] = keys.span()[order[i].second];
      spare_values.span()[i] = values.span()[order[i].second];
    }
  });
  keys = std::move(spare_keys);
  values = std::move(spare_values);
#else
  cub::DoubleBuffer<uint64_t> key_buffers(keys.span().data_, spare_keys.span().data_);
  cub::DoubleBuffer<Value> value_buffers(values.span().data_, spare_values.span().data_);
  size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers, count, 0,
                                          key_bits, stream_),
          "sorting");
  };
  sort(nullptr);
  auto scratch = array<char>(bytes);
  enqueue(Work::kKernel, [&] { sort(scratch.span().data_); });
  if (key_buffers.selector != 0) keys = std::move(spare_keys);
  if (value_buffers.selector != 0) values = std::move(spare_values);
#endif
}

template void Stream::scan(DeviceArray<uint32_t>&);
template void Stream::scan(DeviceArray<uint64_t>&);
template void Stream::scan(DeviceArray<LevelCounts>&);
template void Stream::sort_pairs(DeviceArray<uint64_t>&, DeviceArray<uint32_t>&, int);
template void Stream::sort_pairs(DeviceArray<uint64_t>&, DeviceArray<uint64_t>&, int);

}  // namespace splatkiln::cuda
