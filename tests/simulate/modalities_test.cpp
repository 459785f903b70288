#include <algorithm>
#include <map>
#include <numeric>

#include "simulate/add_doublets.hpp"
#include "simulate/simulate.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

const SimulateOptions everything{.cells = 600,
                                 .genes = 300,
                                 .types = 3,
                                 .depth = 400,
                                 .doublet_rate = 0.2,
                                 .tags = 4,
                                 .antibodies = 10,
                                 .peaks = 2000};

std::vector<float> dense(const PackedCells& cells, std::size_t cell) {
    std::vector<float> values(cells.gene_count());
    cells.for_each(cell, [&](GeneId gene, float value) { values[gene] = value; });
    return values;
}

TEST(SimulateModalities, LeaveTheGenesAloneAndFollowTheTruth) {
    const auto [capture, truth] = simulate_capture(everything);
    SimulateOptions plain = everything;
    plain.tags = plain.antibodies = plain.peaks = 0;
    EXPECT_TRUE(simulate_capture(plain).capture.cells == capture.cells);
    const Labels types = Labels::from_texts(capture.others.types);
    EXPECT_THAT(types.names, testing::ElementsAre("Antibody Capture", "Multiplexing Capture", "Peaks"));
    EXPECT_THAT(types.sizes(), testing::ElementsAre(10, 4, 2000));

    std::map<std::string, double> counts;
    for (std::size_t cell = 0; cell < everything.cells; ++cell) {
        const auto values = dense(capture.others.cells, cell);
        const auto top = std::max_element(values.begin() + 10, values.begin() + 14) - values.begin();
        const std::string label(truth.label.of(cell));
        counts[label + " peaks"] += std::accumulate(values.begin() + 14, values.end(), 0.0);
        counts[truth.donor.of(cell) == "doublet" ? "two donors" : "one donor"] += 1;
        counts["own tag"] += capture.others.names[top] == truth.donor.of(cell) ? 1 : 0;
        EXPECT_TRUE(truth.donor.of(cell) != "doublet" || truth.is_doublet(cell));
    }
    EXPECT_NEAR(counts["two donors"], 0.75 * 120, 15);
    EXPECT_GT(counts["own tag"] / counts["one donor"], 0.95);
    EXPECT_NEAR((counts["doublet peaks"] / 120) / (counts["singlet peaks"] / 480), 2 * everything.yield,
                0.25);
}

TEST(AddDoublets, SumsOtherFeaturesAndKeepsBinaryPeaksBinary) {
    for (const bool binary : {false, true}) {
        Capture given = simulate_capture(everything).capture;
        SparseCells others = given.others.cells.unpacked();
        for (std::size_t at = 0; binary && at < others.nonzeros(); ++at) {
            if (others.genes[at] >= 14) others.values[at] = 1;
        }
        given.others.cells = others;
        const auto [capture, truth] = add_doublets(given, {}, {}, {.weights = {}, .donors = 3});
        ASSERT_EQ(capture.others.cells.size(), 652U);
        for (std::size_t doublet = 600; doublet < 652; ++doublet) {
            const std::string_view parents = truth.parents.of(doublet);
            const auto first =
                std::ranges::find(given.barcodes, parents.substr(0, 18)) - given.barcodes.begin();
            const auto second =
                std::ranges::find(given.barcodes, parents.substr(19)) - given.barcodes.begin();
            auto expected = dense(given.others.cells, first);
            std::ranges::transform(expected, dense(given.others.cells, second), expected.begin(),
                                   std::plus());
            for (std::size_t peak = 14; binary && peak < 2014; ++peak)
                expected[peak] = std::min(expected[peak], 1.0F);
            EXPECT_EQ(dense(capture.others.cells, doublet), expected);
            EXPECT_EQ(truth.donor.of(doublet),
                      truth.donor.of(first) == truth.donor.of(second) ? truth.donor.of(first) : "doublet");
        }
    }
}

TEST(SimulateModalitiesOnRanks, AreThoseOfOneRank) {
    const Comm& comm = test::world();
    const auto alone = add_doublets(simulate_capture(everything).capture, {}, {}, {});
    const auto shared = add_doublets(simulate_capture(everything, comm).capture, {}, {}, {}, comm);
    EXPECT_TRUE(gather_all(comm, shared.capture.others.cells.unpacked()) == alone.capture.others.cells);
}

}  // namespace
}  // namespace untwin
