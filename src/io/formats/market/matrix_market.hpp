#pragma once

#include "io/formats/source.hpp"
#include "io/store/pieces.hpp"

namespace untwin::io {

struct MarketHeader {
    std::filesystem::path path;
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;
    std::uint64_t entries = 0;
    /// The entries have no values, and each stands for 1.
    bool pattern = false;
    /// Where the entries begin.
    std::uint64_t body = 0;
};

[[nodiscard]] MarketHeader read_market_header(const std::filesystem::path& path);

/// The entries of `cells`. `major` is what its rows are.
[[nodiscard]] SparseCells read_market_entries(const MarketHeader& header, Major major, Range cells,
                                              LargeValues large);

/// Which way the first entries run, if any. `major` is what the rows are.
[[nodiscard]] std::optional<Major> order_of_entries(const MarketHeader& header, Major major);

/// A MatrixMarket file with the lists beside it.
[[nodiscard]] Source open_matrix_market(const std::filesystem::path& matrix, const ReadOptions& options);

}  // namespace untwin::io
