#include "formats/gltf/glb_writer.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/gltf/glb_file.hpp"

namespace splatkiln {
namespace {

using Json = nlohmann::ordered_json;

std::string describe(const TriangleMesh& mesh, const std::optional<Double3>& spawn) {
  Box<float> bounds;
  for (const Float3& position : mesh.positions.span())
    bounds = Enclose()(bounds, {position, position});
  const size_t position_bytes = mesh.positions.span().size_bytes();
  const size_t index_bytes = mesh.triangles.span().size_bytes();

  Json json{{"asset", {{"version", "2.0"}, {"generator", kGenerator}}}, {"scene", 0}};
  json["scenes"][0] = Json::object();
  if (mesh.triangles.empty()) return json.dump();
  json["scenes"][0]["nodes"][0] = 0;
  json["nodes"][0]["mesh"] = 0;
  if (spawn) {
    json["scenes"][0]["nodes"][1] = 1;
    json["nodes"][1] = {{"name", "spawn"}, {"translation", *spawn}};
  }
  json["meshes"][0]["primitives"][0] = {{"attributes", {{"POSITION", 0}}}, {"indices", 1}};
  json["accessors"] = {{{"bufferView", 0},
                        {"componentType", gltf::kFloat},
                        {"count", mesh.positions.size()},
                        {"type", "VEC3"},
                        {"min", bounds.min},
                        {"max", bounds.max}},
                       {{"bufferView", 1},
                        {"componentType", gltf::kUint32},
                        {"count", 3 * mesh.triangles.size()},
                        {"type", "SCALAR"}}};
  json["bufferViews"] = {{{"buffer", 0},
                          {"byteOffset", 0},
                          {"byteLength", position_bytes},
                          {"target", gltf::kVertexBuffer}},
                         {{"buffer", 0},
                          {"byteOffset", position_bytes},
                          {"byteLength", index_bytes},
                          {"target", gltf::kIndexBuffer}}};
  json["buffers"][0]["byteLength"] = position_bytes + index_bytes;
  return json.dump();
}

std::string word(uint64_t value) {
  const auto bytes = bits_as<std::array<char, 4>>(static_cast<uint32_t>(value));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string gltf::glb_header(std::string json, uint64_t data_bytes) {
  constexpr size_t kFileHeaderBytes = 12;
  json.resize(ceil_div(json.size(), 4) * 4, ' ');
  std::string chunks = word(json.size()) + "JSON" + json;
  if (data_bytes > 0) chunks += word(data_bytes) + "BIN" + '\0';
  return "glTF" + word(2) + word(kFileHeaderBytes + chunks.size() + data_bytes) + chunks;
}

void write_glb(const TriangleMesh& mesh, Sink& file, const std::optional<Double3>& spawn) {
  const uint64_t data_bytes =
      mesh.positions.span().size_bytes() + mesh.triangles.span().size_bytes();
  const std::string header = gltf::glb_header(describe(mesh, spawn), data_bytes);
  const uint64_t file_bytes = header.size() + data_bytes;
  if (file_bytes > UINT32_MAX)
    throw LimitError(fmt::format("the mesh takes {}, over a GLB's 4 GiB", size_text(file_bytes)));
  file.reserve(file_bytes);
  const uint64_t data = file.write_text(0, header);
  file.write(file.write(data, mesh.positions.span()), mesh.triangles.span());
}

}  // namespace splatkiln
