#pragma once

#include <memory>

#include "core/backend.hpp"
#include "cpu/kernels.hpp"

namespace splatkiln::cpu {

// It works on the threads of whoever calls it: see with_threads.
std::unique_ptr<Backend> make_backend(const Kernels& kernels);

}  // namespace splatkiln::cpu
