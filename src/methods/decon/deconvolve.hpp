#pragma once

#include <atomic>
#include <span>

#include "numeric/cells/sparse_cells.hpp"
#include "numeric/cells/table.hpp"
#include "numeric/linalg/simplex.hpp"

namespace untwin {

/// A reference's part in a cell's profile, in hundredths of a percent: the method rounds to that.
using Share = std::uint16_t;

/// All that deconvolution needs of a cell.
struct CellSummary {
    /// With each standardised reference.
    std::span<const double> products;
    double sum = 0;
    double squares = 0;
};

/// The part of that which is the same for any references.
struct CellMoments {
    std::vector<double> sums;
    std::vector<double> squares;
};

/// Runs on all threads.
[[nodiscard]] CellMoments moments_of(std::span<const CellView> cells);

struct CellSummaries : CellMoments {
    /// Cells by padded references.
    Table<double> products;

    [[nodiscard]] std::size_t size() const { return sums.size(); }
    CellSummary operator[](std::size_t cell) const { return {products.row(cell), sums[cell], squares[cell]}; }
};

/// Two cells to mix, as rows of a matrix, and their product.
struct CellPair {
    CellId first = 0;
    CellId second = 0;
    double product = 0;
};

/// Fills in the products. The cells have `genes` genes. Runs on all threads.
void multiply_pairs(std::span<const CellView> cells, std::size_t genes,
                    const std::vector<std::span<CellPair>>& lists);

/// Explains cells as mixtures of references.
class Deconvolver {
public:
    /// `references` come from ReferenceMaker::standardised.
    explicit Deconvolver(const Table<double>& references);

    [[nodiscard]] std::size_t references() const { return gram_.rows(); }
    [[nodiscard]] std::size_t genes() const { return by_gene_.rows(); }
    [[nodiscard]] CellSummaries summarise(std::span<const CellView> cells) const {
        return summarise(cells, moments_of(cells));
    }
    [[nodiscard]] CellSummaries summarise(std::span<const CellView> cells, CellMoments moments) const;
    /// Cells by references. Runs on all threads.
    [[nodiscard]] Table<Share> profiles(const CellSummaries& cells) const;
    /// The fits so far that stopped short of the optimum.
    [[nodiscard]] std::size_t unconverged() const { return unconverged_; }

    /// One thread's means to deconvolve.
    class Worker {
    public:
        explicit Worker(const Deconvolver& model);

        /// The profile of `weight` x the first cell + (1 - `weight`) x the second, which is never built.
        /// `product` is theirs.
        void mix(const CellSummary& first, const CellSummary& second, double product, double weight,
                 SimplexSolver::Start start, std::span<Share> profile);

    private:
        const Deconvolver& model_;
        SimplexSolver solver_;
        std::vector<double> products_;
        std::vector<double> weights_;
    };

private:
    Table<double> by_gene_;
    Table<double> gram_;
    mutable std::atomic<std::size_t> unconverged_ = 0;
};

/// Whether all of the cell's values are the same, zeros included, so that it cannot be z-scored.
[[nodiscard]] bool is_flat(CellView cell, std::size_t genes);

}  // namespace untwin
