#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/layers.hpp"
#include "io/capture.hpp"
#include "io/store/large_counts.hpp"

// The readers of each format. None communicates.

namespace untwin::io {

struct DenseLayout;

/// An input whose names have been read, and its values not yet.
struct Source {
    /// Its lists of genes still hold the features of every type.
    Capture capture;
    /// One for each feature, or none.
    std::vector<std::string> feature_types;
    std::uint64_t nonzeros = 0;
    bool nonzeros_exact = true;
    /// Of a store of arrays: the values of as many cells as share a chunk, which is inflated as a whole.
    std::uint64_t chunk_values = 0;
    /// As for CellAccess::any_thread.
    bool reads_on_any_thread = false;
    /// The values of some cells as the file has them: unchecked, and in any order within a cell. For one
    /// call, unless the input is a store of arrays.
    std::function<SparseCells(Range, LargeValues)> read;
};

/// Each of `sources` holds one genome. The result has the genes of all, and the cells of any.
[[nodiscard]] Source join_genomes(std::vector<Source> sources);

inline constexpr CellId no_place = ~CellId{0};

/// Where each of `barcodes` stands among `others`, or no_place. Those that repeat are paired in their order.
[[nodiscard]] std::vector<CellId> places_among(std::span<const std::string> barcodes,
                                               std::span<const std::string> others);

/// Appends the features of `more`, which have types, to the cells of the same barcodes. Returns how many
/// cells those are; if none, nothing is changed.
std::size_t add_modality(Source& source, Source more);

/// A dense text matrix, whose `read` hands over this rank's cells.
[[nodiscard]] Source read_dense_text(const DenseLayout& layout, LargeValues large, const Comm& comm);

/// The names of a dense text matrix and the number of its values, from one pass. It has no `read`.
[[nodiscard]] Source open_dense_text(const DenseLayout& layout);

/// Refuses a list that does not have `expected` items; `items` says what the matrix has that many of.
void check_length(const std::filesystem::path& path, std::string_view place, std::uint64_t length,
                  std::uint64_t expected, std::string_view items);

}  // namespace untwin::io
