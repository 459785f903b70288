#include "output/pages/steps.hpp"

#include <algorithm>

namespace untwin::report {

Steps::Steps(const CallResult& result)
    : calls_(result.calls), by_votes_(result.method == Method::doubletdecon) {
    const CallOptions& options = result.options;
    if (by_votes_) {
        for (std::size_t votes = 1; votes <= options.decon_replicates(); ++votes)
            values_.push_back(static_cast<double>(votes));
        of_run_ = options.votes_needed() - 1;
        return;
    }
    for (int percent = 0; percent <= 100; ++percent) values_.push_back(percent / 100.0);
    const auto place = std::ranges::lower_bound(values_, options.threshold);
    of_run_ = place - values_.begin();
    if (*place != options.threshold) values_.insert(place, options.threshold);
}

Level Steps::of_probability(double probability) const {
    return static_cast<Level>(std::ranges::lower_bound(values_, probability) - values_.begin());
}

Level Steps::called(CellId barcode) const {
    if (!has_call(barcode)) return 0;
    return by_votes_ ? static_cast<Level>(calls_.decon_votes[barcode])
                     : of_probability(calls_.doublet_score[barcode]);
}

Level Steps::suspected(CellId barcode, bool in_group) const {
    if (!has_call(barcode)) return 0;
    if (by_votes_) return static_cast<Level>(calls_.decon_removed[barcode]);
    return in_group ? static_cast<Level>(values_.size()) : called(barcode);
}

}  // namespace untwin::report
