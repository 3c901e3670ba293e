#pragma once

#include <map>
#include <vector>

namespace splatkiln {

// Joins the cells of a 3D grid that touch, if only at a corner, with Group::add. Returns the
// groups, and leaves `cells` empty.
template <class Cell, class Group>
std::vector<Group> take_groups(std::map<Cell, Group>& cells) {
  std::vector<Group> groups;
  while (!cells.empty()) {
    Group& group = groups.emplace_back();
    for (std::vector<Cell> wanted{cells.begin()->first}; !wanted.empty();) {
      const auto taken = cells.extract(wanted.back());
      wanted.pop_back();
      if (taken.empty()) continue;
      group.add(taken.mapped());
      const Cell& cell = taken.key();
      for (int step = 0; step < 27; ++step) {
        wanted.push_back(
            {cell[0] + step % 3 - 1, cell[1] + step / 3 % 3 - 1, cell[2] + step / 9 - 1});
      }
    }
  }
  return groups;
}

}  // namespace splatkiln
