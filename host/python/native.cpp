// The public C++ API, one to one. The package's Python files check arguments and give it its shape.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "options.hpp"

namespace {

using namespace splatkiln;
using namespace splatkiln::python;
using Path = std::filesystem::path;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// A message may quote a damaged file, which need not be UTF-8.
nb::object text_of(std::string_view message) {
  return nb::bytes(message.data(), message.size()).attr("decode")("utf-8", "backslashreplace");
}

template <class Thrown>
void translate(const char* name) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* class_name) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          const nb::object type =
              nb::module_::import_("splatkiln._errors").attr(static_cast<char*>(class_name));
          const nb::object raised = type(text_of(error.what()));
          raised.attr("code") = error.code;
          PyErr_SetObject(type.ptr(), raised.ptr());
        }
      },
      const_cast<char*>(name));
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::bytes copy_of(const Bytes& bytes) {
  nb::bytes copy(nullptr, bytes.size());
  char* first = PyBytes_AS_STRING(copy.ptr());
  without_gil([&] { std::copy_n(bytes.data(), bytes.size(), first); });
  return copy;
}

template <class Make>
nb::bytes bytes_from(const Make& make) {
  return copy_of(without_gil(make));
}

nb::tuple fields_of(const WalkCheck& check) {
  return nb::make_tuple(check.walkable, text_of(check.reason), check.spawn, check.reachable_area,
                        check.floor_area, check.falls);
}

template <class Compared>
nb::tuple compare(const Compared& a, const Compared& b, const Control& control) {
  const Differences found = without_gil([&] { return a.compare(b, control); });
  return nb::make_tuple(found.in_both, found.only_in_a, found.only_in_b, text_of(found.text),
                        found.json);
}

// Holds a DLPack capsule's tensor, and so keeps its memory alive.
struct Tensor {
  nb::ndarray<nb::ro> array;

  [[nodiscard]] Array as_floats() const {
    if (array.size() == 0) return {};
    std::array<int64_t, 3> strides{};
    std::copy_n(array.stride_ptr(), std::min<size_t>(array.ndim(), 3), strides.begin());
    return {static_cast<const float*>(array.data()), strides};
  }
};

SplatArrays arrays_of(const std::vector<Tensor>& tensors, int sh_degree, int render_mode,
                      std::optional<int> gpu, uintptr_t stream) {
  Array sh0 = tensors.at(4).as_floats();
  if (tensors[4].array.ndim() == 3) (*sh0.strides)[1] = (*sh0.strides)[2];
  return {tensors[0].array.shape(0),
          tensors[0].as_floats(),
          tensors[1].as_floats(),
          tensors[2].as_floats(),
          tensors[3].as_floats(),
          sh0,
          tensors.size() > 5 ? tensors[5].as_floats() : Array(),
          sh_degree,
          static_cast<RenderMode>(render_mode),
          gpu,
          reinterpret_cast<void*>(stream)};  // NOLINT(performance-no-int-to-ptr): as DLPack has it
}

nb::object as_numpy(std::vector<float>& values) {
  auto kept = std::make_unique<std::vector<float>>(std::move(values));
  const nb::capsule owner(kept.get(),
                          [](void* own) noexcept { delete static_cast<std::vector<float>*>(own); });
  std::vector<float>* own = kept.release();
  return nb::ndarray<nb::numpy, float>(own->data(), {own->size()}, owner).cast();
}

void bind_arguments(nb::module_& module) {
  nb::class_<Control>(module, "Control")
      .def(
          "__init__",
          [](Control* self, int device, std::optional<int> gpu, uint64_t gpu_memory, int threads,
             decltype(Control::progress) progress, decltype(Control::cancel) cancel,
             std::function<void(nb::object, std::string, size_t)> warn) {
            new (self) Control{static_cast<Device>(device),
                               gpu,
                               gpu_memory,
                               threads,
                               std::move(progress),
                               std::move(cancel),
                               nullptr,
                               [warn = std::move(warn)](const Warning& warning) {
                                 const nb::gil_scoped_acquire held;
                                 warn(text_of(warning.message), warning.code, warning.count);
                               }};
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
          nb::arg());
  nb::class_<Tensor>(module, "Tensor")
      .def("__init__",
           [](Tensor* self, const nb::ndarray<nb::ro>& array) { new (self) Tensor{array}; })
      .def_prop_ro("shape",
                   [](const Tensor& self) {
                     return std::vector(self.array.shape_ptr(),
                                        self.array.shape_ptr() + self.array.ndim());
                   })
      .def_prop_ro("dtype", [](const Tensor& self) {
        const nb::dlpack::dtype type = self.array.dtype();
        return std::tuple<int, int>(type.code, type.bits * type.lanes);
      });
  nb::class_<SplatArrays>(module, "Arrays")
      .def(
          "__init__",
          [](SplatArrays* self, const std::vector<Tensor>& tensors, int sh_degree, int render_mode,
             std::optional<int> gpu, uintptr_t stream) {
            new (self) SplatArrays(arrays_of(tensors, sh_degree, render_mode, gpu, stream));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::keep_alive<1, 2>());
}

void bind_results(nb::class_<Scene>& scene) {
  scene.def("count", &Scene::count, WithoutGil())
      .def("splats",
           [](const Scene& self, const Control& control) {
             Splats splats = without_gil([&] { return self.splats(control); });
             nb::list arrays;
             for (std::vector<float>* values : {&splats.means, &splats.scales, &splats.quats,
                                                &splats.opacities, &splats.sh0, &splats.shN})
               arrays.append(as_numpy(*values));
             return nb::make_tuple(arrays, static_cast<int>(splats.render_mode));
           })
      .def("encode",
           [](const Scene& self, const std::string& format, const std::string& name,
              const nb::dict& given, const Control& control) {
             const WriteOptions options = write_options(given);
             nb::dict files;
             for (const EncodedFile& file :
                  without_gil([&] { return self.encode(format, options, name, control); }))
               files[text_of(file.name)] = copy_of(file.bytes);
             return files;
           })
      .def("write",
           [](const Scene& self, const Path& path, const nb::dict& given, const Control& control) {
             const WriteOptions options = write_options(given);
             without_gil([&] { self.write(path, options, control); });
           })
      .def("voxelize",
           [](const Scene& self, const nb::dict& given, const Control& control) {
             const VoxelOptions options = voxel_options(given);
             return without_gil([&] { return self.voxelize(options, control); });
           })
      .def(
          "publish",
          [](const Scene& self, const Path& folder, const nb::dict& given, const Control& control) {
            auto options = file_options<PublishOptions>(given);
            take(given, "viewer", options.viewer);
            take(given, "viewer_settings", options.viewer_settings);
            take(given, "title", options.title);
            options.seal_walls = !given.contains("model");
            take(given, "min_area", options.min_area);
            take(given, "auto", options.automatic);
            take(given, "keep_rotation", options.keep_rotation);
            options.keep_size = given.contains("size");
            options.keep_opacity = given.contains("opacity");
            take(given, "format", options.format);
            take(given, "known_length", options.known_length);
            const Published site =
                without_gil([&] { return self.publish(folder, options, control); });
            return nb::make_tuple(fields_of(site.walk), site.report);
          })
      .def("inspect",
           [](const Scene& self, const nb::dict& given, const Control& control) {
             InspectOptions options;
             take(given, "size", options.size);
             take(given, "ceiling_height", options.ceiling_height);
             const Inspection found = without_gil([&] { return self.inspect(options, control); });
             return nb::make_tuple(std::array{found.bounds.min, found.bounds.max},
                                   std::array{found.dense_bounds.min, found.dense_bounds.max},
                                   found.up, found.rotation, found.floor, found.ceiling,
                                   text_of(found.text), found.json);
           })
      .def("render",
           [](const Scene& self, const nb::dict& given, const Control& control) {
             const PictureOptions options = picture_options(given);
             const Picture picture = without_gil([&] { return self.render(options, control); });
             return nb::make_tuple(picture.height, picture.width,
                                   nb::bytes(picture.pixels.data(), picture.pixels.size()));
           })
      .def(
          "compare_pictures",
          [](const Scene& self, const Scene& other, const nb::dict& given, const Control& control) {
            const PictureOptions options = picture_options(given);
            const PictureDifferences found =
                without_gil([&] { return self.compare_pictures(other, options, control); });
            return nb::make_tuple(found.psnr, found.psnr_of_view, copy_of(found.png),
                                  text_of(found.text), found.json);
          })
      .def("compare", compare<Scene>);
}

void bind_scene(nb::module_& module) {
  nb::class_<Scene> scene(module, "Scene");
  scene
      .def_static(
          "read",
          [](const Path& path, int level, const Control& control) {
            return Scene::read(path, {level}, control);
          },
          WithoutGil())
      .def_static("view", &Scene::view, WithoutGil(), nb::keep_alive<0, 1>())
      .def_static("copy", &Scene::copy, WithoutGil())
      .def_static("merge", &Scene::merge, WithoutGil())
      .def("translate", &Scene::translate)
      .def("rotate", &Scene::rotate)
      .def("scale", &Scene::scale)
      .def("filter_box",
           [](const Scene& self, const Vector& min, const Vector& max) {
             return self.filter_box({min, max});
           })
      .def("filter_sphere", &Scene::filter_sphere)
      .def("filter_value",
           [](const Scene& self, const std::string& column, int comparison, double value) {
             return self.filter_value(column, static_cast<Comparison>(comparison), value);
           })
      .def("filter_harmonics", &Scene::filter_harmonics)
      .def(
          "filter_floaters",
          [](const Scene& self, double size, double opacity, double least_share,
             const Control& control) {
            return self.filter_floaters({size, opacity, least_share}, control);
          },
          WithoutGil())
      .def(
          "filter_cluster",
          [](const Scene& self, const Vector& seed, double size, double opacity, double least_share,
             const Control& control) {
            return self.filter_cluster({seed, size, opacity, least_share}, control);
          },
          WithoutGil())
      .def(
          "decimate",
          [](const Scene& self, size_t count, double percent, const Control& control) {
            return self.decimate({count, percent}, control);
          },
          WithoutGil());
  bind_results(scene);
}

using Points = nb::ndarray<const double, nb::shape<-1, 3>, nb::device::cpu>;
template <class T, nb::ssize_t... kShape>
using Filled = nb::ndarray<T, nb::shape<kShape...>, nb::c_contig, nb::device::cpu>;

Vector row_of(const Points& points, size_t row) {
  return {points(row, 0), points(row, 1), points(row, 2)};
}

// A row of `hits` is the distance, the point and the normal.
void cast_rays(const Voxels& voxels, const Points& origins, const Points& directions,
               double max_distance, int outside, const Filled<double, -1, 7>& hits) {
  constexpr Vector kNowhere{NAN, NAN, NAN};
  for (size_t row = 0; row < hits.shape(0); ++row) {
    const Ray ray{row_of(origins, row), row_of(directions, row), max_distance};
    const Hit hit = voxels.raycast(ray, static_cast<Outside>(outside))
                        .value_or(Hit{INFINITY, kNowhere, kNowhere});
    hits(row, 0) = hit.distance;
    std::copy_n(hit.point.begin(), 3, &hits(row, 1));
    std::copy_n(hit.normal.begin(), 3, &hits(row, 4));
  }
}

void bind_voxels(nb::module_& module) {
  nb::class_<Voxels>(module, "Voxels")
      .def_static("read", &Voxels::read, WithoutGil())
      .def("write", &Voxels::write, WithoutGil())
      .def("size", &Voxels::size)
      .def("bounds",
           [](const Voxels& self) {
             return std::array{self.bounds().min, self.bounds().max};
           })
      .def("json", [](const Voxels& self) { return bytes_from([&] { return self.json(); }); })
      .def("bin", [](const Voxels& self) { return bytes_from([&] { return self.bin(); }); })
      .def("mesh",
           [](const Voxels& self, int shape, const Control& control) {
             return bytes_from([&] { return self.mesh(static_cast<MeshShape>(shape), control); });
           })
      .def("fill",
           [](const Voxels& self, const nb::dict& given, const Control& control) {
             const VoxelSteps steps = voxel_options(given).steps;
             return without_gil([&] { return self.fill(steps, control); });
           })
      .def("check_walk",
           [](const Voxels& self, const nb::dict& given, const Control& control) {
             WalkOptions options;
             take(given, "walker", options.walker);
             take(given, "seed", options.seed);
             take(given, "min_area", options.min_area);
             return fields_of(without_gil([&] { return self.check_walk(options, control); }));
           })
      .def("compare", compare<Voxels>)
      .def("raycast", cast_rays, WithoutGil())
      .def(
          "is_solid",
          [](const Voxels& self, const Points& points, int outside, const Filled<bool, -1>& solid) {
            for (size_t row = 0; row < solid.shape(0); ++row)
              solid(row) = self.is_solid(row_of(points, row), static_cast<Outside>(outside));
          },
          WithoutGil())
      .def("contact",
           [](const Voxels& self, const Vector& centre, double radius, double half_height,
              int outside) -> nb::object {
             const std::optional<Contact> contact =
                 self.contact({centre, radius, half_height}, static_cast<Outside>(outside));
             if (!contact) return nb::none();
             return nb::cast(
                 std::tuple(contact->depth, contact->point, contact->normal, contact->push));
           });
}

}  // namespace

NB_MODULE(_native, module) {
  // CPython never frees what a daemon thread holds at exit, and nanobind would report that as ours.
  nb::set_leak_warnings(false);
  translate<ArgumentError>("ArgumentError");
  translate<InputError>("InputError");
  translate<OutputError>("OutputError");
  translate<LimitError>("LimitError");
  translate<DeviceError>("DeviceError");
  translate<Cancelled>("Cancelled");
  translate<NotWalkable>("NotWalkable");
  module.def("version", version);
  module.def("output_formats", output_formats);
  module.def(
      "count_splats", [](const Path& path, int level) { return count_splats(path, {level}); },
      WithoutGil());
  bind_arguments(module);
  bind_scene(module);
  bind_voxels(module);
}
