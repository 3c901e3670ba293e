// The compressed PLY's rules, written down plainly with the maths library. It shares no arithmetic
// with the product.
#pragma once

#include "support/scenes.hpp"

namespace splatkiln::test {

struct Compressed {
  std::vector<uint32_t> order;
  std::vector<float> ranges;
  std::vector<uint32_t> words;
};

Compressed obvious_compress(const Splats& splats);
uint32_t obvious_opacity_byte(float logit);

}  // namespace splatkiln::test
