#include <algorithm>
#include <mutex>

#include "core/parallel.hpp"
#include "io/memory_outputs.hpp"

namespace splatkiln {

void write_rows(Sink& sink, uint64_t offset, size_t count, size_t row_bytes, Progress& progress,
                const std::function<void(size_t, size_t, std::byte*)>& fill) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  const size_t piece_rows = std::min(count, ceil_div(kPieceBytes, row_bytes));
  std::vector<HostArray<std::byte>> buffers(thread_count());
  parallel_pieces(count, piece_rows, [&](size_t begin, size_t end) {
    HostArray<std::byte>& buffer = buffers[thread_index()];
    if (buffer.empty()) buffer = HostArray<std::byte>(piece_rows * row_bytes);
    fill(begin, end, buffer.data());
    sink.write(offset + begin * row_bytes, buffer.span().first((end - begin) * row_bytes));
    progress.advance(static_cast<double>(end - begin) / static_cast<double>(count));
  });
}

void MemorySink::reserve(uint64_t bytes) {
  const std::lock_guard lock(growing_);
  if (bytes <= memory_.size()) return;
  HostArray<char> larger(std::max(bytes, 2 * memory_.size()));
  std::copy_n(memory_.data(), memory_.size(), larger.data());
  memory_ = std::move(larger);
}

void MemorySink::store(uint64_t offset, std::span<const std::byte> bytes) {
  std::shared_lock lock(growing_);
  if (offset + bytes.size() > memory_.size()) {
    lock.unlock();
    reserve(offset + bytes.size());
    lock.lock();
  }
  std::ranges::copy(bytes, std::as_writable_bytes(memory_.span()).subspan(offset).begin());
}

Sink& MemoryOutputs::add(const std::string& name, Role /*role*/) {
  return *sinks.emplace_back(std::make_shared<MemorySink>(name));
}

std::vector<Sink*> MemoryOutputs::files() const {
  std::vector<Sink*> all(sinks.size());
  std::ranges::transform(sinks, all.begin(), [](const auto& sink) { return sink.get(); });
  return all;
}

void MemoryOutputs::drop(const Sink& file) {
  std::erase_if(sinks, [&](const auto& sink) { return sink.get() == &file; });
}

}  // namespace splatkiln
