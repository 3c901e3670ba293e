#pragma once

#include <string>

#include "core/voxel_grid.hpp"
#include "io/outputs.hpp"

namespace splatkiln {

// Version 1.1 of the voxel format: the .voxel.json and the .voxel.bin.
void write_voxel_header(const Octree& octree, Sink& sink);
void write_voxel_data(const Octree& octree, Sink& sink);

// A finite number as JavaScript prints it, which makes the header the reference's to the letter.
std::string javascript_number(double number);

// Writing follows symbolic links. This throws an Error if that would replace only one file of
// another pair.
void check_voxel_links(const std::string& header);

}  // namespace splatkiln
