#pragma once

#include <shared_mutex>

#include "core/host_array.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

class MemorySink : public Sink {
 public:
  using Sink::Sink;

  void reserve(uint64_t bytes) override;
  [[nodiscard]] std::span<const char> bytes() const { return memory_.span().first(size()); }

 private:
  void store(uint64_t offset, std::span<const std::byte> bytes) override;

  std::shared_mutex growing_;
  HostArray<char> memory_;
};

struct MemoryOutputs : OutputGroup {
  Sink& add(const std::string& name, Role role) override;
  [[nodiscard]] std::vector<Sink*> files() const override;
  void drop(const Sink& file) override;

  std::vector<std::shared_ptr<MemorySink>> sinks;
};

}  // namespace splatkiln
