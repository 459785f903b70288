#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "untwin/linalg/kernels.hpp"
#include "untwin/matrix/gene_filter.hpp"
#include "untwin/shard/shard.hpp"

namespace untwin::scoring {

static_assert(std::endian::native == std::endian::little, "vector loops read a GeneCount as one word");

inline constexpr std::uint32_t max_count = 65535;

/// A real or synthetic droplet, as the model sees it.
struct Droplet {
    /// The model's genes only, in any order.
    std::span<const GeneCount> entries;
    /// Molecules of all genes; at least one.
    float total = 1;
    /// The sum of the entries' counts.
    std::uint32_t modelled = 0;
};

class Droplets {
public:
    /// Makes droplet `index`, with its entries at the front of `room`.
    using Maker = std::function<Droplet(std::size_t index, std::span<GeneCount> room)>;

    Droplets() = default;
    Droplets(Droplets&&) = default;
    Droplets& operator=(Droplets&&) = default;

    /// Replaces the droplets, on all threads, in the memory of the old ones. `room` has a vector's worth of
    /// places beyond `genes`.
    void assign(std::size_t count, std::size_t genes, const Maker& make);

    /// Puts the other ranks' droplets before and after this rank's. Collective.
    void join_ranks(const Comm& comm);

    [[nodiscard]] std::span<const Droplet> all() const { return droplets_; }
    [[nodiscard]] std::size_t size() const { return droplets_.size(); }
    const Droplet& operator[](std::size_t index) const { return droplets_[index]; }

private:
    std::vector<Buffer<GeneCount>> blocks_;
    std::vector<Droplet> droplets_;
};

/// The genes that the model looks at, numbered in the order of their addition.
class ModelGenes {
public:
    /// Those whose log-normalised counts vary most. Collective.
    explicit ModelGenes(const Shard& counts);

    /// The gene's number in the model, which it joins if need be.
    std::uint16_t add(GeneId gene);

    [[nodiscard]] std::size_t size() const { return filter_.size(); }
    /// How many of them a cell has, on average.
    [[nodiscard]] double entries_per_cell() const { return entries_per_cell_; }

    /// This rank's cells `cells`. Fractional counts are rounded up or down, without bias.
    void load(const Shard& counts, std::span<const CellId> cells, Droplets& droplets) const;

private:
    GeneFilter filter_;
    double entries_per_cell_ = 0;
};

[[nodiscard]] std::uint32_t molecules_of(std::span<const GeneCount> entries);

/// log2(1 + count) for each count to max_count. Molecules of one gene come in bursts, so each further one
/// says less.
[[nodiscard]] std::span<const float> damped_counts();

/// A row for each of `count` items, made by `fill` on one of the ranks' threads and known to all. Collective.
[[nodiscard]] Table<float> shared_rows(const Comm& comm, std::size_t count, std::size_t columns,
                                       const std::function<void(std::size_t, std::span<float>)>& fill);

}  // namespace untwin::scoring
