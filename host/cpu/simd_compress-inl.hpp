// SIMD versions of core/quantize.hpp. No include guard: kernels_simd.cpp includes it per target.

HWY_BEFORE_NAMESPACE();
namespace splatkiln::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Calls visit(tag, values, row, column) over all values; a row's last vector overlaps the one
// before. Returns their magnitude. The copies stay in registers while bytes are stored.
template <size_t kMostLanes, class Visit>
HWY_INLINE float visit_rows_by(FloatRows rows, Visit visit) {
  const hn::CappedTag<float, kMostLanes> d;
  const size_t lanes = hn::Lanes(d);
  const size_t last = rows.width - lanes;
  const hn::RebindToSigned<decltype(d)> di;
  auto greatest = hn::Zero(di);
  for (size_t row = 0; row < rows.count; ++row) {
    const float* values = rows.data + row * rows.stride;
    for (size_t next = 0; next < rows.width; next += lanes) {
      const size_t column = std::min(next, last);
      const auto vector = hn::LoadU(d, values + column);
      greatest = hn::Max(greatest, hn::BitCast(di, hn::Abs(vector)));
      visit(d, vector, row * rows.width + column);
    }
  }
  return bits_as<float>(hn::GetLane(hn::MaxOfLanes(di, greatest)));
}

template <class Visit>
HWY_INLINE float visit_rows(const FloatRows& rows, const Visit& visit) {
  return rows.width < 16 ? visit_rows_by<8>(rows, visit) : visit_rows_by<16>(rows, visit);
}

struct IgnoreValues {
  template <class D>
  HWY_INLINE void operator()(D /*tag*/, hn::Vec<D> /*values*/, size_t /*place*/) const {}
};

struct StoreShBytes {
  uint8_t* bytes;

  // Exact in floats. The tiny addend stands for the rounding in doubles, which takes a
  // coefficient just below zero to byte 128.
  template <class D>
  HWY_INLINE void operator()(D d, hn::Vec<D> values, size_t place) const {
    const hn::Rebind<int32_t, D> di;
    const hn::Rebind<uint8_t, D> db;
    const auto steps = hn::Floor(hn::MulAdd(values, hn::Set(d, 32), hn::Set(d, 0x1p-47F)));
    const auto bounded = hn::Min(hn::Max(steps, hn::Set(d, -128)), hn::Set(d, 127));
    // Adding this leaves the byte in the low bits.
    const auto biased = hn::BitCast(di, hn::Add(bounded, hn::Set(d, 0x1p23F + 128)));
    hn::StoreU(hn::DemoteTo(db, hn::And(biased, hn::Set(di, 0xff))), db, bytes + place);
  }
};

inline float magnitude(const FloatRows& rows) { return visit_rows(rows, IgnoreValues{}); }

// NOLINTNEXTLINE(readability-non-const-parameter): the functor writes through it
inline float quantize_sh_rows(const FloatRows& rows, uint8_t* bytes) {
  return visit_rows(rows, StoreShBytes{bytes});
}

using Doubles = hn::ScalableTag<double>;
using DoubleVec = hn::Vec<Doubles>;
// As many lanes as Doubles.
using HalfFloats = hn::Rebind<float, Doubles>;
using HalfWords = hn::Rebind<int32_t, Doubles>;
using HalfWordVec = hn::Vec<HalfWords>;

// A chunk as a structure of arrays, padded with copies of its last splat.
struct alignas(64) ChunkColumns {
  using Column = std::array<float, kChunkSplats>;
  std::array<Column, kRangedChannels> channels;
  std::array<Column, 4> rotation;
  std::array<int32_t, kChunkSplats> opacity_byte;
};

// Splats lie anywhere in the scene, and waiting for them takes as long as packing them. So half of
// the next chunk is fetched while this one is gathered, and half while it is packed.
HWY_INLINE void fetch_next(const Splat* splats, std::span<const uint32_t> order, size_t place) {
  fetch_early(&splats[order[std::min(kChunkSplats + place, order.size() - 1)]]);
}

inline void gather_columns(const Splat* splats, std::span<const uint32_t> order,
                           ChunkColumns& columns) {
  const OpacityTable& opacity = opacity_table();
  const size_t last = order.size() - 1;
  for (size_t place = 0; place < kChunkSplats; ++place) {
    if (place % 2 == 0) fetch_next(splats, order, place / 2);
    const Splat& splat = splats[order[std::min(place, last)]];
    for (int axis = 0; axis < 3; ++axis) {
      columns.channels[axis][place] = splat.position[axis];
      columns.channels[kFirstScaleChannel + axis][place] = splat.log_scale[axis];
      columns.channels[kFirstColourChannel + axis][place] = splat.f_dc[axis];
    }
    for (int k = 0; k < 4; ++k) columns.rotation[k][place] = splat.rotation[k];
    columns.opacity_byte[place] = static_cast<int32_t>(opacity.byte(splat.opacity_logit));
  }
}

HWY_INLINE DoubleVec load_doubles(const ChunkColumns::Column& column, size_t place) {
  return hn::PromoteTo(Doubles(), hn::Load(HalfFloats(), &column[place]));
}

inline void turn_into_base_colour(ChunkColumns::Column& f_dc) {
  const Doubles d;
  for (size_t i = 0; i < kChunkSplats; i += hn::Lanes(d)) {
    const auto colour = hn::Add(hn::Mul(load_doubles(f_dc, i), hn::Set(d, kShC0)), hn::Set(d, 0.5));
    hn::Store(hn::DemoteTo(HalfFloats(), colour), HalfFloats(), &f_dc[i]);
  }
}

inline void find_range(const ChunkColumns::Column& column, int channel, ChunkRanges& ranges) {
  const hn::ScalableTag<float> d;
  auto low = hn::Load(d, column.data());
  auto high = low;
  for (size_t i = 0; i < kChunkSplats; i += hn::Lanes(d)) {
    low = hn::Min(low, hn::Load(d, &column[i]));
    high = hn::Max(high, hn::Load(d, &column[i]));
  }
  const auto stored = [&](float extreme) {
    // If the extreme is zero, it takes the sign of the chunk's first zero.
    return range_end(channel, extreme == 0 ? *std::find(column.begin(), column.end(), 0) : extreme);
  };
  ranges.values[ChunkRanges::min_index(channel)] = stored(hn::GetLane(hn::MinOfLanes(d, low)));
  ranges.values[ChunkRanges::max_index(channel)] = stored(hn::GetLane(hn::MaxOfLanes(d, high)));
}

HWY_INLINE HalfWordVec quantize_fractions(DoubleVec fractions, double top) {
  const Doubles d;
  return hn::DemoteTo(HalfWords(), hn::Add(hn::Mul(fractions, hn::Set(d, top)), hn::Set(d, 0.5)));
}

// Shifts `words` up and puts a channel's field below.
template <int kBits>
HWY_INLINE HalfWordVec append_field(HalfWordVec words, const ChunkColumns& columns,
                                    const ChunkRanges& ranges, int channel, size_t place) {
  const Doubles d;
  const double low = ranges.min(channel);
  const double width = ranges.max(channel) - low;
  const auto values = load_doubles(columns.channels[channel], place);
  auto fractions = width < kNarrowestRange
                       ? hn::Zero(d)
                       : hn::Div(hn::Sub(values, hn::Set(d, low)), hn::Set(d, width));
  fractions =
      hn::IfThenElse(hn::Ge(values, hn::Set(d, ranges.max(channel))), hn::Set(d, 1), fractions);
  fractions = hn::IfThenZeroElse(hn::Le(values, hn::Set(d, low)), fractions);
  return hn::Or(hn::ShiftLeft<kBits>(words), quantize_fractions(fractions, (1 << kBits) - 1));
}

template <int kOuterBits, int kMiddleBits>
HWY_INLINE HalfWordVec pack_three(const ChunkColumns& columns, const ChunkRanges& ranges, int first,
                                  size_t place) {
  auto words = append_field<kOuterBits>(hn::Zero(HalfWords()), columns, ranges, first, place);
  words = append_field<kMiddleBits>(words, columns, ranges, first + 1, place);
  return append_field<kOuterBits>(words, columns, ranges, first + 2, place);
}

HWY_INLINE void keep_largest(DoubleVec component, double index, DoubleVec& largest,
                             DoubleVec& largest_index) {
  const auto is_larger = hn::Gt(hn::Abs(component), hn::Abs(largest));
  largest = hn::IfThenElse(is_larger, component, largest);
  largest_index = hn::IfThenElse(is_larger, hn::Set(Doubles(), index), largest_index);
}

HWY_INLINE HalfWordVec append_component(HalfWordVec words, DoubleVec component, DoubleVec factor) {
  const auto fractions = hn::Add(hn::Mul(component, factor), hn::Set(Doubles(), 0.5));
  return hn::Or(hn::ShiftLeft<10>(words), quantize_fractions(fractions, 1023));
}

HWY_INLINE HalfWordVec pack_rotations(const ChunkColumns& columns, size_t place) {
  const Doubles d;
  auto w = load_doubles(columns.rotation[0], place);
  auto x = load_doubles(columns.rotation[1], place);
  auto y = load_doubles(columns.rotation[2], place);
  auto z = load_doubles(columns.rotation[3], place);
  const auto squares =
      hn::Add(hn::Add(hn::Add(hn::Mul(w, w), hn::Mul(x, x)), hn::Mul(y, y)), hn::Mul(z, z));
  const auto inverse_length = hn::Div(hn::Set(d, 1), hn::Sqrt(squares));
  w = hn::Mul(w, inverse_length);
  x = hn::Mul(x, inverse_length);
  y = hn::Mul(y, inverse_length);
  z = hn::Mul(z, inverse_length);

  auto largest = w;
  auto index = hn::Zero(d);
  keep_largest(x, 1, largest, index);
  keep_largest(y, 2, largest, index);
  keep_largest(z, 3, largest, index);
  const auto factor = hn::CopySign(hn::Set(d, kHalfSqrt2), largest);
  auto words = hn::DemoteTo(HalfWords(), index);
  words = append_component(words, hn::IfThenElse(hn::Gt(index, hn::Set(d, 0)), w, x), factor);
  words = append_component(words, hn::IfThenElse(hn::Gt(index, hn::Set(d, 1)), x, y), factor);
  return append_component(words, hn::IfThenElse(hn::Gt(index, hn::Set(d, 2)), y, z), factor);
}

inline void pack_chunk(const Splat* splats, std::span<const uint32_t> order, ChunkRanges& ranges,
                       PackedSplat* packed) {
  ChunkColumns columns;
  gather_columns(splats, order, columns);
  for (int channel = 0; channel < kRangedChannels; ++channel) {
    if (channel >= kFirstColourChannel) turn_into_base_colour(columns.channels[channel]);
    find_range(columns.channels[channel], channel, ranges);
  }

  const HalfWords d;
  std::array<int32_t, 4 * kChunkSplats> words;
  const size_t count = std::min(order.size(), kChunkSplats);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    for (size_t k = 0; k < hn::Lanes(d); k += 2)
      fetch_next(splats, order, (kChunkSplats + i + k) / 2);
    const auto colour = pack_three<8, 8>(columns, ranges, kFirstColourChannel, i);
    hn::StoreInterleaved4(pack_three<11, 10>(columns, ranges, 0, i), pack_rotations(columns, i),
                          pack_three<11, 10>(columns, ranges, kFirstScaleChannel, i),
                          hn::Or(hn::ShiftLeft<8>(colour), hn::Load(d, &columns.opacity_byte[i])),
                          d, &words[4 * i]);
  }
  memcpy(packed, words.data(), count * sizeof(PackedSplat));
}

}  // namespace splatkiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
