// splatkiln's public API; docs/library.md is its manual. It needs C++17 and no other library.
//
// Scenes and voxels never change, are cheap to copy, and may be used by several threads at once.
// Arrays hold what a PLY file holds, in its frame. Edits, voxels and queries are in the world
// frame, where x and y have the other sign and Y is up.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace splatkiln::v1 {

// Such as "0.1.0".
const char* version();

// A message names the file or argument, the cause and the way out. A call that throws leaves no
// new file, and old ones as they were. It may also throw std::bad_alloc, or what a callback throws.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;

  const char* code = "";  // such as "bad_input"; docs/messages.md lists them
};
// The message starts with the argument's name and a colon.
struct ArgumentError : Error {
  using Error::Error;
};
// A file is absent or damaged, or a scene has no usable splat.
struct InputError : Error {
  using Error::Error;
};
struct OutputError : Error {
  using Error::Error;
};
// The work is too large for the voxel format or the memory, or its box misses the scene.
struct LimitError : Error {
  using Error::Error;
};
// A GPU is absent or failed.
struct DeviceError : Error {
  using Error::Error;
};
// From Scene::publish, which has written the picture and the report that show why.
struct NotWalkable : Error {
  using Error::Error;
};
struct Cancelled : Error {
  using Error::Error;
};

enum class Device {
  kAuto,  // a GPU if it holds the arrays or is worth starting; the CPU if that fails
  kCpu,
  kCuda,
};

// Warnings that say the same and come together are one, with a count.
struct Warning {
  std::string code;
  std::string message;
  size_t count = 1;
};

// How a call runs. None of this changes its result. Callbacks run on the calling thread.
struct Control {
  Device device = Device::kAuto;
  std::optional<int> gpu = std::nullopt;  // by default the one with the arrays, or the first
  uint64_t gpu_memory = 0;                // in bytes; 0 for what is free
  int threads = 0;                        // at most so many; 0 for all cores
  // When a stage begins, and 20 times a second. `share` is of that stage, from 0 to 1.
  std::function<void(std::string_view stage, double share)> progress = nullptr;
  // Asked as often. Once it is true, the call throws Cancelled.
  std::function<bool()> cancel = nullptr;
  // Hears of what is lost, such as broken splats. Throw here to refuse the loss.
  std::function<void(const std::string& message)> warning = nullptr;
  // The same, with its code.
  std::function<void(const Warning& warning)> on_warning = nullptr;
};

// The contents of a file.
class Bytes {
 public:
  Bytes(std::shared_ptr<const char> data, size_t size) : data_(std::move(data)), size_(size) {}

  [[nodiscard]] const char* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }

 private:
  std::shared_ptr<const char> data_;
  size_t size_;
};

struct EncodedFile {
  std::string name;
  Bytes bytes;
};

// The formats that Scene::write and Scene::encode know, such as "compressed.ply".
std::vector<std::string> output_formats();

using Vector = std::array<double, 3>;

struct Box {
  Vector min;
  Vector max;
};

// The caller's floats. A stride is the step along one dimension, in floats, and may be 0 or
// negative. Without strides, the array is packed and its last dimension varies fastest.
struct Array {
  const float* data = nullptr;
  std::optional<std::array<int64_t, 3>> strides = std::nullopt;
};

// How the scene was trained, which viewers must know to draw it. kMip is gsplat's "antialiased".
enum class RenderMode { kDefault, kMip, k2dgs };

// N splats, as gsplat's exporter takes them.
struct SplatArrays {
  size_t count = 0;
  Array means = {};      // N x 3
  Array scales = {};     // N x 3, natural logarithms
  Array quats = {};      // N x 4, as w, x, y, z of any length but zero
  Array opacities = {};  // N, logits
  Array sh0 = {};        // N x 3
  Array shN = {};        // N x K x 3, where K is 0, 3, 8 or 15 by the degree
  int sh_degree = 0;
  RenderMode render_mode = RenderMode::kDefault;
  std::optional<int> gpu = std::nullopt;  // the one that holds all arrays; none for the host
  // The cudaStream_t that gets the work on a GPU's arrays; null is the legacy default stream.
  void* stream = nullptr;
};

// The same, packed, in memory of its own.
struct Splats {
  size_t count = 0;
  std::vector<float> means, scales, quats, opacities, sh0, shN;
  int sh_degree = 0;
  RenderMode render_mode = RenderMode::kDefault;

  [[nodiscard]] SplatArrays view() const;
};

struct ReadOptions {
  int level = 0;  // of a lod-meta.json; 0 is the finest, and -1 the coarsest
};

// From a file's header, without reading its splats. Broken ones count too.
size_t count_splats(const std::filesystem::path& path, const ReadOptions& options = {});

enum class Order { kMorton, kKd };

struct CompressOptions {
  Order order = Order::kMorton;
};

enum class VoxelModel { kStandard, kWatertight };

// The box that a carve moves about.
struct Body {
  double height = 1.6;
  double radius = 0.2;
};

// The defaults are what the SuperSplat viewer's walker needs.
struct Walker {
  double height = 1.7;
  double radius = 0.2;
  double step = 0.3;
};

// The command's steps on voxels, which run in this order. docs/collision.md describes them.
struct VoxelSteps {
  double min_island = 0;                               // a volume; smaller floating solids go
  std::optional<double> external_fill = std::nullopt;  // its size; the command's is 1.6
  std::optional<double> floor_fill = std::nullopt;     // likewise
  std::optional<Body> carve = std::nullopt;
  std::optional<Walker> walk = std::nullopt;
  // Where they start. Without one that is the origin, or with `walk` or `auto_seed` the best floor.
  std::optional<Vector> seed = std::nullopt;
  bool auto_seed = false;
  bool seed_on_ground = false;  // its y is ignored, as with --seed-pos x,z
};

struct VoxelOptions {
  double size = 0.05;
  double opacity = 0.1;  // a voxel at least this opaque is solid
  VoxelModel model = VoxelModel::kStandard;
  std::optional<Box> box = std::nullopt;  // the only part to voxelize
  bool auto_box = false;                  // without a box, only the part where splats are dense
  VoxelSteps steps = {};
};

enum class MeshShape { kSmooth, kFaces };
enum class PlyColumns { kUsual, kLogitOpacity, kInria };  // as --ply-logit-opacity and --ply-inria

enum class Projection { kPinhole, kEquirect, kOrtho };

// The command's options of the same names. docs/pictures.md gives the values of empty ones.
struct PictureOptions {
  // With neither of these two, the camera frames the scene.
  std::optional<Vector> camera_pos = std::nullopt;
  std::optional<Vector> camera_target = std::nullopt;
  Vector camera_up = {0, 1, 0};
  std::optional<double> camera_fov = std::nullopt;  // in degrees, from top to bottom
  std::optional<double> camera_near = std::nullopt;
  Projection projection = Projection::kPinhole;
  std::optional<double> ortho_height = std::nullopt;            // half of the height that is shown
  std::optional<std::array<int, 2>> resolution = std::nullopt;  // width and height
  std::array<double, 4> background = {0, 0, 0, 1};              // red, green, blue and alpha
  double aa_filter_size = 0.1;
  bool compensation = true;
};

struct Picture {
  int width, height;
  int channels;                 // red, green and blue; and alpha, if the background is not opaque
  std::vector<uint8_t> pixels;  // row by row, from the top
};

struct PictureDifferences {
  double psnr;  // in decibels, over all views; 100 for equal pictures
  std::vector<double> psnr_of_view;
  Bytes png;               // shows both scenes and their difference
  std::string text, json;  // all that splatkiln compare --pictures prints
};

// The command's options of the same names, which docs/sog.md explains.
struct SogOptions {
  int sog_version = 3;                                // or 2, for older viewers
  double sh_color_error = 5;                          // in colour levels of 255
  std::optional<int> sh_palette_size = std::nullopt;  // in place of that error
  int sh_iterations = 2;
  std::optional<int> webp_effort = std::nullopt;  // from 0 to 9; a .webp picture takes it too
  std::optional<std::string> sog_extras = std::nullopt;  // JSON text; none for a SOG input's
  std::vector<std::string> sog_blind = {};  // each image's fields; empty for a SOG input's
};

class Scene;

// Of a lod-meta.json; docs/streaming.md explains them. Counts are in units of 1,024 splats.
struct LodOptions {
  // 0 for as many as a first picture needs. That is also the default, unless levels are given.
  std::optional<int> lod_levels = std::nullopt;
  int lod_chunk_count = 32;
  double lod_chunk_extent = 16;
  int lod_chunk_min = 8;
  std::vector<int> lod_file_count = {256};
  // These scenes need to live only during the call.
  std::vector<const Scene*> coarser_levels = {};
  const Scene* environment = nullptr;  // such as a sky; it is always drawn in full
};

// Each format takes those that it knows.
struct PageOptions {
  std::filesystem::path viewer = {};           // its npm package; empty for the built-in one
  std::filesystem::path viewer_settings = {};  // empty for a camera that is fitted to the scene
  bool unbundled = false;                      // the scene and the viewer are files beside the page
  std::string title = {};                      // empty for the file's name
};

struct WriteOptions {
  Order order = Order::kMorton;                  // of a compressed PLY
  PlyColumns ply_columns = PlyColumns::kUsual;   // of a plain PLY
  VoxelOptions voxels = {};                      // of a .voxel.json
  std::optional<MeshShape> mesh = std::nullopt;  // adds a .collision.glb to that
  int spz_version = 4;                           // or 3, for older viewers
  PictureOptions picture = {};                   // of a .png or .webp
  SogOptions sog = {};
  LodOptions lod = {};
  PageOptions page = {};   // of an .html
  int mesh_triangles = 0;  // the most that the mesh may have; 0 for no limit. It implies a mesh.
};

struct WalkOptions {
  Walker walker = {};
  std::optional<Vector> seed = std::nullopt;  // none for the best floor
  double min_area = 4;                        // the least floor that must be reachable
};

struct WalkCheck {
  bool walkable = false;
  std::string reason = {};                     // why not, and what to do
  std::optional<Vector> spawn = std::nullopt;  // on the floor; none if one cannot stand at the seed
  double reachable_area = 0;
  double floor_area = 0;
  std::vector<Vector> falls = {};  // places where one can fall out of the world
};

enum class SiteFormat { kCompressedPly, kSog, kStreamed };
enum class Verdict { kGood, kDoubtful };  // a scene that fails throws NotWalkable

// Two points of the scene, and the true distance between them.
struct KnownLength {
  Vector from, to;
  double metres;
};

struct PublishOptions {
  // With the defaults of splatkiln publish.
  VoxelOptions voxels = [] {
    VoxelOptions options;
    options.auto_box = true;
    options.steps.min_island = 0.008;
    options.steps.walk = Walker();
    options.steps.auto_seed = true;
    return options;
  }();
  bool seal_walls =
      true;  // closes the standard model's holes in thin walls, if that costs no floor
  std::optional<Order> order = std::nullopt;  // none for kd, or for a compressed PLY's own
  std::optional<MeshShape> mesh = std::nullopt;
  double min_area = 4;
  std::filesystem::path viewer = {};  // its npm package; empty for the built-in one
  int mesh_triangles = 0;             // as in WriteOptions
  // As --auto. It keeps a scene's rotation, and a voxel size or opacity that isn't the default.
  bool automatic = false;
  bool keep_rotation = false;  // even if the scene has none
  bool keep_size = false;      // even if it is the default
  bool keep_opacity = false;   // likewise
  std::optional<SiteFormat> format = std::nullopt;
  std::optional<KnownLength> known_length = std::nullopt;
  std::filesystem::path viewer_settings = {};  // all but their camera is used
  std::string title = {};                      // of the page; empty for the input's name
};

struct Published {
  WalkCheck walk;      // not walkable only for an object, which gets an orbit page
  std::string report;  // as in report.json
  Verdict verdict = Verdict::kGood;
  std::vector<std::string> verdict_reasons = {};
};

struct InspectOptions {
  double size = 0.05;                                   // of the voxels to estimate
  std::optional<double> ceiling_height = std::nullopt;  // the true one in metres, to find the scale
};

struct Inspection {
  Box bounds;        // of the splats' centres
  Box dense_bounds;  // without sky and floaters
  Vector up;
  Vector rotation;                       // that stands the scene upright, as Scene::rotate takes it
  std::optional<double> floor, ceiling;  // their heights after that
  std::string text, json;                // all that splatkiln inspect prints
};

struct Differences {
  uint64_t in_both, only_in_a, only_in_b;  // splats that were matched or not, or solid voxels
  std::string text, json;                  // all that splatkiln compare prints
};

enum class Comparison { kLess, kAtMost, kGreater, kAtLeast, kEqual, kUnequal };

struct FloaterOptions {
  double size = 0.05;
  double opacity = 0.1;
  double least_share = 1.0 / 255;
};

struct ClusterOptions {
  Vector seed = {};
  double size = 1;
  double opacity = 0.999;
  double least_share = 0.1;
};

// The splats to keep. Set exactly one of the two.
struct DecimateOptions {
  size_t count = 0;
  double percent = 0;  // up to 100
};

class Voxels;

// Splats with a NaN, an infinity or a zero rotation reach no result; a warning counts them.
class Scene {
 public:
  // Any format that the command reads, picked by the end of the name.
  static Scene read(const std::filesystem::path& path, const ReadOptions& options = {},
                    const Control& control = {});
  // The contents of a file called `name`.
  static Scene decode(std::string_view bytes, const std::string& name, const Control& control = {});
  // Copies nothing: each later call reads the arrays where they lie. They and the stream must
  // outlive this scene and its edits. An edit of a GPU's arrays copies them to the host.
  static Scene view(const SplatArrays& arrays);
  static Scene copy(const SplatArrays& arrays, const Control& control = {});
  static Scene merge(const std::vector<Scene>& scenes, const Control& control = {});

  // The command's actions of the same names.
  [[nodiscard]] Scene translate(const Vector& offset) const;
  [[nodiscard]] Scene rotate(const Vector& degrees) const;  // about X, then Y, then Z
  [[nodiscard]] Scene scale(double factor) const;
  [[nodiscard]] Scene filter_box(const Box& box) const;  // bounds may be infinite
  [[nodiscard]] Scene filter_sphere(const Vector& centre, double radius) const;
  [[nodiscard]] Scene filter_value(const std::string& column, Comparison comparison,
                                   double value) const;
  [[nodiscard]] Scene filter_harmonics(int degree) const;
  [[nodiscard]] Scene filter_floaters(const FloaterOptions& options = {},
                                      const Control& control = {}) const;
  [[nodiscard]] Scene filter_cluster(const ClusterOptions& options = {},
                                     const Control& control = {}) const;
  [[nodiscard]] Scene decimate(const DecimateOptions& options, const Control& control = {}) const;

  // The number that splats() would give, without making its arrays.
  [[nodiscard]] size_t count(const Control& control = {}) const;
  [[nodiscard]] Splats splats(const Control& control = {}) const;
  [[nodiscard]] Bytes to_ply(const Control& control = {}) const;
  [[nodiscard]] Bytes compress(const CompressOptions& options = {},
                               const Control& control = {}) const;
  [[nodiscard]] Voxels voxelize(const VoxelOptions& options = {},
                                const Control& control = {}) const;
  // The pixels that write() would put in a .png.
  [[nodiscard]] Picture render(const PictureOptions& options = {},
                               const Control& control = {}) const;
  // The files that write() would make of `name` in this format, the named one first.
  [[nodiscard]] std::vector<EncodedFile> encode(const std::string& format,
                                                const WriteOptions& options = {},
                                                const std::string& name = "scene",
                                                const Control& control = {}) const;
  // The end of the name picks the format. It replaces old files, and makes missing folders.
  void write(const std::filesystem::path& path, const WriteOptions& options = {},
             const Control& control = {}) const;

  // The subcommands of the same names. publish replaces old files, and makes missing folders.
  [[nodiscard]] Inspection inspect(const InspectOptions& options = {},
                                   const Control& control = {}) const;
  [[nodiscard]] Differences compare(const Scene& other, const Control& control = {}) const;
  [[nodiscard]] PictureDifferences compare_pictures(const Scene& other,
                                                    const PictureOptions& options = {},
                                                    const Control& control = {}) const;
  Published publish(const std::filesystem::path& folder, const PublishOptions& options = {},
                    const Control& control = {}) const;

 private:
  struct State;
  explicit Scene(State state);
  std::shared_ptr<const State> state_;
};

enum class Outside { kEmpty, kSolid };  // of the voxels' grid

struct Ray {
  Vector origin;
  Vector direction;  // of any length but zero
  double max_distance = std::numeric_limits<double>::infinity();
};

struct Hit {
  double distance;
  Vector point;
  Vector normal;  // zero if the ray starts in a solid
};

// All within `radius` of an upright segment. A sphere has no half height.
struct Capsule {
  Vector centre;
  double radius;
  double half_height = 0;
};

struct Contact {
  double depth;
  Vector point;
  Vector normal;               // zero if the segment itself meets the solid
  std::optional<Vector> push;  // a move that frees the capsule, unless it is stuck
};

class Voxels {
 public:
  // NAME.voxel.json, with NAME.voxel.bin beside it.
  static Voxels read(const std::filesystem::path& path, const Control& control = {});
  static Voxels decode(std::string_view json, std::string_view bin, const Control& control = {});

  [[nodiscard]] double size() const;  // of a voxel
  [[nodiscard]] Box bounds() const;   // of the grid

  [[nodiscard]] bool is_solid(const Vector& point, Outside outside = Outside::kEmpty) const;
  [[nodiscard]] std::optional<Hit> raycast(const Ray& ray, Outside outside = Outside::kEmpty) const;
  // The deepest one.
  [[nodiscard]] std::optional<Contact> contact(const Capsule& capsule,
                                               Outside outside = Outside::kEmpty) const;

  [[nodiscard]] Voxels fill(const VoxelSteps& steps, const Control& control = {}) const;
  [[nodiscard]] WalkCheck check_walk(const WalkOptions& options = {},
                                     const Control& control = {}) const;
  [[nodiscard]] Differences compare(const Voxels& other, const Control& control = {}) const;

  // A .collision.glb.
  [[nodiscard]] Bytes mesh(MeshShape shape = MeshShape::kSmooth, const Control& control = {}) const;
  [[nodiscard]] Bytes json() const;
  [[nodiscard]] Bytes bin() const;
  // NAME.voxel.json and NAME.voxel.bin, both or neither, as Scene::write does.
  void write(const std::filesystem::path& path, const Control& control = {}) const;

 private:
  friend class Scene;
  struct State;
  explicit Voxels(State state);
  std::shared_ptr<const State> state_;
};

}  // namespace splatkiln::v1
#pragma GCC visibility pop

// The library's own sources have other types of these names.
#ifndef SPLATKILN_VERSIONED_NAMES_ONLY
namespace splatkiln {
using namespace v1;
}
#endif
