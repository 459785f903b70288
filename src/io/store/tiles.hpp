#pragma once

#include "base/parallel.hpp"
#include "base/range.hpp"
#include "io/store/element.hpp"
#include "io/store/large_counts.hpp"

// Large arrays of numbers, read on all threads.

namespace untwin::io {

/// A list of numbers that is open for reading.
class NumberList {
public:
    explicit NumberList(Node list);
    explicit NumberList(std::unique_ptr<Tiles> tiles) : tiles_(std::move(tiles)) {}

    [[nodiscard]] std::size_t tile_items() const { return tiles_->shape[0]; }

    /// T is float, double, std::uint32_t or std::int64_t. An index that does not fit T, or is not whole,
    /// becomes T's largest value. Runs on all threads, or on any thread of a loop. A read that goes on where
    /// the thread's last one ended inflates no tile again.
    template <class T>
    void read(Range range, T* out, LargeValues large = LargeValues::rounded);

private:
    Node list_;
    std::unique_ptr<Tiles> tiles_;
    /// Where each thread's last read ended, and its last tile.
    PerThread<std::optional<std::pair<std::size_t, Tiles::Stored>>> last_;
};

/// A rectangle of a two-dimensional array, stored row by row.
struct Tile {
    Range rows;
    Range columns;
    /// From one row to the next.
    std::size_t stride = 0;
    const float* values = nullptr;
};

/// The rows and columns of the tiles that an array is read in.
[[nodiscard]] std::array<std::size_t, 2> tile_shape(const Node& array);

/// Covers `rows` by `columns` of an array with tiles, and visits them inside a parallel loop. Tiles come in
/// batches numbered from zero: one thread visits those of a batch in order, and then calls `end_batch`.
/// Batches follow the rows where `along_rows` is true, and else the columns. They hold whole ones, unless
/// that would make them huge.
void for_each_tile(const Node& array, Range rows, Range columns, bool along_rows, LargeValues large,
                   const std::function<void(const Tile&)>& visit,
                   const std::function<void(std::size_t)>& end_batch);

}  // namespace untwin::io
