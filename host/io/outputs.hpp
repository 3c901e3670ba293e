// Where writers' bytes go: files on a disk (io/output_set.hpp), or memory.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/progress.hpp"

namespace splatkiln {

// One output. Its size need not be known before it is written.
class Sink {
 public:
  explicit Sink(std::string name) : name_(std::move(name)) {}
  virtual ~Sink() = default;

  // As the user gave it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  // Sets space aside for the whole file, which fails early where there is too little.
  virtual void reserve(uint64_t bytes) = 0;
  // Several threads may write different ranges at once. Returns the offset after the values.
  template <class T>
  uint64_t write(uint64_t offset, std::span<T> values) {
    store(offset, std::as_bytes(values));
    const uint64_t end = offset + values.size_bytes();
    for (uint64_t size = size_; size < end;) size_.compare_exchange_weak(size, end);
    return end;
  }
  uint64_t write_text(uint64_t offset, std::string_view text) {
    return write(offset, std::span(text));
  }
  // Waits until the disk has it all, and frees a part's descriptor. No write may follow.
  virtual void close() {}
  // Whether its writer named it, and not the user. Only files on a disk tell.
  [[nodiscard]] virtual bool is_part() const { return false; }
  // Where its bytes can be read until the commit; empty if they are not on a disk.
  [[nodiscard]] virtual std::string pending_path() const { return {}; }

 private:
  virtual void store(uint64_t offset, std::span<const std::byte> bytes) = 0;

  std::string name_;
  std::atomic<uint64_t> size_ = 0;
};

// Writes `count` rows that fill(begin, end, bytes) makes, a cache's worth at a time on each thread.
void write_rows(Sink& sink, uint64_t offset, size_t count, size_t row_bytes, Progress& progress,
                const std::function<void(size_t, size_t, std::byte*)>& fill);

// A job's outputs, which appear together or not at all. One thread at a time may use it.
class OutputGroup {
 public:
  enum class Role {
    kWhole,
    // Describes other files of the group. The old header goes before anything is replaced and the
    // new one comes last, so that no kill leaves a header beside the wrong data.
    kHeader,
    // A header with a fixed name, in a folder that stands for the output and is made if need be.
    kIndex,
    // Only its writer knows its name. There may be thousands, so the writer closes each.
    kPart
  };

  virtual ~OutputGroup() = default;

  // Throws now if the file could not be written later.
  virtual Sink& add(const std::string& name, Role role) = 0;
  Sink& add(const std::string& name) { return add(name, Role::kWhole); }
  Sink& add_header(const std::string& name) { return add(name, Role::kHeader); }

  [[nodiscard]] virtual std::vector<Sink*> files() const = 0;
  // Whether a file of this name is there from before.
  [[nodiscard]] virtual bool has_older(const std::string& /*name*/) const { return false; }
  // Gives up one that was added, and leaves an older file of its name as it is.
  virtual void drop(const Sink& file) = 0;
  // Has the commit remove this older file, unless an output replaces it, and then its folder if
  // that is empty. It does nothing unless files may be overwritten.
  virtual void retire(const std::string& /*name*/) {}
  // Takes back every retire() so far.
  virtual void keep_retired() {}
  // Removes the temporary files that killed runs left in a folder, and the folder if that was all.
  virtual void sweep(const std::string& /*folder*/) {}
  virtual void commit() {}
};

}  // namespace splatkiln
