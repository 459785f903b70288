#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// A store is a tree of groups and arrays with attributes. The formats read it through this interface.

namespace untwin::io {

// clang-format off
enum class ItemType : std::uint8_t {
    other, text, boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64 };
// clang-format on

[[nodiscard]] constexpr std::size_t item_bytes(ItemType type) {
    return std::array{0, 0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8}[static_cast<std::size_t>(type)];
}
[[nodiscard]] constexpr bool is_integer(ItemType type) {
    return type >= ItemType::int8 && type <= ItemType::uint64;
}

/// A number for each dimension of an array.
using Sizes = std::vector<std::uint64_t>;

/// The tiles in which a list or matrix of numbers is stored. A list is one column.
struct Tiles {
    using Corner = std::array<std::uint64_t, 2>;
    struct Stored {
        const unsigned char* bytes = nullptr;
        /// Shuffled items have all their first bytes first, this far before their second. Else zero.
        std::size_t plane = 0;
        /// From one row to the next, in items.
        std::size_t stride = 0;
    };
    /// Of an array that is not stored in chunks, and the least that a batch of tiles holds.
    static constexpr std::size_t usual_items = std::size_t{1} << 17U;

    virtual ~Tiles() = default;
    /// Visits the tiles that begin at `corners`, in order. Any thread of a loop may call it. The last
    /// tile lasts until that thread loads another.
    virtual void load(std::span<const Corner> corners, const std::function<void(Corner, Stored)>& visit) = 0;

    std::array<std::size_t, 2> shape{};
    ItemType type = ItemType::other;
};

class Element;
using Node = std::shared_ptr<const Element>;

/// A group or array that is open for reading. Whatever goes wrong is an InputError that names it.
class Element {
public:
    Element(std::filesystem::path of, std::string path) : file(std::move(of)), name(std::move(path)) {}
    virtual ~Element() = default;
    [[noreturn]] void fail(std::string_view problem) const;

    [[nodiscard]] virtual bool is_group() const = 0;
    /// Whether a group holds `path`. Links to other files do not count.
    [[nodiscard]] virtual bool has(const std::string& path) const = 0;
    /// The first of `paths` that the group holds, or null.
    [[nodiscard]] Node find(std::initializer_list<std::string> paths) const;
    /// A group's members by name, or the fields of an array of records.
    [[nodiscard]] virtual std::vector<std::string> children() const = 0;

    /// Empty where the attribute is absent or of another type.
    [[nodiscard]] virtual std::vector<std::string> attribute_texts(const char* key) const = 0;
    [[nodiscard]] std::string attribute_text(const char* key) const;
    [[nodiscard]] virtual std::vector<std::int64_t> attribute_numbers(const char* key) const = 0;
    /// The element that an attribute refers to, or null.
    [[nodiscard]] virtual Node attribute_target(const char* key) const = 0;

    [[nodiscard]] virtual Sizes shape() const = 0;
    /// The length of a list. Refuses other shapes, and more items than the bytes stored can hold.
    [[nodiscard]] std::uint64_t length() const;
    /// The share of an array's chunks that were ever written; the others read as zeros.
    [[nodiscard]] virtual double share_written() const = 0;
    void refuse_if_partly_unwritten() const;
    /// For arrays whose writers may leave out the chunks that hold only zeros.
    void refuse_if_mostly_unwritten() const;
    /// Of the items, or of their `field`; `other` for a group.
    [[nodiscard]] virtual ItemType type(const std::string& field) const = 0;
    /// A list's items, or their `field`, as text. Numbers are spelled, and NaN is empty.
    [[nodiscard]] std::vector<std::string> texts(const std::string& field = "") const;
    /// The same for numbers and booleans.
    [[nodiscard]] std::vector<double> numbers(const std::string& field = "") const;
    /// For the functions of tiles.hpp. The element must outlive them.
    [[nodiscard]] virtual std::unique_ptr<Tiles> tiles() const = 0;

    const std::filesystem::path file;
    /// Its path in the file.
    const std::string name;

private:
    [[nodiscard]] virtual Node open(const std::string& path) const = 0;
    virtual void check_claim(std::uint64_t items) const = 0;
    /// All of a list into `out`, which holds strings, 64-bit integers or doubles, as `wanted` says.
    virtual void read(const std::string& field, ItemType wanted, void* out) const = 0;
};

/// Refuses a `path` that the group lacks.
[[nodiscard]] Node operator/(const Node& group, const std::string& path);

/// The version of the file's superblock, which may follow a block of the user's; nothing unless it is HDF5.
[[nodiscard]] std::optional<int> superblock_version(const std::filesystem::path& path);
[[nodiscard]] Node open_hdf5(const std::filesystem::path& path);

/// Whether the folder has the metadata of Zarr 2 or 3.
[[nodiscard]] bool is_zarr(const std::filesystem::path& folder);
[[nodiscard]] Node open_zarr(const std::filesystem::path& folder);
/// All files of that store, in a fixed order.
[[nodiscard]] std::vector<std::filesystem::path> zarr_files(const std::filesystem::path& folder);

}  // namespace untwin::io
