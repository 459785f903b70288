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
    /// Whether the first entries are sorted so.
    bool by_row = false;
    bool by_column = false;

    /// Which way those run, if any. `major` is what the rows are.
    [[nodiscard]] std::optional<Major> order(Major major) const;
};

[[nodiscard]] MarketHeader read_market_header(const std::filesystem::path& path);

/// The entries of `cells`. `major` is what its rows are.
[[nodiscard]] SparseCells read_market_entries(const MarketHeader& header, Major major, Range cells,
                                              LargeValues large);

/// A MatrixMarket file with the lists beside it.
[[nodiscard]] Source open_matrix_market(const std::filesystem::path& matrix, const ReadOptions& options);

}  // namespace untwin::io
