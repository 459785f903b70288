#include "untwin/score/examined.hpp"

#include <algorithm>

namespace untwin::scoring {

Examined::Examined(const Population& population)
    : counts(population.counts), ids(population.ids), evidence(population.sample.evidence) {
    for (const Droplet& droplet : population.sample.droplets.all()) totals.push_back(droplet.total);
}

void Examined::offer(CellId id, const Described& batch, std::size_t at) {
    offers_.push_back({id, batch.droplets[at].total, {}});
    std::ranges::copy(batch.evidence.row(at), offers_.back().evidence.begin());
}

void Examined::take_offers() {
    const auto all = counts.comm().gather_all(std::exchange(offers_, {}));
    auto rows = Table<float>::unset(all.size(), evidence_columns);
    for (std::size_t at = 0; at < all.size(); ++at) {
        ids.push_back(all[at].id);
        totals.push_back(all[at].total);
        std::ranges::copy(all[at].evidence, rows.row(at).begin());
    }
    evidence = stacked(evidence, rows);
}

}  // namespace untwin::scoring
