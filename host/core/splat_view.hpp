// A scene's splats wherever they lie: on the host, on a GPU, or on both.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/host_array.hpp"
#include "core/progress.hpp"
#include "core/splat.hpp"

namespace splatkiln {

// A copy of an Ordering's rows on the GPU that sorted them.
class DeviceRows {
 public:
  virtual ~DeviceRows() = default;
};

// From each place in a compressed PLY to a splat of the scene.
struct Ordering {
  HostArray<uint32_t> rows;
  std::unique_ptr<DeviceRows> on_device = nullptr;
};

// Takes harmonics as a compressed PLY holds them, in pieces, from several threads at once.
using HarmonicsSink = std::function<void(size_t first_byte, std::span<const uint8_t> bytes)>;

// Splats in a GPU's memory. They must not outlive the back end that holds them.
class DeviceSplats {
 public:
  virtual ~DeviceSplats() = default;

  [[nodiscard]] virtual size_t size() const = 0;
  [[nodiscard]] virtual HostArray<Splat> download(std::span<const uint32_t> rows) const = 0;

  // Only a trainer's arrays have their harmonics on the GPU; a file's stay on the host.
  virtual void send_harmonics(const Ordering& order, const HarmonicsSink& sink,
                              Progress& progress) const = 0;
};

// The CPU's back end needs `host`. A GPU's takes `device` if that is its own, and else `host`.
struct SplatView {
  SplatView(std::span<const Splat> on_host, const DeviceSplats* on_device = nullptr)
      : host(on_host), device(on_device) {}
  SplatView(std::span<Splat> on_host) : host(on_host) {}
  SplatView(const std::vector<Splat>& on_host) : host(on_host) {}

  [[nodiscard]] bool is_only_on_device() const { return host.empty() && device != nullptr; }
  [[nodiscard]] size_t size() const { return is_only_on_device() ? device->size() : host.size(); }

  // A copy of the splats in these rows.
  [[nodiscard]] HostArray<Splat> pick(std::span<const uint32_t> rows) const;
  // All of them, downloaded into `storage` if the host lacks them.
  [[nodiscard]] std::span<const Splat> all_on_host(HostArray<Splat>& storage) const;

  std::span<const Splat> host;
  const DeviceSplats* device = nullptr;
};

}  // namespace splatkiln
