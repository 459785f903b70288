#include "io/store/zarr/zarr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/parallel.hpp"
#include "data/limits.hpp"
#include "io/store/tiles.hpp"

namespace untwin::io {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of groups in each other, and of JSON.
constexpr int deepest = 32;

class ZarrTiles final : public Tiles {
public:
    ZarrTiles(const ZarrElement& array, const ZarrField& field)
        : field_(field), rank_(array.layout().chunk.size()), readers_([&array] { return array.chunks(); }) {
        shape = {1, 1};
        for (std::size_t axis = 0; axis < rank_; ++axis)
            shape.at(axis) = std::max<std::size_t>(array.layout().chunk[axis], 1);
        type = field.type;
        // Refuses chunks whose sizes the caller could not multiply.
        static_cast<void>(array.chunks());
    }

    void load(std::span<const Corner> corners, const std::function<void(Corner, Stored)>& visit) override {
        for (const Corner corner : corners) {
            Sizes place{corner[0] / shape[0], corner[1] / shape[1]};
            place.resize(rank_);
            visit(corner, {readers_.local().numbers(place, field_), 0, shape[1]});
        }
    }

private:
    const ZarrField& field_;
    std::size_t rank_;
    PerThread<ZarrChunks> readers_;
};

template <class T>
std::vector<T> items_of(const Json& attributes, const char* key, bool (Json::*is_such)() const noexcept) {
    const Json value = attributes.value(key, Json());
    if (value.is_object() || !std::all_of(value.begin(), value.end(), std::mem_fn(is_such))) return {};
    std::vector<T> items;
    for (const Json& item : value) items.push_back(item.get<T>());
    return items;
}

}  // namespace

bool is_zarr(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / "zarr.json", ignored) || fs::exists(folder / ".zgroup", ignored) ||
           fs::exists(folder / ".zarray", ignored);
}

Node open_zarr(const fs::path& folder) {
    return std::make_shared<ZarrElement>(folder, "");
}

std::vector<fs::path> zarr_files(const fs::path& folder) {
    std::vector<fs::path> files;
    const auto options = fs::directory_options::follow_directory_symlink;
    for (fs::recursive_directory_iterator entry(folder, options), end; entry != end; ++entry) {
        const std::string name = entry->path().filename();
        const bool is_ours =
            entry.depth() > 0 || name == "zarr.json" || name.starts_with(".z") || is_zarr(*entry);
        if (entry.depth() > deepest)
            throw InputError(folder, "", "has links that lead in a circle; export the store again");
        if (!is_ours) entry.disable_recursion_pending();
        if (is_ours && entry->is_regular_file()) files.push_back(*entry);
    }
    std::ranges::sort(files);
    return files;
}

ZarrElement::ZarrElement(fs::path store, std::string path)
    : Element(std::move(store), std::move(path)), folder_(file.string() + name) {
    if (std::ranges::count(name, '/') > deepest)
        fail("lies too deep, as if links led in a circle; export the store again");
    if (!is_zarr(folder_))
        fail("has no zarr.json, .zarray or .zgroup; copy the store again, with its hidden files");
    try {
        if (Json metadata = read_json("zarr.json"); !metadata.is_null()) {
            attributes_ = std::move(metadata["attributes"]);
            if (metadata.at("node_type") != "group") layout_.emplace(metadata);
        } else {
            attributes_ = read_json(".zattrs");
            if (metadata = read_json(".zarray"); !metadata.is_null()) layout_.emplace(metadata);
        }
    } catch (const Json::exception&) {
        fail("its metadata is truncated or corrupt; copy or export the store again");
    }
    if (!attributes_.is_object()) attributes_ = Json::object();
}

Json ZarrElement::read_json(const char* file_name) const {
    const fs::path path = folder_ / file_name;
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return {};
    std::ifstream stream(path);
    if (!stream) throw_unreadable(path);
    return Json::parse(stream, [&](int depth, Json::parse_event_t /*event*/, const Json& value) {
        if (depth > 4 * deepest) fail("its metadata is nested too deeply; export the store again");
        // That repeats what each folder says of itself.
        return depth != 1 || value != "consolidated_metadata";
    });
}

bool ZarrElement::has(const std::string& path) const {
    const fs::path relative(path);
    std::error_code ignored;
    return is_group() && relative.is_relative() && !path.empty() &&
           std::none_of(relative.begin(), relative.end(),
                        [](const fs::path& part) { return part == ".." || part == "."; }) &&
           fs::is_directory(folder_ / relative, ignored);
}

Node ZarrElement::open(const std::string& path) const {
    return std::make_shared<ZarrElement>(file, name + '/' + path);
}

std::vector<std::string> ZarrElement::children() const {
    std::vector<std::string> names;
    if (layout_) {
        for (const ZarrField& field : layout_->fields) {
            if (!field.name.empty()) names.push_back(field.name);
        }
        return names;
    }
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
        // Results may have been written into the store. Further down, a folder without metadata is damage.
        const std::string member = entry->path().filename();
        if (is_zarr(*entry) || (!name.empty() && !member.starts_with('.') && has(member)))
            names.push_back(member);
    }
    if (error) fail(fmt::format("cannot be read ({}); check its permissions", error.message()));
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> ZarrElement::attribute_texts(const char* key) const {
    return items_of<std::string>(attributes_, key, &Json::is_string);
}

std::vector<std::int64_t> ZarrElement::attribute_numbers(const char* key) const {
    return items_of<std::int64_t>(attributes_, key, &Json::is_number_integer);
}

Node ZarrElement::attribute_target(const char* key) const {
    // anndata 0.7 gives the path from the array's group.
    const std::string path = attribute_text(key);
    return path.empty() ? nullptr
                        : Node(std::make_shared<ZarrElement>(file, name.substr(0, name.rfind('/')))) / path;
}

const ZarrLayout& ZarrElement::layout() const {
    if (!layout_) fail("is a group where an array belongs; export the file again");
    return *layout_;
}

void ZarrElement::check_claim(std::uint64_t items) const {
    if (items > limits::nonzeros)
        fail(
            fmt::format("claims {} entries, past the limit of {}; export it again", items, limits::nonzeros));
}

double ZarrElement::share_written() const {
    ZarrChunks reader = chunks();
    const std::uint64_t all = product(reader.grid());
    return all == 0 ? 1 : static_cast<double>(reader.count_written()) / static_cast<double>(all);
}

const ZarrField* ZarrElement::find_field(const std::string& field) const {
    if (!layout_) return nullptr;
    const auto found = std::ranges::find(layout_->fields, field, &ZarrField::name);
    return found == layout_->fields.end() ? nullptr : &*found;
}

ItemType ZarrElement::type(const std::string& field) const {
    return find_field(field) == nullptr ? ItemType::other : find_field(field)->type;
}

std::unique_ptr<Tiles> ZarrElement::tiles() const {
    return std::make_unique<ZarrTiles>(*this, layout().fields[0]);
}

void ZarrElement::read(const std::string& field, ItemType wanted, void* out) const {
    const Range all{0, length()};
    if (wanted != ItemType::text) {
        NumberList numbers(std::make_unique<ZarrTiles>(*this, *find_field(field)));
        return wanted == ItemType::int64 ? numbers.read(all, static_cast<std::int64_t*>(out))
                                         : numbers.read(all, static_cast<double*>(out));
    }
    ZarrChunks reader = chunks();
    for (std::size_t done = 0, chunk = 0; done < all.end; ++chunk) {
        auto some = reader.texts(Sizes(reader.grid().size(), chunk), *find_field(field));
        some.resize(std::min(some.size(), all.end - done));
        std::ranges::move(some, static_cast<std::string*>(out) + std::exchange(done, done + some.size()));
    }
}

}  // namespace untwin::io
