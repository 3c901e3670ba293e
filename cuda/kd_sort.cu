// The kd order, a level at a time. The GPU bounds each run of 256 places and moves the splats; the
// host picks the cuts from those bounds, which are a few hundred kilobytes for a million splats.
#include <vector>

#include "core/kd_split.hpp"
#include "cpu/kd_sort.hpp"
#include "cuda/stages.cuh"

namespace splatkiln::cuda {
namespace {

// While floaters are sorted out, CUB's scratch included.
constexpr size_t kKdBytesPerSplat = 100;
// Threads that share the bounding of one chunk.
constexpr size_t kLanes = 16;

// The cut of a chunk's node. Nothing moves if `middle` is `begin`.
struct ChunkCut {
  uint32_t begin;
  uint32_t middle;
  int axis;
};

struct MakePoint {
  SplatReader splats;
  DeviceSpan<KdPoint> points;
  DeviceSpan<uint8_t> shades;

  __device__ void operator()(size_t i) const {
    const Splat splat = splats[i];
    points[i] = kd_point(splat, i);
    shades[i] = kd_shade(splat);
  }
};

template <class Key>
struct WriteKey {
  Key key;
  DeviceSpan<const KdPoint> points;
  DeviceSpan<uint64_t> keys;
  DeviceSpan<uint32_t> splats;

  // Without the splat's number, whose order a stable sort keeps.
  __device__ void operator()(size_t i) const {
    const uint32_t splat = points[i].splat;
    keys[splat] = key(points[i]) >> 32;
    splats[splat] = splat;
  }
};

struct Gather {
  DeviceSpan<const KdPoint> points;
  DeviceSpan<const uint32_t> splats;
  DeviceSpan<KdPoint> list;

  __device__ void operator()(size_t i) const { list[i] = points[splats[i]]; }
};

struct TakePosition {
  DeviceSpan<const KdPoint> points;
  DeviceSpan<Float3> positions;

  __device__ void operator()(size_t i) const { positions[i] = points[i].position; }
};

struct OctavesOf {
  DistanceKey key;
  DeviceSpan<const KdPoint> points;

  SPLATKILN_HD Octaves operator()(size_t i) const { return key.octaves(points[i]); }
};

struct CountFar {
  DistanceKey key;
  uint32_t octave;
  DeviceSpan<const KdPoint> points;

  SPLATKILN_HD uint64_t operator()(size_t i) const {
    return key.octave(points[i]) >= octave ? 1 : 0;
  }
};

struct BoundLane {
  DeviceSpan<const KdPoint> list;
  DeviceSpan<Box<float>> lanes;

  __device__ void operator()(size_t lane) const {
    const size_t first = lane / kLanes * kChunkSplats;
    const size_t end = lesser(first + kChunkSplats, list.size());
    Box<float> box;
    for (size_t i = first + lane % kLanes; i < end; i += kLanes) {
      const KdPoint point = list[i];
      box = Enclose()(box, {point.position, point.position});
    }
    lanes[lane] = box;
  }
};

struct JoinLanes {
  DeviceSpan<const Box<float>> lanes;
  DeviceSpan<Box<float>> chunks;

  __device__ void operator()(size_t chunk) const {
    Box<float> box;
    for (size_t lane = 0; lane < kLanes; ++lane) box = Enclose()(box, lanes[chunk * kLanes + lane]);
    chunks[chunk] = box;
  }
};

struct FindPivot {
  DeviceSpan<const ChunkCut> cuts;
  DeviceSpan<const KdPoint> along_x;
  DeviceSpan<const KdPoint> along_y;
  DeviceSpan<const KdPoint> along_z;
  DeviceSpan<uint64_t> pivots;

  __device__ void operator()(size_t chunk) const {
    const ChunkCut cut = cuts[chunk];
    const auto list = cut.axis == 0 ? along_x : cut.axis == 1 ? along_y : along_z;
    pivots[chunk] = cut.middle == cut.begin ? 0 : AxisKey{cut.axis}(list[cut.middle]);
  }
};

struct IsBeforeCut {
  DeviceSpan<const ChunkCut> cuts;
  DeviceSpan<const uint64_t> pivots;

  __device__ bool operator()(const KdPoint& point, size_t chunk) const {
    return AxisKey{cuts[chunk].axis}(point) < pivots[chunk];
  }
};

struct IsBeforeDistance {
  DistanceKey key;
  uint64_t pivot;

  __device__ bool operator()(const KdPoint& point, size_t /*chunk*/) const {
    return key(point) < pivot;
  }
};

template <class IsFirst>
struct FlagFirst {
  IsFirst is_first;
  DeviceSpan<const KdPoint> list;
  DeviceSpan<uint32_t> flags;

  __device__ void operator()(size_t i) const {
    flags[i] = is_first(list[i], i / kChunkSplats) ? 1 : 0;
  }
};

template <class IsFirst>
struct MoveToHalf {
  IsFirst is_first;
  DeviceSpan<const ChunkCut> cuts;
  DeviceSpan<const uint32_t> firsts_before;
  DeviceSpan<const KdPoint> list;
  DeviceSpan<KdPoint> moved;

  __device__ void operator()(size_t i) const {
    const ChunkCut cut = cuts[i / kChunkSplats];
    const KdPoint point = list[i];
    const size_t firsts = firsts_before[i] - firsts_before[cut.begin];
    const size_t seconds = i - cut.begin - firsts;
    moved[is_first(point, i / kChunkSplats) ? cut.begin + firsts : cut.middle + seconds] = point;
  }
};

struct KeyInChunk {
  DeviceSpan<const KdPoint> along_x;
  DeviceSpan<const uint8_t> shades;
  DeviceSpan<uint64_t> keys;
  DeviceSpan<uint32_t> splats;

  __device__ void operator()(size_t i) const {
    splats[i] = along_x[i].splat;
    keys[i] = i / kChunkSplats << 8 | shades[splats[i]];
  }
};

// Each list is as long as the first.
HostArray<Box<float>> bound_chunks(Stream& stream, std::span<const DeviceArray<KdPoint>> lists) {
  const size_t chunks = ceil_div(lists[0].size(), kChunkSplats);
  auto lanes = stream.array<Box<float>>(chunks * kLanes);
  auto bounds = stream.array<Box<float>>(lists.size() * chunks);
  for (size_t list = 0; list < lists.size(); ++list) {
    stream.for_each(lanes.size(), BoundLane{lists[list].span(), lanes.span()});
    stream.for_each(chunks, JoinLanes{lanes.span(), bounds.span().subspan(list * chunks, chunks)});
  }
  return stream.to_host(bounds);
}

struct Sorted {
  DeviceArray<uint32_t> order;
  double squared_steps;
};

Sorted by_morton_code(Stream& stream, DeviceSpan<const KdPoint> points) {
  auto positions = stream.array<Float3>(points.size());
  stream.for_each(points.size(), TakePosition{points, positions.span()});
  DeviceArray<uint32_t> order = morton_places(stream, positions.span(), std::nullopt);
  auto list = stream.array<KdPoint>(points.size());
  stream.for_each(points.size(), Gather{points, order.span(), list.span()});
  return {std::move(order), squared_steps(bound_chunks(stream, {&list, 1}).span(), points.size())};
}

class KdSorter : KdLists {
 public:
  KdSorter(Stream& stream, DeviceArray<KdPoint> points)
      : stream_(stream),
        count_(points.size()),
        chunks_(ceil_div(count_, kChunkSplats)),
        spare_(std::move(points)) {
    for (int axis = 0; axis < 3; ++axis) {
      const DeviceArray<uint32_t> splats = sorted_by(AxisKey{axis});
      lists_[axis] = stream.array<KdPoint>(count_);
      stream.for_each(count_, Gather{spare_.span(), splats.span(), lists_[axis].span()});
    }
  }

  Sorted sort(DeviceSpan<const uint8_t> shades) && {
    std::vector<KdNode> open{{0, count_, 0}};
    if (const std::optional<FloaterCut> cut = choose_floater_cut(*this, count_)) {
      cut_off(*cut);
      const std::array<KdNode, 2> halves = open[0].halves(cut->middle);
      open = {halves[0], halves[1]};
    }
    while (true) {
      std::erase_if(open, [](const KdNode& node) { return node.is_chunk(); });
      if (open.empty()) break;
      open = split(open);
    }
    spare_ = {};
    auto keys = stream_.array<uint64_t>(count_);
    auto order = stream_.array<uint32_t>(count_);
    stream_.for_each(count_, KeyInChunk{lists_[0].span(), shades, keys.span(), order.span()});
    stream_.sort_pairs(keys, order, 8 + highest_bit(chunks_) + 1);
    return {std::move(order),
            squared_steps(bound_chunks(stream_, {lists_.data(), 1}).span(), count_)};
  }

 private:
  float coordinate(int axis, size_t place) override {
    return stream_.read(lists_[axis], place).position[axis];
  }

  Octaves octaves(const DistanceKey& key) override {
    return stream_.reduce(count_, OctavesOf{key, spare_.span()}, Octaves{}, JoinOctaves{});
  }

  size_t count_from_octave(const DistanceKey& key, uint32_t octave) override {
    return stream_.reduce(count_, CountFar{key, octave, spare_.span()}, uint64_t{0}, Add{});
  }

  // Until the first cut, the spare list holds the points in the scene's order.
  template <class Key>
  DeviceArray<uint32_t> sorted_by(const Key& key) {
    auto keys = stream_.array<uint64_t>(count_);
    auto splats = stream_.array<uint32_t>(count_);
    stream_.for_each(count_, WriteKey<Key>{key, spare_.span(), keys.span(), splats.span()});
    stream_.sort_pairs(keys, splats, 32);
    return splats;
  }

  void cut_off(const FloaterCut& cut) {
    const KdPoint pivot = stream_.read(spare_, stream_.read(sorted_by(cut.key), cut.middle));
    const std::vector cuts(chunks_, ChunkCut{0, static_cast<uint32_t>(cut.middle), 0});
    partition(stream_.to_device(std::span(cuts)), IsBeforeDistance{cut.key, cut.key(pivot)});
  }

  std::vector<KdNode> split(const std::vector<KdNode>& nodes) {
    const HostArray<Box<float>> all = bound_chunks(stream_, lists_);
    const KdBounds bounds{all.span(), all.span().subspan(chunks_), all.span().subspan(2 * chunks_)};
    std::vector<ChunkCut> cuts(chunks_, ChunkCut{0, 0, 0});
    for (size_t chunk = 0; chunk < chunks_; ++chunk)
      cuts[chunk].begin = cuts[chunk].middle = static_cast<uint32_t>(chunk * kChunkSplats);
    std::vector<KdNode> halves;
    for (const KdNode& node : nodes) {
      const KdCut cut = choose_cut(node, bounds);
      std::fill_n(
          &cuts[node.begin / kChunkSplats], ceil_div(node.size(), kChunkSplats),
          ChunkCut{static_cast<uint32_t>(node.begin), static_cast<uint32_t>(cut.middle), cut.axis});
      for (const KdNode& half : node.halves(cut.middle)) halves.push_back(half);
    }
    const auto on_device = stream_.to_device(std::span<const ChunkCut>(cuts));
    auto pivots = stream_.array<uint64_t>(chunks_);
    stream_.for_each(chunks_, FindPivot{on_device.span(), lists_[0].span(), lists_[1].span(),
                                        lists_[2].span(), pivots.span()});
    partition(on_device, IsBeforeCut{on_device.span(), pivots.span()});
    return halves;
  }

  template <class IsFirst>
  void partition(const DeviceArray<ChunkCut>& cuts, const IsFirst& is_first) {
    auto firsts = stream_.array<uint32_t>(count_);
    for (DeviceArray<KdPoint>& list : lists_) {
      stream_.for_each(count_, FlagFirst<IsFirst>{is_first, list.span(), firsts.span()});
      stream_.scan(firsts);
      stream_.for_each(count_, MoveToHalf<IsFirst>{is_first, cuts.span(), firsts.span(),
                                                   list.span(), spare_.span()});
      std::swap(list, spare_);
    }
  }

  Stream& stream_;
  size_t count_;
  size_t chunks_;
  std::array<DeviceArray<KdPoint>, 3> lists_;
  DeviceArray<KdPoint> spare_;
};

DeviceArray<uint32_t> kd_order_on_device(Stream& stream, DeviceArray<KdPoint> points,
                                         DeviceSpan<const uint8_t> shades) {
  if (shades.empty()) return {};
  Sorted morton = by_morton_code(stream, points.span());
  Sorted kd = KdSorter(stream, std::move(points)).sort(shades);
  return std::move(morton.squared_steps < kd.squared_steps ? morton.order : kd.order);
}

}  // namespace

DeviceArray<uint32_t> kd_order(Stream& stream, const SplatReader& splats) {
  auto points = stream.array<KdPoint>(splats.size());
  auto shades = stream.array<uint8_t>(splats.size());
  stream.for_each(points.size(), MakePoint{splats, points.span(), shades.span()});
  return kd_order_on_device(stream, std::move(points), shades.span());
}

HostArray<uint32_t> kd_order(Stream& stream, std::span<const Splat> splats) {
  // Every cut needs all splats of its node, so there are no slabs to take turns.
  if (splats.size() * kKdBytesPerSplat > stream.available_bytes() - stream.available_bytes() / 8)
    return cpu::kd_order(splats);
  auto points = stream.array<KdPoint>(splats.size());
  auto shades = stream.array<uint8_t>(splats.size());
  stream.upload_each(points.span(), [splats](size_t i) { return kd_point(splats[i], i); });
  stream.upload_each(shades.span(), [splats](size_t i) { return kd_shade(splats[i]); });
  return stream.to_host(kd_order_on_device(stream, std::move(points), shades.span()));
}

}  // namespace splatkiln::cuda
