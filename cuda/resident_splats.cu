#include "cuda/resident_splats.cuh"
#include "cuda/run_stage.cuh"

namespace splatkiln::cuda {
namespace {

struct PickSplat {
  SplatReader splats;
  DeviceSpan<const uint32_t> rows;
  DeviceSpan<Splat> picked;

  __device__ void operator()(size_t i) const { picked[i] = splats[rows[i]]; }
};

}  // namespace

std::optional<SplatReader> resident_reader(const Stream& stream, SplatView splats) {
  const auto* resident = dynamic_cast<const Resident*>(splats.device);
  return resident != nullptr ? resident->reader_on(stream) : std::nullopt;
}

DeviceSpan<const uint32_t> rows_on_device(Stream& stream, const Ordering& order, size_t first,
                                          size_t count, DeviceArray<uint32_t>& storage) {
  const auto* resident = dynamic_cast<const ResidentRows*>(order.on_device.get());
  if (resident != nullptr && resident->stream == &stream)
    return resident->rows.span().subspan(first, count);
  storage = stream.to_device(order.rows.span().subspan(first, count));
  return storage.span();
}

HostArray<Splat> download_rows(Stream& stream, const SplatReader& splats,
                               std::span<const uint32_t> rows) {
  HostArray<Splat> picked(rows.size());
  const size_t slab_size = stream.slab_size(rows.size(), sizeof(Splat) + sizeof(uint32_t));
  for (size_t first = 0; first < rows.size(); first += slab_size) {
    const auto slab_rows =
        stream.to_device(rows.subspan(first, std::min(slab_size, rows.size() - first)));
    auto slab = stream.array<Splat>(slab_rows.size());
    stream.for_each(slab.size(), PickSplat{splats, slab_rows.span(), slab.span()});
    stream.download(slab.span(), &picked[first]);
  }
  return picked;
}

class Uploads::Copy : public UploadedSplats, public Resident {
 public:
  Copy(Uploads& owner, size_t capacity)
      : owner_(owner), stream_(owner.stream_), splats_(stream_.array<Splat>(capacity)) {
    owner_.held_.insert(&splats_);
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() override {
    const auto lock = stream_.lock();
    owner_.held_.erase(&splats_);
  }

  void extend_to(std::span<const Splat> splats, Progress& progress) override {
    run_in_stage(stream_, Stage::kRead, progress, [&] {
      const std::span<const Splat> more = splats.subspan(on_host_.size());
      if (!is_evicted()) stream_.upload(splats_.span().subspan(on_host_.size(), more.size()), more);
      on_host_ = splats;
    });
  }

  [[nodiscard]] std::optional<SplatReader> reader_on(const Stream& stream) const override {
    if (&stream != &stream_ || is_evicted()) return std::nullopt;
    return SplatReader{splats_.span().subspan(0, on_host_.size())};
  }

  [[nodiscard]] size_t size() const override { return on_host_.size(); }

  [[nodiscard]] HostArray<Splat> download(std::span<const uint32_t> rows) const override {
    return SplatView(on_host_).pick(rows);
  }

  void send_harmonics(const Ordering& /*order*/, const HarmonicsSink& /*sink*/,
                      Progress& /*progress*/) const override {}

 private:
  [[nodiscard]] bool is_evicted() const { return splats_.size() == 0; }

  Uploads& owner_;
  Stream& stream_;
  DeviceArray<Splat> splats_;
  std::span<const Splat> on_host_;
};

std::unique_ptr<UploadedSplats> Uploads::reserve(size_t splats) {
  size_t resident = splats;
  for (const DeviceArray<Splat>* held : held_) resident += held->size();
  if (splats == 0 || resident * sizeof(Splat) > stream_.budget() / kBudgetPerResidentByte)
    return nullptr;
  try {
    return std::make_unique<Copy>(*this, splats);
  } catch (const OutOfGpuMemory&) {
    return nullptr;
  }
}

bool Uploads::evict() {
  for (DeviceArray<Splat>* held : held_) *held = {};
  return !std::exchange(held_, {}).empty();
}

}  // namespace splatkiln::cuda
