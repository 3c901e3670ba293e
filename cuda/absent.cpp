// Takes the back end's place in a build without the CUDA toolkit.
#include "cuda/backend.hpp"

namespace splatkiln::cuda {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this splatkiln was built without CUDA"); }

}  // namespace

bool is_built() { return false; }

std::vector<Gpu> find_gpus() { refuse(); }

std::unique_ptr<GpuBackend> make_backend(int /*gpu*/, const JobLimits& /*limits*/) { refuse(); }

}  // namespace splatkiln::cuda
