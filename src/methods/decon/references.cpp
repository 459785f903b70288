#include "methods/decon/references.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "numeric/cells/cluster_statistics.hpp"
#include "numeric/cells/group_sums.hpp"

namespace untwin {
namespace {

Table<double> cluster_sums(const Shard& markers, const Labels& clusters) {
    std::vector<double> scales = largest_values(markers);
    for (double& scale : scales) scale = fixed_point_scale(scale, markers.total_cells());
    Table<std::int64_t> fixed(clusters.names.size(), markers.gene_count());
    add_by_group(markers.mine(clusters.codes), fixed, [&](CellId member, std::int64_t* row) {
        const CellView cell = markers.cells().plain(member);
        for (std::size_t at = 0; at < cell.size(); ++at)
            row[cell.genes[at]] += to_fixed(cell.values[at] * scales[cell.genes[at]]);
    });
    markers.comm().sum(fixed.values());
    auto sums = Table<double>::unset(fixed.rows(), fixed.columns());
    for (std::size_t cluster = 0; cluster < sums.rows(); ++cluster) {
        for (std::size_t gene = 0; gene < sums.columns(); ++gene)
            sums(cluster, gene) = static_cast<double>(fixed(cluster, gene)) / scales[gene];
    }
    return sums;
}

SparseCells exchange_gene_blocks(const Shard& markers, const Labels& clusters) {
    SparseCells by_gene = transposed(markers.cells().unpacked());
    const auto codes = markers.mine(clusters.codes);
    for (GeneId& cell : by_gene.genes) cell = static_cast<GeneId>(codes[cell]);
    std::vector<std::size_t> counts(markers.comm().size());
    for (std::size_t rank = 0; rank < counts.size(); ++rank)
        counts[rank] = even_share(by_gene.size(), rank, counts.size()).size();
    return exchange(markers.comm(), std::move(by_gene), counts);
}

/// Of `count` values, of which only those other than zero are given.
double sparse_median(std::vector<float>& nonzero, std::size_t count) {
    const std::size_t zeros = count - nonzero.size();
    const auto negative =
        static_cast<std::size_t>(std::ranges::count_if(nonzero, [](float value) { return value < 0; }));
    const auto at_rank = [&](std::size_t rank) -> double {
        if (rank >= negative && rank < negative + zeros) return 0;
        const auto place =
            nonzero.begin() + static_cast<std::ptrdiff_t>(rank < negative ? rank : rank - zeros);
        std::nth_element(nonzero.begin(), place, nonzero.end());
        return *place;
    };
    return (at_rank((count - 1) / 2) + at_rank(count / 2)) / 2;
}

}  // namespace

std::size_t Merge::references() const {
    return reference_of.empty() ? 0 : std::ranges::max(reference_of) + 1;
}

std::vector<std::vector<std::int32_t>> Merge::members() const {
    std::vector<std::vector<std::int32_t>> result(references());
    for (std::int32_t cluster = 0; cluster < std::ssize(reference_of); ++cluster) {
        if (reference_of[cluster] >= 0) result[reference_of[cluster]].push_back(cluster);
    }
    return result;
}

std::vector<std::string> Merge::names(std::span<const std::string> cluster_names) const {
    std::vector<std::string> result;
    for (const auto& clusters : members()) {
        std::string& name = result.emplace_back();
        for (const auto cluster : clusters) name += (name.empty() ? "" : "-") + cluster_names[cluster];
    }
    return result;
}

ReferenceMaker::ReferenceMaker(const Shard& markers, const Labels& clusters, Centre centre)
    : comm_(markers.comm()), centre_(centre), genes_(markers.gene_count()), sizes_(clusters.sizes()) {
    if (centre == Centre::centroid) {
        sums_ = cluster_sums(markers, clusters);
    } else {
        gene_block_ = exchange_gene_blocks(markers, clusters);
    }
}

std::vector<double> ReferenceMaker::centroid(std::span<const std::int32_t> clusters,
                                             std::size_t cells) const {
    std::vector<double> means(genes_);
    for (std::size_t gene = 0; gene < genes_; ++gene) {
        for (const auto cluster : clusters) means[gene] += sums_(cluster, gene);
        means[gene] /= static_cast<double>(cells);
    }
    return means;
}

std::vector<double> ReferenceMaker::medoid(std::span<const std::int32_t> clusters, std::size_t cells) const {
    std::vector<std::uint8_t> is_member(sizes_.size());
    for (const auto cluster : clusters) is_member[cluster] = 1;
    std::vector<double> medians(comm_.share(genes_).size());
    PerThread<std::vector<float>> scratch;
    parallel_for(medians.size(), [&](std::size_t gene) {
        auto& values = scratch.local();
        values.clear();
        for (std::size_t rank = 0; rank < comm_.size(); ++rank) {
            const CellView row = gene_block_[rank * medians.size() + gene];
            for (std::size_t at = 0; at < row.size(); ++at) {
                if (is_member[row.genes[at]] != 0) values.push_back(row.values[at]);
            }
        }
        medians[gene] = sparse_median(values, cells);
    });
    return comm_.gather_all(medians);
}

Table<double> ReferenceMaker::standardised(const std::vector<std::vector<std::int32_t>>& members) {
    auto references = Table<double>::unset(members.size(), genes_);
    for (std::size_t reference = 0; reference < members.size(); ++reference) {
        const auto& clusters = members[reference];
        auto& profile = known_[clusters];
        if (profile.empty()) {
            std::size_t cells = 0;
            for (const auto cluster : clusters) cells += sizes_[cluster];
            profile = centre_ == Centre::centroid ? centroid(clusters, cells) : medoid(clusters, cells);
            standardise(profile);
        }
        std::ranges::copy(profile, references.row(reference).begin());
    }
    return references;
}

Table<double> correlations(const Table<double>& standardised) {
    Table<double> products(standardised.rows(), standardised.rows());
    parallel_for(products.rows(), [&](std::size_t row) {
        const auto values = standardised.row(row);
        for (std::size_t other = 0; other <= row; ++other) {
            products(row, other) = products(other, row) =
                std::inner_product(values.begin(), values.end(), standardised.row(other).begin(), 0.0);
        }
    });
    return products;
}

void standardise(std::span<double> values) {
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    for (double& value : values) value -= mean;
    const double length = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    for (double& value : values) value = length > 1e-12 * std::abs(mean) ? value / length : 0;
}

}  // namespace untwin
