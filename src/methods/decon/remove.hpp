#pragma once

#include <span>
#include <vector>

#include "base/ranks/comm.hpp"
#include "methods/decon/deconvolve.hpp"
#include "methods/decon/references.hpp"

namespace untwin {

/// A group of cells: first the original clusters, then the synthetic sets.
using GroupId = std::uint16_t;

/// The mean profile, in percent, of each cluster; NaN for a cluster that is in no reference. `profiles` and
/// `clusters` cover this rank's cells. Collective.
[[nodiscard]] Table<double> cluster_profiles(const Table<Share>& profiles,
                                             std::span<const std::int32_t> clusters, const Merge& merge,
                                             const Comm& comm);

/// Finds the candidate profile that each cell's is most like: by Pearson correlation, or with two references
/// by distance.
class ProfileMatcher {
public:
    explicit ProfileMatcher(const Table<Share>& profiles);

    /// For each replicate, each cell's best row of `clusters` followed by one draw of the synthetic profiles;
    /// the first wins a tie. `synthetic` has one draw after another, and `draw_of(row, replicate)` is the
    /// draw that a replicate takes a row from. Runs on all threads.
    [[nodiscard]] std::vector<std::vector<GroupId>> best(const Table<double>& clusters,
                                                         const Table<double>& synthetic,
                                                         const Table<std::uint32_t>& draw_of) const;
    /// The same for one replicate.
    [[nodiscard]] std::vector<GroupId> best(const Table<double>& clusters,
                                            const Table<double>& synthetic) const {
        return best(clusters, synthetic, Table<std::uint32_t>(synthetic.rows(), 1))[0];
    }

private:
    /// Laid out so that likeness is a plain product.
    Table<float> cells_;
};

/// The R package's figure for likeness: the correlation, or with two references 100 less the distance.
[[nodiscard]] double similarity(std::span<const Share> profile, std::span<const double> candidate);

}  // namespace untwin
