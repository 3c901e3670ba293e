#include "operations/query.hpp"

#include "operations/report_json.hpp"

namespace splatkiln {
namespace {

// Adding 0 turns -0 into 0.
Json vector_json(const Double3& vector) {
  return {vector[0] + 0.0, vector[1] + 0.0, vector[2] + 0.0};
}

Json ask(const Collider& collider, const Double3& point) {
  return {{"solid", collider.is_solid(point)}};
}

Json ask(const Collider& collider, const Ray& ray) {
  const std::optional<RayHit> hit = collider.cast(ray.origin, ray.direction, ray.farthest);
  if (!hit) return {{"hit", false}};
  return {{"hit", true},
          {"distance", hit->distance + 0.0},
          {"point", vector_json(hit->point)},
          {"normal", vector_json(hit->normal)}};
}

Json ask(const Collider& collider, const Capsule& capsule) {
  const std::optional<Contact> contact = collider.deepest_contact(capsule);
  if (!contact) return {{"hit", false}};
  const std::optional<Double3> push = collider.push_out(capsule);
  return {{"hit", true},
          {"depth", contact->depth},
          {"point", vector_json(contact->point)},
          {"normal", vector_json(contact->normal)},
          {"push", push ? vector_json(*push) : Json()}};
}

}  // namespace

std::string answer(const Collider& collider, const Query& query) {
  return std::visit([&](const auto& shape) { return ask(collider, shape); }, query).dump() + '\n';
}

}  // namespace splatkiln
