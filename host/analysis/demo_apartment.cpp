#include "analysis/demo_apartment.hpp"

namespace splatkiln {
namespace {

constexpr Float3 kPlaster{0.90F, 0.87F, 0.80F};
constexpr Float3 kWhite{0.95F, 0.95F, 0.94F};
constexpr Float3 kSage{0.58F, 0.69F, 0.58F};
constexpr Float3 kOak{0.72F, 0.54F, 0.33F};
constexpr Float3 kWalnut{0.38F, 0.25F, 0.16F};
constexpr Float3 kSlate{0.45F, 0.50F, 0.55F};
constexpr Float3 kTeal{0.13F, 0.45F, 0.52F};
constexpr Float3 kBrick{0.72F, 0.27F, 0.21F};
constexpr Float3 kMustard{0.88F, 0.68F, 0.20F};
constexpr Float3 kSky{0.62F, 0.80F, 0.96F};

constexpr double kWest = -5;
constexpr double kEast = 5;
constexpr double kNorth = -4;
constexpr double kSouth = 4;
constexpr double kPartition = 1;  // the living room lies west of it
constexpr double kLoft = 2.7;
constexpr double kRoof = 5.4;
constexpr double kDoorHeight = 2.2;
constexpr double kStairsEdge = -2.8;

class Builder {
 public:
  void panel(const Double3& min, const Double3& max, const Float3& colour,
             Finish finish = Finish::kPlain) {
    const int normal_axis = min[0] == max[0] ? 0 : min[1] == max[1] ? 1 : 2;
    panels.push_back({{min, max}, normal_axis, colour, finish});
  }

  // The top and the four sides.
  void box(const Double3& min, const Double3& max, const Float3& colour,
           Finish finish = Finish::kPlain) {
    panel({min[0], max[1], min[2]}, max, colour, finish);
    panel(min, {min[0], max[1], max[2]}, colour, finish);
    panel({max[0], min[1], min[2]}, max, colour, finish);
    panel(min, {max[0], max[1], min[2]}, colour, finish);
    panel({min[0], min[1], max[2]}, max, colour, finish);
  }

  void table(const Double3& min, const Double3& max, const Float3& colour) {
    constexpr double kTimber = 0.06;
    box({min[0], max[1] - kTimber, min[2]}, max, colour);
    for (const double x : {min[0], max[0] - kTimber}) {
      for (const double z : {min[2], max[2] - kTimber}) {
        box({x, min[1], z}, {x + kTimber, max[1] - kTimber, z + kTimber}, colour);
      }
    }
  }

  std::vector<Panel> panels;
};

void add_shell(Builder& plan) {
  plan.panel({kWest, 0, kNorth}, {kPartition, 0, kSouth}, kOak, Finish::kPlanks);
  plan.panel({kPartition, 0, kNorth}, {kEast, 0, 0}, kWalnut, Finish::kPlanks);
  plan.panel({kPartition, 0, 0}, {kEast, 0, kSouth}, kSlate, Finish::kTiles);
  plan.panel({kPartition, kLoft, kNorth}, {kEast, kLoft, kSouth}, kOak, Finish::kPlanks);
  plan.panel({kWest, kRoof, kNorth}, {kEast, kRoof, kSouth}, kWhite);
  plan.panel({kWest, 0, kNorth}, {kWest, kRoof, kSouth}, kPlaster);
  plan.panel({kEast, 0, kNorth}, {kEast, kRoof, kSouth}, kPlaster);
  plan.panel({kWest, 0, kNorth}, {kEast, kRoof, kNorth}, kPlaster);
  plan.panel({kWest, 0, kSouth}, {kEast, kRoof, kSouth}, kPlaster);
}

void add_inner_walls(Builder& plan) {
  double wall_start = kNorth;
  for (const double door_start : {-1.9, 1.4}) {
    const double door_end = door_start + 1.2;
    plan.panel({kPartition, 0, wall_start}, {kPartition, kLoft, door_start}, kSage);
    plan.panel({kPartition, kDoorHeight, door_start}, {kPartition, kLoft, door_end}, kSage);
    wall_start = door_end;
  }
  plan.panel({kPartition, 0, wall_start}, {kPartition, kLoft, kSouth}, kSage);
  plan.panel({kPartition, 0, 0}, {kEast, kLoft, 0}, kPlaster, Finish::kStripes);
  plan.panel({kPartition, kLoft, kStairsEdge}, {kPartition, kLoft + 1, kSouth}, kWhite,
             Finish::kStripes);
}

void add_stairs(Builder& plan) {
  constexpr int kSteps = 15;
  constexpr double kRun = 0.3;
  constexpr double kRise = kLoft / kSteps;
  for (int step = 0; step < kSteps; ++step) {
    const double x = kPartition - (kSteps - step) * kRun;
    const double y = (step + 1) * kRise;
    plan.panel({x, y, kNorth}, {x + kRun, y, kStairsEdge}, kWalnut);
    plan.panel({x, y - kRise, kNorth}, {x, y, kStairsEdge}, kWhite);
    plan.panel({x, 0, kStairsEdge}, {x + kRun, y + 0.9, kStairsEdge}, kWhite);
  }
}

void furnish(Builder& plan) {
  // Living room: sofa, rug, coffee table, bookcase, a picture and two windows.
  plan.box({-4.9, 0, 0.2}, {-4.6, 0.9, 2.8}, kTeal);
  plan.box({-4.6, 0, 0.2}, {-3.9, 0.45, 2.8}, kTeal);
  plan.panel({-3.8, 0.01, 0.3}, {-1.8, 0.01, 2.7}, kBrick, Finish::kStripes);
  plan.table({-3.3, 0, 0.9}, {-2.6, 0.45, 2.1}, kWalnut);
  plan.box({-2.2, 0, 3.6}, {0.2, 2, 3.95}, kWalnut, Finish::kTiles);
  plan.panel({-4.97, 1.3, 0.7}, {-4.97, 2.3, 2.3}, kMustard, Finish::kTiles);
  plan.panel({-4.97, 1, -2.2}, {-4.97, 4.2, -0.6}, kSky);
  plan.panel({-4.4, 1, 3.97}, {-2.8, 4.2, 3.97}, kSky);
  // Bedroom: bed, pillow and wardrobe.
  plan.box({2.9, 0, -3.9}, {4.9, 0.55, -2.3}, kBrick, Finish::kStripes);
  plan.box({4.4, 0.55, -3.7}, {4.85, 0.7, -2.5}, kWhite);
  plan.box({3.2, 0, -0.6}, {4.9, 2.1, -0.05}, kOak);
  // Kitchen: counter, refrigerator and table.
  plan.box({4.35, 0, 0.9}, {4.95, 0.9, 3.95}, kWhite, Finish::kTiles);
  plan.box({4.25, 0, 0.1}, {4.95, 1.8, 0.8}, kSlate);
  plan.table({1.8, 0, 3.1}, {3.2, 0.75, 3.9}, kMustard);
  // Loft: desk, seat and window.
  plan.table({4.1, kLoft, 1}, {4.9, kLoft + 0.75, 2.8}, kWalnut);
  plan.box({3.3, kLoft, 1.6}, {3.8, kLoft + 0.45, 2.1}, kTeal);
  plan.panel({4.97, kLoft + 1, -2}, {4.97, kLoft + 2.2, 0.4}, kSky);
}

}  // namespace

std::vector<Panel> apartment_panels() {
  Builder plan;
  add_shell(plan);
  add_inner_walls(plan);
  add_stairs(plan);
  furnish(plan);
  return plan.panels;
}

}  // namespace splatkiln
