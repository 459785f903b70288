#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "base/range.hpp"
#include "numeric/cells/packed_cells.hpp"
#include "simulate/truth.hpp"

// What made-up captures and added doublets have in common.

namespace untwin {

/// The droplets `range`, made in parallel: `append` adds the droplet of that number to the cells it is given.
[[nodiscard]] PackedCells make_droplets(Range range, std::size_t gene_count,
                                        const std::function<void(std::size_t, SparseCells&)>& append);

/// The lowest 2 x `length` of `bits` as bases; `length` is at most 32.
[[nodiscard]] std::string as_bases(std::uint64_t bits, std::size_t length);

/// `spread` is the sd of its logarithm.
[[nodiscard]] double log_normal(double spread, Rng& rng);

/// Truth::donor of droplets whose two cells have these donors.
[[nodiscard]] Labels donor_truth(std::span<const std::array<std::size_t, 2>> donors, bool tagged);

/// Collects the truth, droplet by droplet.
class TruthBuilder {
public:
    void add_singlet(std::string_view cluster) { add("singlet", "singlet", cluster, ""); }
    void add_transitional(std::string_view cluster, std::string parents) {
        add("singlet", "transitional", cluster, std::move(parents));
    }
    /// `major` is the cluster of the larger parent. An empty cluster is not known.
    void add_doublet(std::string_view major, std::string_view minor, std::string parents);

    [[nodiscard]] Truth finish() const;

private:
    void add(std::string_view label, std::string_view kind, std::string_view cluster, std::string parents);

    std::vector<std::string> labels_;
    std::vector<std::string> kinds_;
    std::vector<std::string> clusters_;
    std::vector<std::string> parents_;
};

}  // namespace untwin
