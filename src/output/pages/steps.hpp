#pragma once

#include <vector>

#include "analysis/call.hpp"

namespace untwin::report {

/// The number of steps at which something holds of a cell: it holds at step s if its level exceeds s.
using Level = std::uint16_t;

/// The places where the page's threshold can stand, ascending: values of --threshold, or of --min-votes for
/// DoubletDecon. Counting cells by level gives the exact calls at every step, in little room.
class Steps {
public:
    explicit Steps(const CallResult& result);

    [[nodiscard]] const std::vector<double>& values() const { return values_; }
    /// The step of calls.tsv.
    [[nodiscard]] std::size_t of_run() const { return of_run_; }

    [[nodiscard]] Level of_probability(double probability) const;
    [[nodiscard]] bool has_call(CellId barcode) const {
        return calls_.predicted_doublet[barcode].has_value();
    }
    /// Of being a doublet. Zero for a barcode without a call.
    [[nodiscard]] Level called(CellId barcode) const;
    /// Of being a doublet or rescued. `in_group`: it belongs to a group that rescue keeps.
    [[nodiscard]] Level suspected(CellId barcode, bool in_group) const;

private:
    const Calls& calls_;
    bool by_votes_;
    std::vector<double> values_;
    std::size_t of_run_ = 0;
};

}  // namespace untwin::report
