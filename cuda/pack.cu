// One block of threads a chunk: its ranges, then each splat's four words.
//
// Splats on the GPU are gathered by the kernel. Others must pass through a pinned buffer anyway, so
// the host puts them there in their final order, and a slab of any size stands by itself.
#include "cuda/resident_splats.cuh"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

// Ranges are found in two steps: over each group of splats, then over the groups.
constexpr unsigned kGroupSplats = 32;
constexpr unsigned kGroups = kChunkSplats / kGroupSplats;
constexpr unsigned kRangeEnds = 2 * kRangedChannels;

// Both steps go in the splats' order, because between +0 and -0 the earlier one must win.
__device__ float extreme_of(const float* values, unsigned count, bool greatest) {
  float extreme = values[0];
  for (unsigned i = 1; i < count; ++i) {
    extreme = greatest ? greater(extreme, values[i]) : lesser(extreme, values[i]);
  }
  return extreme;
}

// An uploaded splat is read in parts, by neighbouring threads, so that a warp asks for a few whole
// splats at a time, and not for 8 bytes from each of 32 distant ones.
struct alignas(8) SplatPart {
  std::array<float, 2> floats;
};
constexpr unsigned kSplatParts = sizeof(Splat) / sizeof(SplatPart);

// The splats to pack, in their final order.
struct OrderedSplats {
  SplatReader splats;
  DeviceSpan<const SplatPart> uploaded_parts;
  DeviceSpan<const uint32_t> order;  // empty if they lie in it already
  size_t count;

  // Places past the end repeat the last splat, which changes no range.
  [[nodiscard]] __device__ size_t row(size_t place) const {
    place = lesser(place, count - 1);
    return order.empty() ? place : order[place];
  }
};

// All threads of the block call it.
__device__ Splat load_own_splat(const OrderedSplats& ordered) {
  __shared__ std::array<SplatPart, kChunkSplats * kSplatParts> staged;

  const size_t first = size_t{blockIdx.x} * kChunkSplats;
  if (!ordered.splats.is_uploaded()) return ordered.splats[ordered.row(first + threadIdx.x)];
#pragma unroll
  for (unsigned turn = 0; turn < kSplatParts; ++turn) {
    const unsigned part = turn * kChunkSplats + threadIdx.x;
    staged[part] = ordered.uploaded_parts[ordered.row(first + part / kSplatParts) * kSplatParts +
                                          part % kSplatParts];
  }
  __syncthreads();

  std::array<SplatPart, kSplatParts> own{};
  for (unsigned part = 0; part < kSplatParts; ++part)
    own[part] = staged[threadIdx.x * kSplatParts + part];
  return bits_as<Splat>(own);
}

__global__ void __launch_bounds__(kChunkSplats)
    pack_chunk(OrderedSplats ordered, DeviceSpan<const OpacityTable> opacity,
               DeviceSpan<ChunkRanges> chunks, DeviceSpan<PackedSplat> packed) {
  // The padding puts the groups that a warp scans into different banks.
  __shared__ std::array<std::array<float, kGroupSplats + 1>, size_t{kRangedChannels} * kGroups>
      groups;
  __shared__ std::array<std::array<float, kGroups>, kRangeEnds> group_extremes;
  __shared__ ChunkRanges ranges;

  const unsigned thread = threadIdx.x;
  const size_t place = size_t{blockIdx.x} * kChunkSplats + thread;
  const Splat splat = load_own_splat(ordered);
  const Channels channels = ranged_channels(splat);
  for (unsigned channel = 0; channel < kRangedChannels; ++channel) {
    groups[channel * kGroups + thread / kGroupSplats][thread % kGroupSplats] = channels[channel];
  }
  __syncthreads();

  if (thread < kRangeEnds * kGroups) {
    const unsigned end = thread / kGroups;
    group_extremes[end][thread % kGroups] =
        extreme_of(groups[end / 2 * kGroups + thread % kGroups].data(), kGroupSplats, end % 2 == 1);
  }
  __syncthreads();

  if (thread < kRangeEnds) {
    const auto channel = static_cast<int>(thread / 2);
    const bool greatest = thread % 2 == 1;
    const int index = greatest ? ChunkRanges::max_index(channel) : ChunkRanges::min_index(channel);
    const float end =
        range_end(channel, extreme_of(group_extremes[thread].data(), kGroups, greatest));
    ranges.values[index] = end;
    chunks[blockIdx.x].values[index] = end;
  }
  __syncthreads();

  if (place < ordered.count) packed[place] = pack_splat(splat, ranges, opacity[0]);
}

void upload_in_order(Stream& stream, const Splat* splats, std::span<const uint32_t> rows,
                     DeviceSpan<Splat> slab) {
  stream.upload_each(slab, [splats, rows](size_t i) {
    fetch_early(&splats[rows[std::min(i + kFetchAhead, rows.size() - 1)]]);
    return splats[rows[i]];
  });
}

}  // namespace

HostArray<ChunkRanges> pack_chunks(Stream& stream, SplatView splats, const Ordering& order,
                                   const PackedSink& sink, Progress& progress) {
  const std::optional<SplatReader> resident = resident_reader(stream, splats);
  const size_t total = order.rows.size();
  HostArray<ChunkRanges> all_chunks(ceil_div(total, kChunkSplats));
  const auto opacity = stream.to_device(std::span(&opacity_table(), 1));
  const size_t splat_bytes = sizeof(PackedSplat) + (resident ? sizeof(uint32_t) : sizeof(Splat));
  auto chunks = stream.array<ChunkRanges>(
      stream.slab_size(all_chunks.size(), kChunkSplats * splat_bytes + sizeof(ChunkRanges)));
  auto packed = stream.array<PackedSplat>(chunks.size() * kChunkSplats);
  auto slab = stream.array<Splat>(resident ? 0 : packed.size());
  for (size_t first = 0; first < total; first += packed.size()) {
    const size_t count = std::min(packed.size(), total - first);
    const size_t chunk_count = ceil_div(count, kChunkSplats);
    DeviceArray<uint32_t> uploaded_rows;
    OrderedSplats ordered{resident.value_or(SplatReader{slab.span()}), {}, {}, count};
    ordered.uploaded_parts = ordered.splats.uploaded.parts<SplatPart>();
    if (resident) {
      ordered.order = rows_on_device(stream, order, first, count, uploaded_rows);
    } else {
      upload_in_order(stream, splats.host.data(), order.rows.span().subspan(first, count),
                      slab.span().subspan(0, count));
    }
    stream.launch(pack_chunk, chunk_count, kChunkSplats, ordered, opacity.span(), chunks.span(),
                  packed.span());
    stream.download(chunks.span().subspan(0, chunk_count), &all_chunks[first / kChunkSplats]);
    stream.download_pieces(
        packed.span().subspan(0, count),
        [&](size_t begin, std::span<const PackedSplat> piece) { sink(first + begin, piece); });
    progress.advance(static_cast<double>(count) / static_cast<double>(total));
  }
  return all_chunks;
}

}  // namespace splatkiln::cuda
