#include "simulate/droplets.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "simulate/modalities.hpp"

namespace untwin {

PackedCells make_droplets(Range range, std::size_t gene_count,
                          const std::function<void(std::size_t, SparseCells&)>& append) {
    CellPacker all(gene_count, range.size());
    parallel_ranges(range.size(), 32, [&](Range task) {
        SparseCells part;
        for (std::size_t at = task.begin; at < task.end; ++at) append(range.begin + at, part);
        all.set(task.begin, part);
    });
    return std::move(all).finish();
}

std::string as_bases(std::uint64_t bits, std::size_t length) {
    std::string bases(length, 'A');
    for (std::size_t left = length; left > 0; --left, bits >>= 2U) bases[left - 1] = "ACGT"[bits & 3U];
    return bases;
}

double log_normal(double spread, Rng& rng) {
    return std::exp(spread * rng.normal());
}

Labels donor_truth(std::span<const std::array<std::size_t, 2>> donors, bool tagged) {
    std::vector<std::string> texts;
    for (const auto& [first, second] : donors)
        texts.push_back(first == second ? donor_name(first, tagged) : "doublet");
    return Labels::from_texts(texts);
}

void TruthBuilder::add_doublet(std::string_view major, std::string_view minor, std::string parents) {
    const char* known_kind = major == minor ? "homotypic" : "heterotypic";
    add("doublet", major.empty() || minor.empty() ? "doublet" : known_kind, major, std::move(parents));
}

void TruthBuilder::add(std::string_view label, std::string_view kind, std::string_view cluster,
                       std::string parents) {
    labels_.emplace_back(label);
    kinds_.emplace_back(kind);
    clusters_.emplace_back(cluster);
    parents_.push_back(std::move(parents));
}

Truth TruthBuilder::finish() const {
    return {Labels::from_texts(labels_), Labels::from_texts(kinds_), Labels::from_texts(clusters_),
            Labels::from_texts(parents_)};
}

}  // namespace untwin
