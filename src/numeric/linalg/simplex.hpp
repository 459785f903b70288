#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numeric/cells/table.hpp"

namespace untwin {

/// Minimises |Ax - b|^2 over x >= 0 with sum 1, given only A'A and A'b, by principal pivoting. One for each
/// thread.
class SimplexSolver {
public:
    /// `gram` is A'A, for columns of about unit length. It may be singular.
    explicit SimplexSolver(const Table<double>& gram);

    enum class Start : std::uint8_t {
        afresh,
        /// From the non-zeros of the last solution, or of the last one that started afresh. Both are faster
        /// for a run of similar problems; the second keeps a long run cheap.
        from_last,
        from_first
    };

    /// `products` is A'b. Returns false if pivoting did not end; `weights` is then feasible, but not the
    /// best.
    bool solve(std::span<const double> products, std::span<double> weights, Start start = Start::afresh);

    /// The conditions of the optimum are a symmetric matrix, with a row for each column and one for the sum.
    /// A pivot sweeps a column into or out of the support. It changes the matrix by the outer product of one
    /// vector, which is only listed, since few of the rows are needed again.
    struct Tableau {
        struct State {
            Table<double> matrix;
            /// 1 for a row that is swept, else -1.
            Buffer<double> signs;
            std::vector<std::size_t> swept = {};
        };
        State start;
        State first;
        /// The pivots follow `first`, and not `start`.
        bool follows_first = false;
        std::size_t pivots = 0;
        Table<double> vectors;
        std::vector<std::size_t> indices;
        std::vector<double> factors;

        Buffer<double> signs;
        /// The weight of each column in the support, and for the others how the fit would gain by them.
        Buffer<double> outputs;
        /// Infinite for the outputs that may be negative, else 0.
        Buffer<double> unconstrained;
        /// Room for the terms of a sum of rows.
        std::vector<const double*> terms;
        Buffer<double> multiples;
    };

private:
    Tableau tableau_;
    bool may_go_on_ = false;
};

}  // namespace untwin
