#include "formats/sog/sog_blind.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <map>

#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "formats/sog/sog_splats.hpp"

namespace splatkiln {
namespace {

// The nearest half float, and the even one of two. `value` must round to a finite one.
uint32_t half_bits_of(double value) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7e00 : 0x7c00);
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  return sign | (((exponent + 14) << 10) +
                 static_cast<uint32_t>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent))));
}

// None if the field cannot hold the value.
std::optional<uint32_t> bits_in(const BlindField& field, double value) {
  constexpr double kBeyondHalf = 65520;
  const auto greatest =
      static_cast<double>((uint64_t{1} << 8 * BlindField::kTypeBytes[field.type]) - 1);
  switch (field.type) {
    case BlindField::kF32: return bits_as<uint32_t>(static_cast<float>(value));
    case BlindField::kF16:
      if (std::isfinite(value) && std::abs(value) >= kBeyondHalf) return std::nullopt;
      return half_bits_of(value);
    case BlindField::kUnorm8:
    case BlindField::kUnorm16:
      // A column of floats holds the range's ends only rounded.
      if (!(value >= lesser<double>(field.low, static_cast<float>(field.low)) &&
            value <= greater<double>(field.high, static_cast<float>(field.high))))
        return std::nullopt;
      if (field.high == field.low) return 0;
      return static_cast<uint32_t>(
          std::round(greatest * clamped((value - field.low) / (field.high - field.low), 0.0, 1.0)));
    default:
      if (!(value >= 0 && value <= greatest) || value != std::floor(value)) return std::nullopt;
      return static_cast<uint32_t>(value);
  }
}

// The name that a viewer's shaders give a column.
std::string name_in_shaders(const std::string& name) {
  std::string plain;
  for (const char letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      plain += letter;
    } else if (!plain.ends_with('_')) {
      plain += '_';
    }
  }
  return plain;
}

class BlindPlanner {
 public:
  BlindPlanner(const Scene& scene, const std::string& file) : scene_(scene), file_(file) {}

  BlindImage parse_image(std::string_view list) {
    BlindImage image;
    for (size_t start = 0; start <= list.size();) {
      size_t end = list.find_first_of(",[", start);
      if (end != std::string_view::npos && list[end] == '[')
        end = list.find(',', list.find(']', end));
      end = std::min(end, list.size());
      image.push_back(parse_field(trimmed(list.substr(start, end - start))));
      start = end + 1;
    }
    size_t bytes = 0;
    for (const BlindField& field : image) bytes += BlindField::kTypeBytes[field.type];
    if (bytes > sizeof(Pixel)) {
      refuse(fmt::format("the fields '{}' take {} bytes, and an image holds 4", list, bytes),
             phrase("give {} once for each image", setting::kSogBlind));
    }
    return image;
  }

  void check_values(const BlindField& field) const {
    const std::optional<double> unfit = first_unfit(field);
    if (!unfit) return;
    const bool has_range = field.type >= BlindField::kUnorm8;
    refuse(
        fmt::format("the column '{}' has the value {}, which {}{} cannot hold", field.name, *unfit,
                    BlindField::kTypeNames[field.type],
                    has_range ? fmt::format("[{},{}]", field.low, field.high) : ""),
        phrase("give it a type that can with {}, such as {}:f32", setting::kSogBlind, field.name));
  }

 private:
  static std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

  [[noreturn]] void refuse(const Phrase& cause, const Phrase& remedy,
                           Code code = code::kBadUsage) const {
    throw Error(code, file_, cause, remedy);
  }

  [[nodiscard]] std::optional<double> first_unfit(const BlindField& field) const {
    const std::vector<ExtraColumn>& columns = scene_.info.extra_columns;
    const size_t column = scene_.info.extra_named(field.name);
    for (size_t at = column; at < scene_.extras.size(); at += columns.size()) {
      const double value = columns[column].value_of(scene_.extras[at]);
      if (!bits_in(field, value)) return value;
    }
    return std::nullopt;
  }

  BlindField parse_field(std::string_view text) {
    const bool has_column =
        scene_.info.extra_named(std::string(text)) < scene_.info.extra_columns.size();
    const size_t colon = has_column ? std::string_view::npos : text.rfind(':');
    BlindField field{std::string(text.substr(0, colon))};
    check_name(field.name);
    if (colon != std::string_view::npos) {
      parse_type(text.substr(colon + 1), field);
      return field;
    }
    while (field.type < BlindField::kU32 && first_unfit(field))
      field.type = static_cast<BlindField::Type>(field.type + 1);
    return field;
  }

  void check_name(const std::string& name) {
    const std::vector<ExtraColumn>& columns = scene_.info.extra_columns;
    if (scene_.info.extra_named(name) == columns.size()) {
      refuse(
          phrase("{} names '{}', but the scene has no such extra column", setting::kSogBlind, name),
          columns.empty()
              ? "it has none, so leave the option out"
              : "it has " + names_text(columns, [](const auto& one) { return one.name; }),
          code::kNoSuchColumn);
    }
    const auto [earlier, is_new] = names_.emplace(name_in_shaders(name), name);
    if (is_new) return;
    refuse(earlier->second == name ? phrase("{} names '{}' twice", setting::kSogBlind, name)
                                   : phrase("viewers cannot tell the columns '{}' and '{}' apart",
                                            earlier->second, name),
           "leave one out");
  }

  void parse_type(std::string_view text, BlindField& field) const {
    const size_t bracket = text.find('[');
    const auto* const name = std::ranges::find(BlindField::kTypeNames, text.substr(0, bracket));
    field.type = static_cast<BlindField::Type>(name - BlindField::kTypeNames.begin());
    const auto parse_number = [&](size_t begin, size_t end, double& number) {
      const std::string_view digits = trimmed(text.substr(begin, end - begin));
      const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number);
      return error == std::errc() && stop == digits.end() && std::isfinite(number);
    };
    const size_t comma = text.find(',');
    if (name != BlindField::kTypeNames.end() &&
        (bracket == std::string_view::npos ||
         (field.type >= BlindField::kUnorm8 && comma != std::string_view::npos &&
          text.ends_with(']') && parse_number(bracket + 1, comma, field.low) &&
          parse_number(comma + 1, text.size() - 1, field.high) && field.low < field.high)))
      return;
    refuse(phrase("{} gives '{}' the type '{}'", setting::kSogBlind, field.name, text),
           fmt::format("use {}; the last two may have a range, as in unorm8[0,10]",
                       fmt::join(BlindField::kTypeNames, ", ")));
  }

  const Scene& scene_;
  const std::string& file_;
  std::map<std::string, std::string> names_;  // by what shaders call them
};

}  // namespace

std::vector<BlindImage> plan_blind_images(const Scene& scene, std::span<const std::string> lists,
                                          const std::string& file) {
  if (lists.size() == 1 && lists[0] == "none") return {};
  if (std::ranges::count(lists, "none") > 0)
    throw Error(code::kBadUsage, file,
                phrase("{} none comes with other fields", setting::kSogBlind),
                "give one or the other");
  BlindPlanner planner(scene, file);
  std::vector<BlindImage> images;
  if (lists.empty()) images = scene.info.sog.blind_images;
  for (const std::string& list : lists) images.push_back(planner.parse_image(list));
  for (const BlindImage& image : images) {
    for (const BlindField& field : image) planner.check_values(field);
  }
  return images;
}

PixelGrid blind_pixels(const Scene& scene, const BlindImage& fields, const SogOrder& order) {
  const HostArray<uint32_t>& rows = order.rows;
  const std::vector<ExtraColumn>& columns = scene.info.extra_columns;
  PixelGrid image = image_for_splats(order);
  parallel_pieces(rows.size(), 8192, [&](size_t begin, size_t end) {
    std::fill(&image.pixels[begin], &image.pixels[begin] + (end - begin), Pixel{0, 0, 0, 255});
    size_t first_byte = 0;
    for (const BlindField& field : fields) {
      const size_t column = scene.info.extra_named(field.name);
      for (size_t place = begin; place < end; ++place) {
        const uint32_t stored = scene.extras[rows[place] * columns.size() + column];
        const uint32_t bits = bits_in(field, columns[column].value_of(stored)).value();
        memcpy(&image.pixels[place][first_byte], &bits, BlindField::kTypeBytes[field.type]);
      }
      first_byte += BlindField::kTypeBytes[field.type];
    }
  });
  fill_rest(image, rows.size());
  return image;
}

}  // namespace splatkiln
