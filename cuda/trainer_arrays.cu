// A trainer's arrays, worked on in the GPU's memory where they lie. They are never copied whole: a
// list names the rows that are not broken, and the stages read through it.
#include "core/faults.hpp"
#include "cuda/resident_splats.cuh"
#include "cuda/run_stage.cuh"

namespace splatkiln::cuda {
namespace {

// The worst of a splat's coefficients.
constexpr uint32_t kClipped = 1;
constexpr uint32_t kNotFinite = 2;

// A thread a coefficient, so that neighbouring threads read neighbouring floats.
struct MarkHarmonics {
  DeviceArrays arrays;
  DeviceSpan<uint32_t> marks;

  __device__ void operator()(size_t item) const {
    const size_t splat = item / arrays.sh_columns();
    const auto within = static_cast<uint32_t>(item % arrays.sh_columns());
    const float value = arrays.shN(splat, within / 3, within % 3);
    if (value <= kFarBeyondShLimit && -value <= kFarBeyondShLimit) return;
    atomicMax(&marks[splat], is_finite(value) ? kClipped : kNotFinite);
  }
};

// After a count for each fault.
constexpr size_t kClippedCount = kFaultNames.size();

// Replaces each mark with 1 if the splat is valid, and else 0.
struct JudgeSplat {
  DeviceArrays arrays;
  DeviceSpan<uint32_t> marks;
  DeviceSpan<uint32_t> counts;

  __device__ void operator()(size_t splat) const {
    Fault fault = fault_of(arrays.splat(splat));
    if (fault == Fault::kNone && marks[splat] == kNotFinite) fault = Fault::kHarmonics;
    if (fault != Fault::kNone) {
      atomicAdd(&counts[static_cast<size_t>(fault)], 1U);
    } else if (marks[splat] == kClipped) {
      atomicAdd(&counts[kClippedCount], 1U);
    }
    marks[splat] = fault == Fault::kNone ? 1 : 0;
  }
};

struct ListValid {
  DeviceSpan<const uint32_t> valid_before;  // with one more entry than there are splats
  DeviceSpan<uint32_t> rows;

  __device__ void operator()(size_t splat) const {
    if (valid_before[splat + 1] != valid_before[splat])
      rows[valid_before[splat]] = static_cast<uint32_t>(splat);
  }
};

struct QuantizeHarmonic {
  SplatReader splats;
  DeviceSpan<const uint32_t> order;
  DeviceSpan<uint8_t> bytes;

  // A slab has fewer than 2^32 bytes, and dividing in 32 bits takes a fraction of the time.
  __device__ void operator()(size_t index) const {
    const auto i = static_cast<uint32_t>(index);
    const uint32_t columns = splats.arrays.sh_columns();
    bytes[i] =
        quantize_sh(splats.arrays.harmonic(splats.row_in_arrays(order[i / columns]), i % columns));
  }
};

// These two say what item i of a long array is.
struct SplatAt {
  DeviceArrays arrays;

  __device__ Splat operator()(size_t i) const { return arrays.splat(i); }
};

struct HarmonicAt {
  DeviceArrays arrays;

  __device__ float operator()(size_t i) const {
    return arrays.harmonic(i / arrays.sh_columns(), static_cast<uint32_t>(i % arrays.sh_columns()));
  }
};

template <class T, class Item>
struct FillSlab {
  Item item;
  size_t first;
  DeviceSpan<T> slab;

  __device__ void operator()(size_t i) const { slab[i] = item(first + i); }
};

template <class T, class Item>
HostArray<T> download_all(Stream& stream, size_t count, const Item& item) {
  if (count == 0) return {};
  HostArray<T> values(count);
  auto buffer = stream.array<T>(stream.slab_size(count, sizeof(T)));
  for (size_t first = 0; first < count; first += buffer.size()) {
    const auto slab = buffer.span().subspan(0, std::min(buffer.size(), count - first));
    stream.for_each(slab.size(), FillSlab<T, Item>{item, first, slab});
    stream.download(slab, &values[first]);
  }
  return values;
}

DeviceArrays checked_arrays(const Stream& stream, int gpu,
                            const StridedSplats<const float*>& given) {
  const auto one = [&](const char* name, const StridedArray<const float*>& array, size_t width,
                       size_t depth) {
    const std::array<size_t, 3> shape{given.count, width, depth};
    int64_t lowest = 0;
    int64_t highest = 0;
    for (size_t axis = 0; width > 0 && axis < 3; ++axis) {
      const int64_t reach = static_cast<int64_t>(shape[axis] - 1) * array.strides[axis];
      (reach < 0 ? lowest : highest) += reach;
    }
    const auto span = stream.borrow(array.values + lowest, width == 0 ? 0 : highest - lowest + 1);
    if (span) return StridedArray<DeviceSpan<const float>>{*span, -lowest, array.strides};
    throw UsageError(std::string(name) + ": it doesn't lie in the memory of GPU " +
                     std::to_string(gpu) + "; put all arrays there, and check the strides");
  };
  return {one("means", given.means, 3, 1),
          one("scales", given.scales, 3, 1),
          one("quats", given.quats, 4, 1),
          one("opacities", given.opacities, 1, 1),
          one("sh0", given.sh0, 3, 1),
          one("shN", given.shN, given.coefficients, 3),
          given.count,
          given.coefficients};
}

class ValidSplats : public DeviceSplats, public Resident {
 public:
  // No rows stand for all.
  ValidSplats(Stream& stream, const DeviceArrays& arrays, DeviceArray<uint32_t> rows)
      : stream_(stream), rows_(std::move(rows)), reader_{{}, arrays, rows_.span()} {}

  [[nodiscard]] std::optional<SplatReader> reader_on(const Stream& stream) const override {
    return &stream == &stream_ ? std::optional(reader_) : std::nullopt;
  }

  [[nodiscard]] size_t size() const override { return reader_.size(); }

  [[nodiscard]] HostArray<Splat> download(std::span<const uint32_t> rows) const override {
    const auto turn = stream_.take_turn();
    return download_rows(stream_, reader_, rows);
  }

  void send_harmonics(const Ordering& order, const HarmonicsSink& sink,
                      Progress& progress) const override {
    const size_t width = reader_.arrays.sh_columns();
    if (width == 0) return;
    run_in_stage(stream_, Stage::kWrite, progress, [&] {
      const size_t slab_rows = stream_.slab_size(size(), width + sizeof(uint32_t));
      auto buffer = stream_.array<uint8_t>(slab_rows * width);
      for (size_t first = 0; first < size(); first += slab_rows) {
        DeviceArray<uint32_t> uploaded_rows;
        const auto rows = rows_on_device(stream_, order, first, std::min(slab_rows, size() - first),
                                         uploaded_rows);
        const auto bytes = buffer.span().subspan(0, rows.size() * width);
        stream_.for_each(bytes.size(), QuantizeHarmonic{reader_, rows, bytes});
        stream_.download_pieces(bytes, [&](size_t begin, std::span<const uint8_t> piece) {
          sink(first * width + begin, piece);
        });
        progress.advance(static_cast<double>(rows.size()) / static_cast<double>(size()));
      }
    });
  }

 private:
  Stream& stream_;
  DeviceArray<uint32_t> rows_;
  SplatReader reader_;
};

}  // namespace

BorrowedSplats borrow_arrays(Stream& stream, int gpu, const StridedSplats<const float*>& given) {
  const DeviceArrays arrays = checked_arrays(stream, gpu, given);
  auto marks = stream.zeros<uint32_t>(arrays.count + 1);
  auto counts = stream.zeros<uint32_t>(kClippedCount + 1);
  stream.for_each(arrays.count * arrays.sh_columns(), MarkHarmonics{arrays, marks.span()});
  stream.for_each(arrays.count, JudgeSplat{arrays, marks.span(), counts.span()});
  const HostArray<uint32_t> on_host = stream.to_host(counts);

  BorrowedSplats borrowed;
  std::copy_n(on_host.data(), borrowed.dropped.size(), borrowed.dropped.begin());
  borrowed.clipped = on_host[kClippedCount];
  size_t valid = arrays.count;
  for (const uint64_t dropped : borrowed.dropped) valid -= dropped;
  if (valid == 0) return borrowed;
  DeviceArray<uint32_t> rows;
  if (valid < arrays.count) {
    rows = stream.array<uint32_t>(valid);
    stream.scan(marks);
    stream.for_each(arrays.count, ListValid{marks.span(), rows.span()});
  }
  borrowed.valid = std::make_unique<ValidSplats>(stream, arrays, std::move(rows));
  return borrowed;
}

void download_arrays(Stream& stream, int gpu, const StridedSplats<const float*>& given,
                     Scene& scene) {
  const DeviceArrays arrays = checked_arrays(stream, gpu, given);
  scene.splats = download_all<Splat>(stream, arrays.count, SplatAt{arrays});
  scene.sh_floats =
      download_all<float>(stream, arrays.count * arrays.sh_columns(), HarmonicAt{arrays});
}

}  // namespace splatkiln::cuda
