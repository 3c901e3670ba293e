// Built as libcuda.so.1: it is no driver, but says when a program loads it.
#include <cstdio>

namespace {

[[gnu::constructor]] void tell_of_loading() { std::fputs("the driver was loaded\n", stderr); }

}  // namespace
