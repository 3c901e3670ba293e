// CUB's device-wide scan and sort. CUB doesn't compile for the host, so the host build takes
// Thrust's equivalents here, and here alone.
#include "cuda/stream.cuh"

#ifdef SPLATKILN_HOST_CUDA
#include <thrust/scan.h>
#include <thrust/sort.h>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace splatkiln::cuda {

template <class T>
T Stream::exclusive_scan(DeviceArray<T>& values) {
  const size_t count = values.size();
  if (count == 0) return 0;
  T* const data = values.span().data_;
  // The last value before and after the scan: their sum is the total, for one wait.
  auto lasts = array<T>(2);
  copy_on_device(lasts.span().data_, data + count - 1, sizeof(T));
#ifdef SPLATKILN_HOST_CUDA
  run_thrust([&](auto policy) { thrust::exclusive_scan(policy, data, data + count, data); });
#else
  size_t bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, data, count, stream_), "planning a scan");
  auto scratch = array<char>(bytes);
  timed(Work::kKernel, [&] {
    check(cub::DeviceScan::ExclusiveSum(scratch.span().data_, bytes, data, count, stream_),
          "scanning");
  });
#endif
  copy_on_device(lasts.span().data_ + 1, data + count - 1, sizeof(T));
  std::array<T, 2> on_host{};
  download(lasts.span(), on_host.data());
  return on_host[0] + on_host[1];
}

template <class Value>
void Stream::sort_pairs(DeviceArray<uint64_t>& keys, DeviceArray<Value>& values, int key_bits) {
  // With a 32-bit count, CUB's kernel for sm_120 spills registers.
  const uint64_t count = keys.size();
  if (count == 0) return;
  auto spare_keys = array<uint64_t>(count);
  auto spare_values = array<Value>(count);
#ifdef SPLATKILN_HOST_CUDA
  uint64_t* const first = keys.span().data_;
  const auto is_before = [unused = 64 - key_bits](uint64_t a, uint64_t b) {
    return a << unused < b << unused;
  };
  run_thrust([&](auto policy) {
    thrust::stable_sort_by_key(policy, first, first + count, values.span().data_, is_before);
  });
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
  timed(Work::kKernel, [&] { sort(scratch.span().data_); });
  if (key_buffers.selector != 0) keys = std::move(spare_keys);
  if (value_buffers.selector != 0) values = std::move(spare_values);
#endif
}

template uint32_t Stream::exclusive_scan(DeviceArray<uint32_t>&);
template uint64_t Stream::exclusive_scan(DeviceArray<uint64_t>&);
template void Stream::sort_pairs(DeviceArray<uint64_t>&, DeviceArray<uint32_t>&, int);
template void Stream::sort_pairs(DeviceArray<uint64_t>&, DeviceArray<uint64_t>&, int);

}  // namespace splatkiln::cuda
