#pragma once

#include <nlohmann/json.hpp>

#include "io/store/element.hpp"
#include "io/store/zarr/codecs.hpp"

namespace untwin::io {

/// The largest value where that overflows.
[[nodiscard]] std::uint64_t product(const Sizes& sizes);

/// The items of an array, or one field of its records.
struct ZarrField {
    std::string name;
    /// What it is read as; half floats are widened.
    ItemType type = ItemType::other;
    /// Its place in an item as stored. Texts of any length have no bytes.
    std::size_t offset = 0;
    std::size_t bytes = 0;
    bool big_endian = false;
    /// Whether a text has four bytes for each letter.
    bool utf32 = false;
};

/// What the metadata of an array says, in either version of Zarr.
struct ZarrLayout {
    /// Throws nlohmann::json::exception where it is not such metadata.
    explicit ZarrLayout(const nlohmann::json& metadata);

    /// The path, in the array's folder, of the chunk or shard at `place` of their grid.
    [[nodiscard]] std::string key(const Sizes& place) const;

    Sizes shape;
    Sizes chunk;
    /// How many chunks a shard has along each dimension; empty where each chunk is a file.
    Sizes shard;
    std::vector<Codec> index_codecs;
    bool index_first = false;

    std::vector<ZarrField> fields;
    std::size_t item_size = 0;
    /// What the chunks hold that were never written.
    nlohmann::json fill;
    /// Whether a matrix's chunks hold it column by column.
    bool transposed = false;
    std::vector<Codec> codecs;
    /// What keeps the chunks from being read here, or empty.
    std::string lacking;

private:
    void read_version_2(const nlohmann::json& metadata);
    void read_version_3(const nlohmann::json& metadata);
    void read_codecs(const nlohmann::json& list);
    void add_codec(const std::string& name, std::vector<Codec>& list);
    void add_field(const std::string& name, const nlohmann::json& type);

    bool prefixed_ = false;
    std::string separator_;
};

}  // namespace untwin::io
