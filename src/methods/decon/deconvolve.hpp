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

struct CellSummaries {
    /// Cells by references, and perhaps further columns.
    Table<double> products;
    std::vector<double> sums;
    std::vector<double> squares;

    [[nodiscard]] std::size_t size() const { return sums.size(); }
    CellSummary operator[](std::size_t cell) const { return {products.row(cell), sums[cell], squares[cell]}; }
};

/// `references` come from ReferenceMaker::standardised. Runs on all threads.
[[nodiscard]] CellSummaries summarise(std::span<const CellView> cells, const Table<double>& references);

/// Explains cells as mixtures of references.
class Deconvolver {
public:
    /// From the references' correlations over so many genes.
    Deconvolver(Table<double> gram, std::size_t genes) : gram_(std::move(gram)), genes_(genes) {}
    explicit Deconvolver(const Table<double>& references);

    [[nodiscard]] std::size_t references() const { return gram_.rows(); }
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
    Table<double> gram_;
    std::size_t genes_;
    mutable std::atomic<std::size_t> unconverged_ = 0;
};

/// Whether all of the cell's values are the same, zeros included, so that it cannot be z-scored.
[[nodiscard]] bool is_flat(CellView cell, std::size_t genes);

}  // namespace untwin
