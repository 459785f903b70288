#pragma once

#include <system_error>

#include "base/buffer.hpp"
#include "io/store/element.hpp"

// The interface through which the formats write. Failures are std::system_error, which write_whole explains.

namespace untwin::io {

/// A failure that the disk did not cause: the file that was to be changed is at fault.
struct StoreRefusal : std::system_error {
    using std::system_error::system_error;
};

template <class T>
inline constexpr ItemType type_of = std::is_same_v<T, std::string> ? ItemType::text
                                    : std::is_same_v<T, bool>      ? ItemType::boolean
                                    : std::is_floating_point_v<T>
                                        ? (sizeof(T) == 4 ? ItemType::float32 : ItemType::float64)
                                        : (sizeof(T) == 4 ? ItemType::int32 : ItemType::int64);

/// A view of items to write, row by row. Texts are std::string, and booleans a byte each.
struct Items {
    ItemType type;
    /// Empty for a scalar.
    Sizes shape;
    const void* data;
};

template <class T>
[[nodiscard]] Items scalar_of(const T& item) {
    return {type_of<T>, {}, &item};
}
template <class List>
[[nodiscard]] Items list_of(const List& items, ItemType type = type_of<typename List::value_type>) {
    return {type, {items.size()}, items.data()};
}

class Handle;

/// A group or array of a file that is open for writing.
class Writer {
public:
    /// The texts that an attribute of an ordinary group can hold.
    static constexpr std::size_t most_attribute_texts = 4000;

    /// Runs `write` on the root of a new HDF5 file, or of the one that is there, and closes it.
    static void hdf5(const std::filesystem::path& path, const std::function<void(const Writer&)>& write);
    /// The root, for reading what the file holds.
    [[nodiscard]] Node read(const std::filesystem::path& path) const;

    /// `attribute_texts` is the length of its longest attribute.
    [[nodiscard]] Writer make_group(const std::string& name, std::size_t attribute_texts = 0) const;
    [[nodiscard]] Writer open_group(const std::string& name) const;
    /// These two pass over what is not there.
    void move(const std::string& from, const std::string& to) const;
    void remove(const std::string& name) const;

    /// An array in one piece. Its texts are UTF-8 of any length, as anndata's.
    Writer write(const std::string& name, const Items& items) const;
    /// Texts of one width, as Cell Ranger's.
    void write_fixed_texts(const std::string& name, std::span<const std::string> texts) const;
    /// A list of records with the fields `names`: those of `old`, which it replaces, and then the lists
    /// `added`.
    Writer write_records(const std::string& name, std::span<const std::string> names,
                         std::span<const Items> added, const Node& old = {}) const;
    /// Replaces an attribute of the same name.
    void set_attribute(const char* name, const Items& items) const;

private:
    friend class ListWriter;
    explicit Writer(Handle handle);
    std::shared_ptr<const Handle> handle_;
};

/// A long list of numbers, shuffled and gzipped on all threads as they are appended.
class ListWriter {
public:
    ListWriter(const Writer& parent, const std::string& name, ItemType type, std::size_t length);
    /// An array of any shape, whose items are appended a whole chunk after the other, row by row.
    ListWriter(const Writer& parent, const std::string& name, ItemType type, Sizes shape, Sizes chunk);

    /// Room for the next `count` items, which the caller sets before the next call.
    [[nodiscard]] void* extend(std::size_t count);
    Writer finish();

private:
    void write_chunks(std::size_t count);

    std::size_t item_bytes_;
    Sizes shape_;
    Sizes chunk_shape_;
    std::size_t chunk_;
    Writer array_;
    Buffer<unsigned char> waiting_;
    /// Of the next chunk.
    Sizes corner_;
};

/// Copies all that a group of a Zarr store holds, with no array of numbers whole in memory.
void copy_zarr(const Node& group, const Writer& to);

}  // namespace untwin::io
