#include "batch/with_preview.hpp"

#include "core/error.hpp"
#include "io/output_set.hpp"
#include "io/scratch_folder.hpp"

namespace splatkiln::batch {
namespace {

// Outlasts the jobs that write to it.
struct HeldOutputs : OutputSet {
  HeldOutputs() : OutputSet(/*overwrite=*/true) {}
  void commit() override {}
};

// Readers go by names, so files that don't have theirs yet get links of those names.
class LinkedOutputs : public JobListener {
 public:
  LinkedOutputs(const OutputGroup& outputs, std::string folder, JobListener& listener)
      : links_(folder), folder_(std::move(folder)), listener_(listener) {
    for (const Sink* file : outputs.files()) {
      const std::filesystem::path link = link_for(file->name());
      std::filesystem::create_directories(link.parent_path());
      std::filesystem::create_symlink(file->pending_path(), link);
    }
  }

  [[nodiscard]] std::string link_for(const std::string& name) const {
    return name.empty() ? name : prefix_ + name.substr(folder_.size());
  }

  [[nodiscard]] Diagnostic with_real_name(Diagnostic diagnostic) const {
    if (diagnostic.subject.starts_with(prefix_))
      diagnostic.subject.replace(0, prefix_.size(), folder_);
    return diagnostic;
  }

  void warn(const Diagnostic& warning) override { listener_.warn(with_real_name(warning)); }
  void before_commit(const std::vector<Sink*>& files) override { listener_.before_commit(files); }

 private:
  ScratchFolder links_;
  std::string prefix_ = links_.path().string() + '/';
  std::string folder_;
  JobListener& listener_;
};

}  // namespace

Report run_with_preview(const Job& job, Job preview, const std::string& folder,
                        JobListener& listener) {
  HeldOutputs outputs;
  Report report = run_job(job, listener, outputs);
  LinkedOutputs linked(outputs, folder, listener);
  for (InputPath& input : preview.inputs) input.path = linked.link_for(input.path);
  preview.shown_voxels = linked.link_for(preview.shown_voxels);
  try {
    run_job(preview, linked, outputs);
  } catch (const Error& error) {
    throw Error(linked.with_real_name(error.diagnostic()));
  }
  outputs.OutputSet::commit();
  return report;
}

}  // namespace splatkiln::batch
